//! Parses and validates the body of `/grade` into samples that are ready to be graded.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
    rc::Rc,
    sync::{Arc, OnceLock},
};

use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::options::{add_option_properties, resolve_options};
use crate::server::{
    ApiError, Config, RequestContext, Role,
    extract::{SizeLimited, TaskId, parse_json, parse_reserved},
    memory_estimates::{estimate_extraction_bytes, estimate_problem_bytes, measure_json},
};
use crate::{
    dataset::{self, Answer},
    model::{
        GradeOptions, LanguageId, LimitOverrides, OptionOverrides, Problem, Program, Test,
        TestGroup, find_intended_option, text,
    },
};

/// The maximum number of samples in one request.
const MAX_BATCH_SAMPLES: usize = 10_000;
/// The maximum number of tests over all samples of a batch, whose results are in memory together.
const MAX_BATCH_TESTS: usize = 1_000_000;

/// The depth to which a body is parsed. Problems and extra fields remain raw text, so the limit on
/// items does not apply inside them.
const PARSED_DEPTH: usize = 2;
/// The number of copies of a program or a result while it is stored: the outcome, its line, and the
/// request's and the group commit's concatenations of lines.
pub const OUTCOME_COPIES: usize = 4;
/// The memory of an attempt and its outcome, excluding their text.
const ATTEMPT_BYTES: usize = 2 << 10;

/// One sample, or a batch if it has `samples`. A sample's other fields are copied to its result.
#[derive(Deserialize, ToSchema)]
pub struct GradeRequest {
    /// A problem in any known layout, as an object or as JSON text.
    #[schema(value_type = Option<Object>)]
    problem: Option<Box<RawValue>>,
    /// The id of one of the server's problems. Hidden tests report only their verdicts. A named
    /// token that is not a grader learns only whether all tests passed.
    #[schema(value_type = Option<TaskId>)]
    task_id: Option<SizeLimited<TaskId>>,
    /// A complete program.
    solution: Option<String>,
    /// The continuation of the prompt, or a chat reply.
    completion: Option<String>,
    /// The field to grade, if a sample has code in several. It can be any string field.
    #[schema(value_type = Option<String>)]
    sample_field: Option<SizeLimited<String>>,
    #[schema(value_type = Option<String>, default = "python")]
    language: Option<LanguageId>,
    /// The limits as one object, as an alternative to the top-level fields.
    #[schema(value_type = Option<Object>)]
    limits: Option<SizeLimited<LimitOverrides>>,
    /// The samples of a batch, with the same fields as this request. Each inherits the fields that
    /// it omits.
    #[schema(value_type = Option<Vec<Object>>)]
    samples: Option<Vec<Box<RawValue>>>,
}

/// The fields of [`GradeRequest`]. A request also has those of [`OptionOverrides`].
const REQUEST_FIELDS: &str =
    "problem task_id solution completion sample_field language limits samples";
/// The fields of a result. A sample's extra fields with these names are dropped.
const RESULT_FIELDS: &str = "sample verdict passed score message graded_with outcome_id";
/// The fields that only the result of a Kattis package has.
const PACKAGE_RESULT_FIELDS: &[&str] = &["points", "max_points", "groups"];

/// Returns the JSON Schema of [`GradeRequest`], including its options.
pub fn get_request_schema() -> RefOr<Schema> {
    let mut schema = GradeRequest::schema();
    add_option_properties(&mut schema, OptionOverrides::NAMES);
    schema
}

/// The fields of a sample that are copied to its result.
pub type ExtraFields = BTreeMap<String, Box<RawValue>>;

/// A problem, and whether it is the server's own.
type Target = (Arc<Problem>, bool);

/// A validated sample that is ready to be graded.
pub struct Attempt {
    pub target: Target,
    /// The solution or the completion. The program repeats the prompt, so it is assembled late.
    code: String,
    is_completion: bool,
    language: LanguageId,
    pub options: GradeOptions,
    pub fields: ExtraFields,
}

impl Attempt {
    /// Estimates the peak memory of [`Self::assemble_program`].
    pub fn estimate_assembly_bytes(&self) -> usize {
        let texts = [&self.code, &self.target.0.prompt];
        texts
            .map(|text| estimate_extraction_bytes(text.as_bytes()))
            .iter()
            .sum()
    }

