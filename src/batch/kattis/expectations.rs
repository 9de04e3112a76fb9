//! Checks the grade of a jury's submission against the package's expectations of it.

use crate::model::{Expectation, Grade, TestResult, TestRule, Verdict, is_within};

/// The absolute error that is allowed in expected points.
const POINTS_TOLERANCE: f64 = 1e-6;

/// Describes how `grade` violates `expectation`, if it does.
pub fn find_violation(expectation: &Expectation, grade: &Grade) -> Option<String> {
    match expectation {
        Expectation::Verdict(verdicts) if verdicts.contains(&grade.verdict) => None,
        Expectation::Verdict(verdicts) => Some(format!("expected {}", join_verdicts(verdicts))),
        Expectation::Partial => {
            let has_points = grade.verdict == Verdict::Accepted || grade.points > Some(0.0);
            let has_all = grade.passed && (grade.max_points.is_some() || grade.points.is_none());
            (!has_points || has_all).then(|| "expected some points, but not all".into())
        }
        Expectation::Tests(_) if grade.verdict == Verdict::CompileError => {
            Some("expected it to compile".into())
        }
        Expectation::Tests(rule) => find_rule_violation(rule, grade),
    }
}

fn get_test_name(test: &TestResult) -> &str {
    test.name.as_deref().unwrap_or_default()
}

fn find_rule_violation(rule: &TestRule, grade: &Grade) -> Option<String> {
    let mut tests = grade.tests.iter().zip(&grade.feedback).filter(|(test, _)| {
        let contains_test = |path: &String| is_within(get_test_name(test), path);
        test.verdict != Verdict::Skipped && rule.paths.iter().any(contains_test)
    });
    let scope = match &rule.paths[..] {
        [path] if path.is_empty() => String::new(),
        [path] => format!(" of {path}"),
        _ => " that a rule names".to_owned(),
    };
    if let Some(permitted) = &rule.permitted
        && let Some((test, _)) =
            (tests.clone()).find(|(test, _)| !permitted.contains(&test.verdict))
    {
        let (expected, name, actual) =
            (join_verdicts(permitted), get_test_name(test), test.verdict);
        return Some(format!("expected {expected} on {name}, not {actual}"));
    }
    if let Some(required) = &rule.required
        && !(tests.clone()).any(|(test, _)| required.contains(&test.verdict))
    {
        let expected = join_verdicts(required);
        return Some(format!("expected {expected} on some test{scope}"));
    }
    if let Some(message) = &rule.message
        && !tests.any(|(_, feedback)| feedback.contains(message))
    {
        return Some(format!(
            "expected the message {message:?} on some test{scope}"
        ));
    }
    let (min, max) = rule.points?;
    let allowed_points = min - POINTS_TOLERANCE..=max + POINTS_TOLERANCE;
    rule.paths.iter().find_map(|path| {
        let mut groups = grade.groups.iter().flatten();
        let points = match path.is_empty() {
            true => grade.points,
            false => groups.find(|group| group.name == *path)?.points,
        };
        let points = points.filter(|points| !allowed_points.contains(points))?;
        Some(match min == max {
            true => format!("expected {min} points{scope}, not {points}"),
            false => format!("expected {min} to {max} points{scope}, not {points}"),
        })
    })
}

/// Joins `verdicts` with "or", omitting those that Kattis counts as another of them.
fn join_verdicts(verdicts: &[Verdict]) -> String {
    let is_listed = |verdict: &Verdict| match verdict {
        Verdict::OutputLimit if verdicts.contains(&Verdict::WrongAnswer) => false,
        Verdict::MemoryLimit if verdicts.contains(&Verdict::RuntimeError) => false,
        _ => verdicts.contains(verdict),
    };
    let listed = Verdict::ALL.iter().filter(|verdict| is_listed(verdict));
    Vec::from_iter(listed.map(Verdict::to_string)).join(" or ")
}
