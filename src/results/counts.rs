//! Counts results incrementally, in memory proportional to the number of tasks, not of samples.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use crate::model::{TestResult, Verdict, text};

/// The maximum number of distinct failure causes. Further ones are counted under their verdict.
const MAX_CAUSES: usize = 10_000;
/// The length at which a cause is truncated.
const MAX_CAUSE_BYTES: usize = 120;

/// The fields of one result that a summary counts.
#[derive(Clone, Copy)]
pub struct SampleOutcome<'a> {
    pub task_id: &'a str,
    pub verdict: Verdict,
    pub passed: bool,
    /// Whether the sample passed EvalPlus's base tests, if the task has any.
    pub base_passed: Option<bool>,
    /// The name of the rule by which outputs were compared.
    pub compare_mode: Option<&'a str>,
    /// The sample's one-line failure message.
    pub message: Option<&'a str>,
    /// The first test that failed.
    pub failure: Option<&'a TestResult>,
}

impl<'a> SampleOutcome<'a> {
    /// Returns the first failing test's message, or the sample's if their verdicts differ.
    pub fn get_failure_message(&self) -> Option<&'a str> {
        let test_message = self
            .failure
            .filter(|test| test.verdict == self.verdict)
            .and_then(|test| test.evidence.message.as_deref());
        test_message.or(self.message)
    }

    /// Returns the cause of a crash or of an `error`, with numbers masked so that similar causes are
    /// equal.
    pub fn normalize_cause(&self) -> Option<String> {
        use Verdict::{CompileError, Error, RuntimeError, Unsupported};
        if !matches!(
            self.verdict,
            RuntimeError | CompileError | Unsupported | Error
        ) {
            return None;
        }
        let line = self.get_failure_message()?.lines().next()?;
        let mut cause = String::new();
        let (mut in_word, mut in_number) = (false, false);
        for character in line.chars() {
            if cause.len() >= MAX_CAUSE_BYTES {
                cause.push('…');
                break;
            }
            let is_number = character.is_ascii_digit() && !in_word;
            match (is_number, in_number) {
                (true, true) => {}
                (true, false) => cause.push('N'),
                (false, _) => cause.push(character),
            }
            in_number = is_number;
            in_word = !is_number && (character.is_alphanumeric() || character == '_');
        }
        Some(text::escape_control_chars(&cause).into_owned())
    }
}

/// The number of results of one task, by outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TaskCounts {
    #[serde(rename = "samples")]
    pub(crate) sample_count: u64,
    #[serde(rename = "passed")]
    pub(crate) passed_count: u64,
    #[serde(skip)]
    pub(crate) unsupported_count: u64,
    /// Samples with the verdict `error`, which may or may not be correct.
    #[serde(skip)]
    pub(crate) error_count: u64,
    /// Samples that passed EvalPlus's base tests, if the task has any.
    #[serde(skip)]
    pub(crate) base_passed_count: Option<u64>,
}

/// The counts of a set of results, which do not depend on their order.
#[derive(Debug, Default)]
pub struct ResultCounts {
    pub(super) tasks: BTreeMap<String, TaskCounts>,
    pub(super) verdicts: BTreeMap<Verdict, u64>,
    pub(super) causes: HashMap<(Verdict, String), u64>,
    pub(super) compare_modes: BTreeSet<String>,
    /// The number of results that a backstop (`stopped_by`) ended.
    pub(super) irreproducible_count: u64,
}

impl ResultCounts {
    pub(crate) fn add_outcome(&mut self, outcome: SampleOutcome<'_>) {
        *self.verdicts.entry(outcome.verdict).or_default() += 1;
        if let Some(mode) = outcome.compare_mode
            && !self.compare_modes.contains(mode)
        {
            self.compare_modes.insert(mode.to_owned());
        }
        if let Some(cause) = outcome.normalize_cause() {
            let mut key = (outcome.verdict, cause);
            if self.causes.len() >= MAX_CAUSES && !self.causes.contains_key(&key) {
                key.1 = "other causes".to_owned();
            }
            *self.causes.entry(key).or_default() += 1;
        }
        let is_irreproducible = outcome
            .failure
            .is_some_and(|test| test.stopped_by.is_some());
        self.irreproducible_count += u64::from(is_irreproducible);

        let counts = match self.tasks.get_mut(outcome.task_id) {
            Some(counts) => counts,
            None => self.tasks.entry(outcome.task_id.to_owned()).or_default(),
        };
        counts.sample_count += 1;
        counts.passed_count += u64::from(outcome.passed);
        counts.unsupported_count += u64::from(outcome.verdict == Verdict::Unsupported);
        counts.error_count += u64::from(outcome.verdict == Verdict::Error);
        if let Some(passed) = outcome.base_passed {
            *counts.base_passed_count.get_or_insert(0) += u64::from(passed);
        }
    }

    /// Returns the number of results.
    pub fn count_samples(&self) -> u64 {
        self.verdicts.values().sum()
    }

    /// Returns the number of samples that passed.
    pub fn count_passed(&self) -> u64 {
        self.tasks.values().map(|task| task.passed_count).sum()
    }

    /// Returns the number of results with `verdict`.
    pub fn count_verdict(&self, verdict: Verdict) -> u64 {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    /// Iterates over the tasks that have a result, in order of their ids.
    pub(crate) fn iter_tasks(&self) -> impl Iterator<Item = (&str, TaskCounts)> {
        self.tasks.iter().map(|(id, counts)| (&**id, *counts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalize_message(message: &str) -> String {
        let outcome = SampleOutcome {
            task_id: "",
            verdict: Verdict::RuntimeError,
            passed: false,
            base_passed: None,
            compare_mode: None,
            message: Some(message),
            failure: None,
        };
        outcome.normalize_cause().unwrap()
    }

    #[test]
    fn numbers_in_a_cause_are_masked() {
        assert_eq!(normalize_message("KeyError: (12, 7)"), "KeyError: (N, N)");
        assert_eq!(normalize_message("no name 'x12'"), "no name 'x12'");
    }

    #[test]
    fn a_cause_is_one_truncated_and_escaped_line() {
        assert_eq!(normalize_message("a\x07b\nc"), r"a\u{7}b");
        assert!(normalize_message(&"é".repeat(9999)).len() < 2 * MAX_CAUSE_BYTES);
    }
}
