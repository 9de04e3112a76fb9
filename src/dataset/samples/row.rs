//! The samples that a row has for one task, in a form that is independent of its layout.

use std::sync::Arc;

use super::raw::{Code, RawSample};
use crate::dataset::{
    ErrorKind, Task,
    json::Json,
    row::{self, Row},
};
use crate::model::{Fault, LanguageId, Limits, ProblemKind, SubmissionLoadError, Verdict};

/// Samples that are validated but not yet decoded.
pub struct SampleRow<'a> {
    pub task_id: String,
    /// Each is a string, the object of a file set, or null if the model gave no reply.
    pub codes: Vec<Json<'a>>,
    pub is_completion: bool,
    /// The field of `codes`, if they can only be the changes to a repository.
    pub change_field: Option<&'static str>,
    /// `None` selects the problem's default.
    pub language: Option<LanguageId>,
    /// The fields that are copied to each result.
    pub other_fields: Row<'a>,
    /// The names among `other_fields` of the lists that have an item for each sample.
    pub per_sample_fields: &'static [&'static str],
    /// Whether the row records a request that the model's provider did not answer.
    pub is_failed_request: bool,
    /// The reason the row could not be read, if that is not the fault of the input.
    pub load_error: Option<SubmissionLoadError>,
}

impl<'a> SampleRow<'a> {
    /// Creates the row of the whole programs `codes`.
    pub fn new(task_id: String, codes: Vec<Json<'a>>) -> Self {
        Self {
            task_id,
            codes,
            is_completion: false,
            change_field: None,
            language: None,
            other_fields: Row::from_children([]),
            per_sample_fields: &[],
            is_failed_request: false,
            load_error: None,
        }
    }

    /// Creates a row of one sample, which gets the verdict `error` because of `fault`.
    pub fn from_fault(task_id: String, fault: &Fault) -> Self {
        Self {
            load_error: Some(SubmissionLoadError {
                verdict: Verdict::Error,
                message: fault.to_string(),
            }),
            ..Self::new(task_id, vec![Json::NULL])
        }
    }

    /// Checks that the row has changes to files only if `task` is a repository.
    pub fn check_task(&self, task: &Task) -> Result<(), ErrorKind> {
        let reason = "has changes to files, but the problem is not a repository: give a `solution`";
        let field = (self.change_field).filter(|_| task.kind != ProblemKind::Repository);
        field.map_or(Ok(()), |field| Err(ErrorKind::invalid_field(field, reason)))
    }

    /// Returns the row's samples, indexed from `first_index`. They share the prompt and other fields.
    pub fn create_samples(&self, task: &Task, first_index: u64) -> SampleIterator {
        let fields = self.other_fields.iter_fields().map(|(name, value)| {
            let items = (self.per_sample_fields.contains(&name))
                .then(|| row::read_list(Ok)(value).ok())
                .flatten();
            let values = items
                .filter(|items| items.len() == self.codes.len())
                .unwrap_or_else(|| vec![value]);
            let values = values.into_iter().map(|value| value.as_raw().to_owned());
            (name.to_owned(), values.collect())
        });
        let row_fields: Arc<[(String, Vec<String>)]> = fields.collect();
        let codes = Vec::from_iter(self.codes.iter().map(|code| code.as_raw().to_owned()));
        let (task_id, context) = (task.id.clone(), task.prompt_context.clone());
        let (is_completion, load_error) = (self.is_completion, self.load_error.clone());
        let language = self.language.unwrap_or(context.default_language);
        let create_sample = move |(index_in_row, json)| RawSample {
            task_id: task_id.clone(),
            index: first_index + index_in_row as u64,
            code: match &load_error {
                Some(error) => Code::Invalid(error.clone()),
                None => Code::Reply {
                    json,
                    is_completion,
                    language,
                    context: context.clone(),
                },
            },
            row_fields: row_fields.clone(),
            index_in_row,
        };
        Box::new(codes.into_iter().enumerate().map(create_sample))
    }
}

/// Reads the code of one sample, a list of such codes, or the last message of a conversation.
pub fn read_codes(value: Json<'_>) -> Result<Vec<Json<'_>>, ErrorKind> {
    match value.is_list() {
        true if row::is_conversation(value) => {
            Ok(vec![check_code(row::read_last_message(value)?)?])
        }
        true => row::read_list(check_code)(value),
        false => Ok(vec![check_code(value)?]),
    }
}

/// Returns `value` if it is null, or a string within the limit of a program's size.
pub fn check_code(value: Json<'_>) -> Result<Json<'_>, ErrorKind> {
    let exceeds_limit = |text: &str| text.len() as u64 > Limits::MAX_SOURCE_SIZE.0;
    if !value.is_string() && !value.is_null() {
        return Err(row::create_type_error(value, "a string"));
    }
    // Decoding never lengthens a string, so only a text above the limit has to be decoded.
    if exceeds_limit(value.as_raw()) && value.decode_string().is_some_and(|it| exceeds_limit(&it)) {
        return Err(ErrorKind::TooLarge {
            subject: "the program",
            limit: Limits::MAX_SOURCE_SIZE,
        });
    }
    Ok(value)
}

/// The samples of one row or problem.
pub type SampleIterator = Box<dyn Iterator<Item = RawSample> + Send>;
