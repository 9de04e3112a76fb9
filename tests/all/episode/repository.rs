//! The `repository` scenario, and the grading of diffs and file sets.

use std::sync::Arc;

use gradebox::internal::dataset::{ProblemSet, parse_problem};
use gradebox::internal::episode::{Environments, Episode, Problems, Setup, TaskSettings};
use gradebox::model::{Grade, GradeOptions, Program, StopPolicy, Verdict};
use serde_json::{Value, json};

use super::{start_episode, step_episode};
use crate::support::{create_workspace, get_grader};

const DIFF: &str = "--- a/app/core.py\n+++ b/app/core.py\n@@ -1,2 +1,2 @@\n def double(n):\n\
                    -    return n + 2\n+    return n * 2\n";

fn create_row() -> Value {
    json!({
        "task_id": "double",
        "prompt": "Fix double.",
        "files": {"app/__init__.py": "", "app/core.py": "def double(n):\n    return n + 2\n"},
        "visible_tests": {"tests/test_core.py":
            "from app.core import double\ndef test_two(): assert double(2) == 4\n\
             def test_three(): assert double(3) == 6\ndef test_four(): assert double(4) == 8\n"},
        "hidden_tests": {"tests/test_secret.py":
            "from app.core import double\ndef test_secret(): assert double(369577) == 739154\n"},
        "patch": DIFF,
    })
}

pub fn start_task(problems: &Problems, task_id: &str) -> Episode {
    let mut environments = Environments::default();
    (environments.add_task_scenarios(problems, &TaskSettings::default())).unwrap();
    let setup = Setup {
        task_id: Some(task_id.into()),
        ..Setup::default()
    };
    start_episode(&environments, setup)
}

pub fn start_row(row: &Value) -> Episode {
    let set = ProblemSet::from_text("problems", &row.to_string()).unwrap();
    let problems = Problems::new(vec![Arc::new(set)]).unwrap();
    start_task(&problems, row["task_id"].as_str().unwrap())
}

/// Applies the action `action_type` with `fields`, and returns its feedback.
pub fn get_feedback(episode: &mut Episode, action_type: &str, mut fields: Value) -> String {
    fields["action_type"] = action_type.into();
    let result = step_episode(episode, fields);
    result.observation["feedback"].as_str().unwrap().to_owned()
}

fn grade_changes(row: &Value, changes: &str) -> Grade {
    let problem = parse_problem(&row.to_string()).unwrap();
    let options = GradeOptions {
        stop: StopPolicy::Never,
        ..GradeOptions::default()
    };
    let job = get_grader().grade(problem.into(), Program::python(changes), options);
    job.wait().unwrap()
}

#[test]
fn an_agent_reads_edits_runs_tests_and_submits() {
    let mut episode = start_row(&create_row());
    let core = "app/core.py";
    let listing = "app/__init__.py (0 bytes)\napp/core.py (32 bytes)\n";
    let script = "import sys\nfrom core import double\nprint(double(int(sys.argv[1] + input())))";
    for (action_type, fields, expected) in [
        ("list", json!({"path": "./app/"}), listing),
        (
            "read",
            json!({"path": core, "start_line": 2}),
            "2\t    return n + 2\n",
        ),
        (
            "test",
            json!({}),
            "Passed 1 of 3 public tests.\nTest tests/test_core.py::test_three failed",
        ),
        (
            "test",
            json!({}),
            "Also failed:\ntests/test_core.py::test_four\n",
        ),
        (
            "edit",
            json!({"path": core, "old_text": "n +", "new_text": "n *"}),
            "Wrote app/core.py.",
        ),
        (
            "run",
            json!({"code": "import app.core; print(app.core.double(21))"}),
            "Output:\n42\n",
        ),
        (
            "write",
            json!({"path": "app/cli.py", "content": script}),
            "Wrote",
        ),
        (
            "run",
            json!({"path": "app/cli.py", "args": ["1"], "stdin": "5"}),
            "Output:\n30\n",
        ),
        (
            "run",
            json!({"code": "import pytest; pytest.main(['-q'])"}),
            "3 passed",
        ),
        (
            "delete",
            json!({"path": "tests/test_core.py"}),
            "use its original",
        ),
        ("test", json!({}), "Passed 3 of 3"),
        ("submit", json!({}), "Accepted"),
    ] {
        let feedback = get_feedback(&mut episode, action_type, fields);
        assert!(feedback.contains(expected), "{action_type}: {feedback}");
    }
    assert_eq!(
        episode.observation()["files"],
        json!(["app/__init__.py", "app/cli.py", core])
    );
    assert!(episode.progress().done && episode.progress().total_reward == 1.0);
}

