//! Resolves the settings of a grading. The options override the problem, which overrides the rules
//! of its data set.

use crate::model::{
    CompareMode, Comparison, GradeOptions, Limits, Problem, PublishedRules, RelativeTime, Test,
    TestKind,
};

/// Returns the comparison, and the upstream rules that replace it in stdin tests if `published` is
/// selected. A data set without upstream rules keeps its default comparison.
pub fn resolve_comparison(
    problem: &Problem,
    options: &GradeOptions,
) -> (Comparison, Option<PublishedRules>) {
    let data_set_default = problem.rules.comparison.apply_to(Comparison::default());
    let problem_default = problem.comparison.apply_to(data_set_default);
    let mut comparison = options.comparison.apply_to(problem_default);
    let is_published = comparison.mode == CompareMode::Published;
    if is_published {
        comparison.mode = problem_default.mode;
    }
    (comparison, problem.rules.published.filter(|_| is_published))
}

/// Returns the limits of each test. With a relative time limit, `time` is its cap.
pub fn resolve_limits(problem: &Problem, options: &GradeOptions) -> Limits {
    let mut limits = Limits::default();
    let (_, published) = resolve_comparison(problem, options);
    let published_time = published.map(|rules| rules.time_limit);
    limits.time = (problem.rules.time_limit.or(published_time)).unwrap_or(limits.time);
    if options.stated_limits {
        limits = problem.stated_limits.apply_to(limits);
    }
    limits = problem.limits.apply_to(limits);
    if options.relative_time.is_some() {
        limits.time = options.limits.apply_to(limits).sample_time;
    }
    options.limits.apply_to(limits)
}

/// Returns the time limit relative to the reference solution, if one applies.
pub fn resolve_relative_time(problem: &Problem, options: &GradeOptions) -> Option<RelativeTime> {
    let has_time_limit = (options.limits.time_limit.or(problem.limits.time_limit)).is_some();
    let runs_reference = problem.tests.first().is_some_and(needs_reference_output);
    let default = (problem.rules.relative_time).filter(|_| runs_reference && !has_time_limit);
    options.relative_time.or(default)
}

/// Returns whether `test` expects the value that the reference solution returns.
pub fn needs_reference_output(test: &Test) -> bool {
    matches!(test.kind, TestKind::Call { expected: None, .. })
}
