//! The layout of a repository: `files` to change, with `visible_tests` and `hidden_tests`.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::{
    common::{
        fields,
        header::read_prompt,
        inline_files::read_inline_files,
        test_code::{DEFAULT_TEST_LANGUAGE, read_test_code},
    },
    definition::Layout,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        program_directory::Files,
        row::{self, Row},
    },
    model::{
        LanguageId, Limits, Problem, Program, Repository, Test, TestGroup, Workspace, is_within,
    },
};

pub const LAYOUT: Layout = Layout {
    own_fields: &["files"],
    ..Layout::new("repository", &[&["files", "hidden_tests"]], read_problem)
};

/// The names of directories whose contents all belong to the tests, if one of them is a test.
const TEST_DIRECTORY_NAMES: [&str; 2] = ["test", "tests"];
/// The fields that may contain the reference solution, in order of precedence.
const REFERENCE_FIELDS: [&str; 2] = ["patch", "solution"];

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    if row.has_value("tests") {
        let reason = "is not a field of a repository: move its tests into `visible_tests` or \
                      `hidden_tests`";
        return Err(ErrorKind::invalid_field("tests", reason));
    }
    let mut workspace = Workspace::new(&row.read_required("files", read_inline_files)?);
    let (visible_files, mut tests) = row.read_or_default("visible_tests", |value| {
        let files = read_inline_files(value)?;
        for (path, contents) in &files {
            (workspace.write_file(path, contents.clone())).map_err(to_invalid_value)?;
        }
        read_tests(files, TestGroup::Public)
    })?;
    let (hidden_files, hidden_tests) = row.read_required("hidden_tests", read_hidden_tests)?;
    tests.extend(hidden_tests);
    let files = workspace.into_files();
    let size_bytes: usize = files.iter().map(|(_, contents)| contents.len()).sum();
    // The other half is for a sample's changes.
    if size_bytes as u64 > Limits::MAX_SOURCE_SIZE.0 / 2 {
        let limit = bytesize::ByteSize(Limits::MAX_SOURCE_SIZE.0 / 2);
        let subject = "the repository";
        return Err(ErrorKind::TooLarge { subject, limit });
    }
    let reference_field = REFERENCE_FIELDS.iter().find(|name| row.has_value(name));
    let reference = reference_field
        .map(|name| row.read_required(name, |value| read_reference(value, &files)))
        .transpose()?;
    let (solution, reference_files) = reference.unzip();
    let listed_files = visible_files.iter().chain(&hidden_files);
    Ok(Problem {
        prompt: row.read_or_default("prompt", read_prompt)?,
        difficulty: row.read_or_default("difficulty", fields::read_difficulty)?,
        solutions: Vec::from_iter(solution),
        repository: Some(Box::new(Repository {
            test_paths: find_test_paths(&files, listed_files.map(|(path, _)| &**path).collect()),
            hidden_files,
            reference_files,
        })),
        tests,
        files,
        ..Problem::default()
    })
}

fn to_invalid_value(error: impl ToString) -> ErrorKind {
    ErrorKind::invalid_value(error.to_string())
}

fn read_hidden_tests(value: Json<'_>) -> Result<(Files, Vec<Test>), ErrorKind> {
    let files = read_inline_files(value)?;
    let is_code = |path| LanguageId::from_file_name(path) == Some(DEFAULT_TEST_LANGUAGE);
    if let Some((path, _)) = files.iter().find(|(path, _)| !is_code(path)) {
        return Err(to_invalid_value(format!(
            "has the data file {path:?}, which the candidate could read: put the data in test \
             code, or move the file to `files`"
        )));
    }
    match read_tests(files, TestGroup::Private)? {
        (_, tests) if tests.is_empty() => Err(to_invalid_value(
            "has no test file: start the file name of each test with `test_`",
        )),
        read => Ok(read),
    }
}

/// Returns `files`, and a test in `group` for each that is not a support module or data.
fn read_tests(files: Files, group: TestGroup) -> Result<(Files, Vec<Test>), ErrorKind> {
    let language = DEFAULT_TEST_LANGUAGE.get_definition();
    let read_test = |(path, contents): &(String, Bytes)| {
        let code = String::from_utf8_lossy(contents).into();
        let kind = read_test_code(code, DEFAULT_TEST_LANGUAGE, None);
        Ok(Test {
            name: Some(path.clone()),
            group,
            ..Test::from(kind.map_err(|kind| kind.within_field(&format!("[{path:?}]")))?)
        })
    };
    let test_files = files.iter().filter(|(path, _)| language.is_test_file(path));
    let tests = test_files
        .map(read_test)
        .collect::<Result<_, ErrorKind>>()?;
    Ok((files, tests))
}

/// Reads a diff or a file set. Returns it as a program, and `files` after its changes.
fn read_reference(value: Json<'_>, files: &Files) -> Result<(Program, Files), ErrorKind> {
    let patch = match value.is_object() {
        true => value.to_strict_json(),
        false => row::read_string(value)?,
    };
    let mut workspace = Workspace::new(files);
    (workspace.apply_patch(patch.as_bytes()))
        .map_err(|error| to_invalid_value(format!("cannot be applied: {error}")))?;
    let program = Program::new(DEFAULT_TEST_LANGUAGE, patch);
    Ok((program, workspace.into_files()))
}

/// Returns the paths of `files` that belong to the tests: `listed_paths`, the contents of their
/// test directories, and the test framework's configuration.
fn find_test_paths(files: &Files, listed_paths: BTreeSet<&str>) -> BTreeSet<String> {
    let get_test_directory = |path: &str| {
        let mut directories = path.match_indices('/').map(|(index, _)| &path[..index]);
        let is_test_directory = |directory: &&str| {
            TEST_DIRECTORY_NAMES.contains(&directory.rsplit('/').next().unwrap_or_default())
        };
        directories.find(is_test_directory).map(str::to_owned)
    };
    let directories =
        BTreeSet::from_iter(listed_paths.iter().flat_map(|it| get_test_directory(it)));
    let language = DEFAULT_TEST_LANGUAGE.get_definition();
    let is_test_path = |path: &&String| {
        listed_paths.contains(path.as_str())
            || language.is_test_configuration(path)
            || (directories.iter()).any(|directory| is_within(path, directory))
    };
    let paths = files.iter().map(|(path, _)| path);
    paths.filter(is_test_path).cloned().collect()
}