#[test]
fn an_invalid_action_names_its_cause_and_changes_nothing() {
    let original = start_row(&create_row());
    let core = "app/core.py";
    for (action_type, fields, expected) in [
        ("read", json!({}), "missing field `path`"),
        (
            "read",
            json!({"path": "tests/test_secret.py"}),
            "is not a file",
        ),
        (
            "read",
            json!({"path": core, "start_line": 3}),
            "which has 2",
        ),
        ("list", json!({"path": "lib"}), "no file is in \"lib\""),
        ("write", json!({"path": "../a.py"}), "without `..`"),
        (
            "write",
            json!({"path": "app"}),
            "both a file and a directory",
        ),
        (
            "write",
            json!({"path": core, "contents": "x"}),
            "unknown field `contents`",
        ),
        (
            "write",
            json!({"path": "a", "content": "x".repeat(5 << 20)}),
            "larger than 4.0 MiB",
        ),
        (
            "edit",
            json!({"path": core, "old_text": "n"}),
            "occurs 3 times",
        ),
        (
            "edit",
            json!({"path": core, "old_text": "m"}),
            "does not occur",
        ),
        ("run", json!({}), "`code` or `path`"),
    ] {
        let mut episode = original.clone();
        let feedback = get_feedback(&mut episode, action_type, fields);
        assert!(feedback.contains(expected), "{feedback}");
        assert_eq!(
            episode.into_entry().state,
            original.clone().into_entry().state
        );
    }
}

#[test]
fn a_long_file_is_read_in_parts_and_one_with_crlf_is_edited_without_it() {
    let mut row = create_row();
    row["files"]["notes.txt"] = format!("a\r\nb\r\n{}", "line\r\n".repeat(9000)).into();
    let mut episode = start_row(&row);
    let edit = json!({"path": "notes.txt", "old_text": "a\nb", "new_text": "c\nd"});
    get_feedback(&mut episode, "edit", edit);
    let lines = get_feedback(&mut episode, "read", json!({"path": "notes.txt"}));
    assert!(lines.starts_with("1\tc\n2\td\n") && lines.contains("of 9002 lines: continue at"));
    let run = json!({"code": "print(open('notes.txt', 'rb').read(6))"});
    assert!(get_feedback(&mut episode, "run", run).contains(r"c\r\nd\r\n"));
}

#[test]
fn every_built_in_repository_fails_until_its_reference_solution_is_applied() {
    let problems = Problems::built_in().unwrap();
    for task_id in ["slugs", "cart", "retry", "calculator"] {
        let problem = problems.get(task_id).unwrap();
        let grade = |program| {
            let job = get_grader().grade(problem.clone(), program, GradeOptions::default());
            job.wait().unwrap()
        };
        let reference_grade = grade(problem.solutions[0].clone());
        assert!(reference_grade.passed, "{task_id}: {reference_grade:#?}");
        let verdict = grade(Program::python("")).verdict;
        assert!(
            matches!(verdict, Verdict::WrongAnswer | Verdict::RuntimeError),
            "{task_id}"
        );
    }
}

#[test]
fn a_failure_in_a_helper_module_shows_the_values_that_it_compared() {
    let mut episode = start_task(&Problems::built_in().unwrap(), "cart");
    let feedback = get_feedback(&mut episode, "test", json!({}));
    assert!(feedback.contains("expected 250, got 125"), "{feedback}");
}

