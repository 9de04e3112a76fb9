//! Grades one program: compiles it, and runs the problem's tree of test groups.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::checker::{self, CheckerSet, Role};
use super::context::TestContext;
use super::failure::describe_failure;
use super::group_score::{self, GroupScore};
use super::reference::run_reference;
use super::scoring::{build_grade, build_rejection, reject_submission};
use super::settings::{
    needs_reference_output, resolve_comparison, resolve_limits, resolve_relative_time,
};
use super::single_test::run_test;
use super::submission::prepare_submission;
use super::test_outcome::TestOutcome;
use super::test_sequence::{SequenceState, TestSequence, get_original_index};
use crate::language::{self, Executable};
use crate::model::{
    Fault, Grade, GradeOptions, Group, GroupItem, Limits, Problem, Program, RelativeTime,
    TestResult, Verdict, is_within,
};
use crate::sandbox::Worker;

/// Once a sample's tests have taken this long, idle workers run its later tests speculatively.
const PARALLEL_THRESHOLD: Duration = Duration::from_millis(3);

#[derive(Debug, thiserror::Error)]
enum ProblemError<'a> {
    #[error("task {0:?} has no tests")]
    NoTests(&'a str),
    #[error("task {0:?} has no tests in the selected groups")]
    NoSelectedTests(&'a str),
    #[error("task {0:?} has groups that do not match its tests")]
    GroupMismatch(&'a str),
    #[error("test {name}: {message}")]
    InvalidTest { name: &'a str, message: String },
}

/// Grades `program` under the limits that `problem` and `options` specify.
///
/// # Errors
///
/// [`Fault::Invalid`] if the problem has no selected test, or one of its own programs is broken.
pub fn grade_program(
    worker: &Worker<'_>,
    problem: &Problem,
    program: &Program,
    options: &GradeOptions,
) -> Result<Grade, Fault> {
    if let Some(feature) = problem.unsupported_feature {
        let message = format!("the problem needs {feature}");
        return Ok(reject_submission(problem, Verdict::Unsupported, message));
    }
    if !problem.tests.iter().any(|test| options.is_selected(test)) {
        return Err(Fault::from_invalid(match problem.tests.is_empty() {
            true => ProblemError::NoTests(&problem.task_id),
            false => ProblemError::NoSelectedTests(&problem.task_id),
        }));
    }
    // The problem's own programs compile first, so that a broken one gives every sample `error`.
    let checkers = CheckerSet::compile(worker, problem, options)?;
    let kattis = problem.kattis.as_deref();
    let grader = (kattis.and_then(|kattis| kattis.grader.as_ref()))
        .map(|grader| checker::compile_problem_program(worker, Role::Grader, grader))
        .transpose()?;
    let (program, preamble) = match prepare_submission(problem, program) {
        Ok(program) => (program, &problem.preamble),
        Err(error) => {
            let verdict = Verdict::CompileError;
            return Ok(reject_submission(problem, verdict, error.to_string()));
        }
    };
    let compiled = match kattis {
        // A package's submission is graded again if its time limit has to be derived.
        Some(_) => language::compile_cached(worker, &program, preamble)?,
        None => Arc::new(language::compile_candidate(worker, &program, problem)?),
    };
    let candidate = match &*compiled {
        Ok(candidate) => &**candidate,
        Err(run) => {
            let verdict = Verdict::from_failed_run(run).unwrap_or(Verdict::CompileError);
            let result = TestResult {
                evidence: describe_failure(run),
                stopped_by: run.stopped_by,
                ..TestResult::not_run(verdict)
            };
            return Ok(build_rejection(problem, options, result));
        }
    };
    let (comparison, published) = resolve_comparison(problem, options);
    let limits = resolve_limits(problem, options);
    let mut runner = Runner {
        context: &TestContext {
            worker,
            problem,
            candidate,
            checkers: &checkers,
            options,
            comparison,
            published,
            limits,
            remaining_time: Limits::MAX_TIME,
            includes_details: true,
        },
        relative_time: resolve_relative_time(problem, options),
        grader: grader.as_deref(),
        sequence: TestSequence::new(&problem.tests, options.stop, limits.sample_time),
        group_scores: Vec::new(),
        started: Instant::now(),
    };
    let flat_root = Group::from_test_count(problem.tests.len());
    let root_score = runner.run_group(kattis.map_or(&flat_root, |it| &it.root), true)?;
    let root_score = root_score.unwrap_or(GroupScore::SKIPPED);
    let (outcomes, scores) = (runner.sequence.outcomes, &runner.group_scores);
    Ok(build_grade(problem, options, outcomes, root_score, scores))
}

/// One candidate's traversal of the group tree.
struct Runner<'a> {
    /// The context before the first test.
    context: &'a TestContext<'a>,
    relative_time: Option<RelativeTime>,
    grader: Option<&'a dyn Executable>,
    sequence: TestSequence<'a>,
    /// The name and the score of each finished group that counts.
    group_scores: Vec<(&'a str, GroupScore)>,
    started: Instant,
}

/// The scores of a group's items so far.
struct GroupProgress<'a> {
    group: &'a Group,
    /// Whether the group's score counts toward the root's.
    is_counted: bool,
    /// Whether further items are excluded from the group's score.
    is_decided: bool,
    scores: Vec<GroupScore>,
}

impl GroupProgress<'_> {
    fn is_next_item_counted(&self) -> bool {
        self.is_counted && !self.is_decided
    }

    /// An item that does not count runs only if the stop policy asks for more tests.
    fn should_continue(&self, sequence: &TestSequence<'_>) -> bool {
        self.is_next_item_counted() || !sequence.is_stopped
    }

    fn add_score(&mut self, score: GroupScore) {
        if !self.is_decided {
            self.is_decided = self.group.stops_at_failure && !score.is_accepted();
            self.scores.push(score);
        }
    }

    fn add_test_score(&mut self, sequence: &TestSequence<'_>, index: usize) {
        if let Some(outcome) = &sequence.outcomes[index] {
            self.add_score(GroupScore {
                verdict: (outcome.find_failure()).map_or(Verdict::Accepted, |it| it.verdict),
                points: outcome.points.unwrap_or(self.group.reject_points),
            });
        }
    }
}

impl<'a> Runner<'a> {
    /// Runs `group` and returns its score, or `None` if none of its tests ran.
    fn run_group(
        &mut self,
        group: &'a Group,
        is_counted: bool,
    ) -> Result<Option<GroupScore>, Fault> {
        let is_blocked = !group.requires.iter().all(|path| self.has_passed(path));
        let mut progress = GroupProgress {
            group,
            is_counted,
            is_decided: is_blocked,
            scores: Vec::new(),
        };
        for item in &group.items {
            match item {
                _ if !progress.should_continue(&self.sequence) => break,
                GroupItem::Tests(range) => self.run_tests(range.clone(), &mut progress)?,
                GroupItem::Group(subgroup) => {
                    if let Some(score) =
                        self.run_group(subgroup, progress.is_next_item_counted())?
                    {
                        progress.add_score(score);
                    }
                }
            }
        }
        let score = match &progress.scores[..] {
            _ if is_blocked => GroupScore::SKIPPED,
            [] => return Ok(None),
            scores => group_score::aggregate_scores(
                self.context.worker,
                &group.aggregation,
                self.grader,
                scores,
            )?,
        };
        if is_counted {
            self.group_scores.push((&group.name, score));
        }
        Ok(Some(score))
    }

    /// Runs the selected tests in `range`, in parallel where workers are idle.
    fn run_tests(
        &mut self,
        range: Range<usize>,
        progress: &mut GroupProgress<'_>,
    ) -> Result<(), Fault> {
        let (context, relative_time) = (self.context, self.relative_time);
        let (tests, sequence) = (&context.problem.tests, &mut self.sequence);
        if range.end > tests.len() {
            let error = ProblemError::GroupMismatch(&context.problem.task_id);
            return Err(Fault::from_invalid(error));
        }
        let selected = range.filter(|index| context.options.is_selected(&tests[*index]));
        let selected = Vec::from_iter(selected);
        let mut pending = selected.iter().copied();
        let run_at = |worker: &Worker<'_>, index: usize, state| {
            run_in_state(
                TestContext { worker, ..*context },
                relative_time,
                index,
                state,
            )
        };
        while progress.should_continue(sequence)
            && let Some(index) = pending.next()
        {
            if sequence.record_duplicate(index) {
                progress.add_test_score(sequence, index);
                continue;
            }
            let (outcome, time_limit) = run_at(context.worker, index, sequence.state)?;
            sequence.record_outcome(index, outcome, time_limit);
            progress.add_test_score(sequence, index);

            let (state, later) = (sequence.state, &selected[selected.len() - pending.len()..]);
            if !progress.should_continue(sequence)
                || time_limit > state.remaining_time
                || self.started.elapsed() <= PARALLEL_THRESHOLD
            {
                continue;
            }
            let run_later = |worker: &Worker<'_>, offset: usize| {
                let index = later[offset];
                let is_original = get_original_index(&tests[index]).is_none();
                let run = is_original.then(|| run_at(worker, index, state));
                Ok((index, run.transpose()?))
            };
            let commit = |(index, run)| {
                let is_recorded = match run {
                    Some((outcome, time_limit)) => {
                        sequence.record_speculative(index, outcome, time_limit, state)
                    }
                    None => sequence.record_duplicate(index),
                };
                if is_recorded {
                    pending.next();
                    progress.add_test_score(sequence, index);
                }
                match is_recorded && progress.should_continue(sequence) {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                }
            };
            (context.worker).run_speculatively(later.len(), run_later, commit);
        }
        Ok(())
    }

    /// Returns whether every selected test within `path` is accepted, and counts.
    fn has_passed(&self, path: &str) -> bool {
        let is_blocked = |(name, score): &(&str, GroupScore)| {
            is_within(path, name) && score.verdict == Verdict::Skipped
        };
        let tests = self.context.problem.tests.iter();
        !self.group_scores.iter().any(is_blocked)
            && (tests.zip(&self.sequence.outcomes))
                .filter(|(test, _)| test.name.as_ref().is_some_and(|it| is_within(it, path)))
                .filter(|(test, _)| self.context.options.is_selected(test))
                .all(|(_, outcome)| outcome.as_ref().is_some_and(|it| !it.has_failure()))
    }
}