    /// Builds the program from the code and, for a completion, the prompt.
    pub fn assemble_program(&self) -> Program {
        let answer = match self.is_completion {
            true => Answer::Completion(&self.code),
            false => Answer::Solution(&self.code),
        };
        dataset::assemble_program(&self.target.0, answer, self.language)
    }
}

/// Parses the client-supplied problem `json`, within the request's memory and the server's limits.
fn read_problem(context: &RequestContext, json: &str) -> Result<Problem, ApiError> {
    let memory = context.reserve_temporarily(estimate_problem_bytes(json.as_bytes()))?;
    let (memory, reservation_error) = (Rc::new(memory), Rc::new(OnceLock::new()));
    let reserve_chunk = {
        let (memory, reservation_error) = (memory.clone(), reservation_error.clone());
        move |chunk: &[u8]| {
            let result = memory.grow(estimate_problem_bytes(chunk));
            result.map_err(|error| reservation_error.get_or_init(|| error).detail.clone())
        }
    };
    let text = serde_json::from_str::<String>(json);
    let problem = dataset::parse_problem_observed(text.as_deref().unwrap_or(json), reserve_chunk);
    if let Some(error) = reservation_error.get() {
        return Err(error.clone());
    }
    let mut problem = problem.map_err(ApiError::invalid)?;
    context.app.config.cap_problem_limits(&mut problem)?;
    drop((text, memory));
    context.reserve(problem.estimate_size())?;
    Ok(problem)
}

/// Looks up or parses the problems of one request.
struct ProblemLoader<'a> {
    context: &'a RequestContext,
    server_problems: HashMap<String, Arc<Problem>>,
}

impl ProblemLoader<'_> {
    fn load_target(&mut self, request: &GradeRequest) -> Result<Option<Target>, ApiError> {
        let task_id = request
            .task_id
            .clone()
            .map(|SizeLimited(id)| String::from(id));
        let Some(json) = &request.problem else {
            let problem = task_id.map(|id| self.load_server_problem(id)).transpose()?;
            return Ok(problem.map(|problem| (problem, true)));
        };
        let problem = read_problem(self.context, json.get());
        let mut problem = problem.map_err(|error| error.with_prefix("problem"))?;
        problem.task_id = task_id.unwrap_or(problem.task_id);
        Ok(Some((Arc::new(problem), false)))
    }

    fn load_server_problem(&mut self, task_id: String) -> Result<Arc<Problem>, ApiError> {
        if let Some(problem) = self.server_problems.get(&task_id) {
            return Ok(problem.clone());
        }
        let problem = self.context.app.config.problems.get(&task_id)?;
        // Requests share a loaded problem, so the first is not charged, but a batch must not load a
        // whole data set. The size is rounded because an error response reveals it, and it depends
        // on hidden tests.
        if !self.server_problems.is_empty() {
            self.context
                .reserve(problem.estimate_size().next_power_of_two())?;
        }
        self.server_problems.insert(task_id, problem.clone());
        Ok(problem)
    }
}

