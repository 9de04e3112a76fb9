//! Python's test runner: the guest's modes `function.planning` and `function.runner`.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;

use super::function_server::{CONFTEST, create_candidate_command};
use super::interpreter::{get_interpreter, references_numpy};
use super::repository::RepositoryRequest;
use super::script::Script;
use crate::language::function_server::add_problem_files;
use crate::language::test_runner::{PlanError, RunnerSettings, TestPlan, TestRunner};
use crate::model::{Fault, Isolation, LanguageId, Limits, Problem, Test};
use crate::sandbox::{GuestSpec, PipeReader, Stream, Worker};

const PLANNING_TIME_LIMIT: Duration = Duration::from_secs(60);
const RUNNER_MODE: &str = "function.runner";
const PLAN_DEVICE: &str = "plan";

/// The bits of the runner's argument FLAGS. `_gradebox.function.runner` has the same values.
const SHARED_ISOLATION: u8 = 1;
const NEEDS_EVIDENCE: u8 = 2;
const STOP_AT_FAILURE: u8 = 4;
const TRACE_CANDIDATE: u8 = 8;

/// Every input of a plan. `_gradebox.function.planning.request` has the same fields.
#[derive(Hash, Serialize)]
struct PlanRequest<'a> {
    helpers: &'a str,
    conftest: Cow<'a, str>,
    setup: &'a str,
    tests: &'a str,
    reference: Cow<'a, str>,
    entry_point: Option<&'a str>,
    module: Option<&'a str>,
    files: Vec<&'a str>,
    isolation: Option<Isolation>,
    has_plain_data_tests: bool,
    repository: Option<RepositoryRequest<'a>>,
}

impl TestRunner for Script {
    fn get_test_language(&self) -> LanguageId {
        LanguageId::PYTHON
    }

    fn get_plan(
        &self,
        worker: &Worker<'_>,
        problem: &Problem,
        test: &Test,
        code: &str,
        isolation: Option<Isolation>,
    ) -> Result<Arc<Result<TestPlan, PlanError>>, Fault> {
        let repository = RepositoryRequest::new(problem, test);
        let (files, solutions) = match repository {
            Some(_) => (&[][..], &[][..]),
            None => (&problem.files[..], &problem.solutions[..]),
        };
        let conftest = files.iter().find(|(name, _)| name == CONFTEST);
        let reference = (solutions.first()).filter(|it| it.language == self.program.language);
        let request = PlanRequest {
            helpers: &problem.helpers,
            conftest: String::from_utf8_lossy(conftest.map_or(&[], |(_, contents)| contents)),
            setup: &problem.setup,
            tests: code,
            reference: String::from_utf8_lossy(reference.map_or(&[], |program| &program.source)),
            entry_point: problem.entry_point.as_deref(),
            module: problem.module.as_deref(),
            files: files.iter().map(|(name, _)| &**name).collect(),
            isolation,
            has_plain_data_tests: problem.rules.has_plain_data_tests,
            repository,
        };
        worker.get_or_compute(&request, || {
            let plan = run_planner(worker, &request)?;
            let size_bytes = match &plan {
                Ok(plan) => plan.contents.len(),
                Err(PlanError::Rejected(message)) => message.len(),
                Err(PlanError::Crashed(run)) => run.stdout.len() + run.stderr.len(),
            };
            Ok((plan, size_bytes))
        })
    }

    fn create_guests(
        &self,
        worker: &Worker<'_>,
        problem: &Problem,
        plan: &TestPlan,
        settings: RunnerSettings,
    ) -> Result<(GuestSpec, Option<GuestSpec>), Fault> {
        let is_shared = plan.isolation == Isolation::Shared;
        let flags = (SHARED_ISOLATION * u8::from(is_shared))
            | (NEEDS_EVIDENCE * u8::from(settings.includes_details))
            | (STOP_AT_FAILURE * u8::from(settings.stops_at_failure))
            | (TRACE_CANDIDATE * u8::from(settings.is_traced));
        let entry_point = problem.entry_point.clone().unwrap_or_default();
        let args = [
            entry_point,
            settings.first_index.to_string(),
            flags.to_string(),
        ];
        let guest = match plan.needs_optional_feature {
            true => get_interpreter(worker, true)?,
            false => self.guest.clone(),
        };
        let limits = settings.limits;
        if is_shared {
            let mut spec = self.create_harness_command(RUNNER_MODE, &args, limits);
            add_problem_files(&mut spec, problem, &[CONFTEST]);
            spec.guest = guest;
            // The runner drains the pipe before it loads the candidate.
            let pipe = PipeReader::from_bytes(&plan.contents);
            spec.devices.push((PLAN_DEVICE, Stream::Reader(pipe)));
            return Ok((spec, None));
        }
        let mode_args = [RUNNER_MODE.to_owned(), self.program.name.clone()];
        let mut runner = GuestSpec::new(guest, mode_args.into_iter().chain(args).collect(), limits);
        runner
            .devices
            .push((PLAN_DEVICE, Stream::Input(plan.contents.clone())));
        let module = plan.inferred_module.as_deref();
        let candidate = create_candidate_command(self, problem, module, limits, settings.is_traced);
        Ok((candidate, Some(runner)))
    }
}

/// The planner writes a line of JSON, and then the plan's contents.
fn run_planner(
    worker: &Worker<'_>,
    request: &PlanRequest<'_>,
) -> Result<Result<TestPlan, PlanError>, Fault> {
    const ACTION: &str = "compile the test code";
    let to_fault = |error| Fault::from_host_error(ACTION, error);
    let limits = Limits {
        time: PLANNING_TIME_LIMIT,
        output: Limits::MAX_STDIN_SIZE,
        ..Limits::default()
    };
    let guest = get_interpreter(worker, false)?;
    let mut spec = GuestSpec::new(guest, vec!["function.planning".to_owned()], limits);
    spec.stdin = Stream::Input(serde_json::to_vec(request).map_err(to_fault)?.into());
    let run = worker.run_guest(spec)?.result;
    if run.stopped_by.is_some() {
        return Err(Fault::from_host_error(
            ACTION,
            run.message.unwrap_or_default(),
        ));
    }
    if !run.succeeded() {
        return Ok(Err(PlanError::Crashed(Box::new(run))));
    }
    let mut contents = Bytes::from(run.stdout);
    let line_length = memchr::memchr(b'\n', &contents).map_or(contents.len(), |index| index + 1);
    let plan: Result<TestPlan, String> =
        serde_json::from_slice(&contents.split_to(line_length)).map_err(to_fault)?;
    Ok(plan.map_err(PlanError::Rejected).map(|plan| TestPlan {
        needs_optional_feature: plan.needs_optional_feature || references_numpy(&contents),
        contents,
        ..plan
    }))
}
