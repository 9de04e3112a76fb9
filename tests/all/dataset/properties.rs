//! For any bytes, a reader returns rows or an error that names the file.

use gradebox::internal::{
    dataset::{Answer, Samples, assemble_program, parse_problem},
    model::LanguageId,
};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::json;

use super::*;

/// Returns a valid file of each container and layout.
fn build_seeds() -> Vec<Vec<u8>> {
    let cases = json!([{"input": "[1]\n2", "output": "3"}]).to_string();
    let rows = [
        json!({"task_id": 7, "prompt": "import a\ndef f(x):\n", "entry_point": "f", "canonical_solution": " é",
            "test": "def check(c): '''\\'''", "time_limit": 1, "solution": "```py\n1\n```"}),
        json!({"task_id": 7, "entry_point": "f", "canonical_solution": "", "base_input": [[1]], "plus_input": {}, "atol": 0}),
        json!({"input_output": r#"{"inputs": [["1"]], "outputs": [[1]]}"#, "skill_types": "", "time_limit": "1 s"}),
        json!({"name": "7", "difficulty": 9, "public_tests": {"input": ["a"], "output": ["b"], "is_valid_test": [true]}, "private_tests": []}),
        json!({"question_id": 7, "code_list": ["a"], "metadata": {"func_name": "f"}, "public_test_cases": cases,
            "private_test_cases": pack_pickle(&build_pickle(b"", &cases, b""))}),
    ];
    let others = [
        format!("[{ADD_ROW},\n{NUMERIC_ID_ROW}]").into_bytes(),
        compress_gzip(ADD_ROW),
        build_parquet(),
    ];
    rows.iter()
        .map(|row| row.to_string().into_bytes())
        .chain(others)
        .collect()
}

fn run_all_readers(bytes: &[u8]) {
    let dir = create_directory(&[("file", bytes)]);
    match ProblemSet::open(&dir, "file") {
        Ok(set) => assert!(!load_all_problems(&set).is_empty()),
        Err(error) => assert!(error.to_string().starts_with("file")),
    }
    match Samples::open(
        &dir,
        "file",
        ProblemSet::from_text("p", NUMERIC_ID_ROW).unwrap().into(),
    ) {
        Ok(samples) => assert_eq!(
            samples.iter().map(Result::unwrap).count() as u64,
            samples.sample_count()
        ),
        Err(error) => assert!(error.to_string().starts_with("file")),
    }
}

#[test]
fn the_seeds_are_valid() {
    for seed in build_seeds() {
        open_problems(seed).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn arbitrary_bytes_never_panic(bytes in vec(any::<u8>(), 0..64)) {
        run_all_readers(&bytes);
    }

    #[test]
    fn damaged_files_never_panic(
        mut bytes in prop::sample::select(build_seeds()),
        edits in vec((any::<Index>(), 0..3usize, prop_oneof![any::<u8>(), prop::sample::select(&b"\"\\[]{},:0 n"[..])]), 1..4),
    ) {
        for (index, removed, byte) in edits {
            let index = index.index(bytes.len());
            bytes.splice(index..bytes.len().min(index + removed), [byte]);
        }
        run_all_readers(&bytes);
    }

    #[test]
    fn a_pickle_of_arbitrary_opcodes_never_panics(
        opcodes in vec(prop::sample::select(&b"\x80\x8c\x8d\x94\x95Xq}s.[]\x00\x01\x02"[..]), 0..16),
    ) {
        let row = json!({"public_test_cases": "", "private_test_cases": pack_pickle(&opcodes)});
        if let Ok(problem) = parse_problem(&row.to_string()) {
            prop_assert!(problem.tests.is_empty());
        }
    }

    #[test]
    fn a_program_holds_no_more_than_its_prompt_and_reply(
        [prompt, reply] in prop::array::uniform2(
            r#"(```|```python|`|</think>|<think>|~~~|> |- |<\|a\|>|/\*|R"|\(|\n|\r\n|  |é|\u{a0}|"|'''|\\|#|:|@|def f\(x\):|class |from __future__ import a){0,12}"#
        ),
    ) {
        let problem = parse_problem(&json!({"prompt": prompt, "entry_point": "f", "tests": []}).to_string()).unwrap();
        for language in LanguageId::list_all() {
            let program = assemble_program(&problem, Answer::Completion(&reply), language);
            prop_assert!(get_source(&program).len() <= prompt.len() + 1 + reply.len());
        }
    }
}