impl GradeRequest {
    /// Returns the name and the text of the field to grade, which may be one of `extra_fields`.
    fn select_code<'a>(
        &self,
        sample_field: Option<&'a str>,
        extra_fields: &ExtraFields,
        problem: &Problem,
    ) -> Result<(&'a str, Cow<'_, str>), ApiError> {
        let is_change_field =
            |name: &str| problem.is_repository() && dataset::CHANGE_FIELDS.contains(&name);
        let get_code = |name: &str| match name {
            "solution" => self.solution.as_deref().map(Cow::from),
            "completion" => self.completion.as_deref().map(Cow::from),
            _ => match extra_fields.get(name)?.get() {
                json if json.starts_with('{') && is_change_field(name) => {
                    Some(json.to_owned().into())
                }
                json => serde_json::from_str::<String>(json).ok().map(Cow::from),
            },
        };
        let field = match sample_field {
            Some(field) => field,
            None => dataset::select_sample_field(get_code, false)
                .map_err(|error| {
                    ApiError::invalid(format!(
                        "{error}: specify one, not both, or name the field to grade with sample_field"
                    ))
                })?
                .filter(|field| ["solution", "completion"].contains(field))
                .or_else(|| {
                    let mut names = dataset::CHANGE_FIELDS.into_iter();
                    names.find(|name| is_change_field(name) && get_code(name).is_some())
                })
                .ok_or_else(|| ApiError::invalid("specify a solution or a completion"))?,
        };
        let code = get_code(field).ok_or_else(|| {
            ApiError::invalid(format!("sample_field: the sample has no text in {field:?}"))
        })?;
        Ok((field, code))
    }

    /// Returns `base` with this request's `limits` and top-level `option_fields` applied.
    fn resolve_options(
        &self,
        config: &Config,
        option_fields: &Map<String, Value>,
        base: GradeOptions,
    ) -> Result<GradeOptions, ApiError> {
        let limits = self
            .limits
            .map(|SizeLimited(limits)| limits)
            .unwrap_or_default();
        resolve_options(config, option_fields, limits, base)
    }
}

/// Rejects `options` that would weaken the hidden tests of one of the server's problems.
fn check_hidden_test_options(config: &Config, options: &GradeOptions) -> Result<(), ApiError> {
    // With a tolerance of its choice, a client could find a hidden answer by bisection.
    if options.comparison != config.grading.comparison {
        return Err(ApiError::invalid(
            "compare, case_sensitive, ignore_case and tolerance cannot be set for the server's \
             own problems",
        ));
    }
    // `shared` would run a hidden test in the candidate's guest.
    if options.isolation != config.grading.isolation {
        return Err(ApiError::invalid(
            "isolation cannot be set for the server's own problems",
        ));
    }
    Ok(())
}

/// Validates every sample of `body` and reserves its memory, before any is graded. Returns the
/// attempts, and whether the request is a batch.
///
/// # Errors
///
/// 400 or 422 for a malformed or invalid request, and the errors of [`RequestContext::reserve`].
pub fn parse_attempts(
    context: &RequestContext,
    body: &[u8],
) -> Result<(Vec<Attempt>, bool), ApiError> {
    let config = &context.app.config;
    let _parsed_request = context.reserve_temporarily(body.len())?;
    let request: GradeRequest = parse_reserved(context, body, PARSED_DEPTH)?;
    let mut loader = ProblemLoader {
        context,
        server_problems: HashMap::new(),
    };
    let shared_target = loader.load_target(&request)?;
    let (option_fields, extra_fields) = split_fields(body)?;
    let shared_options = request.resolve_options(config, &option_fields, config.grading.clone())?;
    let create_attempt = |sample: &GradeRequest,
                          own_target: Option<Target>,
                          options: GradeOptions,
                          mut fields: ExtraFields| {
        let target = own_target.or_else(|| shared_target.clone());
        let target = target.ok_or_else(|| ApiError::invalid("specify a problem or a task_id"))?;
        let (problem, is_server_problem) = &target;
        if *is_server_problem {
            check_hidden_test_options(config, &options)?;
        } else if options.stated_limits {
            config.cap_limits(problem.stated_limits)?;
        }
        let sample_field = sample
            .sample_field
            .as_ref()
            .or(request.sample_field.as_ref());
        let (field, code) = sample.select_code(
            sample_field.map(|SizeLimited(name)| &**name),
            &fields,
            problem,
        )?;
        fields.remove(field);
        if problem.kattis.is_some() {
            fields.retain(|name, _| !PACKAGE_RESULT_FIELDS.contains(&name.as_str()));
        }
        let is_completion = dataset::is_completion_field(field);
        let prompt = if is_completion {
            problem.prompt.as_str()
        } else {
            ""
        };
        context.reserve(ATTEMPT_BYTES + OUTCOME_COPIES * measure_json(&(prompt, &code))?)?;
        Ok(Attempt {
            code: code.into_owned(),
            is_completion,
            language: sample.language.or(request.language).unwrap_or_default(),
            target,
            options,
            fields,
        })
    };
    let Some(samples) = &request.samples else {
        let attempt = create_attempt(&request, None, shared_options, extra_fields)?;
        return Ok((vec![attempt], false));
    };
    if samples.len() > MAX_BATCH_SAMPLES {
        return Err(ApiError::invalid(format!(
            "samples: a batch has at most {MAX_BATCH_SAMPLES} samples"
        )));
    }
    if request.solution.is_some() || request.completion.is_some() {
        return Err(ApiError::invalid(
            "a batch has no solution or completion of its own: put it in samples",
        ));
    }
    if let Some(name) = extra_fields.keys().next() {
        return Err(ApiError::invalid(format!(
            "unknown field {:?}: only a sample's own fields are copied to its result",
            text::truncate_end(name.as_bytes(), 80)
        )));
    }
    let mut parse_sample = |json: &[u8]| {
        let sample: GradeRequest = parse_reserved(context, json, PARSED_DEPTH)?;
        if sample.samples.is_some() {
            return Err(ApiError::invalid("a sample cannot have samples of its own"));
        }
        // If the request has its own problem, a sample's task_id is only a label.
        let is_label = request.problem.is_some() && sample.problem.is_none();
        let own_target = if is_label {
            None
        } else {
            loader.load_target(&sample)?
        };
        let (option_fields, extra_fields) = split_fields(json)?;
        let options = sample.resolve_options(config, &option_fields, shared_options.clone())?;
        create_attempt(&sample, own_target, options, extra_fields)
    };
    let attempts = samples.iter().enumerate().map(|(index, json)| {
        parse_sample(json.get().as_bytes())
            .map_err(|error| error.with_prefix(format!("samples[{index}]")))
    });
    let attempts: Vec<Attempt> = attempts.collect::<Result<_, _>>()?;
    // A solver gets no results of hidden tests, and must not learn their number from an error
    // response.
    let is_solver = context.account.role == Role::Solver;
    let test_counts = attempts.iter().map(|attempt| {
        let (problem, is_server_problem) = &attempt.target;
        let is_visible =
            |test: &&Test| !(is_solver && *is_server_problem) || test.group == TestGroup::Public;
        problem.tests.iter().filter(is_visible).count()
    });
    let mut running_totals = test_counts.scan(0, |total, count| {
        *total += count;
        Some(*total)
    });
    if running_totals.any(|total| total > MAX_BATCH_TESTS) {
        return Err(ApiError::invalid(format!(
            "samples: a batch has at most {MAX_BATCH_TESTS} tests in total"
        )));
    }
    Ok((attempts, true))
}

