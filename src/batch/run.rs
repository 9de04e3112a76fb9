//! Grades the samples of a file against a problem set, into a results file and a summary.

use std::{io, ops::ControlFlow, sync::Arc};

use serde_json::value::to_raw_value;

use super::blocking::{ResultSink, grade_into_sink};
use super::driver::{BatchItem, GradedItem, Work};
use crate::{
    Grader,
    dataset::{self, ProblemSet, RawSample, Samples},
    model::{ContentHash, Fault, GradeOptions, Problem, Program, Sample},
    pool::catch_panic,
    results::{
        AppliedSettings, Journal, JournalError, NewRecord, ResultCounts, RunManifest, Shard,
        Summary, TaskManifest,
    },
};

/// The inputs and the settings of `gradebox grade`.
pub struct Batch<'a> {
    /// The problems.
    pub problems: &'a ProblemSet,
    /// The samples, which were opened against `problems`.
    pub samples: &'a Samples,
    /// The options with which every sample is graded.
    pub options: GradeOptions,
    /// The shard to grade.
    pub shard: Shard,
    /// Whether identical programs for one task are run once.
    pub reuse_duplicates: bool,
    /// The values of k for pass@k. Empty selects 1, 10 and 100, as far as there are samples.
    pub ks: Vec<u64>,
}

/// The reason a batch ended early. The results up to that point are in its journal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BatchError {
    /// The problems or the samples could not be read.
    #[error(transparent)]
    Input(#[from] dataset::Error),
    /// The results file cannot be used.
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The batch was cancelled.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl From<io::Error> for BatchError {
    fn from(error: io::Error) -> Self {
        Self::Journal(error.into())
    }
}

/// The data from which a sample's record is written, apart from its grade.
type Tag = (Sample, Arc<AppliedSettings>);

impl Batch<'_> {
    /// Returns the manifest of this batch on `grader`, with which its [`Journal`] is opened.
    pub fn build_manifest(&self, grader: &Grader) -> RunManifest {
        // Groups run in the problem's order, however they are listed.
        let mut options = self.options.clone();
        options.tests.sort_unstable_by_key(|group| *group as u8);
        options.tests.dedup();
        let tasks = self
            .problems
            .tasks()
            .iter()
            .zip(self.samples.counts_per_task());
        RunManifest {
            format: RunManifest::FORMAT,
            engine_id: grader.id(),
            problems_fingerprint: self.problems.fingerprint().to_string(),
            samples_fingerprint: self.samples.fingerprint().to_string(),
            options: serde_json::json!(options),
            shard: self.shard,
            is_class: self.samples.is_class(),
            unknown_task_sample_count: self.samples.unknown_task_count(),
            tasks: tasks
                .map(|(task, &sample_count)| TaskManifest {
                    id: task.id.clone(),
                    difficulty: task.difficulty.clone(),
                    sample_count,
                })
                .collect(),
        }
    }

    /// Grades on `grader` every sample that has no result in `journal`, and summarizes all results.
    ///
    /// `progress` is called before any work, and then at least about 20 times a second, with the
    /// counts so far.
    ///
    /// # Errors
    ///
    /// [`BatchError::Input`] if an input cannot be read, [`BatchError::Journal`] if `journal` cannot
    /// be written or holds other results, and [`Fault::Cancelled`] if `progress` returns `Break`.
    pub fn run(
        &self,
        grader: &Grader,
        mut journal: Option<&mut Journal>,
        progress: impl FnMut(&ResultCounts) -> ControlFlow<()>,
    ) -> Result<Summary, BatchError> {
        let manifest = self.build_manifest(grader);
        let is_selected = manifest.select_tasks();
        let find_task =
            |id: &str| (self.problems.find_index(id)).filter(|index| is_selected[*index]);
        let mut counts = ResultCounts::default();
        let resumed_indices = match &mut journal {
            Some(journal) => journal.resume(&mut counts, |id| find_task(id).is_some())?,
            None => Vec::new(),
        };
        let mut sink = JournalSink {
            journal,
            counts,
            duplicate_count: 0,
            progress,
        };
        let mut loader = SampleLoader {
            batch: self,
            grader,
            options: Arc::new(self.options.clone()),
            current_task: None,
        };
        let items = self.samples.iter_raw().filter_map(|raw| {
            let raw = match raw {
                Ok(raw) => raw,
                Err(error) => return Some(Err(error.into())),
            };
            let task_index = find_task(&raw.task_id)?;
            let is_pending = manifest.selects_sample(raw.index)
                && resumed_indices.binary_search(&raw.index).is_err();
            is_pending.then(|| loader.load_item(raw, task_index))
        });

        let result =
            (sink.report_progress()).and_then(|()| grade_into_sink(grader, items, &mut sink));
        if let Some(journal) = &mut sink.journal
            && !matches!(result, Err(BatchError::Journal(_)))
        {
            journal.finish()?;
        }
        result?;
        if sink.counts.count_samples() != manifest.count_expected_samples() {
            return Err(JournalError::UnknownSamples.into());
        }
        let mut summary = Summary::new(&sink.counts, &[&manifest], &self.ks);
        summary.duplicates = Some(sink.duplicate_count);
        summary.resumed = Some(resumed_indices.len() as u64);
        let journal = sink.journal.as_deref();
        summary
            .notes
            .extend(journal.and_then(Journal::describe_damage));
        if self.shard != Shard::WHOLE {
            summary.notes.push(format!(
                "this is shard {} alone: `gradebox report` merges the shards' results",
                self.shard
            ));
        }
        Ok(summary)
    }
}

