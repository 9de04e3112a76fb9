//! Finds the samples in a directory: EvalPlus's `TASK/NUMBER.py`, the solution files of Aider's
//! exercises, or files of rows.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use serde_json::json;

use crate::dataset::{
    Error, ProblemSet,
    container::{Exercise, is_exercise, is_row_file},
    files::{self, ByteBudget},
};
use crate::model::{LanguageId, Limits};

/// A file that contains samples.
pub enum SampleFile {
    Rows(PathBuf),
    Program(ProgramFile),
}

/// A file that is one whole program.
pub struct ProgramFile {
    pub path: PathBuf,
    task_id: String,
    language: LanguageId,
}

impl ProgramFile {
    /// Returns the sample's JSON row. Its field `file` is the file's name.
    pub fn read_row(&self, dir: &Dir) -> Result<String, Error> {
        let mut budget = ByteBudget::with_subject("the program", Limits::MAX_SOURCE_SIZE);
        let source = files::read_file(dir, &self.path, &mut budget)?;
        let row = json!({
            "task_id": self.task_id,
            "language": self.language,
            "solution": String::from_utf8_lossy(&source),
            "file": self.path.file_name().unwrap_or_default().to_string_lossy(),
        });
        Ok(row.to_string())
    }
}

/// Returns the programs for `problems` in `directory`, or if it has none its files of rows.
pub fn list_sample_files(
    dir: &Dir,
    directory: &Path,
    problems: &ProblemSet,
) -> Result<Vec<SampleFile>, Error> {
    let paths = files::walk_confined(dir, directory, |dir, path, _| is_exercise(dir, path))?;
    let mut programs = Vec::new();
    for path in &paths {
        // The only directories that the walk returns are exercises.
        let (path, task_id) = if dir.is_dir(path) {
            let exercise = Exercise::open(dir, path)?;
            (exercise.get_solution_path(), exercise.get_id())
        } else if let Some(name) = get_task_directory_name(directory, path) {
            // EvalPlus replaces the slash of a task id with an underscore.
            let task_id = match problems.find_index(&name) {
                Some(_) => name,
                None => name.replace('_', "/"),
            };
            (path.clone(), task_id)
        } else {
            continue;
        };
        let language = LanguageId::from_file_name(&path.to_string_lossy());
        programs.extend(language.map(|language| {
            SampleFile::Program(ProgramFile {
                path,
                task_id,
                language,
            })
        }));
    }
    if !programs.is_empty() {
        return Ok(programs);
    }
    let row_files = paths.into_iter().filter(|path| is_row_file(path));
    Ok(row_files.map(SampleFile::Rows).collect())
}

/// Returns `NAME` if `path` has the form `directory/NAME/FILE`.
fn get_task_directory_name(directory: &Path, path: &Path) -> Option<String> {
    let parent = path.parent().filter(|it| it.parent() == Some(directory))?;
    Some(parent.file_name()?.to_string_lossy().into_owned())
}