/// Returns the options and the extra fields of the request or sample `json`.
///
/// # Errors
///
/// 422 if an option's text is too long, or if an extra field's name resembles an option's.
fn split_fields(json: &[u8]) -> Result<(Map<String, Value>, ExtraFields), ApiError> {
    let is_listed = |names: &str, name: &str| names.split(' ').any(|listed| listed == name);
    let (mut option_fields, mut extra_fields) = (Map::new(), ExtraFields::new());
    for (name, value) in parse_json::<BTreeMap<String, &RawValue>>(json)? {
        if OptionOverrides::NAMES.contains(&name.as_str()) {
            let value = SizeLimited::deserialize(value);
            let SizeLimited(value) =
                value.map_err(|error| ApiError::invalid(error).with_prefix(&name))?;
            option_fields.insert(name, value);
        } else if is_listed(REQUEST_FIELDS, &name) || is_listed(RESULT_FIELDS, &name) {
            continue;
        } else if let Some(option) = find_intended_option(&name, &["entry_point"]) {
            let hint = match OptionOverrides::NAMES.contains(&option)
                || is_listed(REQUEST_FIELDS, option)
            {
                true => format!("did you mean {option}?"),
                false => format!("{option} is set by the problem or by the server's flags."),
            };
            return Err(ApiError::invalid(format!(
                "unknown field {name:?}: {hint} To copy a field of this name to the result, put it \
                 in an object such as metadata"
            )));
        } else {
            // An outcome is stored on one line, and a line break in JSON can only be whitespace.
            let value = RawValue::from_string(value.get().replace(['\r', '\n'], " "));
            extra_fields.insert(name, value.map_err(ApiError::internal)?);
        }
    }
    Ok((option_fields, extra_fields))
}
