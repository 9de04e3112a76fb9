//! The shared examples of each layout, and the real rows of benchmarks, through the command line.

use std::fs;

use serde_json::Value;

use crate::support::{CommandOutput, create_workspace, get_shared_path};

/// Runs the command with `args` in the shared `directory`.
fn run_in(directory: &str, args: &str) -> CommandOutput {
    let mut command = create_workspace().build_command(args);
    command.current_dir(get_shared_path(directory));
    CommandOutput::from_command(command)
}

fn list_names(directory: &str) -> Vec<String> {
    let entries = fs::read_dir(get_shared_path(directory)).unwrap();
    let names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    assert!(!names.is_empty());
    names
}

/// Runs `gradebox grade` in `directory`. Returns the numbers of accepted samples and of all samples.
fn count_accepted(directory: &str, args: &str) -> [u64; 2] {
    let output = run_in(directory, &format!("grade {args} --json"));
    let summary = output.assert_exit_code(0).parse_json();
    [&summary["verdicts"]["accepted"], &summary["samples"]].map(|it| it.as_u64().unwrap_or(0))
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_every_row_gives_its_verdict() {
    for name in list_names("layouts/rows") {
        let Some(stem) = name.strip_suffix(".json") else {
            continue;
        };
        let run = |flags| {
            run_in(
                "layouts/rows",
                &format!("test {stem}.py {name} --json {flags}"),
            )
        };
        if stem == "open_r1_codeforces_renamed" {
            (run("").assert_exit_code(2)).assert_stderr_contains("`memory_limit`");
        } else if stem.starts_with("verl_published") {
            for flags in ["", "--compare published"] {
                assert_eq!(run(flags).parse_json()["verdict"], "wrong_answer");
            }
        } else {
            run("").assert_exit_code(0);
        }
    }
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_every_problem_layout_accepts_its_own_solutions() {
    for name in list_names("layouts/problem-layouts") {
        let output = run_in("layouts/problem-layouts", &format!("check {name} --json"));
        for finding in output.parse_json()["problems"].as_array().unwrap() {
            let expected = u64::from(name != "open-r1-codeforces.jsonl");
            assert_eq!(finding["reference_count"], expected, "{name}");
            assert_eq!(finding["passing_reference_count"], expected, "{name}");
        }
    }
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_every_sample_layout_has_two_accepted_samples() {
    let names = list_names("layouts/sample-layouts");
    for name in names.iter().filter(|name| *name != "problems.jsonl") {
        let counts = count_accepted("layouts/sample-layouts", &format!("problems.jsonl {name}"));
        assert_eq!(counts, [2, 2], "{name}");
    }
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_the_other_layout_cases_give_their_results() {
    const FILES: &str = "problems.jsonl samples.jsonl";
    let workspace = create_workspace();
    let results = workspace.get_path("results");
    let args = format!("{FILES} --out {}", results.display());
    assert_eq!(
        count_accepted("layouts/call-tests-read-as-stdin", &args),
        [2, 3]
    );
    for line in fs::read_to_string(results).unwrap().lines() {
        let result: Value = serde_json::from_str(line).unwrap();
        assert!(
            result["expect"]
                .as_array()
                .unwrap()
                .contains(&result["verdict"])
        );
    }
    let directory = "layouts/reference-beside-completion";
    (run_in(directory, &format!("grade {FILES}")).assert_exit_code(2))
        .assert_stderr_contains("--sample-field");
    let args = format!("grade {FILES} --sample-field completion --json");
    assert_eq!(
        run_in(directory, &args).parse_json()["verdicts"]["wrong_answer"],
        2
    );
    for (directory, args, exit_code) in [
        (
            "indentation",
            "missing_indent.py tests --compare trimmed",
            1,
        ),
        (
            "indentation",
            "trailing_space.py tests --compare trimmed",
            0,
        ),
        ("usaco-directory", "triple.py tests", 0),
    ] {
        run_in(&format!("layouts/{directory}"), &format!("test {args}"))
            .assert_exit_code(exit_code);
    }
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED, and the C++ toolchain"]
fn shared_data_cpp_test_code_is_accepted() {
    let counts = count_accepted("layouts/cpp-test-code", "problems.jsonl samples.jsonl");
    assert_eq!(counts, [2, 2]);
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_the_references_of_real_benchmark_rows_are_accepted() {
    for args in [
        "cruxeval.jsonl.gz --predict input",
        "cruxeval.jsonl.gz --predict output",
        "leetcodedataset-v0.2.0.jsonl.gz --shard 0/8",
        "leetcodedataset-v0.3.1.jsonl.gz",
    ] {
        let [accepted_count, sample_count] = count_accepted("benchmarks", args);
        assert!(accepted_count * 100 >= sample_count * 99, "{args}");
    }
}
