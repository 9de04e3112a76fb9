//! Aggregates the scores of a group's items, with Kattis's default grader or a package's own.

use super::checker::{RunFailure, get_default_limits};
use crate::compare::parse_finite;
use crate::language::Executable;
use crate::model::{Aggregation, DefaultGrader, Fault, PointsMode, Verdict, VerdictMode, text};
use crate::sandbox::{Stream, Worker};

/// The maximum length of the output of a package's grader that is parsed.
const MAX_GRADER_OUTPUT_BYTES: usize = 400;

/// The failing verdicts, most severe first, each with its code in a grader's input.
const SEVERITY_ORDER: [(Verdict, &str); 7] = [
    (Verdict::Unsupported, "RTE"),
    (Verdict::RuntimeError, "RTE"),
    (Verdict::MemoryLimit, "RTE"),
    (Verdict::TimeLimit, "TLE"),
    (Verdict::OutputLimit, "WA"),
    (Verdict::WrongAnswer, "WA"),
    (Verdict::Skipped, "WA"),
];

/// What a test or a group contributes to its parent group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupScore {
    pub verdict: Verdict,
    pub points: f64,
}

impl GroupScore {
    pub const SKIPPED: Self = Self {
        verdict: Verdict::Skipped,
        points: 0.0,
    };

    pub fn is_accepted(&self) -> bool {
        self.verdict == Verdict::Accepted
    }
}

#[derive(Debug, thiserror::Error)]
enum GraderError {
    #[error("the package has no grader")]
    Missing,
    #[error("the grader {0}")]
    Failed(RunFailure),
    #[error("the grader printed {0:?}, which is not a verdict and a score as in \"AC 10\"")]
    InvalidOutput(String),
}

/// Returns the score of a group whose items have `scores`. `grader` is the package's own.
///
/// # Errors
///
/// [`Fault::Invalid`] if `aggregation` needs `grader`, and that is missing or fails.
pub fn aggregate_scores(
    worker: &Worker<'_>,
    aggregation: &Aggregation,
    grader: Option<&dyn Executable>,
    scores: &[GroupScore],
) -> Result<GroupScore, Fault> {
    match (aggregation, grader) {
        (Aggregation::Default(flags), _) => Ok(apply_default_grader(flags, scores)),
        (Aggregation::Custom(args), Some(grader)) => run_grader(worker, grader, args, scores),
        (Aggregation::Custom(_), None) => Err(Fault::from_invalid(GraderError::Missing)),
    }
}

pub fn apply_default_grader(flags: &DefaultGrader, mut scores: &[GroupScore]) -> GroupScore {
    if flags.ignore_sample {
        scores = &scores[scores.len().saturating_sub(1)..];
    }
    let iter_verdicts = || scores.iter().map(|score| score.verdict);
    let failure = match flags.verdict {
        _ if flags.accept_if_any_accepted && scores.iter().any(GroupScore::is_accepted) => None,
        VerdictMode::AlwaysAccept => None,
        VerdictMode::FirstError => iter_verdicts().find(|verdict| *verdict != Verdict::Accepted),
        VerdictMode::WorstError => (SEVERITY_ORDER.into_iter().map(|(verdict, _)| verdict))
            .find(|worst| iter_verdicts().any(|verdict| verdict == *worst)),
    };
    let item_points = scores.iter().map(|score| score.points);
    let points = match flags.points {
        PointsMode::Sum => Some(item_points.sum()),
        PointsMode::Average => Some(item_points.sum::<f64>() / scores.len().max(1) as f64),
        PointsMode::Min => item_points.reduce(f64::min),
        PointsMode::Max => item_points.reduce(f64::max),
        PointsMode::AllOrNothing(points) => {
            scores.iter().all(GroupScore::is_accepted).then_some(points)
        }
    };
    GroupScore {
        verdict: failure.unwrap_or(Verdict::Accepted),
        points: points.unwrap_or(0.0),
    }
}

fn run_grader(
    worker: &Worker<'_>,
    grader: &dyn Executable,
    args: &[String],
    scores: &[GroupScore],
) -> Result<GroupScore, Fault> {
    let format_line = |it: &GroupScore| format!("{} {}\n", get_verdict_code(it.verdict), it.points);
    let mut spec = grader.create_command(args, get_default_limits());
    spec.stdin = Stream::Input(String::from_iter(scores.iter().map(format_line)).into());
    let run = worker.run_guest(spec)?.result;
    if !run.succeeded() {
        let error = GraderError::Failed(RunFailure::from_run(&run));
        return Err(Fault::from_invalid(error));
    }
    let output = text::truncate_end(run.stdout.trim_ascii(), MAX_GRADER_OUTPUT_BYTES);
    parse_grader_output(&output, scores)
        .ok_or_else(|| Fault::from_invalid(GraderError::InvalidOutput(output)))
}

fn get_verdict_code(verdict: Verdict) -> &'static str {
    let entry = SEVERITY_ORDER.iter().find(|(known, _)| *known == verdict);
    entry.map_or("AC", |(_, code)| code)
}

fn parse_grader_output(output: &str, scores: &[GroupScore]) -> Option<GroupScore> {
    let (code, points) = output.split_once(char::is_whitespace)?;
    let generic_verdict = match code {
        "AC" => Verdict::Accepted,
        "WA" => Verdict::WrongAnswer,
        "TLE" => Verdict::TimeLimit,
        "RTE" => Verdict::RuntimeError,
        _ => return None,
    };
    // An item's own verdict is more specific than its code.
    let mut verdicts = scores.iter().map(|score| score.verdict);
    let verdict = verdicts.find(|verdict| get_verdict_code(*verdict) == code);
    Some(GroupScore {
        verdict: verdict.unwrap_or(generic_verdict),
        points: parse_finite(points.trim().as_bytes())?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::{Accepted, RuntimeError, TimeLimit, WrongAnswer};

    #[test]
    fn each_flag_has_the_meaning_of_the_specification() {
        let scores = [
            (WrongAnswer, 1.0),
            (Accepted, 9.0),
            (RuntimeError, 0.0),
            (TimeLimit, 2.0),
        ];
        let scores = scores.map(|(verdict, points)| GroupScore { verdict, points });
        let score_with = |set_flag: fn(&mut DefaultGrader)| {
            let mut flags = DefaultGrader::default();
            set_flag(&mut flags);
            let score = apply_default_grader(&flags, &scores);
            (score.verdict, score.points)
        };
        assert_eq!(score_with(|_| ()), (RuntimeError, 12.0));
        assert_eq!(
            score_with(|it| it.verdict = VerdictMode::FirstError).0,
            WrongAnswer
        );
        assert_eq!(
            score_with(|it| it.verdict = VerdictMode::AlwaysAccept).0,
            Accepted
        );
        assert_eq!(
            score_with(|it| it.accept_if_any_accepted = true).0,
            Accepted
        );
        assert_eq!(score_with(|it| it.ignore_sample = true), (TimeLimit, 2.0));
        assert_eq!(score_with(|it| it.points = PointsMode::Average).1, 3.0);
        assert_eq!(score_with(|it| it.points = PointsMode::Min).1, 0.0);
        assert_eq!(score_with(|it| it.points = PointsMode::Max).1, 9.0);
        assert_eq!(
            score_with(|it| it.points = PointsMode::AllOrNothing(5.0)).1,
            0.0
        );
    }
}
