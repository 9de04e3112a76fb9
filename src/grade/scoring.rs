//! Builds a sample's grade from the outcomes of its tests: by weight for a flat problem, and by the
//! scores of the groups for a Kattis package.

use super::group_score::{GroupScore, apply_default_grader};
use super::test_outcome::TestOutcome;
use crate::model::{
    Aggregation, Grade, GradeOptions, Group, GroupItem, GroupResult, KattisSettings, Objective,
    Problem, StopPolicy, Test, TestPoints, TestResult, Verdict,
};

/// Returns the grade for `outcomes`, which has an entry for each of the problem's tests.
/// `group_scores` has the name and the score of each group that counts.
pub fn build_grade(
    problem: &Problem,
    options: &GradeOptions,
    outcomes: Vec<Option<TestOutcome>>,
    root_score: GroupScore,
    group_scores: &[(&str, GroupScore)],
) -> Grade {
    let mut grade = Grade::from_verdict(Verdict::Accepted);
    // The tests that pytest collects from one file share that file's weight. A candidate that makes
    // a collection fail therefore cannot shrink the denominator.
    let (mut passed_weight, mut total_weight, mut is_complete) = (0.0, 0.0, true);
    let is_listed = |test| problem.kattis.is_some() || options.is_selected(test);
    (grade.tests).reserve_exact(problem.tests.iter().filter(|it| is_listed(it)).count());
    for (source_index, (test, outcome)) in problem.tests.iter().zip(outcomes).enumerate() {
        if !is_listed(test) {
            continue;
        }
        let outcome = outcome.unwrap_or_else(TestOutcome::not_run);
        passed_weight += test.weight.as_f64() * outcome.get_passed_fraction();
        total_weight += test.weight.as_f64();
        is_complete &= outcome.not_run_count == 0;
        if problem.kattis.is_some() {
            grade.feedback.push(outcome.feedback);
        }
        let results = outcome.results.into_iter();
        grade.tests.extend(results.map(|result| TestResult {
            name: match (&test.name, result.name) {
                (Some(file), Some(collected)) => Some(format!("{file}::{collected}")),
                (file, collected) => collected.or_else(|| file.clone()),
            },
            source_index,
            ..result
        }));
    }
    let passed_fraction = passed_weight / total_weight;
    match &problem.kattis {
        Some(kattis) => {
            grade.score = is_complete.then_some(passed_fraction);
            apply_group_scores(&mut grade, &problem.tests, kattis, root_score, group_scores);
        }
        None => {
            let is_scored = is_complete || options.stop != StopPolicy::AtFailure;
            grade.score = is_scored.then_some(passed_fraction);
            let failure = grade.find_first_failure();
            grade.verdict = failure.map_or(Verdict::Accepted, |(_, test)| test.verdict);
            grade.passed = grade.verdict == Verdict::Accepted;
        }
    }
    grade.message = (grade.find_deciding_test()).and_then(|test| test.evidence.message.clone());
    grade
}

/// Returns the grade of a sample that fails with `result` before any test runs.
pub fn build_rejection(problem: &Problem, options: &GradeOptions, result: TestResult) -> Grade {
    let root_score = GroupScore {
        verdict: result.verdict,
        points: 0.0,
    };
    let is_listed = |test| problem.kattis.is_some() || options.is_selected(test);
    let mut first_outcome = Some(TestOutcome::from(result));
    let outcomes = (problem.tests.iter()).map(|test| first_outcome.take_if(|_| is_listed(test)));
    Grade {
        score: Some(0.0),
        ..build_grade(problem, options, outcomes.collect(), root_score, &[])
    }
}

/// Returns the grade, with `verdict` and `message`, of a submission that is not compiled. It has no
/// tests and no score if `verdict` is `error` or `skipped`.
pub fn reject_submission(problem: &Problem, verdict: Verdict, message: String) -> Grade {
    if matches!(verdict, Verdict::Error | Verdict::Skipped) {
        return Grade {
            message: Some(message),
            groups: problem.kattis.as_ref().map(|_| Vec::new()),
            ..Grade::from_verdict(verdict)
        };
    }
    let mut result = TestResult::not_run(verdict);
    result.evidence.message = Some(message);
    build_rejection(problem, &GradeOptions::default(), result)
}

