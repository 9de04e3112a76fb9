//! Reads the `submissions` directory: the jury's programs, and the expected result of each.

use std::path::Path;

use cap_std::fs::Dir;

use super::config::{self, PackageConfig};
use super::glob::Glob;
use super::programs::read_sources;
use super::settings::read_range;
use super::yaml::{self, YamlFile, parse_choice, read_words};
use crate::dataset::files::{self, display_path};
use crate::dataset::json::Json;
use crate::dataset::program_directory::{ProgramHints, build_program, to_load_error};
use crate::dataset::row::{self, Row};
use crate::dataset::{Error, ErrorKind};
use crate::model::Verdict::{self, *};
use crate::model::{Expectation, JurySubmission, Program, Submission, TestRule};

const AC: &[Verdict] = &[Accepted];
const WA: &[Verdict] = &[WrongAnswer, OutputLimit];
const TLE: &[Verdict] = &[TimeLimit];
const RTE: &[Verdict] = &[RuntimeError, MemoryLimit];
const VERDICT_CODES: &[(&str, &[Verdict])] = &[("AC", AC), ("WA", WA), ("TLE", TLE), ("RTE", RTE)];

/// The expected verdicts of each directory's submissions. The last three names are DOMjudge's.
const DIRECTORY_VERDICTS: &[(&str, &[&[Verdict]])] = &[
    ("accepted", &[AC]),
    ("wrong_answer", &[WA]),
    ("time_limit_exceeded", &[TLE]),
    ("run_time_error", &[RTE]),
    ("rejected", &[WA, TLE, RTE]),
    ("brute_force", &[TLE, RTE]),
    ("memory_limit_exceeded", &[RTE]),
    ("output_limit", &[&[OutputLimit]]),
    ("compiler_error", &[&[CompileError]]),
];

/// The tag with which a DOMjudge source lists its verdicts. It overrides the directory's.
const EXPECTED_RESULTS_TAG: &str = "@EXPECTED_RESULTS@:";
const EXPECTED_RESULTS_VALUES: &[(&str, &[Verdict])] = &[
    ("CORRECT", AC),
    ("ACCEPTED", AC),
    ("WRONG-ANSWER", WA),
    ("NO-OUTPUT", WA),
    ("OUTPUT-LIMIT", WA),
    ("TIMELIMIT", TLE),
    ("TIME-LIMIT-EXCEEDED", TLE),
    ("RUN-ERROR", RTE),
    ("RUN-TIME-ERROR", RTE),
    ("COMPILER-ERROR", &[CompileError]),
];

const ENTRY_KEYS: &str = "language entrypoint authors model_solution permitted required score message \
    use_for_time_limit";

/// One entry of `submissions.yaml`.
struct Entry {
    pattern: String,
    glob: Glob,
    language: Option<String>,
    main_file: Option<String>,
    is_timed: Option<bool>,
    /// Additional tests and groups that count toward the time limit.
    timed_paths: Vec<String>,
    /// The rule for all tests.
    rule: TestRule,
    /// The rules for specific tests and groups.
    rules: Vec<TestRule>,
}

/// Reads every submission. `names` are the names of all tests and groups.
pub fn read_submissions(
    dir: &Dir,
    config: &PackageConfig,
    names: &[&str],
) -> Result<Vec<JurySubmission>, Error> {
    let root = Path::new("submissions");
    if !dir.is_dir(root) {
        return Ok(Vec::new());
    }
    let entries = match YamlFile::open(dir, &root.join("submissions.yaml"), &config.constants)? {
        Some(yaml) => yaml.read_fields(|row| {
            let read =
                |(key, value)| read_entry(key, value, names).map_err(|kind| kind.within_field(key));
            row.iter_fields()
                .filter(|field| !field.1.is_null())
                .map(read)
                .collect()
        })?,
        None => Vec::new(),
    };
    let mut submissions = Vec::new();
    for directory in files::list_directory(dir, root)?
        .iter()
        .filter(|path| dir.is_dir(path))
    {
        for path in files::list_directory(dir, directory)? {
            let name = display_path(path.strip_prefix(root).unwrap_or(&path));
            let entries = entries
                .iter()
                .filter(|entry| entry.glob.matches_ancestor(&name));
            submissions.push(read_submission(
                dir,
                config,
                &path,
                &name,
                &Vec::from_iter(entries),
            ));
        }
    }
    Ok(submissions)
}

