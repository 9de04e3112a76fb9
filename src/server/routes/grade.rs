//! `POST /grade`, and the outcomes that it stores.

use std::collections::HashMap;
use std::future::poll_fn;
use std::iter;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::value::to_raw_value;
use tokio::{sync::Semaphore, time::sleep};

use crate::batch::{BatchItem, Driver, DriverLimits, GradedItem, Work};
use crate::episode::{
    FormatVersion, Time, redact_hidden_tests, reduce_to_pass_fail, selects_hidden_tests,
};
use crate::grade::Grader;
use crate::model::{ContentHash, Fault, Grade, GradeOptions, Problem, Verdict, text};
use crate::pool::catch_panic;
use crate::results::GradedWith;
use crate::server::context::observe_job_start;
use crate::server::error::redact_grading_error;
use crate::server::extract::{EncodedJson, RawBody};
use crate::server::memory_estimates::measure_json;
use crate::server::routes::grade_request::{
    Attempt, ExtraFields, GradeRequest, OUTCOME_COPIES, parse_attempts,
};
use crate::server::{ApiError, RequestContext, Role, records};
use crate::store::{Outcome, RecordKey};

/// The memory of the results that one request keeps for its later duplicates. They are dropped
/// before the outcomes are stored, so the reservation for [`OUTCOME_COPIES`] is still unused.
const RESULT_CACHE_BYTES: usize = 1 << 20;

/// The data from which a sample's outcome is created, apart from its grade.
struct SampleTag {
    index: usize,
    problem: Arc<Problem>,
    is_server_problem: bool,
    options: Arc<GradeOptions>,
    source: Bytes,
    fields: ExtraFields,
}

#[derive(Serialize)]
struct SampleResult<'a> {
    task_id: &'a str,
    sample: usize,
    #[serde(flatten)]
    grade: Grade,
    graded_with: GradedWith,
    #[serde(flatten)]
    fields: ExtraFields,
}

fn log_grading_error(problem: &Problem, grade: &Grade) {
    if grade.verdict == Verdict::Error {
        let cause = redact_grading_error(grade.message.as_deref().unwrap_or_default());
        let task_id = text::truncate_end(problem.task_id.as_bytes(), text::MAX_EXCERPT_BYTES);
        tracing::error!(?task_id, cause = %text::escape_control_chars(&cause), "a sample was not graded");
    }
}

/// Returns the key of each attempt's problem, or `None` for a single attempt, which has no duplicate.
fn hash_problems(attempts: &[Attempt]) -> Vec<Option<ContentHash>> {
    let mut keys_by_address = HashMap::new();
    let mut hash_problem = |(problem, is_server_problem): &(Arc<Problem>, bool)| {
        let entry = keys_by_address.entry(Arc::as_ptr(problem));
        *entry.or_insert_with(|| match is_server_problem {
            true => ContentHash::from_value(&(true, &problem.task_id)),
            false => ContentHash::from_value(&(false, problem)),
        })
    };
    let has_several = attempts.len() > 1;
    let keys = (attempts.iter()).map(|attempt| has_several.then(|| hash_problem(&attempt.target)));
    keys.collect()
}

/// Assembles the program of the attempt at `index` of its request. A panic is that sample's `error`.
fn assemble_item(
    context: &RequestContext,
    index: usize,
    attempt: Attempt,
    problem_key: Option<ContentHash>,
) -> Result<BatchItem<SampleTag>, ApiError> {
    let _assembly_memory = context.reserve_temporarily(attempt.estimate_assembly_bytes())?;
    let program = catch_panic(|| Ok(attempt.assemble_program()));
    let (problem, is_server_problem) = attempt.target;
    let tag = SampleTag {
        index,
        problem,
        is_server_problem,
        options: Arc::new(attempt.options),
        source: (program.as_ref()).map_or(Bytes::new(), |program| program.source.clone()),
        fields: attempt.fields,
    };
    Ok(match program {
        Ok(program) => BatchItem::Work(Work {
            key: problem_key.map(|key| ContentHash::from_value(&(key, &program, &tag.options))),
            problem: tag.problem.clone(),
            options: tag.options.clone(),
            size_bytes: program.get_size_bytes(),
            program,
            tag,
        }),
        Err(fault) => BatchItem::from_fault(tag, &fault),
    })
}

