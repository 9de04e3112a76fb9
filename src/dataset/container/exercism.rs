//! Converts an exercise of Exercism, or of Aider's benchmarks, to a row.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use serde::Deserialize;
use serde_json::{Map, json};

use crate::dataset::{
    Error, ErrorKind,
    files::{self, ByteBudget},
    limits::MAX_ROW_SIZE,
    row,
};
use crate::language::get_unsupported_title;
use crate::model::LanguageId;

const CONFIG_FILE: &str = ".meta/config.json";
const STATEMENT_FILES: [&str; 3] = [
    ".docs/introduction.md",
    ".docs/instructions.md",
    ".docs/instructions.append.md",
];
/// The language of the only track whose test framework runs.
const LANGUAGE: LanguageId = LanguageId::PYTHON;

#[derive(Debug, thiserror::Error)]
enum ExerciseError {
    #[error("the exercise is in {0}, and only those in {LANGUAGE} can be run: pass that directory")]
    Language(String),
    #[error("the exercise has {0} solution files, and only exercises with one can be run")]
    SolutionCount(usize),
}

/// The `files` of an exercise's configuration, relative to its directory.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ExerciseFiles {
    solution: Vec<String>,
    test: Vec<String>,
    /// The reference solution. A concept exercise calls it `exemplar`.
    example: Vec<String>,
    exemplar: Vec<String>,
    /// Modules that the solution or the tests import.
    editor: Vec<String>,
}

pub struct Exercise {
    dir: Dir,
    path: PathBuf,
    files: ExerciseFiles,
}

pub fn is_exercise(dir: &Dir, directory: &Path) -> bool {
    dir.is_file(directory.join(CONFIG_FILE))
}

impl Exercise {
    /// Reads the configuration of the exercise in `directory`.
    pub fn open(dir: &Dir, directory: &Path) -> Result<Self, Error> {
        let dir = dir.open_dir(directory);
        let mut exercise = Self {
            dir: dir.map_err(|error| ErrorKind::from(error).at_path(directory))?,
            path: directory.to_owned(),
            files: ExerciseFiles::default(),
        };
        let config = exercise.read_text(CONFIG_FILE, &mut ByteBudget::new(MAX_ROW_SIZE))?;
        let config = row::parse_embedded_json(&config).and_then(row::read_object);
        let files = config.and_then(|it| it.read_required("files", row::deserialize_value));
        exercise.files = files.map_err(|kind| kind.at_path(directory.join(CONFIG_FILE)))?;
        let result = exercise.check_solution_file();
        result.map_err(|error| ErrorKind::Directory(error.into()).at_path(directory))?;
        Ok(exercise)
    }

    fn check_solution_file(&self) -> Result<(), ExerciseError> {
        let solutions = &self.files.solution;
        let first = solutions.first().ok_or(ExerciseError::SolutionCount(0))?;
        match LanguageId::from_file_name(first) {
            Some(LANGUAGE) if solutions.len() == 1 => Ok(()),
            Some(LANGUAGE) => Err(ExerciseError::SolutionCount(solutions.len())),
            Some(other) => Err(ExerciseError::Language(other.get_metadata().title.into())),
            None => {
                let extension = first.rsplit('.').next().unwrap_or_default();
                let title = get_unsupported_title(extension).to_owned();
                Err(ExerciseError::Language(title))
            }
        }
    }

    /// Returns the task id, which is the directory's name.
    pub fn get_id(&self) -> String {
        let name = self.path.file_name().unwrap_or("exercise".as_ref());
        name.to_string_lossy().into_owned()
    }

    /// Returns the path of the file that a student or a model edits.
    pub fn get_solution_path(&self) -> PathBuf {
        self.path.join(&self.files.solution[0])
    }

    /// Returns the JSON row of the problem.
    pub fn read_row(&self) -> Result<String, Error> {
        let mut budget = ByteBudget::new(MAX_ROW_SIZE);
        let mut read_text = |name: &str| self.read_text(name, &mut budget);
        let (files, solution_name) = (&self.files, &self.files.solution[0]);
        let mut prompt = String::new();
        for name in STATEMENT_FILES.iter().filter(|it| self.dir.exists(it)) {
            prompt += &(read_text(name)? + "\n");
        }
        let stub = read_text(solution_name)?;
        prompt += &format!("Complete {solution_name}:\n\n```{LANGUAGE}\n{stub}\n```\n");
        // `test` also lists the modules that the test files import.
        let (tests, helpers): (Vec<_>, Vec<_>) = files
            .test
            .iter()
            .partition(|name| files.test.len() == 1 || get_stem(name).ends_with("_test"));
        let mut inline_files = Map::new();
        for name in helpers.into_iter().chain(&files.editor) {
            inline_files.insert(name.clone(), read_text(name)?.into());
        }
        let references = files.example.iter().chain(&files.exemplar);
        let references = references.filter(|name| self.dir.exists(name));
        let row = json!({
            "task_id": self.get_id(),
            "prompt": prompt,
            "solution_file": solution_name,
            "module": get_stem(solution_name),
            "test": tests.iter().map(|it| read_text(it)).collect::<Result<Vec<_>, _>>()?,
            "files": inline_files,
            "solutions": references.map(|it| read_text(it)).collect::<Result<Vec<_>, _>>()?,
        });
        Ok(row.to_string())
    }

    fn read_text(&self, name: &str, budget: &mut ByteBudget) -> Result<String, Error> {
        let text = files::read_text_file(&self.dir, name.as_ref(), budget);
        text.map_err(|error| error.kind.at_path(self.path.join(name)))
    }
}

fn get_stem(file_name: &str) -> &str {
    file_name.rsplit_once('.').map_or(file_name, |it| it.0)
}