fn read_submission(
    dir: &Dir,
    config: &PackageConfig,
    path: &Path,
    name: &str,
    entries: &[&Entry],
) -> JurySubmission {
    let code = entries
        .iter()
        .rev()
        .find_map(|entry| entry.language.as_ref());
    let hints = ProgramHints {
        language: code.and_then(|code| config::parse_language_code(code)),
        main_file: entries
            .iter()
            .rev()
            .find_map(|entry| entry.main_file.clone()),
    };
    let program = match code {
        Some(code) if hints.language.is_none() => Err(ErrorKind::Language(code.clone()).into()),
        _ => read_sources(dir, config, path).and_then(|files| Ok(build_program(files, &hints)?)),
    };
    let directory = name.split('/').next().unwrap_or_default();
    let verdicts = parse_choice(directory, DIRECTORY_VERDICTS)
        .ok()
        .map(|kinds| kinds.concat());
    let mut expectations = Vec::new();
    // The entry named exactly like the directory overrides its defaults by key. Others add to them.
    let directory_entry = entries.iter().find(|entry| entry.pattern == directory);
    match (
        program.as_ref().ok().and_then(parse_expected_results),
        verdicts,
    ) {
        (Some(verdicts), _) => expectations.push(Expectation::Verdict(verdicts)),
        _ if directory == "partially_accepted" => expectations.push(Expectation::Partial),
        (_, Some(verdicts)) if config.is_legacy || verdicts == [CompileError] => {
            expectations.push(Expectation::Verdict(verdicts));
        }
        (_, Some(verdicts)) => {
            let permitted = directory_entry.is_none_or(|entry| entry.rule.permitted.is_none());
            let required =
                directory_entry.is_none_or(|entry| entry.rule.required.is_none()) && verdicts != AC;
            expectations.push(Expectation::Tests(TestRule {
                paths: vec![String::new()],
                permitted: permitted.then(|| [AC, &verdicts].concat()),
                required: required.then_some(verdicts),
                ..TestRule::default()
            }));
        }
        (None, None) => {}
    }
    let rules = entries
        .iter()
        .flat_map(|entry| [&entry.rule].into_iter().chain(&entry.rules));
    let has_constraint = |rule: &&TestRule| {
        let paths = rule.paths.clone();
        **rule
            != TestRule {
                paths,
                ..TestRule::default()
            }
    };
    expectations.extend(
        rules
            .filter(has_constraint)
            .cloned()
            .map(Expectation::Tests),
    );
    let specified = entries.iter().rev().find_map(|entry| entry.is_timed);
    let all_tests = specified
        .unwrap_or(directory == "accepted")
        .then(String::new);
    let timed_paths = entries.iter().flat_map(|entry| entry.timed_paths.clone());
    JurySubmission {
        submission: Submission {
            name: name.to_owned(),
            program: program.map_err(|error| to_load_error(error, path)),
        },
        expectations,
        timed_paths: all_tests.into_iter().chain(timed_paths).collect(),
    }
}

fn parse_expected_results(program: &Program) -> Option<Vec<Verdict>> {
    let source = String::from_utf8_lossy(&program.source);
    let line = source
        .split_once(EXPECTED_RESULTS_TAG)?
        .1
        .lines()
        .next()?
        .replace('_', "-");
    let words = line.split([',', ' ']);
    let verdicts = words.filter_map(|word| parse_choice(word, EXPECTED_RESULTS_VALUES).ok());
    Some(Vec::from_iter(verdicts).concat()).filter(|verdicts| !verdicts.is_empty())
}

fn read_entry(pattern: &str, value: Json<'_>, names: &[&str]) -> Result<Entry, ErrorKind> {
    let glob = Glob::new(pattern)?;
    let row = row::read_object(value)?;
    let (mut rules, mut timed_paths) = (Vec::new(), Vec::new());
    for key in row.iter_fields().map(|(key, _)| key) {
        if ENTRY_KEYS.split_whitespace().any(|known| known == key) {
            continue;
        }
        let key_glob = Glob::new(key).map_err(|kind| kind.within_field(key))?;
        let paths = names.iter().filter(|name| key_glob.matches_path(name));
        let paths = Vec::from_iter(paths.map(|name| (*name).to_owned()));
        if paths.is_empty() {
            let reason = "is not a known key, and matches no test or group: correct it";
            return Err(ErrorKind::invalid_field(key, reason));
        }
        rules.extend(row.read_optional(key, |value| {
            let row = row::read_object(value)?;
            yaml::find_unknown_keys(&row, ENTRY_KEYS)?;
            if read_time_limit_flag(&row)? == Some(true) {
                timed_paths.extend(paths.clone());
            }
            read_rule(&row, paths)
        })?);
    }
    Ok(Entry {
        pattern: pattern.to_owned(),
        glob,
        language: row.read_optional("language", row::read_text)?,
        main_file: row.read_optional("entrypoint", row::read_text)?,
        is_timed: read_time_limit_flag(&row)?,
        timed_paths,
        rule: read_rule(&row, vec![String::new()])?,
        rules,
    })
}

fn read_time_limit_flag(row: &Row<'_>) -> Result<Option<bool>, ErrorKind> {
    let choices = [
        ("true", true),
        ("lower", true),
        ("false", false),
        ("upper", false),
    ];
    row.read_optional("use_for_time_limit", |value| {
        parse_choice(value.as_raw().trim_matches('"'), &choices)
    })
}

fn read_rule(row: &Row<'_>, paths: Vec<String>) -> Result<TestRule, ErrorKind> {
    let verdicts = |value| {
        let kinds = read_words(value)?
            .into_iter()
            .map(|code| parse_choice(&code, VERDICT_CODES));
        Ok(kinds.collect::<Result<Vec<_>, ErrorKind>>()?.concat())
    };
    Ok(TestRule {
        paths,
        permitted: row.read_optional("permitted", verdicts)?,
        required: row.read_optional("required", verdicts)?,
        points: row.read_optional("score", read_range)?,
        message: row.read_optional("message", row::read_text)?,
    })
}
