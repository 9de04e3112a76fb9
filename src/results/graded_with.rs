//! The settings that applied to a sample, as its result record shows them.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::grade::{self, Grader};
use crate::model::{
    CallRule, CompareMode, Grade, GradeOptions, Isolation, Limits, Problem, RelativeTime,
    TestGroup, TimeLimit, TimeLimitBasis,
};

/// The limits and the comparison that applied to a sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GradedWith {
    /// Seconds for each test. With `relative_time`, its cap.
    pub time_limit: f64,
    /// The origin of `time_limit`. Present exactly if the problem is a Kattis package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time_limit_basis: Option<TimeLimitBasis>,
    /// The multiple of the reference solution's time that applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative_time: Option<RelativeTime>,
    /// Bytes for each test.
    pub memory_limit: u64,
    /// The rule by which outputs were compared.
    pub compare: String,
    /// Whether letter case counted, unless that is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case_sensitive: Option<bool>,
    /// The allowed error of a decimal, unless that is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// Bytes on stdout for each test, unless that is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_limit: Option<u64>,
    /// Seconds for all tests together, unless that is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_time_limit: Option<f64>,
    /// Wall-clock seconds for each test, if there was such a limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wall_limit: Option<f64>,
    /// The groups of tests that were selected. Empty means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestGroup>,
    /// The isolation mode that the options or the problem forced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
}

impl GradedWith {
    /// Returns the settings that apply when `grader` grades `problem` with `options`.
    pub fn new(grader: &Grader, problem: &Problem, options: &GradeOptions) -> Self {
        let package_limit =
            (problem.kattis.as_ref()).map(|_| grader.get_initial_time_limit(problem, options));
        let (limits, defaults) = (grade::resolve_limits(problem, options), Limits::default());
        let (comparison, rules) = grade::resolve_comparison(problem, options);
        let has_published_oracles = problem.rules.call_rule == CallRule::MbppPlus
            && options.comparison.compare == Some(CompareMode::Published);
        let compare = if !(problem.checking.is_empty() && options.checking.is_empty()) {
            "checker".to_owned()
        } else if problem.kattis.is_some()
            && (options.comparison.compare).is_none_or(|mode| mode == CompareMode::Published)
        {
            "default_validator".to_owned()
        } else if rules.is_some() || has_published_oracles {
            CompareMode::Published.to_string()
        } else {
            comparison.mode.to_string()
        };
        let has_custom_sample_time = limits.sample_time != defaults.sample_time
            && (problem.kattis.is_none() || options.limits.sample_time_limit.is_some());
        Self {
            time_limit: (package_limit.as_ref())
                .map_or(limits.time, |limit| limit.time)
                .as_secs_f64(),
            time_limit_basis: package_limit.map(|limit| limit.basis),
            relative_time: grade::resolve_relative_time(problem, options),
            memory_limit: limits.memory.0,
            compare,
            case_sensitive: comparison.case_sensitive.filter(|_| rules.is_none()),
            tolerance: comparison.tolerance.filter(|_| rules.is_none()),
            output_limit: (limits.output != defaults.output).then_some(limits.output.0),
            sample_time_limit: has_custom_sample_time.then_some(limits.sample_time.as_secs_f64()),
            wall_limit: limits.wall.map(|limit| limit.as_secs_f64()),
            tests: options.tests.clone(),
            isolation: options.isolation.or(problem.isolation),
        }
    }

    /// Returns these settings with the time limit of `grade`, which a package derives on demand.
    pub fn with_time_limit_of(&self, grade: &Grade) -> Cow<'_, Self> {
        grade
            .time_limit
            .as_ref()
            .map_or(Cow::Borrowed(self), |limit| {
                Cow::Owned(Self {
                    time_limit: limit.time.as_secs_f64(),
                    time_limit_basis: Some(limit.basis.clone()),
                    ..self.clone()
                })
            })
    }

    pub(super) fn is_package(&self) -> bool {
        self.time_limit_basis.is_some()
    }

    pub(super) fn get_package_time_limit(&self) -> Option<TimeLimit> {
        Some(TimeLimit {
            time: Duration::try_from_secs_f64(self.time_limit).ok()?,
            basis: self.time_limit_basis.clone()?,
        })
    }
}

/// The data that the records of all samples of one problem share.
pub(crate) struct AppliedSettings {
    pub(super) graded_with: GradedWith,
    /// The number of selected tests that are EvalPlus's base tests, which come first.
    pub(super) base_test_count: usize,
}

impl AppliedSettings {
    pub fn new(grader: &Grader, problem: &Problem, options: &GradeOptions) -> Self {
        let has_base = problem.rules.has_base_tests;
        let tests = problem.tests.iter();
        Self {
            graded_with: GradedWith::new(grader, problem, options),
            base_test_count: tests
                .take_while(|test| has_base && test.group != TestGroup::Generated)
                .filter(|test| options.is_selected(test))
                .count(),
        }
    }
}
