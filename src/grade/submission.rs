//! Applies a problem's rules to a program before it is compiled: the allowed languages, the code
//! limit, the included files, the driver, and for a repository the changes to its files.

use std::borrow::Cow;

use crate::model::{
    AnswerFormat, ByteSize, LanguageId, PatchError, Problem, Program, Repository, Workspace,
    overlay_file,
};

/// The reason a problem refuses a submission.
#[derive(Debug, thiserror::Error)]
pub enum SubmissionError {
    #[error("the problem does not allow {0}")]
    Language(LanguageId),
    #[error("the source is larger than the limit of {0}")]
    CodeLimit(ByteSize),
    #[error(transparent)]
    Patch(#[from] PatchError),
}

/// The stem of the empty main file of a repository's program. No import can name it.
pub const REPOSITORY_MAIN_STEM: &str = ".main";

/// Returns the program to compile for `submission`, or the reason `problem` refuses it.
pub fn prepare_submission<'a>(
    problem: &Problem,
    submission: &'a Program,
) -> Result<Cow<'a, Program>, SubmissionError> {
    check_submission(problem, submission)?;
    Ok(match &problem.repository {
        Some(repository) => Cow::Owned(apply_changes(problem, repository, &submission.source)?),
        None => add_included_files(problem, submission),
    })
}

/// Returns the files of `problem` after `patch`, without test code and with the tests' original data.
fn apply_changes(
    problem: &Problem,
    repository: &Repository,
    patch: &[u8],
) -> Result<Program, PatchError> {
    let mut workspace = Workspace::new(&problem.files);
    workspace.apply_patch(patch)?;
    let (mut files, language) = (workspace.into_files(), problem.test_language);
    files.retain(|(path, _)| !repository.test_paths.contains(path));
    for (path, contents) in &problem.files {
        if repository.test_paths.contains(path)
            && LanguageId::from_file_name(path) != Some(language)
        {
            overlay_file(&mut files, path.clone(), contents.clone());
        }
    }
    let main_name = language.format_file_name(REPOSITORY_MAIN_STEM);
    overlay_file(&mut files, main_name, Default::default());
    let main_index = files.len() - 1;
    Ok(Program::from_files(language, files, main_index))
}

/// Checks the language and the size of `program` against the rules of `problem`.
fn check_submission(problem: &Problem, program: &Program) -> Result<(), SubmissionError> {
    let Some(kattis) = &problem.kattis else {
        return Ok(());
    };
    if !kattis.languages.contains(&program.language) {
        return Err(SubmissionError::Language(program.language));
    }
    match kattis.code_limit {
        Some(limit) if program.get_size_bytes() as u64 > limit.0 => {
            Err(SubmissionError::CodeLimit(limit))
        }
        _ => Ok(()),
    }
}

/// Returns `program` with the included files of `problem`, which replace files of the same name. An
/// included main file is a driver, and becomes the program's main file.
pub fn add_included_files<'a>(problem: &Problem, program: &'a Program) -> Cow<'a, Program> {
    if let Some(driver) = &problem.answer_format.driver {
        return Cow::Owned(Program {
            files: vec![(AnswerFormat::ANSWER_FILE.to_owned(), program.source.clone())],
            ..driver.clone()
        });
    }
    if let Some(name) = &problem.answer_format.file_name
        && LanguageId::from_file_name(name) == Some(program.language)
    {
        return Cow::Owned(Program {
            name: name.clone(),
            ..program.clone()
        });
    }
    let mut included = problem.kattis.iter().flat_map(|kattis| &kattis.included);
    let Some((_, included)) = included.find(|(language, _)| *language == program.language) else {
        return Cow::Borrowed(program);
    };
    let mut files = vec![(program.name.clone(), program.source.clone())];
    files.extend(program.files.iter().cloned());
    for (name, contents) in included {
        overlay_file(&mut files, name.clone(), contents.clone());
    }
    let language = program.language;
    let main_names = language.get_definition().list_main_file_names();
    let is_driver = |name: &&String| {
        main_names.contains(&name.as_str())
            && program.name.ends_with(&language.format_file_name(""))
    };
    let driver = included.iter().map(|(name, _)| name).find(is_driver);
    let main_name = driver.unwrap_or(&program.name);
    let main_index = files.iter().position(|(name, _)| name == main_name);
    let main_index = main_index.unwrap_or(0);
    Cow::Owned(Program::from_files(program.language, files, main_index))
}
