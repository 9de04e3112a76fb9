//! Grades samples that are in memory, and returns their results in order.

use std::{collections::HashMap, ops::ControlFlow, sync::Arc};

use super::blocking::{ResultSink, grade_into_sink};
use super::driver::{BatchItem, GradedItem, Work};
use crate::{
    Grader,
    model::{ContentHash, Fault, Grade, GradeOptions, Problem, Program},
    pool::catch_panic,
};

/// Grades all `pairs` with `options` on the workers of `grader`, and returns the results in the
/// pairs' order. Identical pairs are run once. If the grader's queue is full, the call waits.
///
/// `progress` is called on this thread, at least about 20 times a second, with the number of results
/// so far.
///
/// # Errors
///
/// [`Fault::Cancelled`] if `progress` returns `Break`, which cancels the remaining work.
pub fn grade_many(
    grader: &Grader,
    pairs: &[(Arc<Problem>, Program)],
    options: &GradeOptions,
    progress: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<Vec<Grade>, Fault> {
    grade_iter(
        grader,
        pairs.iter().map(|pair| || pair.clone()),
        options,
        progress,
    )
}

/// As [`grade_many`], but `pairs` has a function for each pair, which is called only shortly before
/// the pair is graded.
///
/// Only a bounded number of assembled programs is therefore in memory, however long the prompt that
/// each repeats. If a function panics, that pair's verdict is `error`.
///
/// # Errors
///
/// [`Fault::Cancelled`] if `progress` returns `Break`, which cancels the remaining work.
pub fn grade_iter(
    grader: &Grader,
    pairs: impl Iterator<Item = impl FnOnce() -> (Arc<Problem>, Program)>,
    options: &GradeOptions,
    progress: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<Vec<Grade>, Fault> {
    let options = Arc::new(options.clone());
    let mut problem_keys = HashMap::new();
    let items = pairs.enumerate().map(|(index, get_pair)| {
        let (problem, program) = match catch_panic(|| Ok(get_pair())) {
            Ok(pair) => pair,
            Err(fault) => return BatchItem::from_fault(index, &fault),
        };
        // The weak reference keeps the address from being reused for another problem.
        let (problem_key, _) = *problem_keys
            .entry(Arc::as_ptr(&problem))
            .or_insert_with(|| (ContentHash::from_value(&problem), Arc::downgrade(&problem)));
        BatchItem::Work(Work {
            key: Some(ContentHash::from_value(&(problem_key, &program))),
            size_bytes: program.get_size_bytes(),
            problem,
            program,
            options: options.clone(),
            tag: index,
        })
    });
    grade_in_order(grader, items, progress)
}

/// Grades `items`, and returns their results in ascending order of their tags.
pub(super) fn grade_in_order(
    grader: &Grader,
    items: impl Iterator<Item = BatchItem<usize>>,
    progress: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<Vec<Grade>, Fault> {
    let mut sink = MemorySink {
        results: Vec::with_capacity(items.size_hint().0),
        progress,
    };
    grade_into_sink(grader, items.map(Ok), &mut sink)?;
    sink.results.sort_unstable_by_key(|result| result.tag);
    let grades = sink.results.into_iter().map(|result| result.grade);
    Ok(grades.map(Arc::unwrap_or_clone).collect())
}

struct MemorySink<P> {
    results: Vec<GradedItem<usize>>,
    progress: P,
}

impl<P: FnMut(usize) -> ControlFlow<()>> ResultSink<usize> for MemorySink<P> {
    type Error = Fault;

    fn add_result(&mut self, result: GradedItem<usize>) -> Result<(), Fault> {
        self.results.push(result);
        Ok(())
    }

    fn report_progress(&mut self) -> Result<(), Fault> {
        let flow = (self.progress)(self.results.len());
        flow.continue_value().ok_or(Fault::Cancelled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::parse_problem;
    use crate::model::{LanguageId, Verdict};

    #[test]
    fn a_panic_while_a_pair_is_assembled_is_that_pairs_error() {
        let problem =
            Arc::new(parse_problem(r#"{"tests": [{"input": "", "output": ""}]}"#).unwrap());
        let pair = &(
            problem,
            Program::new(LanguageId::WASM, r#"(module (func (export "_start")))"#),
        );
        let pairs = (0..3).map(|index| {
            move || {
                assert_ne!(index, 1);
                pair.clone()
            }
        });
        let on_progress = |_| ControlFlow::Continue(());
        let grades = grade_iter(
            &Grader::default(),
            pairs,
            &GradeOptions::default(),
            on_progress,
        );
        let verdicts = Vec::from_iter(grades.unwrap().iter().map(|grade| grade.verdict));
        assert_eq!(
            verdicts,
            [Verdict::Accepted, Verdict::Error, Verdict::Accepted]
        );
    }
}
