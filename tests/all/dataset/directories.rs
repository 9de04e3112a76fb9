//! Directories in which each problem is a subdirectory.

use serde_json::json;

use super::*;
use crate::support::{Workspace, create_workspace};

fn create_exercise(solution_file: &str) -> Workspace {
    let config = json!({"files": {"solution": [solution_file], "example": [".meta/example.py"],
        "test": ["two_fer_test.py", "test_utils.py"]}});
    let test = "import unittest\nfrom two_fer import share\nfrom test_utils import NAME\n\
                class Test(unittest.TestCase):\n    def test_a(self):\n        \
                self.assertEqual(share(NAME), 'For Ann')\n        \
                self.assertIn('two_fer.py', share.__code__.co_filename)\n";
    create_workspace()
        .with_file("track/two-fer/.meta/config.json", config.to_string())
        .with_file(
            "track/two-fer/.meta/example.py",
            "def share(name): return 'For ' + name",
        )
        .with_file(
            "track/two-fer/.docs/instructions.md",
            "# Instructions\n\nShare.",
        )
        .with_file("track/two-fer/two_fer.py", "def share(name):\n    pass")
        .with_file("track/two-fer/two_fer_test.py", test)
        .with_file("track/two-fer/test_utils.py", "NAME = 'Ann'")
}

#[test]
fn an_exercise_is_a_problem_and_its_solution_file_is_a_sample() {
    let workspace = create_exercise("two_fer.py");
    for (samples, verdict) in [("", "accepted"), ("track", "wrong_answer")] {
        let output = workspace.run(&format!("grade track {samples} --jobs 1 --json"));
        assert_eq!(output.parse_json()["verdicts"][verdict], 1, "{output:?}");
    }
    create_exercise("TwoFer.java")
        .run("grade track")
        .assert_exit_code(2)
        .assert_stderr_contains("track/two-fer: the exercise is in Java");
}

#[test]
fn each_directory_of_tests_is_a_problem_with_either_of_usaco_s_namings() {
    let dir = create_directory(&[
        ("tests/10_cows/I.10", "b"),
        ("tests/10_cows/I.2", "a"),
        ("tests/10_cows/O.10", "B"),
        ("tests/10_cows/O.2", "A"),
        ("tests/9_milk/1.in", "c"),
        ("tests/9_milk/1.out", "C"),
    ]);
    let problems = load_all_problems(&ProblemSet::open(&dir, "tests").unwrap());
    assert!((problems.iter().map(|it| &it.task_id)).eq(["9_milk", "10_cows"]));
    assert_eq!(
        format_tests(&problems[1]),
        [r#"Private "a" prints "A""#, r#"Private "b" prints "B""#]
    );
    let single = ProblemSet::open(&dir, "tests/10_cows").unwrap();
    assert_eq!(load_all_problems(&single), problems[1..]);
    dir.remove_file("tests/10_cows/O.2").unwrap();
    let message = ProblemSet::open(&dir, "tests").unwrap_err().to_string();
    assert!(message.contains("I.2: there is no O.NUMBER"), "{message}");
}

#[test]
fn an_apps_marker_file_hides_no_other_problem() {
    let dir = create_directory(&[
        ("0012/question.txt", "?"),
        ("0012/solutions.json", r#"["print(2)"]"#),
        (
            "0012/input_output.json",
            r#"{"inputs": [""], "outputs": [""]}"#,
        ),
        ("package/problem.yaml", ""),
        ("package/data/secret/1.in", ""),
        ("package/data/secret/1.ans", ""),
        ("rows.jsonl", ADD_ROW),
    ]);
    let set = ProblemSet::open(&dir, ".").unwrap();
    assert!((set.tasks().iter().map(|task| &task.id)).eq(["12", "package", "add"]));
}
