//! Shared test helpers: a grader, and a temporary directory in which to run the command.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use gradebox::model::{Program, Run, RunResult};
use gradebox::{Config, Grader};
use serde_json::Value;
use tempfile::TempDir;

/// The one grader that in-process tests use.
pub fn get_grader() -> &'static Grader {
    static GRADER: LazyLock<Grader> = LazyLock::new(|| Grader::new(Config::with_user_cache()));
    &GRADER
}

/// Runs a Python program with no input.
pub fn run_python(source: &str) -> RunResult {
    get_grader()
        .run(Run::new(Program::python(source)))
        .wait()
        .unwrap()
}

/// A path inside the repository.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The path of `relative_path` in the data sets that `GRADEBOX_SHARED` names.
pub fn get_shared_path(relative_path: &str) -> PathBuf {
    let root = std::env::var_os("GRADEBOX_SHARED").expect("GRADEBOX_SHARED is not set");
    Path::new(&root).join("data").join(relative_path)
}

/// Returns every file in `directory` or below it.
pub fn list_files_recursively(directory: &Path) -> Vec<PathBuf> {
    let entries = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| match path.is_dir() {
        true => list_files_recursively(&path),
        false => vec![path],
    });
    files.collect()
}

/// Returns a new, empty working directory for the `gradebox` command.
pub fn create_workspace() -> Workspace {
    Workspace {
        directory: TempDir::new().unwrap(),
        stdin: Vec::new(),
        variables: Vec::new(),
    }
}

pub struct Workspace {
    directory: TempDir,
    stdin: Vec<u8>,
    variables: Vec<(String, std::ffi::OsString)>,
}

impl Workspace {
    /// Writes the file `name` in the working directory.
    pub fn with_file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        std::fs::write(self.get_path(name), contents).unwrap();
        self
    }

    pub fn with_stdin(self, stdin: impl Into<Vec<u8>>) -> Self {
        Self {
            stdin: stdin.into(),
            ..self
        }
    }

    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// The command with `args`, which are split at spaces, not yet started.
    pub fn build_command(&self, args: &str) -> Command {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(&self.stdin).unwrap();
        stdin.rewind().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_gradebox"));
        command
            .args(args.split_whitespace())
            .envs(self.variables.clone());
        command.current_dir(&self.directory).stdin(stdin);
        command
    }

    /// Runs the command to completion.
    pub fn run(&self, args: &str) -> CommandOutput {
        CommandOutput::from_command(self.build_command(args))
    }
}

#[derive(Debug)]
pub struct CommandOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn from_command(mut command: Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn assert_exit_code(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, on_stderr: &str) -> Self {
        assert!(
            self.stderr.contains(on_stderr),
            "no {on_stderr:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl From<Output> for CommandOutput {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
