//! The `interpreter` scenario: run cells in a persistent interpreter, and submit an answer.

use bytesize::ByteSize;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use super::{
    EpisodeError,
    feedback::Feedback,
    step_context::{StepContext, to_episode_error},
    task::{TaskActions, TaskEnvironment, build_object_schema, parse_action, reject_action},
};
use crate::cache::MemoryCache;
use crate::interpreter::{Interpreter, InterpreterConfig};
use crate::model::{ContentHash, Fault, Problem, ProblemKind, Program};

/// The memory of the cached interpreters. An episode whose interpreter is evicted replays its cells.
const CACHE_SIZE: ByteSize = ByteSize::mib(256);
/// The maximum total size of an episode's cells, which every step stores.
const MAX_CELLS_SIZE: ByteSize = ByteSize::mib(4);
const MAX_ANSWER_SIZE: ByteSize = ByteSize::kib(64);

/// The environment in which an agent answers a question with the help of an interpreter.
pub type InterpreterEnvironment = TaskEnvironment<InterpreterActions>;

pub struct InterpreterActions {
    /// Interpreters by the hash of their task id and of the cells that they have run.
    cache: MemoryCache<ContentHash, Interpreter>,
}

impl Default for InterpreterActions {
    fn default() -> Self {
        let cache = MemoryCache::new(CACHE_SIZE.0 as usize);
        Self { cache }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The source of each cell that was not rolled back.
    cells: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ActionType {
    Run,
    Submit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Action {
    action_type: ActionType,
    code: Option<String>,
    #[serde(default)]
    answer: Value,
    /// OpenEnv's typed clients add this to every action.
    #[serde(default, rename = "metadata")]
    _metadata: IgnoredAny,
}

impl InterpreterActions {
    /// Returns an interpreter that has run `cells`.
    async fn restore_interpreter(
        &self,
        context: &StepContext<'_>,
        cells: &[String],
    ) -> Result<Interpreter, Fault> {
        let problem = context.problem;
        if let Some(cached) = self.cache.get(&compute_cache_key(problem, cells)) {
            return Ok(cached.with_grader(context.grader));
        }
        let config = InterpreterConfig {
            language: problem.test_language,
            limits: context.get_run_limits(),
            seed: context.settings.grading.seed,
            files: problem.files.clone(),
        };
        let mut interpreter = Interpreter::new(context.grader, config)?;
        for cell in cells {
            let result = interpreter.run(cell.as_str()).await?;
            if result.rolled_back {
                let cause = result.run.message.unwrap_or_default();
                return Err(Fault::from_host_error("replay a cell", cause));
            }
        }
        Ok(interpreter)
    }

    async fn run_cell(
        &self,
        context: &StepContext<'_>,
        cells: &mut Vec<String>,
        code: String,
    ) -> Result<Feedback, EpisodeError> {
        if (code.len() + cells.iter().map(String::len).sum::<usize>()) as u64 > MAX_CELLS_SIZE.0 {
            let reason = format!("the episode's cells would be larger than {MAX_CELLS_SIZE}");
            return Err(reject_action(reason));
        }
        let program = (context.assemble_program(code, context.problem.test_language)).await?;
        let source = String::from_utf8_lossy(&program.source).into_owned();
        let mut interpreter = self.restore_interpreter(context, cells).await?;
        let result = (interpreter.run(source.as_str()).await).map_err(to_episode_error)?;
        if !result.rolled_back {
            cells.push(source);
        }
        let size_bytes = interpreter.get_size_bytes();
        (self.cache).insert(
            compute_cache_key(context.problem, cells),
            interpreter,
            size_bytes,
        );
        Ok(Feedback::from_cell(&result))
    }
}

fn compute_cache_key(problem: &Problem, cells: &[String]) -> ContentHash {
    ContentHash::from_value(&(&problem.task_id, cells))
}

/// Grades a program that prints `answer`, so that the problem's comparison or checker decides.
async fn grade_answer(
    context: &StepContext<'_>,
    answer: Value,
) -> Result<(Feedback, Option<f64>), EpisodeError> {
    let answer = match answer {
        Value::String(text) => text,
        Value::Number(number) => number.to_string(),
        _ => return Err(reject_action("submit needs `answer`, as text or a number")),
    };
    if answer.len() as u64 > MAX_ANSWER_SIZE.0 {
        let reason = format!("`answer` is larger than {MAX_ANSWER_SIZE}");
        return Err(reject_action(reason));
    }
    let language = context.problem.test_language;
    let source = language.get_definition().create_print_program(&answer);
    let (mut feedback, reward) = (context.grade_submission(Program::new(language, source))).await?;
    (feedback.info).retain(|name, _| name == "verdict" || name == "passed");
    feedback.text = match feedback.info["passed"] == true {
        true => "The answer is correct.\n".into(),
        false => "The answer is not correct.\n".into(),
    };
    Ok((feedback, reward))
}

impl TaskActions for InterpreterActions {
    const SCENARIO: &'static str = "interpreter";
    const DESCRIPTION: &'static str =
        "Answer a question: run cells whose variables and files persist, then submit the answer.";
    const KIND: ProblemKind = ProblemKind::Question;
    const DEFAULT_MAX_ROUNDS: u32 = 20;
    const OBSERVATION_FIELD: &'static str = "files";
    type State = State;

    fn build_action_schema() -> Map<String, Value> {
        let properties = json!({
            "action_type": {
                "enum": ["run", "submit"],
                "description": "run executes a cell, and submit checks the answer and ends the \
                                episode",
            },
            "code": {"type": "string", "description": "The cell, for run"},
            "answer": {"type": "string", "description": "The answer alone, for submit"},
        });
        build_object_schema(properties, &["action_type"])
    }

    fn build_field_schema() -> Value {
        json!({"type": "array", "items": {"type": "string"}, "description": "The problem's files"})
    }

    fn build_field(problem: &Problem, _: &State) -> Value {
        problem.files.iter().map(|(path, _)| &**path).collect()
    }

    async fn apply_action(
        &self,
        context: &StepContext<'_>,
        State { cells }: &mut State,
        action: &Value,
    ) -> Result<(Feedback, Option<f64>), EpisodeError> {
        let action: Action = parse_action(action)?;
        match (action.action_type, action.code) {
            (ActionType::Run, Some(code)) => Ok((self.run_cell(context, cells, code).await?, None)),
            (ActionType::Run, None) => Err(reject_action("run needs `code`")),
            (ActionType::Submit, _) => grade_answer(context, action.answer).await,
        }
    }
}
