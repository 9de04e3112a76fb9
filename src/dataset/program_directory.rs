//! Reads a file or a directory as one program, and a directory of those as a class.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use cap_std::fs::Dir;

use super::files::{self, ByteBudget, display_path};
use super::{Error, ErrorKind};
use crate::language::{UNSUPPORTED_LANGUAGES, list_languages};
use crate::model::{
    LanguageId, Limits, MAX_PATH_BYTES, Program, Submission, SubmissionLoadError, Verdict,
    overlay_file, text,
};
use crate::pool::catch_panic;

/// The maximum number of files in one program.
pub(super) const MAX_PROGRAM_FILES: usize = 1000;
/// The maximum number of submissions in one directory.
const MAX_SUBMISSIONS: usize = 10_000;
/// The maximum number of file names in an error message.
const MAX_LISTED_FILES: usize = 10;

/// Files by their path within a program.
pub(super) type Files = Vec<(String, Bytes)>;

/// Properties of a program that override those inferred from its files.
#[derive(Clone, Default)]
pub struct ProgramHints {
    /// The program's language.
    pub language: Option<LanguageId>,
    /// The path of the main file within the program.
    pub main_file: Option<String>,
}

/// The reason files are not a valid program or class.
#[derive(Debug, thiserror::Error)]
enum ProgramError {
    #[error("there are more than {MAX_SUBMISSIONS} submissions: split the directory")]
    TooManySubmissions,
    #[error(
        "a program has at most {MAX_PROGRAM_FILES} files, with paths of {MAX_PATH_BYTES} bytes"
    )]
    TooManyFiles,
    #[error("the directory is empty")]
    Empty,
    #[error("the program has sources in {}: keep one language", .0.join(" and "))]
    MixedLanguages(Vec<&'static str>),
    #[error("the program has no file {0}: correct the entry point")]
    MissingMainFile(String),
    #[error("the program has no file in {0}")]
    NoSource(&'static str),
    #[error("cannot select the main file among {candidates}: {}",
        .conventional_name.map_or("keep one".into(), |name| format!("name it {name}")))]
    AmbiguousMainFile {
        candidates: String,
        conventional_name: Option<&'static str>,
    },
}

impl From<ProgramError> for ErrorKind {
    fn from(error: ProgramError) -> Self {
        Self::Directory(error.into())
    }
}

/// Reads the program in the file or subdirectory `name` of `directory`, applying `hints`.
///
/// # Errors
///
/// An [`Error`] if the files are unreadable or too large, or have no single supported language or
/// main file.
pub fn read_program(
    directory: &Dir,
    name: impl AsRef<Path>,
    hints: &ProgramHints,
) -> Result<Program, Error> {
    let path = name.as_ref();
    build_program(read_files(directory, path)?, hints).map_err(|kind| kind.at_path(path))
}

/// Reads each file and each subdirectory of `directory` as a submission, in natural order. A
/// submission that is not a valid program has its own error.
///
/// # Errors
///
/// An [`Error`] if `directory` cannot be listed or has more than 10,000 entries.
pub fn read_class(directory: &Dir) -> Result<Vec<Submission>, Error> {
    let paths = files::list_directory(directory, Path::new("."))?;
    if paths.len() > MAX_SUBMISSIONS {
        return Err(ErrorKind::from(ProgramError::TooManySubmissions).into());
    }
    let read_submission = |path: PathBuf| {
        // A subdirectory is its own root, so that no link in it reaches another submission.
        let read = || match directory.open_dir(&path) {
            Ok(subdirectory) => read_program(&subdirectory, ".", &ProgramHints::default()),
            Err(_) => read_program(directory, &path, &ProgramHints::default()),
        };
        let program = match catch_panic(|| Ok(read())) {
            Ok(program) => program.map_err(|error| to_load_error(error, &path)),
            Err(fault) => Err(SubmissionLoadError {
                verdict: Verdict::Error,
                message: fault.to_string(),
            }),
        };
        Submission {
            name: display_path(&path),
            program,
        }
    };
    Ok(paths.into_iter().map(read_submission).collect())
}

/// Returns the verdict and the message for the submission at `path`, whose reading gave `error`.
pub(super) fn to_load_error(mut error: Error, path: &Path) -> SubmissionLoadError {
    let is_host_error = |errno| [libc::EACCES, libc::EIO, libc::EMFILE].contains(&errno);
    let verdict = match &error.kind {
        ErrorKind::Language(_) => Verdict::Unsupported,
        ErrorKind::Io(cause) if cause.raw_os_error().is_some_and(is_host_error) => Verdict::Error,
        _ => Verdict::CompileError,
    };
    (error.file).take_if(|file| file == "." || *file == display_path(path));
    let message = error.to_string();
    SubmissionLoadError { verdict, message }
}

