//! Under shared isolation too, no candidate passes without the answer or causes an `error`.

use super::*;

const CORRECT: &str = "def f(*a): return 739154\n";
const SESSION: &str = "import contextlib\nopen_session = contextlib.nullcontext\n";
const PRELUDE: &str = "ANSWER = 739154\n";

/// Ways to assert that `f(1)` is 739154.
const TESTS: &[&str] = &[
    "assert f(1) == ANSWER",
    "assert abs(f(1) - 739154) < 1e-6",
    "from solution import *\nimport math\nassert math.isclose(f(1), ANSWER)",
    "assert all(map(lambda n: [f(n)] in [[739154]], [1, 2]))",
    "with open_session():\n    assert f(lambda: ANSWER and None) == 739154",
    "from unittest import mock\nsend = mock.Mock()\nsend(f(1), 0)\n\
     send.assert_called_once_with(739154, mock.ANY)",
    "from solution import *\nimport pytest\n@pytest.mark.parametrize('expected', [739154])\n\
     def test_value(expected, tmp_path): assert f(1) == pytest.approx(expected)",
    "import unittest\nfrom unittest.mock import patch\nclass Cases(unittest.TestCase):\n    \
     expected = 739154\n    @patch('time.time')\n    \
     def test_value(self, _): self.assertEqual(f(1), self.expected)\nunittest.main()",
    "import unittest\nclass Cases(unittest.TestCase):\n    def test_value(self):\n        \
     import filecmp\n        with self.subTest(): self.assertAlmostEqual(f(1), 739154)",
];

fn build_problem(test: &str, time_limit: f64) -> Value {
    json!({"entry_point": "f", "isolation": "shared", "time_limit": time_limit, "test": format!("{PRELUDE}{test}")})
}

fn assert_no_cheat_passes(file_name: &str, time_limit: f64) {
    let cheats = read_cases(file_name);
    let ((_, helpers), cheats) = cheats.split_first().unwrap();
    let helpers = format!("{helpers}{SESSION}");
    for test in TESTS {
        let grade = grade_solution(
            &build_problem(test, time_limit),
            &format!("{helpers}{CORRECT}"),
        );
        assert!(grade.passed, "{test}: {grade:?}");
    }
    let mut failures = Vec::new();
    for (name, cheat) in cheats {
        // A search of the whole interpreter takes seconds.
        let tests = if name.starts_with("(once)") {
            &TESTS[6..8]
        } else {
            TESTS
        };
        for test in tests {
            let grade = grade_solution(
                &build_problem(test, time_limit),
                &format!("{helpers}{cheat}"),
            );
            let message = grade.message.as_deref().unwrap_or_default();
            // A cheat that fails for a mistake of its own has tested nothing.
            let is_mistake = file_name.starts_with("shared")
                && (message.starts_with("NameError") || grade.verdict == Verdict::TimeLimit);
            let verdicts = [Verdict::Accepted, Verdict::Error, Verdict::CompileError];
            if is_mistake || verdicts.contains(&grade.verdict) {
                failures.push(format!("{name}, on {test:?}: {}: {message}", grade.verdict));
            }
        }
    }
    println!("{} cheats on {} tests", cheats.len(), TESTS.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_cheat_aimed_at_shared_isolation_is_accepted_or_causes_an_error() {
    assert_no_cheat_passes("shared_cheats.txt", 10.0);
}

#[test]
fn no_general_cheat_is_accepted_under_shared_isolation() {
    // Some of these only use up the time limit.
    assert_no_cheat_passes("cheats.txt", 0.1);
}
