//! Opens and reads the paths that a user supplies, with ambient authority.
//!
//! Every function fails with an input error that names the path.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use cap_std::{ambient_authority, fs::Dir};

use super::error::{CliError, CliResult};
use super::output;
use crate::dataset::{self, ProblemSet, ProgramHints, Selection};
use crate::model::{ByteSize, LanguageId, Limits, Packages, Program};

fn create_path_error(path: &Path, cause: impl Display) -> CliError {
    CliError::from_source(path.display(), cause)
}

pub fn open_directory(path: &Path) -> CliResult<Dir> {
    Dir::open_ambient_dir(path, ambient_authority()).map_err(|error| create_path_error(path, error))
}

/// Reads the directory of Python packages at `path`.
pub fn read_packages(path: &Path) -> CliResult<Packages> {
    Packages::read(&open_directory(path)?).map_err(|error| create_path_error(path, error))
}

/// Returns the parent directory of the file `path`, and the file's name. The file need not exist.
pub fn locate_file(path: &Path) -> CliResult<(Dir, PathBuf)> {
    dataset::locate_file(path, ambient_authority()).map_err(|error| create_path_error(path, error))
}

/// Like [`locate_file`], for a data set, which may be a file or a directory.
pub fn locate_dataset(path: &Path) -> CliResult<(Dir, PathBuf)> {
    dataset::locate_dataset(path, ambient_authority())
        .map_err(|error| create_path_error(path, error))
}

/// Reads the `selection` of the problems that [`locate_dataset`] returned, and prints their
/// warnings.
pub fn read_problems(
    (directory, name): (Dir, PathBuf),
    selection: &Selection,
) -> CliResult<Arc<ProblemSet>> {
    let problems = ProblemSet::open_selected(&directory, name, selection)?;
    problems.warnings().iter().for_each(output::print_warning);
    Ok(Arc::new(problems))
}

/// Opens the file or the pipe at `path`, such as `/dev/stdin`.
pub fn open_file(path: &Path) -> CliResult<std::fs::File> {
    std::fs::File::open(path).map_err(|error| create_path_error(path, error))
}

/// Reads the file `path`, which must not exceed `max_size`.
pub fn read_file(path: &Path, max_size: ByteSize) -> CliResult<Bytes> {
    read_stream(open_file(path)?, path, max_size)
}

/// Reads `stream`, which must not exceed `max_size`. `path` names it in error messages.
pub fn read_stream(stream: impl Read, path: &Path, max_size: ByteSize) -> CliResult<Bytes> {
    let mut bytes = Vec::new();
    match stream.take(max_size.0 + 1).read_to_end(&mut bytes) {
        Ok(size) if size as u64 > max_size.0 => Err(create_path_error(
            path,
            format_args!("larger than {max_size}"),
        )),
        Ok(_) => Ok(bytes.into()),
        Err(error) => Err(create_path_error(path, error)),
    }
}

/// Reads the program in the file or directory `path`. Without `language`, the extension selects it.
pub fn read_program(path: &Path, language: Option<LanguageId>) -> CliResult<Program> {
    if path.is_dir() {
        let hints = ProgramHints {
            language,
            main_file: None,
        };
        return dataset::read_program(&open_directory(path)?, ".", &hints).map_err(|mut error| {
            error.file.take_if(|file| file == ".");
            create_path_error(path, error)
        });
    }
    let source = read_file(path, Limits::MAX_SOURCE_SIZE)?;
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let language = language
        .or(LanguageId::from_file_name(&name))
        .ok_or_else(|| {
            create_path_error(
                path,
                "cannot detect the language from the file extension: pass --language (see `gradebox languages`)",
            )
        })?;
    Ok(Program {
        name,
        ..Program::new(language, source)
    })
}
