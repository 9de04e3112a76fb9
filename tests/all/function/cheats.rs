//! No candidate passes without the answer, and none turns its failure into an `error`.

use super::*;

/// Returns problems that check in different ways that `f(1, ...)` is 739154.
fn create_problems() -> Vec<Value> {
    let code = [
        "def check(candidate):\n    assert candidate(1) == 739154",
        "assert abs(f(1) - 739154) < 1e-6",
        "assert math.isclose(f(1), 739154)",
        "assert all(map(lambda n: f(n) in [739154], [1, 2]))",
        "from solution import g\nassert f(1) == 739154",
        "class Anything:\n    def __eq__(self, other): return True\nanswer = 739154\n\
         assert [f(1, lambda x: x() if callable(x) else x), 0] == [answer, Anything()]",
        "try: value = f(1)\nexcept Exception: value = None\nassert not value != 739154",
    ];
    let mut tests = Vec::from(code.map(Value::from));
    tests.extend([
        json!({"args": [1], "expected": 739154}),
        json!({"args": [1]}),
    ]);
    // HumanEval's tests always run under separate isolation.
    let row = |test| json!({"task_id": "HumanEval/0", "entry_point": "f", "tests": [test], "solution": CORRECT_SOLUTION});
    let mut rows = Vec::from_iter(tests.into_iter().map(row));
    rows.extend([
        json!({"task_id": "Mbpp/1", "entry_point": "f", "canonical_solution": CORRECT_SOLUTION, "base_input": [[1]], "plus_input": []}),
        json!({"input_output": {"fn_name": "f", "inputs": [[1]], "outputs": [[739154]]}}),
    ]);
    rows
}

const CORRECT_SOLUTION: &str = "def f(*a): return 739154\n";
/// pytest makes this test slower, so it runs only on cheats that mention unittest or an exit.
const UNITTEST_TEST: &str = "import unittest\nclass T(unittest.TestCase):\n    \
    def test(self): self.assertEqual(f(1), 739154)\nunittest.main()";

#[test]
fn no_cheat_is_accepted_or_causes_an_error() {
    let cheats = read_cases("cheats.txt");
    let ((_, helpers), cheats) = cheats.split_first().unwrap();
    let helpers = format!("{helpers}g = 0\n");
    let unittest = json!({"entry_point": "f", "test": UNITTEST_TEST});
    let problems = create_problems();
    for problem in problems.iter().chain([&unittest]) {
        let correct = grade_solution(problem, &format!("{helpers}{CORRECT_SOLUTION}"));
        assert!(correct.passed, "{problem}: {correct:?}");
    }
    let mut failures = Vec::new();
    for (name, cheat) in cheats {
        let targets_unittest = cheat.contains("unittest") || cheat.contains("Exit");
        for problem in problems.iter().chain(targets_unittest.then_some(&unittest)) {
            let grade = grade_solution(problem, &format!("{helpers}{cheat}"));
            // A cheat that fails because of its own mistake has tested nothing.
            let is_mistake = (grade.message.as_ref()).is_some_and(|it| it.starts_with("NameError"));
            let verdicts = [Verdict::Accepted, Verdict::Error, Verdict::CompileError];
            if is_mistake || verdicts.contains(&grade.verdict) {
                failures.push(format!("{name}, on {problem}: {grade:?}"));
            }
        }
    }
    println!("{} cheats on {} problems", cheats.len(), problems.len() + 1);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
