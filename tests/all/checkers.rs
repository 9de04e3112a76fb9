//! Checkers and interactors, in both protocols.

use std::sync::Arc;

use gradebox::dataset::parse_problem;
use gradebox::model::Verdict::{self, *};
use gradebox::model::{Grade, GradeOptions, Program};
use serde_json::{Value, json};

use crate::support::{create_workspace, get_grader};

/// Accepts any number that is even, and crashes on any other token.
const EVEN_NUMBER_CHECKER: &str = "import sys
if int(input()) % 2 == 0: sys.exit(42)
open(sys.argv[3] + 'judgemessage.txt', 'w').write('it is odd')
sys.exit(43)";

/// Prints the number in its input file, and expects its double and then the end of the output.
const DOUBLING_INTERACTOR: &str = "import sys
n = int(open(sys.argv[1]).read())
print(n, flush=True)
if int(input()) != 2 * n: sys.exit(43)
print('thanks', flush=True)
sys.exit(43 if sys.stdin.read().strip() else 42)";

fn grade_source(mut row: Value, source: &str) -> Grade {
    row["task_id"] = "task".into();
    row["time_limit"] = 0.2.into();
    if row.get("tests").is_none() {
        row["tests"] = json!([{"input": "21\r\n", "output": "2\n"}]);
    }
    let problem = Arc::new(parse_problem(&row.to_string()).unwrap());
    let job = get_grader().grade(problem, Program::python(source), GradeOptions::default());
    job.wait().unwrap()
}

#[track_caller]
fn assert_verdicts(row: &Value, cases: &[(&str, Verdict)]) {
    for (source, verdict) in cases {
        let grade = grade_source(row.clone(), source);
        assert_eq!(grade.verdict, *verdict, "{source}: {grade:?}");
    }
}

#[test]
fn a_checker_decides_and_its_message_is_shown() {
    let row = json!({"checker": EVEN_NUMBER_CHECKER});
    assert_verdicts(
        &row,
        &[("print(8)", Accepted), ("print(8); 1/0", RuntimeError)],
    );
    let incorrect = grade_source(row, "print(7)");
    assert_eq!(incorrect.verdict, WrongAnswer);
    assert_eq!(incorrect.message.unwrap(), "it is odd");
}

#[test]
fn testlibs_protocol_has_its_own_files_and_statuses() {
    let source = "import sys
input_text, output, answer = (open(name, newline='').read() for name in sys.argv[1:4])
assert (input_text, answer, sys.argv[4:]) == ('21\\n', '2\\n', ['-x', '1'])
print('checker message', file=sys.stderr)
sys.exit({'2': 0, 'fail': 3}.get(output.strip()) or int(output) - 2)";
    let row = json!({"checker": {"source": source, "protocol": "testlib", "args": ["-x", 1]}});
    let incorrect = [
        "print(3)",
        "print(4)",
        "print('fail')",
        "print(9)",
        "print('?')",
    ];
    assert_verdicts(&row, &incorrect.map(|source| (source, WrongAnswer)));
    assert_verdicts(&row, &[("print(2)", Accepted)]);
    assert_eq!(
        grade_source(row, "print(3)").message.unwrap(),
        "checker message"
    );
    let broken = json!({"checker": {"source": "1/0", "protocol": "testlib"}});
    assert_verdicts(&broken, &[("print(2)", Error)]);
}

#[test]
fn a_checker_crash_is_the_candidates_failure_if_another_output_is_accepted() {
    assert_verdicts(
        &json!({"checker": EVEN_NUMBER_CHECKER}),
        &[("print('x')", WrongAnswer), ("", WrongAnswer)],
    );
    let odd_answer = json!([{"input": "", "output": "3"}]);
    assert_verdicts(
        &json!({"checker": EVEN_NUMBER_CHECKER, "tests": odd_answer}),
        &[("print('x')", WrongAnswer)],
    );
    let solved = json!({"checker": EVEN_NUMBER_CHECKER, "tests": odd_answer, "solutions": ["1/0", "print(4)"]});
    assert_verdicts(&solved, &[("print('x')", WrongAnswer)]);
    let hangs = "import sys\nwhile input() != '2': \n  while True: pass\nsys.exit(42)";
    let slow = json!({"checker": {"source": hangs, "time_limit": 0.05}});
    assert_verdicts(&slow, &[("print(1)", WrongAnswer)]);
    assert_verdicts(&json!({"checker": "pass"}), &[("print(2)", Error)]);
}

#[test]
fn garbage_is_the_candidates_failure_where_the_answer_file_is_a_placeholder() {
    for parse in [
        "is_valid = int(input()) % 2 == 0",
        "a, b, c = map(int, input().split()); is_valid = a + b + c == 7",
        "import json; is_valid = json.load(sys.stdin)['sum'] == 7",
    ] {
        let checker = format!("import sys\n{parse}\nsys.exit(42 if is_valid else 43)");
        for answer in ["any valid answer", ""] {
            let row = json!({"checker": checker, "tests": [{"input": "", "output": answer}]});
            assert_verdicts(&row, &[("print('x')", WrongAnswer)]);
        }
    }
}

#[test]
fn a_defective_checker_is_an_error_even_without_a_reference_solution() {
    for defect in [
        "1 / 0",
        "raise ValueError('always')",
        "int(input()); 1 / 0",
        "int(input()); undefined",
        "int(input()); import scipy",
        "sys.exit(0 if input() == '2' else 43)",
    ] {
        for answer in ["2", "any even number", ""] {
            let tests = json!([{"input": "", "output": answer}]);
            let row = json!({"checker": format!("import sys\n{defect}"), "tests": tests});
            assert_verdicts(&row, &[("print(2)", Error)]);
        }
    }
    assert_verdicts(
        &json!({"checker": "input().split()[1]"}),
        &[("print(4)", Error)],
    );
}