/// Grades `work` once it holds one of `permits`. The driver restarts all duplicates of a result that
/// is not reusable at once, which would otherwise exceed the request's share of the queue.
///
/// A request's own problem is graded within `timeout`, because the sample time limit counts only the
/// candidate, and the client also wrote the checkers, the test code and the reference solutions.
fn grade_work(
    grader: Grader,
    permits: Arc<Semaphore>,
    timeout: Duration,
    work: &Work<SampleTag>,
) -> BoxFuture<'static, Result<Grade, Fault>> {
    let (problem, program) = (work.problem.clone(), work.program.clone());
    let options = GradeOptions::clone(&work.options);
    let is_server_problem = work.tag.is_server_problem;
    Box::pin(async move {
        let _permit = permits.acquire_owned().await;
        if is_server_problem {
            return grader.grade(problem, program, options).await;
        }
        let (grader, job_started) = observe_job_start(&grader);
        tokio::select! {
            biased;
            grade = grader.grade(problem, program, options) => grade,
            () = job_started.then(|()| sleep(timeout)) => Ok(Grade::error(format!(
                "the sample and the problem's own programs ran for more than {}: --sample-timeout \
                 raises the limit",
                humantime::format_duration(timeout),
            ))),
        }
    })
}

/// Returns the part of `grade` that a solver may see of the server's `problem`.
fn redact_for_solver(problem: &Problem, options: &GradeOptions, mut grade: Grade) -> Grade {
    if selects_hidden_tests(problem, options) {
        return reduce_to_pass_fail(grade);
    }
    // A package's points and groups also describe the tests that were not selected.
    (grade.points, grade.max_points, grade.groups) = (None, None, None);
    redact_hidden_tests(problem, options, grade)
}

/// Returns the index of `item` in its request, and the outcome that the caller may see.
fn create_outcome(
    context: &RequestContext,
    item: GradedItem<SampleTag>,
) -> Result<(usize, Outcome), ApiError> {
    let (tag, mut grade) = (item.tag, Arc::unwrap_or_clone(item.grade));
    let (problem, options) = (&tag.problem, &tag.options);
    log_grading_error(problem, &grade);
    let grader = &context.app.config.grader;
    let mut graded_with = GradedWith::new(grader, problem, options);
    if tag.is_server_problem && context.account.role == Role::Solver {
        // A derived time limit would reveal the jury's time on the hidden tests, and that a test
        // exceeded the minimum limit.
        grade = redact_for_solver(problem, options, grade);
    } else {
        graded_with = graded_with.with_time_limit_of(&grade).into_owned();
        if tag.is_server_problem {
            grade = redact_hidden_tests(problem, options, grade);
        }
    }
    let result = SampleResult {
        task_id: &problem.task_id,
        sample: tag.index,
        grade,
        graded_with,
        fields: tag.fields,
    };
    context.reserve(OUTCOME_COPIES * measure_json(&result)?)?;
    let outcome = Outcome {
        version: FormatVersion,
        time: Time::now(),
        owner: context.account.owner.clone(),
        engine: grader.id(),
        solution: String::from_utf8_lossy(&tag.source).into_owned(),
        result: to_raw_value(&result).map_err(ApiError::internal)?,
    };
    Ok((tag.index, outcome))
}

