//! Runs a candidate with a problem's interactor and checkers, and attributes their failures to the
//! candidate or to the problem.

use bytes::Bytes;

use super::attribution::is_caused_by_output;
use super::failure::{CheckerFailure, FailureKind};
use super::process::{
    CheckerResult, CheckerVerdict, CompiledChecker, Role, get_default_limits, get_output_file,
};
use crate::grade::failure::MAX_MESSAGE_BYTES;
use crate::grade::stdin_case::StdinCase;
use crate::grade::submission::add_included_files;
use crate::language::{self, Executable};
use crate::model::{Fault, GradeOptions, Limits, Problem, Protocol, RunResult, text};
use crate::sandbox::{GuestSpec, Stream, Worker, create_pipe};

/// How many reference solutions are tried to find one that passes. Published ones often fail.
pub const MAX_SOLUTIONS_TRIED: usize = 5;

#[derive(Debug, thiserror::Error)]
enum CheckerError<'a> {
    #[error("only an interactor in testlib's protocol leaves an output for a checker")]
    KattisInteractorWithChecker,
    #[error("the {0} {1} {2}")]
    Unsupported(Role, &'a str, &'a CheckerFailure),
    #[error("the {0} {1} {2}, and it accepts no reference answer")]
    Defective(Role, &'a str, &'a CheckerFailure),
    #[error("the {0} {1} {2} on this output")]
    CausedByOutput(Role, &'a str, &'a CheckerFailure),
}

/// A problem's compiled interactor and checkers. It is empty if outputs are compared.
pub struct CheckerSet<'a> {
    problem: &'a Problem,
    interactor: Option<CompiledChecker<'a>>,
    checkers: Vec<CompiledChecker<'a>>,
}

/// One run of a candidate, with the result of checking it.
pub struct CheckedRun<'a> {
    pub run: RunResult,
    /// `None` if the set is empty, or if the candidate failed first.
    pub result: Option<CheckerResult<'a>>,
    /// Whether the checker or the interactor tried to read the candidate's output.
    is_output_read: bool,
}

impl<'a> CheckerSet<'a> {
    /// Compiles the programs of `options`, and those of `problem` for each role that `options` omits.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if a program does not compile, or the protocols are incompatible.
    pub fn compile(
        worker: &Worker<'_>,
        problem: &'a Problem,
        options: &'a GradeOptions,
    ) -> Result<Self, Fault> {
        let (overrides, defaults) = (&options.checking, &problem.checking);
        let interactor = overrides
            .interactor
            .as_ref()
            .or(defaults.interactor.as_ref());
        let checkers = match overrides.checkers.is_empty() {
            true => &defaults.checkers,
            false => &overrides.checkers,
        };
        if interactor.is_some_and(|it| it.protocol == Protocol::Kattis) && !checkers.is_empty() {
            return Err(Fault::from_invalid(
                CheckerError::KattisInteractorWithChecker,
            ));
        }
        let interactor =
            interactor.map(|it| CompiledChecker::compile(worker, Role::Interactor, it));
        let checkers =
            (checkers.iter()).map(|it| CompiledChecker::compile(worker, Role::Checker, it));
        Ok(Self {
            problem,
            interactor: interactor.transpose()?,
            checkers: checkers.collect::<Result<_, _>>()?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.interactor.is_none() && self.checkers.is_empty()
    }

    pub fn has_interactor(&self) -> bool {
        self.interactor.is_some()
    }

    /// Runs `candidate` on `case` under `limits`, with the interactor and then the checkers.
    pub fn run_and_check(
        &'a self,
        worker: &Worker<'_>,
        candidate: &dyn Executable,
        case: &StdinCase<'_>,
        limits: Limits,
    ) -> Result<CheckedRun<'a>, Fault> {
        let mut spec = candidate.create_command(case.args, limits);
        case.attach_to(&mut spec);
        if let Some(interactor) = &self.interactor {
            return self.run_interaction(worker, interactor, spec, case);
        }
        let run = worker.run_guest(spec)?.result;
        let result = match run.succeeded() && !self.is_empty() {
            true => self.check_output(worker, case, &Bytes::copy_from_slice(&run.stdout))?,
            false => None,
        };
        Ok(CheckedRun {
            run,
            result,
            is_output_read: true,
        })
    }

    /// Converts `result`, which belongs to `checked`, to the test's points or the message of a
    /// rejection.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if the checker failed, and the candidate is not the cause.
    pub fn decide_test(
        &'a self,
        worker: &Worker<'_>,
        case: &StdinCase<'_>,
        checked: &CheckedRun<'a>,
        result: &CheckerResult<'a>,
    ) -> Result<Result<f64, String>, Fault> {
        let (role, name) = (result.checker.role, &result.checker.config.program.name);
        match &result.verdict {
            CheckerVerdict::Accepted(points) => Ok(Ok(*points)),
            CheckerVerdict::Rejected => Ok(Err(match result.feedback.lines().next_back() {
                Some(line) => text::truncate_end(line.as_bytes(), MAX_MESSAGE_BYTES),
                None => format!("rejected by the {role}"),
            })),
            CheckerVerdict::Failed(failure) if failure.get_kind() == FailureKind::Unsupported => {
                Err(Fault::from_invalid(CheckerError::Unsupported(
                    role, name, failure,
                )))
            }
            CheckerVerdict::Failed(failure) => {
                match self.is_caused_by_candidate(worker, case, checked, result)? {
                    true => Ok(Err(
                        CheckerError::CausedByOutput(role, name, failure).to_string()
                    )),
                    false => Err(Fault::from_invalid(CheckerError::Defective(
                        role, name, failure,
                    ))),
                }
            }
        }
    }

    /// Returns the result of the first checker that does not accept `output`, or else of the last.
    fn check_output(
        &'a self,
        worker: &Worker<'_>,
        case: &StdinCase<'_>,
        output: &Bytes,
    ) -> Result<Option<CheckerResult<'a>>, Fault> {
        let mut result = None;
        for checker in &self.checkers {
            let run = (worker.run_guest(checker.create_command(case, output.clone()))?).result;
            if !result.insert(checker.read_result(case, &run)).is_accepted() {
                break;
            }
        }
        Ok(result)
    }