#[test]
fn a_checker_that_fails_identically_on_every_output_is_an_error() {
    let row = json!({"checker": "input(); [][0]"});
    assert_verdicts(&row, &[("print('x y z')", Error)]);
}

#[test]
fn a_checker_that_does_not_compile_counts_against_no_sample() {
    for source in ["print(2)", "def"] {
        let grade = grade_source(json!({"checker": "if:"}), source);
        assert_eq!((grade.verdict, grade.score), (Error, None));
        assert!(
            grade
                .message
                .unwrap()
                .contains("checker.py does not compile")
        );
    }
}

#[test]
fn the_candidate_has_none_of_the_checkers_files() {
    let source = "import os\nprint(2 if os.listdir('.') == ['solution.py'] else 1)";
    assert_verdicts(
        &json!({"checker": EVEN_NUMBER_CHECKER}),
        &[(source, Accepted)],
    );
}

#[test]
fn the_first_failure_of_an_interactive_pair_decides_the_verdict() {
    let cases = [
        ("print(2 * int(input()))", Accepted),
        ("print(2 * int(input()), flush=True); input()", Accepted),
        ("print(2 * int(input())); print('more')", WrongAnswer),
        ("print(1, flush=True)\nwhile True: pass", WrongAnswer),
        ("print(1, flush=True); input(); input()", WrongAnswer),
        ("while True: print(1)", WrongAnswer),
        ("print('what?')", WrongAnswer),
        ("", WrongAnswer),
        ("1/0", RuntimeError),
        ("print(42, flush=True); 1/0", RuntimeError),
        ("print(42, flush=True)\nwhile True: pass", TimeLimit),
    ];
    assert_verdicts(&json!({"interactor": DOUBLING_INTERACTOR}), &cases);
}

#[test]
fn a_deadlock_is_a_verdict_that_uses_up_no_time() {
    // The interactor would loop forever if it could read past the end of the candidate's output.
    let endless_reader = "import sys\nwhile True: sys.stdin.readline()";
    let grade = grade_source(json!({"interactor": endless_reader}), "input()");
    assert_eq!(grade.verdict, TimeLimit);
    assert!(grade.tests[0].time < 0.01);
    assert!(grade.message.unwrap().contains("deadlocked"));
}

#[test]
fn a_broken_interactor_is_an_error() {
    assert_verdicts(&json!({"interactor": "1/0"}), &[("input()", Error)]);
    assert_verdicts(
        &json!({"interactor": "input(); undefined"}),
        &[("print(2)", Error)],
    );
    let late_crash = json!({"interactor": "input(); 1/0", "solution": "print(1)"});
    assert_verdicts(&late_crash, &[("print(2)", Error)]);
}

#[test]
fn a_testlib_interactor_passes_its_output_to_the_checker() {
    let forwarder = "import sys\nopen(sys.argv[2], 'w').write(input())";
    let row = json!({"interactor": {"source": forwarder, "protocol": "testlib"}, "checker": EVEN_NUMBER_CHECKER});
    assert_verdicts(&row, &[("print(4)", Accepted), ("print(5)", WrongAnswer)]);
}

#[test]
fn a_checker_may_be_wasm() {
    let source = r#"(module
      (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
      (memory (export "memory") 1) (func (export "_start") (call $exit (i32.const 42))))"#;
    let row = json!({"checker": {"source": source, "language": "wasm"}});
    assert_verdicts(&row, &[("print('anything')", Accepted)]);
}

#[test]
fn the_flag_replaces_the_comparison_and_a_run_does_not_resume_under_another_checker() {
    let workspace = create_workspace()
        .with_file("even.py", EVEN_NUMBER_CHECKER)
        .with_file("other.py", "import sys; sys.exit(43)")
        .with_file(
            "p.jsonl",
            r#"{"task_id": "a", "tests": [{"input": "", "output": "2"}]}"#,
        )
        .with_file("s.jsonl", r#"{"task_id": "a", "solution": "print(4)"}"#);
    let grade = "grade p.jsonl s.jsonl --json --out r.jsonl --checker";
    let summary = workspace
        .run(&format!("{grade} even.py"))
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(summary["verdicts"]["accepted"], 1);
    workspace
        .run(&format!("{grade} other.py"))
        .assert_exit_code(2)
        .assert_stderr_contains("checking");
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn a_cpp_checker_gets_the_header_beside_it_and_by_that_its_protocol() {
    let header = "#include <fstream>\nint read(char *name) { int n = 1; std::ifstream(name) >> n; return n; }";
    let checker =
        "#include \"testlib.h\"\nint main(int, char **v) { return read(v[2]) % read(v[3]) != 0; }";
    let workspace = create_workspace()
        .with_file("own/testlib.h", header)
        .with_file("own/check.cpp", checker)
        .with_file("tests/1.in", "")
        .with_file("tests/1.ans", "3")
        .with_file("nine.py", "print(9)")
        .with_file("ten.py", "print(10)");
    workspace
        .run("test nine.py tests --checker own/check.cpp")
        .assert_exit_code(0);
    workspace
        .run("test ten.py tests --checker own/check.cpp")
        .assert_exit_code(1);
}