/// Grades `attempts` with at most `job_count` jobs in flight, and returns their outcomes in order.
async fn grade_attempts(
    context: &RequestContext,
    grader: Grader,
    job_count: usize,
    attempts: Vec<Attempt>,
    problem_keys: Vec<Option<ContentHash>>,
) -> Result<Vec<Outcome>, ApiError> {
    let timeout = context.app.config.limits.sample_timeout;
    let permits = Arc::new(Semaphore::new(job_count));
    let start_job =
        |work: &Work<SampleTag>| grade_work(grader.clone(), permits.clone(), timeout, work);
    let limits = DriverLimits {
        min_job_count: job_count,
        max_job_count: job_count,
        cache_bytes: RESULT_CACHE_BYTES,
        retries_when_busy: false,
    };
    let mut driver = Driver::new(&start_job, limits);
    let mut outcomes = Vec::with_capacity(attempts.len());
    let mut attempts = iter::zip(attempts, problem_keys).enumerate();
    loop {
        let chunk = Vec::from_iter(attempts.by_ref().take(driver.count_free_slots()));
        if !chunk.is_empty() {
            let items = context.run_work(|context| {
                let assemble =
                    |(index, (attempt, key))| assemble_item(context, index, attempt, key);
                chunk
                    .into_iter()
                    .map(assemble)
                    .collect::<Result<Vec<_>, _>>()
            });
            items
                .await?
                .into_iter()
                .for_each(|item| driver.submit_item(item));
            continue;
        }
        let results = poll_fn(|task| driver.poll_results(task)).await?;
        if results.is_empty() {
            outcomes.sort_by_key(|(index, _)| *index);
            return Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect());
        }
        let new_outcomes = context.run_work(|context| {
            let create = |item| create_outcome(context, item);
            results
                .into_iter()
                .map(create)
                .collect::<Result<Vec<_>, _>>()
        });
        outcomes.extend(new_outcomes.await?);
    }
}

/// Encodes the response for stored `outcomes`: each result, with its item of `ids` as a last field.
fn encode_results(outcomes: &[Outcome], ids: &[String], is_batch: bool) -> Vec<u8> {
    let add_id = |(outcome, id): (&Outcome, &String)| {
        let result = outcome.result.get();
        format!(
            r#"{},"outcome_id":"{id}"}}"#,
            result.strip_suffix('}').unwrap_or(result)
        )
    };
    let results = Vec::from_iter(outcomes.iter().zip(ids).map(add_id)).join(",");
    match is_batch {
        true => format!(r#"{{"results":[{results}]}}"#).into_bytes(),
        false => results.into_bytes(),
    }
}

/// Grades one sample or a batch, and stores each result.
#[utoipa::path(post, path = "/grade", operation_id = "grade", request_body = GradeRequest, responses((status = OK, body = Object,
    description = "`task_id`, `sample`, `verdict`, `passed`, `score`, `tests`, `graded_with` and `outcome_id`; for a batch, `results` with one such for each sample")))]
pub async fn grade_samples(
    context: RequestContext,
    RawBody(body): RawBody,
) -> Result<EncodedJson, ApiError> {
    let parse = move |context: &RequestContext| {
        let (attempts, is_batch) = parse_attempts(context, &body)?;
        Ok((hash_problems(&attempts), attempts, is_batch))
    };
    let (problem_keys, attempts, is_batch) = context.offload_work(parse).await?;
    let config = &context.app.config;
    config.store.check_quota(&context.account.owner, 1)?;
    // Enough at once to keep every worker busy, and few enough to leave the queue to others.
    let slots = context.reserve_jobs(attempts.len().min(2 * config.grader.jobs()))?;
    let hidden_task_ids = attempts.iter().filter_map(|attempt| {
        let (problem, is_server_problem) = &attempt.target;
        (*is_server_problem && selects_hidden_tests(problem, &attempt.options))
            .then_some(problem.task_id.as_str())
    });
    context.consume_attempts(hidden_task_ids)?;
    let (grader, job_count) = (slots.grader.clone(), slots.get_count());
    let jobs = grade_attempts(&context, grader, job_count, attempts, problem_keys);
    let outcomes = slots.await_jobs(jobs).await?;
    let store_outcomes = context.with_store(move |store, context| {
        let ids = store.record_outcomes(&outcomes)?;
        context.increment_counter(|metrics| &metrics.samples, ids.len());
        Ok(encode_results(&outcomes, &ids, is_batch))
    });
    store_outcomes.await.map(EncodedJson)
}

/// Returns a result that `/grade` has stored, with its program.
#[utoipa::path(get, path = "/outcomes/{id}", operation_id = "outcome", params(("id" = String, Path)), responses((status = OK, body = Object,
    description = "`time`, `engine`, `solution` and `result`")))]
pub async fn get_outcome(context: RequestContext, key: RecordKey) -> Result<EncodedJson, ApiError> {
    let encode_outcome =
        move |context: &RequestContext| context.encode_json(&records::read_outcome(context, &key)?);
    context.offload_work(encode_outcome).await.map(EncodedJson)
}
