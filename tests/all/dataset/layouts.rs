//! Each data set's rows are read as its own harness interprets them.

use std::time::Duration;

use gradebox::{
    dataset::parse_problem,
    model::{ByteSize, CompareMode, LimitOverrides, Problem},
};
use serde_json::{Value, json};

use super::*;

fn parse_row(row: Value) -> Problem {
    parse_problem(&row.to_string()).unwrap()
}

/// A problem's `GradingRules` are private, and visible only in its `Debug` text.
#[track_caller]
fn assert_has_rule(problem: &Problem, rule: &str) {
    let text = format!("{problem:?}");
    assert!(text.contains(rule), "{rule:?} is not in {text}");
}

#[test]
fn native_values_keep_the_text_that_python_reads() {
    let args = r#"[1.0, 100000000000000000000001, NaN, {"b": -Infinity, "a": "\ud800"}]"#;
    let problem = parse_problem(&format!(
        r#"{{"entry_point": "f", "time_limit": "500ms", "compare": "Exact", "tests": [
            {{"args": {args}, "expected": null, "public": true}}, "assert f(1)"]}}"#
    ))
    .unwrap();
    assert_eq!(
        format_tests(&problem),
        [
            &format!("Public {args} returns null"),
            "Private assert f(1)"
        ]
    );
    assert_eq!(problem.limits.time_limit, Some(Duration::from_millis(500)));
    assert_eq!(problem.comparison.compare, Some(CompareMode::Exact));
}

#[test]
fn a_check_function_is_called_exactly_once() {
    let check = "def check(candidate):\n    # check(x)\n    assert candidate()\n";
    for test in [check.to_owned(), format!("{check}\ncheck(f)\n")] {
        let problem = parse_row(json!({"entry_point": "f", "test": test}));
        assert_eq!(
            format_tests(&problem),
            [format!("Private {check}\ncheck(f)\n")]
        );
    }
}

#[test]
fn human_eval_keeps_prompt_helpers_for_the_test_runner() {
    let helpers =
        "import math\n\ndef area(r):\n    \"\"\"Doc.\ndef twice(r):\n\"\"\"\n    return r\n\n";
    let prompt = format!("{helpers}@cache\ndef twice(r):\n    \"\"\"Doc.\"\"\"\n");
    let problem = parse_row(
        json!({"task_id": "HumanEval/900", "prompt": prompt, "entry_point": "twice",
        "canonical_solution": "    return 2\n", "test": "def check(candidate): pass"}),
    );
    assert_has_rule(&problem, "has_plain_data_tests: true");
    assert_has_rule(&problem, "call_rule: Standard");
    assert_has_rule(&problem, "task_id_alias: None");
    assert_eq!(problem.helpers, helpers);
    assert_eq!(get_source(&problem.solutions[0]), prompt + "    return 2\n");
}

#[test]
fn mbpp_has_a_test_for_each_assert_and_finds_its_function() {
    let problem = parse_row(
        json!({"task_id": 1, "text": "Add.", "test_setup_code": "x = 1",
        "code": "def helper(): pass\r\ndef sum(a, b): return a + b", "test_imports": ["import math", "import re"],
        "test_list": ["assert abs(sum(1, 2)) == 3", "assert sum(x, x) == 2"], "challenge_test_list": ["assert 0"]}),
    );
    assert_eq!(
        format_tests(&problem),
        [
            "Private assert abs(sum(1, 2)) == 3",
            "Private assert sum(x, x) == 2"
        ]
    );
    assert_eq!(problem.entry_point.as_deref(), Some("sum"));
    assert_eq!(
        (&*problem.helpers, &*problem.setup),
        ("import math\nimport re", "x = 1")
    );
    assert_eq!(problem.prompt_language, None);
}

#[test]
fn evalplus_uses_its_inputs_and_not_the_old_test() {
    let row = |id, atol, plus| {
        parse_row(
            json!({"task_id": id, "prompt": "def f(x):\n", "entry_point": "f", "canonical_solution": "    return x",
            "test": "def check(candidate): pass", "base_input": [[1]], "plus_input": plus, "atol": atol}),
        )
    };
    let human = row("HumanEval/900", 1e-6, json!([[2.0]]));
    assert_eq!(
        format_tests(&human),
        ["Private [1] returns ?", "Generated [2.0] returns ?"]
    );
    assert_has_rule(&human, "call_rule: HumanEvalPlus");
    assert_eq!(human.comparison.tolerance, Some(1e-6));
    let mbpp = row("Mbpp/900", 0.0, json!({}));
    assert_has_rule(&mbpp, "call_rule: MbppPlus");
    assert_eq!((mbpp.comparison.tolerance, mbpp.tests.len()), (None, 1));
}

