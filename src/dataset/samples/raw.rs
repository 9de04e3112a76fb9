//! A sample that has been found in its file, but not yet decoded or assembled.

use std::sync::Arc;

use serde_json::value::RawValue;

use crate::dataset::{Answer, answer::PromptContext, json::Json};
use crate::model::{LanguageId, Program, Sample, SubmissionLoadError};

/// Makes [`RawSample::assemble_program`] panic, for tests of its callers.
#[cfg(test)]
pub(crate) const PANIC_TRIGGER: &str = "panic in extraction";

/// A [`Sample`] whose program is not yet assembled. It shares its prompt and its row's fields.
pub struct RawSample {
    /// The id of its problem.
    pub task_id: String,
    /// Its index in the samples file, from 0.
    pub index: u64,
    pub(super) code: Code,
    /// Each other field's name and JSON: one value for the whole row, or one for each sample.
    pub(super) row_fields: Arc<[(String, Vec<String>)]>,
    pub(super) index_in_row: usize,
}

pub(super) enum Code {
    Program(Program),
    /// A submission that is not a valid program.
    Invalid(SubmissionLoadError),
    Reply {
        /// A string, the object of a file set, or null.
        json: String,
        is_completion: bool,
        language: LanguageId,
        context: Arc<PromptContext>,
    },
}

impl RawSample {
    /// Returns the reason it has no program, if it is a submission that could not be loaded.
    pub fn get_load_error(&self) -> Option<&SubmissionLoadError> {
        match &self.code {
            Code::Invalid(error) => Some(error),
            _ => None,
        }
    }

    /// Returns the language of its program.
    pub fn get_language(&self) -> LanguageId {
        match &self.code {
            Code::Program(program) => program.language,
            Code::Invalid(_) => LanguageId::default(),
            Code::Reply { language, .. } => *language,
        }
    }

    /// Returns its text if it is an [`Answer::Completion`].
    pub fn decode_completion(&self) -> Option<String> {
        match &self.code {
            Code::Reply {
                json,
                is_completion: true,
                ..
            } => Some(
                Json::from_validated(json)
                    .decode_string()
                    .unwrap_or_default()
                    .into_owned(),
            ),
            _ => None,
        }
    }

    /// Returns its row's other fields.
    pub fn decode_fields(&self) -> Vec<(String, Box<RawValue>)> {
        let decode_field = |(name, values): &(String, Vec<String>)| {
            let json = Json::from_validated(&values[self.index_in_row % values.len()]);
            Some((
                name.clone(),
                RawValue::from_string(json.to_strict_json()).ok()?,
            ))
        };
        self.row_fields.iter().filter_map(decode_field).collect()
    }

    /// Extracts its code, and returns the whole program. With a load error, the program is empty.
    pub fn assemble_program(&self) -> Program {
        match &self.code {
            Code::Program(program) => program.clone(),
            Code::Invalid(_) => Program::new(LanguageId::default(), ""),
            Code::Reply {
                json,
                is_completion,
                language,
                context,
            } => {
                let value = Json::from_validated(json);
                let text = match value.is_object() {
                    true => value.to_strict_json().into(),
                    false => value.decode_string().unwrap_or_default(),
                };
                #[cfg(test)]
                assert_ne!(text, PANIC_TRIGGER);
                let answer = match is_completion {
                    true => Answer::Completion(&text),
                    false => Answer::Solution(&text),
                };
                context.assemble_program(answer, *language)
            }
        }
    }

    /// Returns the sample with its program and its fields.
    pub fn assemble_sample(&self) -> Sample {
        Sample {
            task_id: self.task_id.clone(),
            index: self.index,
            program: self.assemble_program(),
            fields: self.decode_fields(),
        }
    }
}
