//! Published problems and real samples, from the directory that `GRADEBOX_SHARED` names.

use std::fs::{self, File};
use std::io::read_to_string;
use std::path::PathBuf;

use flate2::read::MultiGzDecoder;

use super::*;
use crate::support::{create_workspace, get_shared_path};

fn parse_rows(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// Returns the results of `gradebox grade` on `files`.
fn grade_files(files: &[PathBuf], flags: &str) -> Vec<Value> {
    let workspace = create_workspace();
    let mut command = workspace.build_command(&format!("grade --out results {flags}"));
    let output = command.args(files).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    parse_rows(&fs::read_to_string(workspace.get_path("results")).unwrap())
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_humaneval_samples_pass_where_they_pass_natively() {
    let file = |name| get_shared_path(&format!("humaneval/{name}.jsonl.gz"));
    let native = MultiGzDecoder::new(File::open(file("reference")).unwrap());
    let native = parse_rows(&read_to_string(native).unwrap());
    let actual = grade_files(&[file("HumanEval"), file("samples")], "--time-limit 3s");
    assert_eq!((actual.len(), native.len()), (1148, 1148));
    let differing = actual.iter().zip(&native);
    let differing = differing.filter(|(actual, native)| actual["passed"] != native["passed"]);
    let differing =
        differing.map(|(actual, _)| format!("{} {}", actual["sample"], actual["message"]));
    // These two are correct but omit the prompt's helper, so natively the test cannot call it.
    // Here the helper is the problem's own, as it is under human-eval's harness.
    assert_eq!(Vec::from_iter(differing), ["202 null", "214 null"]);
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_every_canonical_solution_passes() {
    for file in [
        "humaneval/HumanEval.jsonl.gz",
        "formats/mbpp.jsonl",
        "formats/mbpp-sanitized.json",
        "formats/humanevalplus.jsonl",
        "formats/mbppplus.jsonl",
        "formats/apps-call.jsonl",
    ] {
        let results = grade_files(&[get_shared_path(file)], "");
        assert!(!results.is_empty());
        for result in results {
            assert_eq!(result["passed"], true, "{file}: {}", result["message"]);
        }
    }
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_files_as_users_save_them_give_the_same_results() {
    for name in ["mbpp.jsonl", "mbpp-sanitized.json", "apps-call.jsonl"] {
        let file = get_shared_path("formats").join(name);
        let clean = grade_files(std::slice::from_ref(&file), "");
        let add_bom_and_crlf = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"));
        let samples = clean.iter().map(|result| {
            let number: u32 = result["task_id"].as_str().unwrap().parse().unwrap();
            format!(
                "{}\n",
                json!({"task_id": number, "solution": result["solution"]})
            )
        });
        let workspace = create_workspace()
            .with_file("p", add_bom_and_crlf(fs::read_to_string(file).unwrap()))
            .with_file("s", add_bom_and_crlf(samples.collect()));
        assert_eq!(
            grade_files(&[workspace.get_path("p"), workspace.get_path("s")], ""),
            clean
        );
    }
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_field_cases_that_call_a_function_get_an_expected_verdict() {
    let read =
        |name| parse_rows(&fs::read_to_string(get_shared_path("field-cases").join(name)).unwrap());
    let cases = read("problems.jsonl")
        .into_iter()
        .zip(read("samples.jsonl"));
    let cases = Vec::from_iter(cases.filter(|(problem, _)| problem["test"].is_string()));
    assert!(!cases.is_empty());
    for (problem, sample) in cases {
        let verdict = json!(grade_solution(&problem, sample["solution"].as_str().unwrap()).verdict);
        let expected = sample["expect"].as_array().unwrap();
        assert!(expected.contains(&verdict), "{verdict} for {sample}");
    }
}
