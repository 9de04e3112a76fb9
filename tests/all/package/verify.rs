//! `gradebox verify`.

use super::{
    ECHO, FORMAT_2023, create_package, create_sleeping_source, create_source_failing_on, join_field,
};
use crate::support::{create_workspace, get_repository_path};

const WRONG_ANSWER_THEN_CRASH: &str = "print(1 // (int(input()) - 2))";

#[test]
fn the_example_package_is_verified() {
    let path = get_repository_path("examples/packages/divisor");
    let verification = create_workspace()
        .run(&format!("verify {} --json", path.display()))
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        join_field(&verification["submissions"], "status"),
        "ok ok ok ok"
    );
    assert_eq!(
        join_field(&verification["submissions"], "points"),
        "100.0 100.0 40.0 0.0"
    );
}

#[test]
fn each_submission_must_get_the_verdict_of_its_directory() {
    let workspace = create_package("", &["secret/1", "secret/2"])
        .with_file("p/submissions/accepted/a.py", ECHO)
        .with_file("p/submissions/accepted/b.kt", "")
        .with_file("p/submissions/accepted/c.py", "print raw_input()")
        .with_file(
            "p/submissions/mixed/a.py",
            "# @EXPECTED_RESULTS@: TIMELIMIT, RUN-ERROR\n1/0",
        )
        .with_file("p/submissions/notes/a.py", "")
        .with_file(
            "p/submissions/time_limit_exceeded/a.py",
            create_sleeping_source(1.5),
        )
        .with_file(
            "p/submissions/time_limit_exceeded/b.py",
            create_sleeping_source(5.0),
        )
        .with_file("p/submissions/wrong_answer/a.py", WRONG_ANSWER_THEN_CRASH);
    let verification = &workspace
        .run("verify p --json")
        .assert_exit_code(0)
        .parse_json()["submissions"];
    assert_eq!(
        join_field(verification, "status"),
        "ok unchecked unchecked ok unchecked ok ok ok"
    );
    assert!(
        verification[5]["note"]
            .as_str()
            .unwrap()
            .contains("less than 2 x the limit")
    );
    assert!(verification[6]["note"].is_null());
    for mismatched_path in [
        "accepted/z.py",
        "run_time_error/z.py",
        "time_limit_exceeded/z.py",
    ] {
        let workspace = create_package("", &["secret/1"])
            .with_file(&format!("p/submissions/{mismatched_path}"), "0");
        assert!(
            workspace
                .run("verify p")
                .assert_exit_code(1)
                .stdout
                .contains("mismatch")
        );
    }
    create_package("", &["secret/1"])
        .run("verify p")
        .assert_exit_code(2)
        .assert_stderr_contains("nothing to verify");
}

#[test]
fn the_rules_of_a_2023_package_apply_to_every_test() {
    let get_status = |source: &str, rules: &str| {
        let workspace = create_package(FORMAT_2023, &["secret/1", "secret/2"])
            .with_file("p/submissions/wrong_answer/a.py", source)
            .with_file("p/submissions/submissions.yaml", rules);
        join_field(
            &workspace.run("verify p --json").parse_json()["submissions"],
            "status",
        )
    };
    assert_eq!(get_status(WRONG_ANSWER_THEN_CRASH, ""), "mismatch");
    assert_eq!(
        get_status(
            WRONG_ANSWER_THEN_CRASH,
            "wrong_answer: {permitted: [WA, RTE]}"
        ),
        "ok"
    );
    assert_eq!(
        get_status(
            WRONG_ANSWER_THEN_CRASH,
            "wrong_answer/*: {permitted: [WA, RTE]}"
        ),
        "mismatch"
    );
    let rule = "'*/{a,b}.py': {secret/1*: {permitted: [AC]}}";
    assert_eq!(get_status(&create_source_failing_on("2"), rule), "ok");
    assert_eq!(get_status(&create_source_failing_on("1"), rule), "mismatch");
    assert_eq!(
        get_status(
            &create_source_failing_on("1"),
            "wrong_answer: {message: odd}"
        ),
        "mismatch"
    );
}

#[test]
fn an_interactive_package_is_verified() {
    let read_example =
        |name| std::fs::read(get_repository_path("examples/checkers").join(name)).unwrap();
    let workspace = create_package("validation: custom interactive", &["secret/7"])
        .with_file(
            "p/output_validators/v/interactor.py",
            read_example("interactor.py"),
        )
        .with_file("p/data/sample/1.interaction", ">500\n<less\n")
        .with_file("p/submissions/accepted/a.py", read_example("halving.py"))
        .with_file("p/submissions/time_limit_exceeded/waits.py", "input()")
        .with_file(
            "p/submissions/wrong_answer/a.py",
            "while True: print(1, flush=True); input()",
        );
    let verification = workspace
        .run("verify p --json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        join_field(&verification["submissions"], "status"),
        "ok ok ok"
    );
}