/// Sets the verdict, the points and the groups of a package's `grade`, whose `score` is the fraction
/// of tests passed on entry.
fn apply_group_scores(
    grade: &mut Grade,
    tests: &[Test],
    kattis: &KattisSettings,
    root_score: GroupScore,
    group_scores: &[(&str, GroupScore)],
) {
    let objective = kattis.objective;
    let get_best = |group| get_best_points(tests, objective?, group);
    let get_max = |group| get_best(group).filter(|_| objective == Some(Objective::Max));
    let failure = grade.find_first_failure().map(|(_, test)| test.verdict);
    grade.points = match objective {
        Some(_) if root_score.is_accepted() || kattis.scores_failures => {
            Some(round_points(root_score.points))
        }
        Some(Objective::Max) => Some(0.0),
        Some(Objective::Min) | None => None,
    };
    grade.max_points = get_max(&kattis.root);
    // If only some tests are selected and none fails, the best points may be unreachable.
    let is_best_reachable = failure.is_some() || !grade.has_test_verdict(Verdict::Skipped);
    grade.passed = root_score.is_accepted()
        && match get_best(&kattis.root).filter(|_| is_best_reachable) {
            Some(best) => grade.points == Some(best),
            None => objective.is_none() || failure.is_none(),
        };
    grade.verdict = match root_score.verdict {
        // The points that were lost on an unsupported test may not be the candidate's fault.
        Verdict::Accepted if !grade.passed && grade.has_test_verdict(Verdict::Unsupported) => {
            Verdict::Unsupported
        }
        Verdict::Skipped => failure.unwrap_or(Verdict::Skipped),
        verdict => verdict,
    };
    grade.score = match (objective, grade.points, grade.max_points) {
        (None, ..) if grade.passed => Some(1.0),
        (None, ..) => grade.score,
        (_, Some(points), Some(max_points)) if max_points > 0.0 => Some(points / max_points),
        _ => None,
    };
    let groups = kattis.root.list_descendants().into_iter().map(|group| {
        let entry = group_scores.iter().find(|(name, _)| *name == group.name);
        let score = entry.map_or(GroupScore::SKIPPED, |(_, score)| *score);
        GroupResult {
            name: group.name.clone(),
            verdict: score.verdict,
            points: objective.map(|_| round_points(score.points)),
            max_points: get_max(group),
        }
    });
    grade.groups = Some(groups.collect());
}

/// Returns the best points that `group` can give, if they are bounded.
fn get_best_points(tests: &[Test], objective: Objective, group: &Group) -> Option<f64> {
    let best = match objective {
        Objective::Max => get_fixed_points(tests, group).unwrap_or(group.range.1),
        Objective::Min => group.range.0,
    };
    best.is_finite().then(|| round_points(best))
}

/// Returns the points of `group` if all of its tests are accepted, unless a checker or a grader
/// decides them.
fn get_fixed_points(tests: &[Test], group: &Group) -> Option<f64> {
    let Aggregation::Default(flags) = &group.aggregation else {
        return None;
    };
    let (mut scores, verdict) = (Vec::new(), Verdict::Accepted);
    for item in &group.items {
        match item {
            GroupItem::Group(subgroup) => {
                let points = get_fixed_points(tests, subgroup)?;
                scores.push(GroupScore { verdict, points });
            }
            GroupItem::Tests(range) => {
                for test in tests.get(range.clone())? {
                    let TestPoints::Fixed(points) = test.settings.as_ref()?.points else {
                        return None;
                    };
                    scores.push(GroupScore { verdict, points });
                }
            }
        }
    }
    Some(apply_default_grader(flags, &scores).points)
}

/// Rounds to six decimals, as Kattis's default grader prints them, so that three thirds equal one.
fn round_points(points: f64) -> f64 {
    format!("{points:.6}").parse().unwrap_or(points) + 0.0
}
