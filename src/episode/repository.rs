//! The `repository` scenario: read and edit files, run code and the visible tests, submit.

use std::collections::BTreeSet;
use std::fmt::Write;

use bytes::Bytes;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use super::{
    EpisodeError,
    feedback::Feedback,
    step_context::StepContext,
    task::{TaskActions, TaskEnvironment, build_object_schema, parse_action, reject_action},
};
use crate::grade::REPOSITORY_MAIN_STEM;
use crate::model::{
    Fault, FileChanges, Problem, ProblemKind, Program, Run, Workspace, WorkspaceError, is_within,
    overlay_file, text,
};

/// The maximum size of the JSON of the changed files, which every step stores.
const MAX_CHANGES_SIZE: ByteSize = ByteSize::mib(4);
/// The maximum number of paths in an observation.
const MAX_OBSERVED_PATHS: usize = 200;
/// The number of bytes after which a listing or a file's lines are cut off.
const MAX_LISTING_BYTES: usize = 32 << 10;

/// The environment in which an agent edits a repository until its hidden tests pass.
pub type RepositoryEnvironment = TaskEnvironment<RepositoryActions>;

#[derive(Default)]
pub struct RepositoryActions;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    changes: FileChanges,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ActionType {
    List,
    Read,
    Write,
    Edit,
    Delete,
    Run,
    Test,
    Submit,
}

/// An absent `content` or `new_text` is empty, so a misspelt field must be an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Action {
    action_type: ActionType,
    path: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    content: Option<String>,
    old_text: Option<String>,
    new_text: Option<String>,
    code: Option<String>,
    args: Option<Vec<String>>,
    stdin: Option<String>,
    /// OpenEnv's typed clients add this to every action.
    #[serde(default, rename = "metadata")]
    _metadata: IgnoredAny,
}

impl Action {
    fn get_path(&self) -> Result<&str, EpisodeError> {
        (self.path.as_deref()).ok_or_else(|| reject_action("missing field `path`"))
    }
}

impl From<WorkspaceError> for EpisodeError {
    fn from(error: WorkspaceError) -> Self {
        reject_action(error)
    }
}

impl TaskActions for RepositoryActions {
    const SCENARIO: &'static str = "repository";
    const DESCRIPTION: &'static str =
        "Change a repository: read and edit its files, run code and the visible tests, submit.";
    const KIND: ProblemKind = ProblemKind::Repository;
    const DEFAULT_MAX_ROUNDS: u32 = 50;
    const OBSERVATION_FIELD: &'static str = "files";
    type State = State;

    fn build_action_schema() -> Map<String, Value> {
        let text = |description| json!({"type": "string", "description": description});
        let line = |description| json!({"type": "integer", "description": description});
        let properties = json!({
            "action_type": {
                "enum": ["list", "read", "write", "edit", "delete", "run", "test", "submit"],
                "description": "test runs the visible tests, and submit runs all tests and ends \
                                the episode",
            },
            "path": text("The file, or the directory for list"),
            "start_line": line("The first line, from 1, for read"),
            "end_line": line("The last line, for read"),
            "content": text("The whole file, for write"),
            "old_text": text("Text that occurs once in the file, for edit"),
            "new_text": text("The replacement of old_text, for edit"),
            "code": text("A program to run instead of the file at path"),
            "args": {"type": "array", "items": {"type": "string"}, "description": "The arguments, for run"},
            "stdin": text("The input, for run"),
        });
        build_object_schema(properties, &["action_type"])
    }

    fn build_field_schema() -> Value {
        let description = format!("The first {MAX_OBSERVED_PATHS} paths in the repository");
        json!({"type": "array", "items": {"type": "string"}, "description": description})
    }

    fn build_field(problem: &Problem, State { changes }: &State) -> Value {
        let original_paths = problem.files.iter().map(|(path, _)| path);
        let mut paths = BTreeSet::from_iter(original_paths.chain(changes.keys()));
        paths.retain(|path| changes.get(*path) != Some(&None));
        json!(Vec::from_iter(paths.iter().take(MAX_OBSERVED_PATHS)))
    }

    async fn apply_action(
        &self,
        context: &StepContext<'_>,
        State { changes }: &mut State,
        action: &Value,
    ) -> Result<(Feedback, Option<f64>), EpisodeError> {
        let (mut action, problem): (Action, _) = (parse_action(action)?, context.problem);
        let mut workspace = Workspace::new(&problem.files);
        (workspace.apply_changes(changes))
            .map_err(|error| Fault::from_host_error("restore the episode's files", error))?;
        let create_sample = || Program::new(problem.test_language, json!(changes).to_string());
        let new_text = match action.action_type {
            ActionType::Write => Some(action.content.take().unwrap_or_default()),
            ActionType::Edit => Some(replace_text(&workspace, &action)?),
            ActionType::Delete => None,
            ActionType::List => return Ok((list_files(&workspace, &action)?, None)),
            ActionType::Read => return Ok((read_lines(&workspace, &action)?, None)),
            ActionType::Run => return Ok((run_code(context, workspace, action).await?, None)),
            ActionType::Test => {
                return Ok((
                    context.run_public_tests(create_sample(), false).await?,
                    None,
                ));
            }
            ActionType::Submit => return context.grade_submission(create_sample()).await,
        };
        let feedback = change_file(problem, workspace, changes, action.get_path()?, new_text)?;
        Ok((feedback, None))
    }
}