/// Reads the file `path`, or every file under the directory `path`.
pub(super) fn read_files(directory: &Dir, path: &Path) -> Result<Files, Error> {
    let (root, mut paths) = match directory.is_dir(path) {
        true => (path, files::walk_directory(directory, path)?),
        false => (path.parent().unwrap_or(path), vec![path.to_owned()]),
    };
    let is_generated = |name: &str| list_languages().any(|it| it.is_generated_directory(name));
    paths.retain(|path| !path.iter().filter_map(|it| it.to_str()).any(is_generated));
    if paths.len() > MAX_PROGRAM_FILES
        || paths.iter().any(|it| it.as_os_str().len() > MAX_PATH_BYTES)
    {
        return Err(ErrorKind::from(ProgramError::TooManyFiles).at_path(path));
    }
    let mut budget = ByteBudget::with_subject("the program", Limits::MAX_SOURCE_SIZE);
    let mut program_files = Files::new();
    for path in &paths {
        let name = display_path(path.strip_prefix(root).unwrap_or(path));
        let contents = files::read_file(directory, path, &mut budget)?;
        overlay_file(&mut program_files, name, contents.into());
    }
    Ok(program_files)
}

/// Returns the program that consists of `files`, with the language and the main file selected.
pub(super) fn build_program(mut files: Files, hints: &ProgramHints) -> Result<Program, ErrorKind> {
    let main_file = hints.main_file.as_deref();
    let is_source =
        |name: &&str| LanguageId::from_file_name(name).is_some() || main_file == Some(name);
    // An archive unpacks into a directory of its own, and a project keeps its sources in one.
    while let Some(prefix) = find_common_directory(files.iter().map(|it| &*it.0).filter(is_source))
    {
        let strip = |(name, bytes): (String, _)| Some((name.strip_prefix(&prefix)?.into(), bytes));
        files = files.into_iter().filter_map(strip).collect();
    }
    let specified_language = (hints.language).or(main_file.and_then(LanguageId::from_file_name));
    let language = specified_language.map_or_else(|| detect_language(&files), Ok)?;
    let main_index = match main_file {
        Some(main_file) => (files.iter().position(|(name, _)| name == main_file))
            .ok_or_else(|| ProgramError::MissingMainFile(main_file.to_owned()))?,
        None => select_main_file(&files, language)?,
    };
    let program = Program::from_files(language, files, main_index);
    match (language.get_definition()).detect_unsupported_dialect(&program.source, None) {
        Some(dialect) if specified_language.is_none() => Err(ErrorKind::Language(dialect.into())),
        _ => Ok(program),
    }
}

/// Returns the top-level directory, with its slash, that contains all of `paths`.
fn find_common_directory<'a>(mut paths: impl Iterator<Item = &'a str>) -> Option<String> {
    let prefix = format!("{}/", paths.next()?.split_once('/')?.0);
    (paths.all(|path| path.starts_with(&prefix))).then_some(prefix)
}

/// Returns the only language of `files`, ignoring one that another of them extends.
fn detect_language(files: &Files) -> Result<LanguageId, ErrorKind> {
    let file_languages = Vec::from_iter(
        files
            .iter()
            .filter_map(|it| LanguageId::from_file_name(&it.0)),
    );
    let is_base =
        |id| (file_languages.iter()).any(|it| it.get_definition().get_base_language() == Some(id));
    let languages =
        LanguageId::list_all().filter(|id| file_languages.contains(id) && !is_base(*id));
    let languages = Vec::from_iter(languages);
    match languages[..] {
        [language] => Ok(language),
        [] => Err(explain_missing_source(files)),
        _ => {
            let names = languages.iter().map(|language| language.name());
            Err(ProgramError::MixedLanguages(names.collect()).into())
        }
    }
}

fn explain_missing_source(files: &Files) -> ErrorKind {
    let has_file =
        |extension| (files.iter()).any(|it| files::has_extension(it.0.as_ref(), &[extension]));
    let unsupported = UNSUPPORTED_LANGUAGES.iter().find(|(it, _)| has_file(it));
    match (unsupported, files.first()) {
        (Some((_, title)), _) => ErrorKind::Language((*title).into()),
        (_, Some((name, _))) => ErrorKind::Language(format!("files like {name}")),
        (_, None) => ProgramError::Empty.into(),
    }
}

/// Returns the index of the main file in `files`. A single file may have any extension.
fn select_main_file(files: &Files, language: LanguageId) -> Result<usize, ProgramError> {
    let is_source = |index: &usize| {
        files.len() == 1 || LanguageId::from_file_name(&files[*index].0) == Some(language)
    };
    let source_indices = Vec::from_iter((0..files.len()).filter(is_source));
    let definition = language.get_definition();
    match source_indices[..] {
        [] => Err(ProgramError::NoSource(definition.get_metadata().title)),
        [index] => Ok(index),
        _ => (definition.select_main_file(files, source_indices.clone())).ok_or_else(|| {
            let names = Vec::from_iter(source_indices.iter().map(|index| files[*index].0.clone()));
            ProgramError::AmbiguousMainFile {
                candidates: text::join_truncated(&names, MAX_LISTED_FILES),
                conventional_name: definition.list_main_file_names().last().copied(),
            }
        }),
    }
}