/// Runs the test at `index` in `state`. Returns its outcome and its own time limit, which the
/// sample's remaining time may have shortened for the run.
fn run_in_state(
    mut context: TestContext<'_>,
    relative_time: Option<RelativeTime>,
    index: usize,
    state: SequenceState,
) -> Result<(TestOutcome, Duration), Fault> {
    let test = &context.problem.tests[index];
    let reference = (relative_time.is_some() || needs_reference_output(test))
        .then(|| run_reference(&context, test))
        .transpose()?;
    let mut time_limit = context.limits.time;
    if let (Some(relative_time), Some(reference)) = (relative_time, &reference) {
        time_limit = relative_time
            .compute_limit(reference.seconds)
            .min(time_limit);
    }
    context.limits.time = time_limit.min(state.remaining_time);
    context.remaining_time = state.remaining_time;
    context.includes_details = state.has_passed_all;
    let recording = reference.as_ref().and_then(|it| it.recording.as_ref());
    match (run_test(&context, test, recording), &test.name) {
        (Err(Fault::Invalid(message)), Some(name)) if test.settings.is_some() => {
            Err(Fault::from_invalid(ProblemError::InvalidTest {
                name,
                message,
            }))
        }
        (outcome, _) => Ok((outcome?, time_limit)),
    }
}
