//! Reads a directory of `.in` files, each with an `.ans` or `.out` file, as a problem. USACO's
//! older contests name them `I.1` and `O.1`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use cap_std::fs::Dir;

use super::{
    Error, ErrorKind,
    encoding::check_encoding,
    files::{self, ByteBudget, display_path, has_extension},
    limits::MAX_ROW_SIZE,
};
use crate::model::{Problem, Test, TestGroup};

/// The name of a directory whose tests are public.
const PUBLIC_DIRECTORY: &str = "sample";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Answer,
}

/// Returns the role of the file `path`, and its test's path, which both files of a test share.
fn classify_file(path: &Path) -> Option<(Role, PathBuf)> {
    let extension = path.extension()?;
    let is_number = extension.to_str()?.parse::<u32>().is_ok();
    match path.file_stem()?.as_encoded_bytes() {
        b"I" | b"i" if is_number => Some((Role::Input, path.with_file_name(extension))),
        b"O" | b"o" if is_number => Some((Role::Answer, path.with_file_name(extension))),
        _ if has_extension(path, &["in"]) => Some((Role::Input, path.with_extension(""))),
        _ if has_extension(path, &["ans", "out"]) => Some((Role::Answer, path.with_extension(""))),
        _ => None,
    }
}

fn is_input_file(path: &Path) -> bool {
    matches!(classify_file(path), Some((Role::Input, _)))
}

/// Returns whether `name` is a directory in `dir` with an input file at any depth.
pub fn is_test_directory(dir: &Dir, name: impl AsRef<Path>) -> bool {
    files::walk_directory(dir, name.as_ref())
        .is_ok_and(|paths| paths.iter().any(|path| is_input_file(path)))
}

/// Returns the directory of each problem among `paths`, the files below `root` in walk order. That
/// is `root` if it has tests of its own or a `sample` directory, and otherwise each subdirectory
/// with tests.
pub(super) fn find_problem_directories(root: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut directories = Vec::new();
    for path in paths.iter().filter(|path| is_input_file(path)) {
        let child = path.ancestors().find(|it| it.parent() == Some(root));
        match child.filter(|child| child != path && !child.ends_with(PUBLIC_DIRECTORY)) {
            Some(child) => directories.push(child.to_owned()),
            None => return vec![root.to_owned()],
        }
    }
    directories.dedup();
    directories
}

/// Reads the tests in and below the directory `name` of `dir`, in natural order. Tests below a
/// directory named `sample` are public.
///
/// # Errors
///
/// If there is no test, or a file is unpaired, unreadable, too large or not UTF-8.
pub fn read_test_directory(dir: &Dir, name: impl AsRef<Path>) -> Result<Problem, Error> {
    let directory = name.as_ref();
    let paths = files::walk_confined(dir, directory, |_, _, _| false)?;
    let pairs = pair_files(&paths)?;
    if pairs.is_empty() {
        return Err(ErrorKind::Empty(".in files").at_path(directory));
    }
    let mut budget = ByteBudget::new(MAX_ROW_SIZE);
    let mut read_text = |path: &Path| {
        let bytes = files::read_file(dir, path, &mut budget)?;
        check_encoding(&bytes).map_err(|kind| kind.at_path(path))?;
        Ok::<_, Error>(bytes)
    };
    let tests = pairs.into_iter().map(|(test_path, [input, answer])| {
        let name = test_path.strip_prefix(directory).unwrap_or(&test_path);
        let is_sample = name
            .parent()
            .is_some_and(|parent| parent.iter().any(|part| part == PUBLIC_DIRECTORY));
        Ok(Test {
            name: Some(name.display().to_string()),
            group: if is_sample {
                TestGroup::Public
            } else {
                TestGroup::Private
            },
            ..Test::stdin(read_text(input)?, read_text(answer)?)
        })
    });
    Ok(Problem {
        task_id: directory
            .file_name()
            .unwrap_or("tests".as_ref())
            .to_string_lossy()
            .into_owned(),
        tests: tests.collect::<Result<_, Error>>()?,
        ..Problem::default()
    })
}

/// Returns each test's path with its input file and its answer file, in the order of the inputs.
fn pair_files(paths: &[PathBuf]) -> Result<Vec<(PathBuf, [&Path; 2])>, Error> {
    let list_files = |role| {
        paths.iter().filter_map(move |path| {
            let (_, test_path) = classify_file(path).filter(|it| it.0 == role)?;
            Some((test_path, path.as_path()))
        })
    };
    let index_files = |role| {
        let mut files_by_test = HashMap::new();
        for (test_path, path) in list_files(role) {
            if let Some(other) = files_by_test.insert(test_path, path) {
                return Err(ErrorKind::Ambiguous(display_path(other)).at_path(path));
            }
        }
        Ok(files_by_test)
    };
    let (inputs, answers) = (index_files(Role::Input)?, index_files(Role::Answer)?);
    let pairs = list_files(Role::Input).map(|(test_path, input)| match answers.get(&test_path) {
        Some(answer) => Ok((test_path, [input, *answer])),
        None if has_extension(input, &["in"]) => {
            Err(ErrorKind::Unpaired(".ans or .out").at_path(input))
        }
        None => Err(ErrorKind::Unpaired("O.NUMBER").at_path(input)),
    });
    let pairs = pairs.collect::<Result<_, _>>()?;
    match list_files(Role::Answer).find(|(test_path, _)| !inputs.contains_key(test_path)) {
        Some((_, answer)) if has_extension(answer, &["ans", "out"]) => {
            Err(ErrorKind::Unpaired(".in").at_path(answer))
        }
        Some((_, answer)) => Err(ErrorKind::Unpaired("I.NUMBER").at_path(answer)),
        None => Ok(pairs),
    }
}