/// Converts the raw samples of a [`Batch`] into items for the driver.
struct SampleLoader<'a> {
    batch: &'a Batch<'a>,
    grader: &'a Grader,
    options: Arc<GradeOptions>,
    /// The index, the problem and the settings of the previous sample's task.
    current_task: Option<(usize, Arc<Problem>, Arc<AppliedSettings>)>,
}

impl SampleLoader<'_> {
    /// Returns the item of `raw`. After a panic, that is an `error` with no program, and with
    /// whichever of the sample's fields and the problem's settings can still be read.
    fn load_item(
        &mut self,
        raw: RawSample,
        task_index: usize,
    ) -> Result<BatchItem<Tag>, BatchError> {
        let fault = match catch_panic(|| Ok(self.assemble_item(&raw, task_index))) {
            Ok(item) => return item,
            Err(fault) => fault,
        };
        let settings = match catch_panic(|| Ok(self.load_task(task_index))) {
            Ok(Ok((_, settings))) => settings,
            _ => Arc::new(AppliedSettings::new(
                self.grader,
                &Problem::default(),
                &self.options,
            )),
        };
        let sample = Sample {
            program: Program::new(raw.get_language(), ""),
            fields: catch_panic(|| Ok(raw.decode_fields())).unwrap_or_default(),
            index: raw.index,
            task_id: raw.task_id,
        };
        Ok(BatchItem::from_fault((sample, settings), &fault))
    }

    fn load_task(
        &mut self,
        index: usize,
    ) -> Result<(Arc<Problem>, Arc<AppliedSettings>), BatchError> {
        let task = match self.current_task.take().filter(|task| task.0 == index) {
            Some(task) => task,
            None => {
                let problem = self.batch.problems.load_problem(index)?;
                let settings = Arc::new(AppliedSettings::new(self.grader, &problem, &self.options));
                (index, problem, settings)
            }
        };
        let (_, problem, settings) = self.current_task.insert(task);
        Ok((problem.clone(), settings.clone()))
    }

    fn assemble_item(
        &mut self,
        raw: &RawSample,
        task_index: usize,
    ) -> Result<BatchItem<Tag>, BatchError> {
        let (problem, settings) = self.load_task(task_index)?;
        let mut sample = raw.assemble_sample();
        if let Some(error) = raw.get_load_error() {
            return Ok(BatchItem::from_load_error(
                (sample, settings),
                &problem,
                error,
            ));
        }
        // A submission's language follows from its file names, which its record does not have.
        if problem.kattis.is_some() && !sample.fields.iter().any(|(name, _)| name == "language") {
            let language = to_raw_value(&sample.program.language).map_err(io::Error::from)?;
            sample.fields.push(("language".to_owned(), language));
        }
        let field_sizes = sample.fields.iter().map(|(_, value)| value.get().len());
        let compute_key = || ContentHash::from_value(&(task_index, &sample.program));
        Ok(BatchItem::Work(Work {
            problem,
            program: sample.program.clone(),
            options: self.options.clone(),
            key: self.batch.reuse_duplicates.then(compute_key),
            size_bytes: sample.program.get_size_bytes() + field_sizes.sum::<usize>(),
            tag: (sample, settings),
        }))
    }
}

/// Counts each result, and appends it to the journal if there is one.
struct JournalSink<'a, P> {
    journal: Option<&'a mut Journal>,
    counts: ResultCounts,
    duplicate_count: u64,
    progress: P,
}

impl<P: FnMut(&ResultCounts) -> ControlFlow<()>> ResultSink<Tag> for JournalSink<'_, P> {
    type Error = BatchError;

    fn add_result(&mut self, result: GradedItem<Tag>) -> Result<(), BatchError> {
        let (sample, settings) = &result.tag;
        let record = NewRecord::new(sample, settings, &result.grade);
        if let Some(journal) = &mut self.journal {
            journal.append_record(sample.index, &record)?;
        }
        self.counts.add_outcome(record.to_outcome());
        self.duplicate_count += u64::from(result.is_duplicate);
        Ok(())
    }

    fn report_progress(&mut self) -> Result<(), BatchError> {
        if let Some(journal) = &mut self.journal {
            journal.flush()?;
        }
        let flow = (self.progress)(&self.counts);
        Ok(flow.continue_value().ok_or(Fault::Cancelled)?)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Seek, Write};

    use serde_json::json;

    use super::*;

    #[test]
    fn a_panic_while_a_sample_is_read_or_extracted_is_that_samples_error() {
        let problem = json!({"task_id": "t", "tests": [{"input": "", "output": ""}]});
        let problems = Arc::new(ProblemSet::from_text("problems", &problem.to_string()).unwrap());
        let module = r#"(module (func (export "_start")))"#;
        let codes = [module, dataset::PANIC_TRIGGER, module];
        let mut file = tempfile::tempfile().unwrap();
        write!(
            file,
            "{}",
            json!({"task_id": "t", "language": "wasm", "code_list": codes})
        )
        .unwrap();
        write!(file, r#"{{"task_id": "t", "panic_in_reader": 1}}"#).unwrap();
        file.rewind().unwrap();
        let batch = Batch {
            samples: &Samples::from_file(file, "samples", problems.clone()).unwrap(),
            problems: &problems,
            options: GradeOptions::default(),
            shard: Shard::WHOLE,
            reuse_duplicates: true,
            ks: Vec::new(),
        };
        let summary = batch.run(&Grader::default(), None, |_| ControlFlow::Continue(()));
        let verdicts = &json!(summary.unwrap())["verdicts"];
        assert_eq!([&verdicts["accepted"], &verdicts["error"]], [2, 2]);
    }
}
