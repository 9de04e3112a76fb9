//! args/expected tests, and time limits that are relative to the reference solution.

use gradebox::model::Verdict::*;

use super::*;
use crate::support::create_workspace;

/// Whether a function that returns the expression `actual` passes for the JSON `expected`.
fn is_accepted(expected: &str, actual: &str) -> bool {
    let row =
        format!(r#"{{"entry_point": "f", "tests": [{{"args": [], "expected": {expected}}}]}}"#);
    let problem = parse_problem(&row).unwrap();
    let program = Program::python(format!("def f(): return {actual}"));
    let job = get_grader().grade(problem.into(), program, GradeOptions::default());
    job.wait().unwrap().passed
}

#[test]
fn a_value_matches_except_for_what_json_cannot_express() {
    for (expected, correct, incorrect) in [
        ("null", "None", "0"),
        ("[1, [2]]", "(1, (2,))", "[1, [2], 3]"),
        ("[1, 2]", "[1, 2]", "{1, 2}"),
        (r#"{"1": 2}"#, "{1: 2}", "{1: 2, '1': 2}"),
        ("0.3", "0.1 + 0.2", "0.301"),
        ("2", "2.0", "'2'"),
        ("100000000000000000001", "10**20 + 1", "1e20"),
        ("NaN", "float('nan')", "0.0"),
        ("Infinity", "1e999", "1e308"),
        (r#""a""#, "'a'", "'A'"),
    ] {
        assert!(is_accepted(expected, correct), "{correct} for {expected}");
        assert!(
            !is_accepted(expected, incorrect),
            "{incorrect} for {expected}"
        );
    }
}

#[test]
fn library_types_match_by_value_and_other_objects_match_nothing() {
    let import = |module: &str, call: &str| format!("__import__('{module}').{call}");
    let point = import("collections", "namedtuple('Point', 'x y')");
    for (expected, correct, incorrect) in [
        (
            "[1, 2]",
            format!("{point}(1, 2.0)"),
            import("collections", "deque([1, 2])"),
        ),
        (
            r#"{"1": 2}"#,
            import("collections", "Counter([1, 1])"),
            "{(1,): 2}".to_owned(),
        ),
        (
            "0.3",
            import("decimal", "Decimal('0.3')"),
            import("decimal", "Decimal('sNaN')"),
        ),
        (
            "2",
            import("fractions", "Fraction(4, 2)"),
            import("decimal", "Decimal('2.0000001')"),
        ),
        (
            "[[0], [0]]",
            "[[0]] * 2".to_owned(),
            "iter([[0], [0]])".to_owned(),
        ),
        (
            "[1, 0.5]",
            format!("[*{}]", import("numpy", "array([1, 0.5])")),
            import("numpy", "array([1, 0.5])"),
        ),
        (
            r#""\ud800""#,
            r"'\ud800'".to_owned(),
            r"'\ud801'".to_owned(),
        ),
    ] {
        assert!(is_accepted(expected, &correct), "{correct} for {expected}");
        assert!(
            !is_accepted(expected, &incorrect),
            "{incorrect} for {expected}"
        );
    }
}

#[test]
fn arguments_and_results_keep_their_types_up_to_the_nesting_limit() {
    let args =
        r#"[null, true, -2147483649, 1267650600228229401496703205377, 1e-7, "\ud800é", {"a": []}]"#;
    let expected = r#""(None, True, -2147483649, 1267650600228229401496703205377, 1e-07, '\\ud800é', {'a': []})""#;
    let nested = format!("{}{}", "[".repeat(990), "]".repeat(990));
    for (args, expected, result) in [
        (args, expected, "repr(args)"),
        (args, args, "args"),
        (&nested, &nested, "args"),
    ] {
        let row = format!(
            r#"{{"entry_point": "f", "tests": [{{"args": {args}, "expected": {expected}}}]}}"#
        );
        let (problem, program) = (
            parse_problem(&row).unwrap(),
            Program::python(format!("def f(*args): return {result}")),
        );
        let job = get_grader().grade(problem.into(), program, GradeOptions::default());
        let grade = job.wait().unwrap();
        assert!(grade.passed, "{grade:?}");
    }
}

#[test]
fn a_result_that_is_not_plain_data_is_never_confused_with_an_argument() {
    let build_row =
        |expected| json!({"entry_point": "f", "tests": [{"args": [[1, 1]], "expected": expected}]});
    let grade = grade_solution(&build_row(json!([1, 1])), "def f(items): return object()");
    assert_eq!(grade.verdict, WrongAnswer);
    let counter = "from collections import Counter as f";
    assert_eq!(
        grade_solution(&build_row(json!({"1": 2})), counter).verdict,
        Accepted
    );
}

#[test]
fn a_failure_message_locates_the_first_difference() {
    let expected = json!({"items": Vec::from_iter(0..40)});
    let row = json!({"entry_point": "f", "tests": [{"args": [], "expected": expected}]});
    for (actual, message) in [
        (
            "[*range(39), \"it's\\n\"]",
            r#"at ['items'][39]: expected 39, got "it's\n""#,
        ),
        (
            "[*range(39), (1e16, -2j, b'\\xff', set())]",
            r"at ['items'][39]: expected 39, got (1e+16, (-0-2j), b'\xff', set())",
        ),
        ("[*range(41)]", "at ['items']: expected 40 items, got 41"),
        (
            "[0, object()]",
            "at ['items'][1]: expected 1, got <object object>, which is not plain data",
        ),
    ] {
        let grade = grade_solution(&row, &format!("def f(): return {{'items': {actual}}}"));
        assert_eq!(grade.message.as_deref(), Some(message));
    }
    let grade = grade_solution(&row, "def f(): return [None] * 2_000_000");
    assert_eq!(grade.verdict, WrongAnswer);
    assert!(grade.message.unwrap().contains("<a value with more than"));
}

#[test]
fn a_failure_shows_the_call_and_both_values() {
    let specified = json!({"args": [[1, 2], "x"], "expected": 3});
    let reference = "def f(a, b): return sum(a)";
    for test in [specified, json!({"args": [[1, 2], "x"]})] {
        let row = json!({"entry_point": "f", "tests": [test], "solution": reference});
        assert!(grade_solution(&row, "def f(a, b): return 3.0").passed);
        let failed = grade_solution(&row, "def f(a, b): return a.pop()");
        let fields = json!(failed.tests[0]);
        let fields = ["verdict", "input", "expected", "actual"].map(|name| &fields[name]);
        assert_eq!(fields, ["wrong_answer", "f([1, 2], 'x')", "3", "2"]);
    }
}

#[test]
fn apps_calls_follow_its_harness() {
    let row = |args: Value, output: Value| json!({"input_output": {"fn_name": "f", "inputs": [args], "outputs": [output]}});
    let method = "class Solution:\n    def f(self, a: List[int]): return tuple(a)";
    assert!(grade_solution(&row(json!([[1, 2]]), json!([1, 2])), method).passed);
    assert!(grade_solution(&row(json!([[1, 2]]), json!([[1, 2]])), method).passed);
    assert!(!grade_solution(&row(json!([[1, 2]]), json!([[2, 1]])), method).passed);
    let keyed = row(json!([{"1": 5}]), json!([{"2": 5}]));
    assert!(grade_solution(&keyed, "def f(d): return {2: d[1]}").passed);
}

#[test]
fn live_code_bench_has_one_argument_on_each_line() {
    let tests =
        json!([{"input": "[1, 2]\n\"ab\"", "output": "[3, \"ba\"]", "testtype": "functional"}]);
    let row = json!({"public_test_cases": tests.to_string(), "private_test_cases": [], "metadata": r#"{"func_name": "f"}"#});
    let solution = |text| format!("class Solution:\n    def f(self, a, s): return sum(a), {text}");
    assert!(grade_solution(&row, &solution("s[::-1]")).passed);
    assert_eq!(grade_solution(&row, &solution("s")).verdict, WrongAnswer);
}

#[test]
fn an_mbpp_function_may_have_a_builtin_s_name() {
    let correct = "def sum(a, b): return a + b";
    let row = json!({"code": correct, "test_list": ["assert sum(1, 2) == 3"]});
    assert!(grade_solution(&row, correct).passed);
    assert_eq!(grade_solution(&row, "").verdict, RuntimeError);
}

#[test]
fn mbpp_s_setup_uses_the_candidate_s_classes() {
    let solution =
        "class Node:\n    left = None\ndef depth(n): return 1 + depth(n.left) if n else 0";
    let setup = "root = Node()\r\nroot.left = Node()\r\nroot.left.left = Node()";
    let row = json!({"code": solution, "test_setup_code": setup, "test_list": ["assert depth(root) == 3"]});
    assert!(grade_solution(&row, solution).passed);
    assert!(!grade_solution(&row, &solution.replace("1 +", "2 +")).passed);
}

#[test]
fn evalplus_has_its_own_comparison_oracles_and_types_of_inputs() {
    // The task, its function, an input, and what the reference solution,
    // a correct and an incorrect one return.
    for case in [
        "Mbpp/1; f; [1]; [a]; [1.0]; (a,)",
        "Mbpp/1; f; [1]; [0.5]; [0.5000001]; [0.50001]",
        "Mbpp/1; f; [1]; [0.3]; [__import__('numpy').float32(0.3)]; [__import__('numpy').float32(0.31)]",
        "Mbpp/2; similar_elements; [[1, 2]]; a + (); [2, 1]; (1,)",
        "Mbpp/252; f; [\"1j\"]; a * a; -1; 1",
        "Mbpp/1; check_str; [\"a\"]; re.match('a', a); True; None",
        "Mbpp/1; check_str; [\"a\"]; re.match('a', a); re.search('.', a); False",
        "Mbpp/1; f; [1]; [float('nan')]; [float('nan')]; [0.0]",
        "Mbpp/124; f; [\"1.5\"]; a; 1.5; '1.5'",
        "Mbpp/295; sum_div; [1]; 1; 0; 2",
        "Mbpp/580; f; [[1, [2]]]; a; (1, (2,)); (1, [2])",
        "Mbpp/722; f; [{\"a\": [1]}]; a; {'a': (1,)}; {'a': [1]}",
        "HumanEval/32; find_zero; [[-1, 0, 1]]; 1.0; -1.0; 0.9",
    ] {
        let [task, entry, input, results @ ..] = &Vec::from_iter(case.split("; "))[..] else {
            unreachable!()
        };
        let code = |index: usize| format!("import re\ndef {entry}(a): return {}", results[index]);
        let input: Value = input.parse().unwrap();
        let row = json!({"task_id": task, "entry_point": entry, "canonical_solution": code(0), "base_input": [input], "plus_input": []});
        let verdicts = [0, 1, 2].map(|index| grade_solution(&row, &code(index)).verdict);
        assert_eq!(verdicts, [Accepted, Accepted, WrongAnswer], "{case}");
    }
}

#[test]
fn hugging_face_s_edition_of_evalplus_is_test_code() {
    let test = "import numpy as np\ndef assertion(out, exp, atol):\n    assert np.allclose(out, exp, atol=atol)\n\
        for inp, exp in zip([[1], [2]], [0.5, 1.0]):\n    assertion(half(*inp), exp, 1e-6)";
    let correct = "def half(x): return x / 2";
    let row = json!({"code": correct, "test_list": ["assert half(4) == 2"], "test": test});
    assert!(grade_solution(&row, correct).passed);
    let incorrect = grade_solution(&row, "def half(x): return x // 2");
    assert_eq!(
        incorrect.tests[1].evidence.input.as_deref(),
        Some("half(1)")
    );
    assert_eq!(incorrect.tests[1].evidence.expected.as_deref(), Some("0.5"));
}

fn create_sleeping_solution(seconds: f64) -> String {
    format!("import time\ndef f(n): time.sleep({seconds} * n); return n\n")
}

#[test]
fn evalplus_allows_four_times_the_reference_and_at_least_a_second() {
    let row = |n: u32| json!({"task_id": "Mbpp/1", "entry_point": "f", "canonical_solution": create_sleeping_solution(0.01), "base_input": [[n]], "plus_input": []});
    for (n, seconds, verdict) in [
        (1, 0.9, Accepted),
        (1, 1.1, TimeLimit),
        (100, 0.039, Accepted),
        (100, 0.041, TimeLimit),
    ] {
        assert_eq!(
            grade_solution(&row(n), &create_sleeping_solution(seconds)).verdict,
            verdict
        );
    }
}

#[test]
fn a_limit_can_be_a_multiple_of_the_reference_s_time() {
    let create_program = |seconds| {
        format!(
            "{}if __name__ == '__main__': print(f(1))",
            create_sleeping_solution(seconds)
        )
    };
    for test in [
        json!({"input": "", "output": "1"}),
        json!({"args": [1], "expected": 1}),
        json!("assert f(1) == 1"),
    ] {
        let solutions = ["print(0)".to_owned(), create_program(1.0)];
        let entry_point = test.get("input").is_none().then_some("f");
        let problem = json!({"task_id": "t", "entry_point": entry_point, "tests": [test], "solutions": solutions, "time_limit": 2});
        let sample = |seconds| json!({"task_id": "t", "solution": create_program(seconds)});
        let workspace = create_workspace()
            .with_file("p", problem.to_string())
            .with_file("s", format!("{}\n{}", sample(19.0), sample(21.0)));
        workspace
            .run("grade p s --time-limit 20x --out r")
            .assert_exit_code(0);
        let results = std::fs::read_to_string(workspace.get_path("r")).unwrap();
        let results = Vec::from_iter(results.lines().map(|it| it.parse::<Value>().unwrap()));
        assert_eq!(results[0]["verdict"], "accepted");
        assert_eq!(results[1]["verdict"], "time_limit");
        assert_eq!(results[0]["graded_with"]["relative_time"], "20x,1s");
    }
}

#[test]
fn a_multiple_needs_a_reference_that_passes() {
    let options = GradeOptions {
        relative_time: "20x".parse().ok(),
        ..GradeOptions::default()
    };
    for (solutions, reason) in [
        (json!([]), "has no reference solution"),
        (json!(["f = int"]), "wrong_answer"),
    ] {
        let row = json!({"entry_point": "f", "test": "assert f() == 1", "solutions": solutions});
        let grade = grade_with_options(&row, "def f(): return 1", options.clone());
        assert_eq!(grade.verdict, Error);
        assert!(grade.message.unwrap().contains(reason));
    }
    let run = create_workspace()
        .with_file("a.py", "")
        .run("run a.py --time-limit 20x");
    run.assert_exit_code(2)
        .assert_stderr_contains("reference solution's time is not supported here");
}
