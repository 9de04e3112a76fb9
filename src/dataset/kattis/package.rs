//! Reads a Kattis problem package, in the legacy format or in 2023-07 and its drafts.

use std::path::Path;
use std::time::Duration;

use bytesize::ByteSize;
use cap_std::fs::Dir;

use super::config::{CONFIG_FILE, PackageConfig};
use super::constants::Constants;
use super::data::{self, DataReader};
use super::error::PackageError;
use super::groups::GroupBuilder;
use super::jury;
use super::programs::{
    LEGACY_VALIDATOR_DIRECTORY, VALIDATOR_DIRECTORY, list_programs, read_custom_grader,
    read_included_files, read_validators,
};
use super::statement::read_statement;
use super::yaml::{YamlFile, format_unknown_keys_warning};
use crate::dataset::Error;
use crate::dataset::files::{self, ByteBudget, display_path};
use crate::model::{ContentHash, KattisSettings, Limits, Problem, parse_duration};

/// Returns whether `dir` is a package, even if its `problem.yaml` is missing.
pub fn is_package(dir: &Dir) -> bool {
    let parts = [
        "submissions",
        "problem_statement",
        VALIDATOR_DIRECTORY,
        LEGACY_VALIDATOR_DIRECTORY,
    ];
    dir.symlink_metadata(CONFIG_FILE).is_ok()
        || dir.is_dir("data/secret") && parts.iter().any(|part| dir.is_dir(part))
}

/// Reads the package whose root is `dir`. Error messages refer to that directory as `path`.
///
/// # Errors
///
/// If a file is invalid or unreadable, or the package needs a feature that gradebox does not support.
pub fn read_package(dir: &Dir, path: &Path) -> Result<Problem, Error> {
    let mut package = read_contents(dir).map_err(|error| Error {
        file: Some(display_path(&path.join(error.file.unwrap_or_default()))),
        ..error
    })?;
    package.task_id = display_path(path.file_name().map_or(path, Path::new));
    Ok(package)
}

/// Returns a hash of everything that was read from `package`. It does not depend on the path.
pub fn hash_package(package: &Problem) -> blake3::Hash {
    blake3::hash(ContentHash::from_value(package).to_string().as_bytes())
}

fn read_contents(dir: &Dir) -> Result<Problem, Error> {
    let yaml = YamlFile::open(dir, CONFIG_FILE.as_ref(), &Constants::default())?;
    let yaml = yaml.ok_or_else(|| PackageError::MissingConfig.at_path(CONFIG_FILE))?;
    let mut config = yaml.read_fields(PackageConfig::from_row)?;
    let mut warnings = Vec::from_iter(format_unknown_keys_warning(
        CONFIG_FILE,
        &config.unknown_keys,
    ));
    if !list_programs(dir, "static_validator")?.is_empty() {
        return Err(PackageError::StaticValidator.at_path("static_validator"));
    }
    if config.limits.time_limit.is_none() {
        config.limits.time_limit = read_external_time_limit(dir)?;
    }
    let checking = read_validators(dir, &config, &mut warnings)?;
    let has_validator = !checking.is_empty();

    let mut data = DataReader::new(dir, &config, has_validator);
    let directory = data.read_tree()?;
    let distributes_points =
        config.objective.is_some() && !config.is_legacy && !data.has_grader_keys;
    let mut tests = data.tests;
    warnings.extend(data.warnings);
    let mut groups = GroupBuilder {
        config: &config,
        has_validator,
        tests: &mut tests,
    };
    let root = match distributes_points {
        true => groups.build_scored_root(&directory)?,
        false => groups.build_legacy_group(&directory),
    };
    data::mark_duplicates(&mut tests);

    let names = root
        .list_descendants()
        .into_iter()
        .map(|group| &*group.name);
    let names = Vec::from_iter(names.chain(tests.iter().filter_map(|test| test.name.as_deref())));
    // A statement affects no verdict, so an unreadable one does not invalidate the package.
    let prompt = read_statement(dir, &config.constants).unwrap_or_else(|error| {
        warnings.push(error.to_string());
        String::new()
    });
    let kattis = KattisSettings {
        submissions: jury::read_submissions(dir, &config, &names)?,
        grader: read_custom_grader(dir, &config, &root)?,
        included: read_included_files(dir, &config)?,
        root,
        objective: config.objective,
        scores_failures: distributes_points,
        timing: config.timing,
        code_limit: config.code_limit,
        languages: config.languages,
        warnings,
    };
    let accepted = kattis
        .submissions
        .iter()
        .filter(|jury| jury.get_directory() == "accepted");
    let solutions = accepted.filter_map(|jury| jury.submission.program.clone().ok());
    // The format has no limit for all tests together.
    config.limits.sample_time_limit = Some(Limits::MAX_TIME);
    Ok(Problem {
        prompt,
        tests,
        checking,
        limits: config.limits,
        solutions: solutions.collect(),
        kattis: Some(kattis.into()),
        ..Problem::default()
    })
}

/// Reads the time limit that DOMjudge and BAPCtools store outside `problem.yaml`.
fn read_external_time_limit(dir: &Dir) -> Result<Option<Duration>, Error> {
    for (file, key) in [(".timelimit", ""), ("domjudge-problem.ini", "timelimit")] {
        if !dir.is_file(file) {
            continue;
        }
        let bytes = files::read_file(
            dir,
            file.as_ref(),
            &mut ByteBudget::with_subject("the file", ByteSize::mib(1)),
        )?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        if let Some(value) = lines.find_map(|line| line.strip_prefix(key)) {
            let limit = parse_duration(value.trim_matches([' ', '\t', '=', '"', '\'']));
            return limit
                .map(Some)
                .map_err(|error| PackageError::TimeLimit(error.to_string()).at_path(file));
        }
    }
    Ok(None)
}
