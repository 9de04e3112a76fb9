//! Reads a package's own programs: validators, the grader and included files.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::config::{CONFIG_FILE, PackageConfig};
use super::error::PackageError;
use crate::dataset::program_directory::{Files, ProgramHints, build_program, read_files};
use crate::dataset::{Error, ErrorKind, files};
use crate::model::{Aggregation, Checker, CheckerConfig, Group, LanguageId, Program, Protocol};

pub const VALIDATOR_DIRECTORY: &str = "output_validator";
pub const LEGACY_VALIDATOR_DIRECTORY: &str = "output_validators";

/// Reads the files of the program at `path`, and substitutes the package's constants.
pub fn read_sources(dir: &Dir, config: &PackageConfig, path: &Path) -> Result<Files, Error> {
    let files = read_files(dir, path)?.into_iter();
    let substituted = files.map(|(name, contents)| {
        Ok((
            name,
            config.constants.substitute_in(contents.into())?.into(),
        ))
    });
    let substituted: Result<_, ErrorKind> = substituted.collect();
    substituted.map_err(|kind| kind.at_path(path))
}

/// Lists the programs in `directory`. A missing directory has none.
pub fn list_programs(dir: &Dir, directory: &str) -> Result<Vec<PathBuf>, Error> {
    if !dir.is_dir(directory) {
        return Ok(Vec::new());
    }
    let mut paths = files::list_directory(dir, directory.as_ref())?;
    paths.retain(|path| {
        !files::has_extension(path, &["md", "txt"]) && !path.ends_with("__pycache__")
    });
    Ok(paths)
}

/// Reads a validator or a grader. If `path` is a single file, `header_files` are added to it.
fn read_package_program(
    dir: &Dir,
    config: &PackageConfig,
    path: &Path,
    header_files: &Files,
) -> Result<Program, Error> {
    let mut files = read_sources(dir, config, path)?;
    let is_script = |name: &str| matches!(name.rsplit('/').next(), Some("build" | "run"));
    if let Some((script, _)) = files.iter().find(|(name, _)| is_script(name)) {
        return Err(PackageError::Script.at_path(path.join(script)));
    }
    if !dir.is_dir(path) {
        files.extend(header_files.iter().cloned());
    }
    build_program(files, &ProgramHints::default()).map_err(|kind| kind.at_path(path))
}

/// Reads each file and subdirectory of `directory` as one program.
fn read_package_programs(
    dir: &Dir,
    config: &PackageConfig,
    directory: &str,
) -> Result<Vec<Program>, Error> {
    let is_header = |path: &PathBuf| files::has_extension(path, &["h", "hpp", "hh"]);
    let (headers, paths): (Vec<_>, Vec<_>) = list_programs(dir, directory)?
        .into_iter()
        .partition(is_header);
    let mut header_files = Files::new();
    for header in headers {
        header_files.extend(read_sources(dir, config, &header)?);
    }
    let programs = paths
        .iter()
        .map(|path| read_package_program(dir, config, path, &header_files));
    programs.collect()
}

pub fn read_validators(
    dir: &Dir,
    config: &PackageConfig,
    warnings: &mut Vec<String>,
) -> Result<CheckerConfig, Error> {
    let is_single = !list_programs(dir, VALIDATOR_DIRECTORY)?.is_empty();
    let directory = match is_single || !config.is_legacy && !dir.is_dir(LEGACY_VALIDATOR_DIRECTORY)
    {
        true => VALIDATOR_DIRECTORY,
        false => LEGACY_VALIDATOR_DIRECTORY,
    };
    let has_programs = !list_programs(dir, directory)?.is_empty();
    match (config.is_custom, has_programs) {
        (Some(true), false) => {
            return Err(PackageError::MissingValidator.at_path(directory));
        }
        (Some(false), true) => {
            warnings.push(format!(
                "{directory} is not used: {CONFIG_FILE} has no `validation: custom`"
            ));
            return Ok(CheckerConfig::default());
        }
        _ => {}
    }
    let programs = match is_single {
        true => vec![read_package_program(
            dir,
            config,
            directory.as_ref(),
            &Files::new(),
        )?],
        false => read_package_programs(dir, config, directory)?,
    };
    let mut checkers = Vec::from_iter(programs.into_iter().map(|program| Checker {
        program,
        protocol: Protocol::Kattis,
        args: Vec::new(),
        limits: config.validator_limits,
    }));
    if config.is_custom == Some(true) && checkers.is_empty() {
        return Err(PackageError::OnlyHeaders.at_path(directory));
    }
    if config.is_interactive && checkers.len() > 1 {
        return Err(PackageError::MultipleInteractors(checkers.len()).at_path(directory));
    }
    Ok(CheckerConfig {
        interactor: checkers.pop_if(|_| config.is_interactive),
        checkers,
    })
}

pub fn read_custom_grader(
    dir: &Dir,
    config: &PackageConfig,
    root: &Group,
) -> Result<Option<Program>, Error> {
    let mut groups = root.list_descendants().into_iter().chain([root]);
    if !groups.any(|group| matches!(group.aggregation, Aggregation::Custom(_))) {
        return Ok(None);
    }
    match <[Program; 1]>::try_from(read_package_programs(dir, config, "graders")?) {
        Ok([grader]) => Ok(Some(grader)),
        Err(programs) => Err(PackageError::GraderCount(programs.len()).at_path("graders")),
    }
}

pub fn read_included_files(
    dir: &Dir,
    config: &PackageConfig,
) -> Result<Vec<(LanguageId, Files)>, Error> {
    let mut included = Vec::new();
    for language in LanguageId::list_all() {
        let names = [
            &[language.name()],
            language.get_metadata().aliases,
            &["default"],
        ]
        .concat();
        let mut directories = names.iter().map(|name| Path::new("include").join(name));
        if let Some(directory) = directories.find(|directory| dir.is_dir(directory)) {
            included.push((language, read_sources(dir, config, &directory)?));
        }
    }
    Ok(included)
}