#[test]
fn tests_import_the_repository_in_every_usual_way_under_the_isolation_that_they_need() {
    let files = json!({
        "src/app/__init__.py": "", "src/app/core.py": "from .impl import value\ndef get(): return value()",
        "src/app/impl.py": "def value(): return 0", "src/app/VERSION": "0",
        "solution.py": "from app.core import get", "calendar.py": "from app.core import get",
        "tests/support/__init__.py": "", "tests/support/numbers.py": "from . import base\nSEVEN = base.SIX + 1",
        "tests/support/base.py": "from __future__ import annotations\nimport dataclasses\nSIX = 6\n\
                                  @dataclasses.dataclass\nclass Case: expected: int",
    });
    let fix = json!({"src/app/impl.py": "def value(): return 7", "src/app/VERSION": "7"});
    for (path, isolation, imports, assertion) in [
        (
            "tests/test_a.py",
            "separate",
            "from app.core import get",
            "get() == 7",
        ),
        (
            "tests/test_a.py",
            "separate",
            "import app.core as core",
            "core.get() == 7",
        ),
        (
            "test_a.py",
            "separate",
            "import solution",
            "solution.get() == 7",
        ),
        (
            "test_a.py",
            "separate",
            "from calendar import get",
            "get() == 7",
        ),
        (
            "test_a.py",
            "shared",
            "import calendar, os; os.getcwd()",
            "calendar.get() == 7",
        ),
        (
            "src/app/a_test.py",
            "separate",
            "from .core import get",
            "get() == 7",
        ),
        (
            "tests/test_a.py",
            "separate",
            "from src.app.core import get",
            "get() == 7",
        ),
        (
            "tests/test_a.py",
            "shared",
            "import app.core",
            "app.core.get() == 7",
        ),
        (
            "tests/test_a.py",
            "shared",
            "from app import core",
            "core.get() == 7",
        ),
        (
            "tests/test_a.py",
            "shared",
            "from app.core import *",
            "get() == 7",
        ),
        (
            "tests/test_a.py",
            "shared",
            "import importlib",
            "importlib.import_module('app.core').get() == 7",
        ),
        (
            "tests/test_a.py",
            "shared",
            "",
            "open('src/app/VERSION').read() == '7'",
        ),
        (
            "tests/test_a.py",
            "separate",
            "import numpy; from app.core import get",
            "get() == numpy.int8(7)",
        ),
        (
            "tests/test_a.py",
            "shared",
            "import solution, tests.support.numbers",
            "solution.get() == tests.support.numbers.SEVEN",
        ),
        (
            "tests/test_a.py",
            "shared",
            "import solution; from support.numbers import *",
            "solution.get() == SEVEN",
        ),
        (
            "tests/test_a.py",
            "shared",
            "import solution; from .support import base",
            "solution.get() == base.Case(7).expected",
        ),
    ] {
        let test = format!("{imports}\ndef test_a(): assert {assertion}\n");
        let mut hidden_tests = json!({"tests/__init__.py": "", path: test});
        if imports.contains("from support") {
            hidden_tests
                .as_object_mut()
                .unwrap()
                .remove("tests/__init__.py");
        }
        let row = json!({"files": files, "hidden_tests": hidden_tests});
        let grade = grade_changes(&row, &fix.to_string());
        assert!(grade.passed, "{test}: {grade:#?}");
        assert_eq!(json!(grade.tests[0].isolation), isolation, "{test}");
        assert_eq!(
            grade_changes(&row, "").verdict,
            Verdict::WrongAnswer,
            "{test}"
        );
        for broken_source in [json!("def value(:"), Value::Null] {
            let changes = json!({"src/app/impl.py": broken_source, "src/app/VERSION": null});
            let verdict = grade_changes(&row, &changes.to_string()).verdict;
            let reads_file = assertion.starts_with("open");
            let expected = [Verdict::RuntimeError, Verdict::WrongAnswer][usize::from(reads_file)];
            assert_eq!(verdict, expected, "{test}");
        }
    }
}

#[test]
fn gradebox_grade_takes_diffs_replies_and_file_sets_and_regrades_its_results() {
    let fixed = "def double(n):\n    return 2 * n\n";
    let reply = format!(
        "<think>\n{}</think>\nSo:\n```diff\n{DIFF}```",
        DIFF.replace('*', "-")
    );
    let samples = [
        json!({"task_id": "double", "patch": DIFF}),
        json!({"instance_id": "double", "model_patch": DIFF}),
        json!({"task_id": "double", "completion": reply}),
        json!({"task_id": "double", "files": {"app/core.py": fixed}}),
        json!({"task_id": "double", "model_patch": null}),
        json!({"task_id": "double", "diff": DIFF.replace("(n)", "(m)")}),
        json!({"task_id": "double", "solution": fixed}),
    ];
    let workspace = create_workspace()
        .with_file("problems.jsonl", create_row().to_string())
        .with_file(
            "plain.jsonl",
            r#"{"task_id": "double", "tests": ["assert f()"]}"#,
        )
        .with_file(
            "samples.jsonl",
            samples.map(|row| format!("{row}\n")).concat(),
        );
    for arguments in ["samples.jsonl --out results.jsonl", "results.jsonl"] {
        let summary = workspace.run(&format!("grade problems.jsonl {arguments} --json"));
        let verdicts = &summary.parse_json()["verdicts"];
        let counts = ["accepted", "wrong_answer", "compile_error"].map(|name| &verdicts[name]);
        assert_eq!(counts, [4, 1, 2], "{summary:#?}");
    }
    (workspace
        .run("grade plain.jsonl samples.jsonl")
        .assert_exit_code(2))
    .assert_stderr_contains("not a repository");
}

#[test]
fn an_invalid_repository_is_refused_with_its_field() {
    for (field, value, expected) in [
        (
            "hidden_tests",
            json!({"checks.py": "assert 1"}),
            "has no test file",
        ),
        (
            "hidden_tests",
            json!({"test_a.py": "f()", "a.json": "1"}),
            "data file \"a.json\"",
        ),
        (
            "visible_tests",
            json!({"test_a.py": " "}),
            "test_a.py\"]` is empty",
        ),
        (
            "visible_tests",
            json!({"app": ""}),
            "both a file and a directory",
        ),
        (
            "patch",
            json!(DIFF.replace("(n)", "(m)")),
            "cannot be applied",
        ),
        ("tests", json!(["assert 1"]), "not a field of a repository"),
    ] {
        let mut row = create_row();
        row[field] = value;
        let error = parse_problem(&row.to_string()).unwrap_err().to_string();
        assert!(error.contains(field) && error.contains(expected), "{error}");
    }
}