/// Writes `new_text` to the file `path`, or with `None` deletes it, and records that in `changes`.
fn change_file(
    problem: &Problem,
    mut workspace: Workspace,
    changes: &mut FileChanges,
    path: &str,
    new_text: Option<String>,
) -> Result<Feedback, EpisodeError> {
    let (verb, path) = match &new_text {
        Some(text) => ("Wrote", workspace.write_file(path, text.clone().into())?),
        None => ("Deleted", workspace.delete_file(path)?),
    };
    let mut feedback = Feedback::from_text(format!("{verb} {path}.\n"));
    if (problem.repository.as_ref()).is_some_and(|it| it.test_paths.contains(&path)) {
        feedback.push_line("It belongs to the tests, so test and submit use its original.");
    }
    let original = problem.files.iter().find(|(other, _)| *other == path);
    match original.map(|(_, contents)| &contents[..]) == new_text.as_ref().map(String::as_bytes) {
        true => changes.remove(&path),
        false => changes.insert(path, new_text),
    };
    if json!(changes).to_string().len() as u64 > MAX_CHANGES_SIZE.0 {
        let reason = format!("the changed files would be larger than {MAX_CHANGES_SIZE}");
        return Err(reject_action(reason));
    }
    Ok(feedback)
}

/// Returns the text of the file of `action`, with the only occurrence of its `old_text` replaced.
fn replace_text(workspace: &Workspace, action: &Action) -> Result<String, EpisodeError> {
    let (path, contents) = workspace.read_file(action.get_path()?)?;
    let contents = String::from_utf8_lossy(&contents);
    let old_text = action.old_text.as_deref().filter(|text| !text.is_empty());
    let old_text = old_text.ok_or_else(|| reject_action("`old_text` is missing or empty"))?;
    let mut texts = [old_text, action.new_text.as_deref().unwrap_or_default()].map(String::from);
    // `read` does not show line endings.
    if contents.contains("\r\n") && !contents.contains(old_text) {
        texts = texts.map(|text| text.replace("\r\n", "\n").replace('\n', "\r\n"));
    }
    let [old_text, new_text] = &texts;
    match contents.matches(old_text).count() {
        1 => Ok(contents.replacen(old_text, new_text, 1)),
        0 => Err(reject_action(format!(
            "`old_text` does not occur in {path}: copy it exactly, with its indentation"
        ))),
        count => Err(reject_action(format!(
            "`old_text` occurs {count} times in {path}: include the lines around one"
        ))),
    }
}

fn list_files(workspace: &Workspace, action: &Action) -> Result<Feedback, EpisodeError> {
    let components = action.path.as_deref().unwrap_or_default().split('/');
    let directory = Vec::from_iter(components.filter(|it| !["", "."].contains(it))).join("/");
    let mut files = (workspace.iter_files()).filter(|(path, _)| is_within(path, &directory));
    let mut listing = String::new();
    while listing.len() < MAX_LISTING_BYTES
        && let Some((path, contents)) = files.next()
    {
        let size = text::format_count(contents.len() as u64, "byte");
        let _ = writeln!(listing, "{path} ({size})");
    }
    if let omitted_count @ 1.. = files.count() {
        let _ = writeln!(listing, "… and {omitted_count} more: list a directory.");
    }
    match listing.is_empty() {
        true if directory.is_empty() => Ok(Feedback::from_text("There are no files.\n".into())),
        true => Err(reject_action(format!("no file is in {directory:?}"))),
        false => Ok(Feedback::from_text(listing)),
    }
}

/// Shows the lines that `action` selects, each after its number and a tab.
fn read_lines(workspace: &Workspace, action: &Action) -> Result<Feedback, EpisodeError> {
    let (path, contents) = workspace.read_file(action.get_path()?)?;
    let contents = String::from_utf8_lossy(&contents);
    let line_count = contents.lines().count();
    if line_count == 0 {
        return Ok(Feedback::from_text(format!("{path} is empty.\n")));
    }
    let start_line = action.start_line.unwrap_or(1).max(1);
    let end_line = action.end_line.unwrap_or(line_count).min(line_count);
    if start_line > end_line {
        return Err(reject_action(format!(
            "start_line and end_line select no line of {path}, which has {line_count}"
        )));
    }
    let mut listing = String::new();
    for (number, line) in (start_line..=end_line).zip(contents.lines().skip(start_line - 1)) {
        if listing.len() >= MAX_LISTING_BYTES {
            let _ = writeln!(
                listing,
                "… of {line_count} lines: continue at start_line {number}."
            );
            break;
        }
        let line = text::truncate_end(line.as_bytes(), MAX_LISTING_BYTES);
        let _ = writeln!(listing, "{number}\t{line}");
    }
    Ok(Feedback::from_text(listing))
}

/// Runs the `code` of `action`, or else its file, on a copy of `workspace`.
async fn run_code(
    context: &StepContext<'_>,
    workspace: Workspace,
    action: Action,
) -> Result<Feedback, EpisodeError> {
    let language = context.problem.test_language;
    let (main_path, source): (String, Bytes) = match (action.code, action.path) {
        (Some(code), _) if !code.is_empty() => {
            (language.format_file_name(REPOSITORY_MAIN_STEM), code.into())
        }
        (_, Some(path)) => workspace.read_file(&path)?,
        (_, None) => return Err(reject_action("run needs `code` or `path`")),
    };
    let preamble = (language.get_definition()).create_repository_preamble(&main_path);
    let mut files = workspace.into_files();
    overlay_file(&mut files, main_path, source);
    let main_index = files.len() - 1;
    let run = Run {
        args: action.args.unwrap_or_default(),
        stdin: action.stdin.unwrap_or_default().into(),
        ..Run::new(Program::from_files(language, files, main_index))
    };
    context.run_program(run, preamble).await
}