    /// Runs `candidate` and `interactor` on a pair of pipes. The one that fails first decides the
    /// verdict: a failed candidate's pipe stays open, so an interactor that still rejects it did so
    /// for output from before the failure.
    fn run_interaction(
        &'a self,
        worker: &Worker<'_>,
        interactor: &'a CompiledChecker<'a>,
        mut candidate: GuestSpec,
        case: &StdinCase<'_>,
    ) -> Result<CheckedRun<'a>, Fault> {
        let mut spec = interactor.create_command(case, Bytes::new());
        let (query_reader, query_writer) = create_pipe(candidate.limits.output);
        let (reply_reader, reply_writer) = create_pipe(spec.limits.output);
        let monitor = query_writer.hold_open(text::MAX_EXCERPT_BYTES);
        candidate.stdin = Stream::Reader(reply_reader);
        candidate.stdout = Stream::Writer(query_writer.ignore_broken_pipe());
        spec.stdin = Stream::Reader(query_reader);
        spec.stdout = Stream::Writer(reply_writer.ignore_broken_pipe());
        let (candidate, interaction) = worker.run_pair_with(candidate, spec, |output| {
            if output.result.succeeded() {
                monitor.release();
            }
        })?;
        let run = RunResult {
            stdout: monitor.get_head(),
            ..candidate.result
        };
        let result = interactor.read_result(case, &interaction.result);
        let result = match (result.is_accepted(), run.succeeded()) {
            (true, true) => {
                let output = get_output_file(&interaction.result);
                self.check_output(worker, case, &output)?.or(Some(result))
            }
            (true, false) => None,
            (false, _) => (!monitor.is_reader_blocked()).then_some(result),
        };
        Ok(CheckedRun {
            run,
            result,
            is_output_read: monitor.was_read(),
        })
    }

    /// Returns whether the candidate's output in `checked`, and not a defect of the checker or the
    /// interactor, caused `failure`. A checker that accepts the answer file or a reference solution
    /// is not defective.
    fn is_caused_by_candidate(
        &'a self,
        worker: &Worker<'_>,
        case: &StdinCase<'_>,
        checked: &CheckedRun<'a>,
        failure: &CheckerResult<'a>,
    ) -> Result<bool, Fault> {
        if !checked.is_output_read {
            return Ok(false);
        }
        let check = |output: &Bytes| self.check_output(worker, case, output);
        let answer_result = match self.interactor {
            Some(_) => None,
            None => check(&case.answer)?,
        };
        if answer_result
            .as_ref()
            .is_some_and(CheckerResult::is_accepted)
        {
            return Ok(true);
        }
        let mut has_rejected_solution = false;
        for solution in self.problem.solutions.iter().take(MAX_SOLUTIONS_TRIED) {
            let solution = add_included_files(self.problem, solution);
            let compiled = match language::compile_cached(worker, &solution, "") {
                // The solution's language is not installed.
                Err(Fault::Invalid(_)) => continue,
                compiled => compiled?,
            };
            if let Ok(solution) = &*compiled {
                match (self.run_and_check(worker, &**solution, case, get_default_limits())?).result
                {
                    Some(result) if result.is_accepted() => return Ok(true),
                    result => has_rejected_solution |= result.is_some(),
                }
            }
        }
        match answer_result {
            _ if has_rejected_solution => Ok(false),
            // An interactor cannot be probed with fixed outputs.
            None => Ok(failure.get_failure_kind() != Some(FailureKind::Defect)),
            Some(result) => is_caused_by_output(case, &checked.run.stdout, failure, result, check),
        }
    }
}
