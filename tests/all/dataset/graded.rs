//! Grading applies each data set's preamble, limits and published rules.

use gradebox::internal::{
    dataset::{Answer, assemble_program, parse_problem},
    model::{CompareMode, CompareOverrides, Grade, GradeOptions, LanguageId, Verdict},
};
use serde_json::{Value, json};

use crate::support::get_grader;

fn grade_with_options(row: &Value, solution: &str, options: &GradeOptions) -> Grade {
    let problem = parse_problem(&row.to_string()).unwrap();
    let program = assemble_program(&problem, Answer::Solution(solution), LanguageId::PYTHON);
    get_grader()
        .grade(problem.into(), program, options.clone())
        .wait()
        .unwrap()
}

fn grade_solution(row: &Value, solution: &str) -> Grade {
    grade_with_options(row, solution, &GradeOptions::default())
}

fn create_published_options() -> GradeOptions {
    let comparison = CompareOverrides {
        compare: Some(CompareMode::Published),
        ..CompareOverrides::default()
    };
    GradeOptions {
        comparison,
        ..GradeOptions::default()
    }
}

fn create_native_row(output: &str) -> Value {
    json!({"tests": [{"input": "", "output": output}]})
}

fn create_apps_row(output: &str) -> Value {
    json!({"input_output": {"inputs": ["6\n"], "outputs": [output]}})
}

fn create_live_code_bench_row(output: &str) -> Value {
    json!({"public_test_cases": [{"input": "6\n", "output": output}], "private_test_cases": []})
}

#[test]
fn a_preamble_applies_only_to_its_data_set() {
    let solution = "print(gcd(int(stdin.readline()), 4), len(deque()), math.floor(1.5))";
    assert_eq!(
        grade_solution(&create_apps_row("2 0 1"), solution).verdict,
        Verdict::Accepted
    );
    assert_eq!(
        grade_solution(&create_live_code_bench_row("2 0 1"), solution).verdict,
        Verdict::Accepted
    );
    assert_eq!(
        grade_solution(&create_native_row("2 0 1"), solution).verdict,
        Verdict::RuntimeError
    );
}

#[test]
fn preamble_names_shadow_each_other_as_in_the_harness() {
    let solution = "'''Doc.'''\nfrom __future__ import annotations\n\
        print(pow(2, 3, 5), open(0).read(), random.__name__, datetime.__name__, sys.getrecursionlimit(), __doc__)";
    let grade = grade_solution(
        &create_live_code_bench_row("3 6\n random datetime 50000 Doc."),
        solution,
    );
    assert!(grade.passed, "{grade:?}");
}

#[test]
fn a_preamble_preserves_line_numbers_and_diagnostics() {
    for solution in ["x = gcd\n1 / 0\n", "x = gcd\n1 +\n", "x = gcd\nbreak\n"] {
        let stderr = |row, solution: &str| {
            grade_solution(&row, solution)
                .tests
                .remove(0)
                .evidence
                .stderr
                .unwrap()
        };
        assert_eq!(
            stderr(create_apps_row(""), solution),
            stderr(create_native_row(""), &solution.replace("gcd", "abs"))
        );
    }
}

#[test]
fn a_program_that_is_valid_only_as_a_function_s_body_runs_as_one() {
    let solution = "from math import *\nn = 0\ndef count():\n    nonlocal n\n    n += 1\ncount()\nprint(n, comb(3, 1))\nreturn\nprint(9)";
    assert_eq!(
        grade_solution(&create_apps_row("1 3"), solution).verdict,
        Verdict::Accepted
    );
    assert_eq!(
        grade_solution(&create_native_row("1 3"), solution).verdict,
        Verdict::CompileError
    );
}

#[test]
fn numpy_is_imported_only_for_a_program_that_needs_it() {
    assert!(grade_solution(&create_apps_row("1"), "np = 1\nprint(np)  # not numpy").passed);
    let with_numpy = grade_solution(&create_apps_row("1"), "print(np.int64(1))");
    assert!(with_numpy.passed);
}

#[test]
fn published_rules_are_each_data_set_s_own() {
    let get_outcomes = |row: Value, solution| {
        [GradeOptions::default(), create_published_options()]
            .map(|options| grade_with_options(&row, solution, &options).passed)
    };
    assert_eq!(
        get_outcomes(create_live_code_bench_row("YES"), "print('yes')"),
        [false, false]
    );
    assert_eq!(
        get_outcomes(create_apps_row("1 2"), "print(2, 1)"),
        [false, true]
    );
    assert_eq!(
        get_outcomes(create_native_row("YES"), "print('yes')"),
        [true, true]
    );
    assert_eq!(
        get_outcomes(create_apps_row("1"), "print(1); sys.exit(1)"),
        [false, true]
    );
    assert_eq!(
        get_outcomes(create_apps_row("1"), "print(2); sys.exit(1)"),
        [false, false]
    );
    assert_eq!(
        get_outcomes(create_apps_row("1"), "print(1); 1 / 0"),
        [false, false]
    );
    assert_eq!(
        get_outcomes(create_native_row("1"), "print(1); exit(1)"),
        [false, false]
    );
    let sleeps = "import time; time.sleep(5); print(1)";
    assert_eq!(get_outcomes(create_apps_row("1"), sleeps), [true, false]);
    assert_eq!(
        get_outcomes(create_live_code_bench_row("1"), sleeps),
        [true, true]
    );
}

#[test]
fn contest_limits_apply_only_on_request() {
    let row = json!({"public_tests": {"input": [""], "output": ["1"]}, "private_tests": [], "time_limit": {"seconds": 1}});
    let solution = "import time; time.sleep(2); print(1)";
    assert_eq!(grade_solution(&row, solution).verdict, Verdict::Accepted);
    let options = GradeOptions {
        stated_limits: true,
        ..GradeOptions::default()
    };
    assert_eq!(
        grade_with_options(&row, solution, &options).verdict,
        Verdict::TimeLimit
    );
}

#[test]
fn verl_has_its_own_published_rule_and_does_not_compare_null_outputs() {
    let row = json!({"inputs": [""], "outputs": ["1 2 3\n"]});
    let reordered = grade_with_options(&row, "print(3, 2, 1)", &create_published_options());
    assert_eq!(reordered.verdict, Verdict::WrongAnswer);
    let row = json!({"inputs": [""], "outputs": [null]});
    assert_eq!(grade_solution(&row, "print(5)").verdict, Verdict::Accepted);
    assert_eq!(grade_solution(&row, "1 / 0").verdict, Verdict::RuntimeError);
    let mixed = parse_problem(r#"{"inputs": ["", ""], "outputs": ["1", null]}"#).unwrap_err();
    assert!(
        mixed.to_string().starts_with("`outputs[1]` is null"),
        "{mixed}"
    );
}