#[test]
fn apps_has_stdin_as_text_or_lines_and_calls_as_written() {
    let row = |input_output: &str| {
        parse_row(
            json!({"problem_id": 4, "question": "?", "solutions": "", "input_output": input_output}),
        )
    };
    let stdin = row(r#"{"inputs": ["1\n", ["2", "3"]], "outputs": [["a", "b"], 5]}"#);
    assert_eq!(
        format_tests(&stdin),
        [
            r#"Private "1\n" prints "a\nb""#,
            r#"Private "2\n3" prints "5""#
        ]
    );
    let call = row(r#"{"fn_name": "f", "inputs": [[{"1": Infinity}]], "outputs": [[true]]}"#);
    assert_eq!(
        format_tests(&call),
        [r#"Private [{"1": Infinity}] returns [true]"#]
    );
    assert_has_rule(&call, "comparator: Apps");
    assert_eq!(
        (&*call.task_id, call.entry_point.as_deref()),
        ("4", Some("f"))
    );
    assert!(row("").tests.is_empty());
}

#[test]
fn apps_directories_and_rows_give_the_same_problems() {
    let (input_output, solutions) = (r#"{"inputs": ["1"], "outputs": ["2"]}"#, r#"["print(2)"]"#);
    let dir = create_directory(&[
        ("test/0012/question.txt", "Double."),
        (
            "test/0012/input_output.json",
            &format!("\u{feff}{input_output}"),
        ),
        ("test/0012/solutions.json", solutions),
        ("test/0012/metadata.json", r#"{"difficulty": "interview"}"#),
        ("test/0013/question.txt", "No tests."),
    ]);
    let set = ProblemSet::open(&dir, "test").unwrap();
    let row = parse_row(
        json!({"problem_id": 12, "question": "Double.", "difficulty": "interview",
        "input_output": input_output, "solutions": solutions}),
    );
    assert_eq!(*set.get("0012").unwrap().unwrap(), row);
    assert_eq!((set.find_index("13"), set.warnings().len()), (Some(1), 1));
}

#[test]
fn taco_ids_are_row_numbers_and_its_limits_are_not_applied() {
    let row = json!({"question": "?", "skill_types": "[]", "difficulty": "UNKNOWN_DIFFICULTY", "name": null,
        "time_limit": "0.5 - 2.0 seconds", "memory_limit": "256.0 megabytes",
        "input_output": r#"{"inputs": ["1"], "outputs": ["2"]}"#});
    let second = open_problems(format!("{row}\n{row}"))
        .unwrap()
        .get("1")
        .unwrap()
        .unwrap();
    assert_has_rule(&second, "comparator: Taco");
    assert_eq!(
        (&second.difficulty, second.limits),
        (&None, LimitOverrides::default())
    );
    assert_eq!(
        second.stated_limits.time_limit,
        Some(Duration::from_secs(2))
    );
    assert_eq!(second.stated_limits.memory_limit, Some(ByteSize::mib(256)));
}

#[test]
fn verl_s_ground_truth_is_a_problem() {
    let lines = parse_row(json!({"fn_name": "f", "inputs": ["[1]\n\"a\""], "outputs": ["\"b\""]}));
    assert_eq!(format_tests(&lines), [r#"Private [[1],"a"] returns "b""#]);
    let asserts = parse_row(
        json!({"inputs": ["", "1"], "outputs": [null, "2"], "assert_case": ["assert f()", ""]}),
    );
    assert_eq!(
        format_tests(&asserts),
        ["Private assert f()", r#"Private "1" prints "2""#]
    );
    let uneven = parse_problem(r#"{"inputs": ["1", "2"], "outputs": ["1"]}"#).unwrap_err();
    assert!(
        uneven
            .to_string()
            .contains("`outputs` has 1 items and `inputs` has 2"),
        "{uneven}"
    );
}

#[test]
fn code_contests_has_three_groups_without_the_invalid_tests() {
    let problem = parse_row(
        json!({"name": "1_A. Sum", "difficulty": 8, "time_limit": {"seconds": 1, "nanos": 500000000},
        "public_tests": {"input": ["a"], "output": ["A"]}, "private_tests": [{"input": "b", "output": "B"}],
        "generated_tests": {"input": ["c", "d"], "output": ["C", "D"], "is_valid_test": [false, true]},
        "solutions": {"language": [1, 2, 3], "solution": ["print 1", "int main() {}", "print(1)"]}}),
    );
    assert_eq!(
        format_tests(&problem),
        [
            r#"Public "a" prints "A""#,
            r#"Private "b" prints "B""#,
            r#"Generated "d" prints "D""#
        ]
    );
    assert_eq!(
        (&*problem.task_id, problem.difficulty.as_deref()),
        ("1_A. Sum", Some("B"))
    );
    assert!(problem.solutions.iter().map(get_source).eq(["print(1)"]));
    assert_eq!(
        (problem.limits.time_limit, problem.stated_limits.time_limit),
        (None, Some(Duration::from_millis(1500)))
    );
}

fn parse_live_code_bench_row(private: &str) -> Result<Problem, Error> {
    let public = json!([{"input": "[1, 2]\n\"a\"", "output": "null", "testtype": "functional"}]);
    let row = json!({"question_id": "1", "metadata": r#"{"func_name": "f"}"#,
        "public_test_cases": public.to_string(), "private_test_cases": private});
    parse_problem(&row.to_string())
}

#[test]
fn live_code_bench_s_private_tests_are_plain_or_packed() {
    let private = json!([{"input": "3", "output": "[4]", "testtype": "functional"}]).to_string();
    for field in [
        private.clone(),
        pack_pickle(&build_pickle(b"", &private, b"")),
    ] {
        let problem = parse_live_code_bench_row(&field).unwrap();
        assert_eq!(
            format_tests(&problem),
            [
                r#"Public [[1, 2],"a"] returns null"#,
                "Private [3] returns [4]"
            ]
        );
    }
}

#[test]
fn a_pickle_that_is_more_than_a_string_is_refused() {
    let whole = pack_pickle(&build_pickle(b"", "[]", b""));
    for (field, expected) in [
        (pack_pickle(b"cbuiltins\nprint\n(Vhello\ntR."), "never run"),
        (pack_pickle(&[0x94; 100_000]), "never run"),
        (
            pack_pickle(b"\x80\x04\x8d\xff\xff\xff\xff\xff\x00\x00\x00"),
            "larger than the limit",
        ),
        (whole[..whole.len() - 4].to_owned(), "is corrupt"),
    ] {
        let message = parse_live_code_bench_row(&field).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn sandbox_fusion_rows_are_distinguished_by_their_tests() {
    let row = |id, labels: Value, test: String| {
        json!({"id": id, "content": "?", "labels": labels.to_string(), "test": test}).to_string()
    };
    let sample = r#"{"inputs": ["1"], "outputs": ["2"], "fn_name": null}"#;
    let rows = [
        row(
            1,
            json!({"name": "1_A"}),
            json!([{"input": {"stdin": "1"}, "output": {"stdout": "2"}}]).to_string(),
        ),
        row(
            2,
            json!({"difficulty": "easy"}),
            pack_pickle(&build_pickle(
                b"}\x94\x8c\x0cinput_output\x94",
                sample,
                b"s",
            )),
        ),
        row(
            3,
            json!({"test_setup_code": "x = 1"}),
            json!(["assert f(x)"]).to_string(),
        ),
    ];
    let set = open_problems(rows.join("\n")).unwrap();
    let all = load_all_problems(&set);
    assert_eq!(all.len(), 3);
    assert_has_rule(&all[0], "comparator: CodeContests");
    assert_has_rule(&all[1], "comparator: LiveCodeBench");
    assert_has_rule(&all[2], "task_id_alias: Some(MbppPrefix)");
    assert_eq!(format_tests(&all[0]), [r#"Private "1" prints "2""#]);
    assert_eq!(format_tests(&all[1]), format_tests(&all[0]));
    assert_eq!(
        (
            all[1].difficulty.as_deref(),
            &*all[2].setup,
            set.find_index("1_A")
        ),
        (Some("easy"), "x = 1", Some(0))
    );
}

#[test]
fn an_id_is_found_in_another_edition_s_spelling_but_never_guessed() {
    let mbpp = open_problems(r#"{"task_id": 2, "test_list": ["assert f()"]}"#).unwrap();
    assert_eq!(mbpp.find_index("Mbpp/2"), Some(0));
    let native = open_problems(NUMERIC_ID_ROW).unwrap();
    assert_eq!(
        (native.find_index("Mbpp/7"), native.find_index("007")),
        (None, None)
    );
}

#[test]
fn deepcoder_s_call_tests_are_calls() {
    let functional = json!([{"input": "1\n\"a\"", "output": "3", "testtype": "functional"}]);
    let call = json!([{"type": "function_call", "fn_name": "f", "input": [1,"a"], "output": 3}]);
    let taco = json!({"fn_name": "f", "inputs": [[1, "a"]], "outputs": [3]});
    for (row, rule) in [
        (
            json!({"tests": functional.to_string(), "metadata": {"func_name": "f"}}),
            "comparator: LiveCodeBench",
        ),
        (
            json!({"tests": functional, "entry_point": "f"}),
            "comparator: LiveCodeBench",
        ),
        (json!({"tests": call.to_string()}), "comparator: Apps"),
        (json!({"tests": taco.to_string()}), "comparator: Taco"),
    ] {
        let problem = parse_row(row);
        assert_eq!(format_tests(&problem), [r#"Private [1,"a"] returns 3"#]);
        assert_eq!(problem.entry_point.as_deref(), Some("f"));
        assert_has_rule(&problem, rule);
    }
}

#[test]
fn rows_that_would_be_misread_are_refused_by_name() {
    let functional = json!([{"input": "1", "output": "3", "testtype": "functional"}]);
    let stdin = json!([{"input": "1", "output": "3"}]);
    let call = |name| json!({"fn_name": name, "input": [1], "output": 3});
    for (row, expected) in [
        (json!({"tests": functional}), "no field names the function"),
        (
            json!({"public_test_cases": functional, "private_test_cases": []}),
            "no field names",
        ),
        (
            json!({"tests": [call("f"), call("g")]}),
            "`tests[1]` calls g",
        ),
        (
            json!({"tests": stdin, "entry_point": "f"}),
            "`entry_point` names a function",
        ),
        (
            json!({"tests": stdin, "input_mode": "file"}),
            "`input_mode`",
        ),
        (
            json!({"tests": stdin, "generated_checker": "print(1)"}),
            "`generated_checker`",
        ),
        (
            json!({"tests": [{"args": [], "output": 1}], "entry_point": "f"}),
            "`tests[0].output`",
        ),
        (
            json!({"tests": [{"code": "f()", "expected": 1}]}),
            "`tests[0].expected`",
        ),
        (
            json!({"test": "#undef NDEBUG\nint main(){\n  assert(f());\n}"}),
            "`test` is C or C++",
        ),
        (
            json!({"tests": "}\nint main() {}"}),
            "`tests` is C or C++ code",
        ),
        (json!({"test": "func TestF(t *testing.T) {}"}), "is Go code"),
        (json!({"test": "const testF = () => {}"}), "is JavaScript"),
    ] {
        let message = parse_problem(&row.to_string()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let python = "# int main\nvar = '''\nint main() {}\n'''\nlet if f(var) else 0";
    assert_eq!(parse_row(json!({"test": python})).tests.len(), 1);
}

#[test]
fn leetcode_dataset_s_completion_is_the_reference() {
    let prompt = "from typing import *\ndef is_same(left, right):\n    return left == right\n";
    let completion = "class Solution:\n    def add(self, a: List):\n        return a\n";
    let check = "def check(candidate):\n    assert is_same(candidate(a=1), 1)\n";
    let problem = parse_row(
        json!({"prompt": prompt, "completion": completion, "test": check,
        "entry_point": "Solution().add", "input_output": [{"input": "a = 1", "output": "1"}]}),
    );
    assert_eq!(problem.helpers, prompt);
    assert_eq!(
        get_source(&problem.solutions[0]),
        [prompt, completion].concat()
    );
    assert_eq!(
        format_tests(&problem),
        [format!("Private {check}\ncheck(add)\n")]
    );
}
