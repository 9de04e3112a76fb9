//! Generates a typical row of each layout.

use std::io::Write;

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::ZlibEncoder};
use serde_json::{Value, json};

/// Generates lines of numbers that resemble contest input.
fn generate_numbers(seed: u64, lines: u64) -> String {
    let number = |index: u64| (seed * 7919 + index).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44;
    (0..lines)
        .map(|index| {
            format!(
                "{} {} {}\n",
                number(3 * index),
                number(3 * index + 1),
                number(3 * index + 2)
            )
        })
        .collect()
}

/// Returns `text` packed as LiveCodeBench packs its private tests.
fn pack_tests(text: &str) -> Result<String> {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    let length = (text.len() as u32).to_le_bytes();
    zlib.write_all(&[b"\x80\x04X", &length[..], text.as_bytes(), b"."].concat())?;
    Ok(BASE64_STANDARD.encode(zlib.finish()?))
}

/// Returns the inputs of a contest problem's tests.
fn generate_inputs() -> Vec<String> {
    Vec::from_iter((0..30).map(|seed| generate_numbers(seed, 500)))
}

/// Returns the `{inputs, outputs}` object of APPS.
pub fn generate_columns() -> Value {
    let inputs = generate_inputs();
    json!({"outputs": vec!["42\n"; inputs.len()], "inputs": inputs})
}

/// Returns a row without an id for each layout whose tests are data, by name.
pub fn build_data_rows() -> Result<Value> {
    let create_case = |input| json!({"input": input, "output": "42\n"});
    let cases = Value::from_iter(generate_inputs().into_iter().map(create_case));
    let (columns, cases_text) = (generate_columns(), cases.to_string());
    let columns_text = columns.to_string();
    let calls = (0..1000).map(|index| json!([Vec::from_iter(index..index + 20), 0.5]));
    let calls = Value::from_iter(calls);
    let literal = format!("{{'test_cases': {}}}", cases_text.replace('"', "'"));
    Ok(json!({
        "native": {"tests": cases},
        "APPS": {"input_output": columns_text},
        "CodeContests": {"public_tests": [],
            "private_tests": {"input": columns["inputs"], "output": columns["outputs"]}},
        "LiveCodeBench": {"public_test_cases": "[]", "private_test_cases": pack_tests(&cases_text)?},
        "EvalPlus": {"entry_point": "f", "canonical_solution": "", "base_input": [],
            "plus_input": calls},
        "DeepCoder, rLLM": {"problem": "?", "tests": cases_text},
        "verl's tables": {"reward_model": {"ground_truth": columns_text}},
        "Open-R1 Codeforces": {"official_tests": cases, "time_limit": 1.0, "memory_limit": 256.0},
        "Open-R1 verifiable": {"verification_info": {"test_cases": cases}},
        "PrimeIntellect": {"verification_info": literal},
    }))
}

/// As [`build_data_rows`], for the layouts whose tests are code.
pub fn build_code_rows() -> Value {
    let prompt = format!(
        "import math\n\ndef f(x):\n    \"\"\"{}\"\"\"\n",
        "Adds one. ".repeat(80)
    );
    let body = "    x = math.floor(x)\n".repeat(20) + "    return x + 1\n";
    let program = format!("{prompt}{body}");
    let asserts = Vec::from_iter((0..100).map(|it| format!("assert f({it}) == {}", it + 1)));
    let check = format!("def check(f):\n    {}\n", asserts.join("\n    "));
    let test = format!("def test_f():\n    {}\n", asserts.join("\n    "));
    json!({
        "BigCodeBench": {"complete_prompt": prompt, "canonical_solution": body, "test": test,
            "entry_point": "f"},
        "DS-1000": {"prompt": prompt, "reference_code": body, "code_context": test},
        "ClassEval": {"class_name": "f", "skeleton": prompt, "solution_code": program, "test": test},
        "CRUXEval": {"code": program, "input": "1", "output": "2"},
        "LeetCodeDataset": {"entry_point": "Solution().f", "prompt": "import math\n",
            "completion": program, "test": check},
        "Skywork-OR1": {"entry_point": "Solution().f", "import_prefix": "import math\n",
            "test_code": check},
        "code-r1": {"functional": asserts.join("\n")},
        "KodCode": {"question": "?", "solution": program, "test": test},
        "AceCode": {"question": "?", "test_cases": asserts,
            "inferences": [{"completion": program, "pass_rate": 1.0}]},
        "MultiPL-E": {"language": "py", "prompt": prompt, "tests": test, "stop_tokens": ["\ndef"]},
        "HumanEvalPack": {"prompt": prompt, "canonical_solution": body, "test": check,
            "entry_point": "f"},
    })
}

/// Returns the id field of the layout `name`, and the start of its ids.
pub fn get_id_format(name: &str) -> (&'static str, &'static str) {
    match name {
        "KodCode" => ("question_id", ""),
        "HumanEvalPack" => ("task_id", "Python/"),
        _ => ("task_id", ""),
    }
}

/// Returns a row for the task `0` in each layout of samples, by name.
pub fn build_sample_rows() -> Value {
    let code =
        "for _ in range(int(input())):\n    print(sum(map(int, input().split())))\n".repeat(8);
    let reply = format!("Sum each line.\n\n```python\n{code}```\n");
    let body = json!({"choices": [{"message": {"role": "assistant", "content": reply}}]});
    json!({
        "solutions": {"task_id": 0, "solution": code, "model": "a"},
        "chat replies": {"task_id": 0, "completion": reply},
        "ClassEval": {"task_id": 0, "predict": [reply, reply]},
        "lm-eval": {"doc_id": 0, "doc": {"task_id": 0, "test": code}, "resps": [[code]],
            "filtered_resps": [[code]]},
        "OpenAI batch": {"custom_id": "0", "response": {"status_code": 200, "body": body}},
    })
}
