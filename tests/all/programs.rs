//! Runs each program under `tests/programs` and checks its result against the header in its first comments.
//!
//! A header line is `key: value` after the language's comment prefix. `stdin`, `stdout` and `stderr`
//! are JSON strings. Without a header a program must exit with 0 and print nothing.
//!
//! | Key | Meaning |
//! |---|---|
//! | `stdin`, `time`, `memory`, `output` | its input and its limits |
//! | `termination` | its termination, with the exit status after `exited` |
//! | `stdout` | its whole stdout, or `*` for any |
//! | `stderr` | its whole stderr |
//! | `contains` | a substring of its stderr, its message or its unsupported feature; may be repeated |
//! | `verdict` | the verdict for its failure |

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gradebox::internal::model::{
    LanguageId, Limits, Program, Run, RunResult, Verdict, parse_duration, parse_size,
};

use crate::support::{get_grader, get_repository_path};

struct ProgramCase {
    run: Run,
    header: Vec<(String, String)>,
}

fn parse_json_string(value: &str) -> String {
    serde_json::from_str(value).unwrap_or_else(|error| panic!("{value}: {error}"))
}

fn read_case(path: &Path) -> ProgramCase {
    let source = std::fs::read(path).unwrap();
    let text = String::from_utf8_lossy(&source).into_owned();
    let comments = text.lines().map_while(|line| {
        ["# ", ";; ", "// "]
            .iter()
            .find_map(|prefix| line.strip_prefix(prefix))
    });
    let is_key = |key: &str| key.bytes().all(|byte| byte.is_ascii_lowercase());
    let pairs = comments
        .filter_map(|line| line.split_once(": "))
        .filter(|(key, _)| is_key(key));
    let header: Vec<_> = pairs
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect();

    let language = LanguageId::from_file_name(path.to_str().unwrap()).unwrap();
    let mut run = Run::new(Program::new(language, source));
    let Limits {
        time,
        memory,
        output,
        ..
    } = &mut run.limits;
    for (key, value) in &header {
        match key.as_str() {
            "stdin" => run.stdin = parse_json_string(value).into(),
            "time" => *time = parse_duration(value).unwrap(),
            "memory" => *memory = parse_size(value).unwrap(),
            "output" => *output = parse_size(value).unwrap(),
            "termination" | "stdout" | "stderr" | "contains" | "verdict" => {}
            _ => panic!("{}: unknown key {key}", path.display()),
        }
    }
    ProgramCase { run, header }
}

/// Returns a description of each difference between `result` and `header`.
fn find_mismatches(header: &[(String, String)], result: &RunResult) -> Vec<String> {
    let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let status = result
        .exit_code
        .map(|status| format!(" {status}"))
        .unwrap_or_default();
    let verdict = Verdict::from_failed_run(result).unwrap_or(Verdict::Accepted);
    let actual = HashMap::from([
        ("termination", format!("{}{status}", result.termination)),
        ("stdout", decode(&result.stdout)),
        ("stderr", decode(&result.stderr)),
        ("verdict", verdict.to_string()),
    ]);
    let diagnostics = format!(
        "{} {:?} {:?}",
        actual["stderr"], result.message, result.unsupported
    );

    let mut expected = HashMap::from([
        ("termination", "exited 0".to_owned()),
        ("stdout", String::new()),
    ]);
    let mut mismatches = Vec::new();
    for (key, value) in header {
        match (key.as_str(), value.as_str()) {
            ("stdout", "*") => drop(expected.remove("stdout")),
            (key @ ("stdout" | "stderr"), _) => {
                drop(expected.insert(key, parse_json_string(value)))
            }
            (key @ ("termination" | "verdict"), _) => drop(expected.insert(key, value.clone())),
            ("contains", _) if !diagnostics.contains(value) => {
                mismatches.push(format!("the diagnostics do not contain {value:?}"))
            }
            _ => {}
        }
    }
    let differing = expected
        .iter()
        .filter(|(key, value)| actual[*key] != **value);
    mismatches.extend(
        differing.map(|(key, value)| format!("{key} is {:.500?}, not {value:?}", actual[key])),
    );
    if !mismatches.is_empty() {
        mismatches.push(format!("diagnostics: {diagnostics:.2000}"));
    }
    mismatches
}

/// Checks every program in `directory`. `PROGRAM=text` selects those whose path contains `text`.
pub fn check_directory(directory: &str) {
    let entries = std::fs::read_dir(get_repository_path("tests/programs").join(directory)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let substring = std::env::var("PROGRAM").unwrap_or_default();
    paths.retain(|path| path.is_file() && path.to_string_lossy().contains(&substring));
    let start_job = |path: &PathBuf| {
        let ProgramCase { run, header } = read_case(path);
        (header, get_grader().run(run))
    };
    let jobs: Vec<_> = paths.iter().map(start_job).collect();
    let mut failures = String::new();
    for (path, (header, job)) in paths.iter().zip(jobs) {
        for mismatch in find_mismatches(&header, &job.wait().unwrap()) {
            failures += &format!("{}: {mismatch}\n", path.file_name().unwrap().display());
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn python_programs_match_their_headers() {
    check_directory("python");
}

#[test]
fn wasm_programs_match_their_headers() {
    check_directory("wasm");
}
