//! Test files that pytest runs: a result for each collected test, with its name and its own limit.

use gradebox::model::Verdict::*;
use gradebox::model::{Isolation, StopPolicy};

use super::*;

fn grade_all_tests(row: &Value, solution: &str) -> Grade {
    let options = GradeOptions {
        stop: StopPolicy::Never,
        ..GradeOptions::default()
    };
    grade_with_options(row, solution, options)
}

fn get_verdicts(grade: &Grade) -> Vec<Verdict> {
    grade.tests.iter().map(|test| test.verdict).collect()
}

fn get_names(grade: &Grade) -> Vec<&str> {
    let names = grade.tests.iter().map(|test| test.name.as_deref());
    names.map(Option::unwrap).collect()
}

const DOUBLE_TESTS: &str = "import pytest
from solution import double
@pytest.mark.parametrize('value', [1, 2, 3])
def test_value(value): assert double(value) == 2 * value
class TestZero:
    def test_zero(self): assert double(0) == 0
";

#[test]
fn each_collected_test_has_a_name_a_verdict_and_a_share_of_the_score() {
    for isolation in [Isolation::Separate, Isolation::Shared] {
        let row = json!({"test": DOUBLE_TESTS, "isolation": isolation});
        let solution = "def double(x): return 5 if x == 2 else 6 // (3 - x) * 0 + 2 * x";
        let grade = grade_all_tests(&row, solution);
        assert_eq!(
            get_verdicts(&grade),
            [Accepted, WrongAnswer, RuntimeError, Accepted]
        );
        let names = [
            "test_value[1]",
            "test_value[2]",
            "test_value[3]",
            "TestZero::test_zero",
        ];
        assert_eq!(get_names(&grade), names);
        assert_eq!((grade.verdict, grade.score), (WrongAnswer, Some(0.5)));
        assert_eq!(grade.message.as_deref(), Some("expected 4, got 5"));
        assert!(
            grade
                .tests
                .iter()
                .all(|test| test.isolation == Some(isolation))
        );

        let stopped = super::grade_solution(&row, solution);
        assert_eq!(
            get_verdicts(&stopped),
            [Accepted, WrongAnswer, Skipped, Skipped]
        );
        assert_eq!((stopped.score, get_names(&stopped)), (None, names.to_vec()));
    }
}

#[test]
fn a_test_that_ends_the_candidate_does_not_affect_later_tests() {
    let solution = "import os, time
def double(x):
    time.sleep(0.8)
    if x == 1: os._exit(0)
    if x == 2: time.sleep(9)
    return 2 * x";
    for isolation in ["separate", "shared"] {
        let row = json!({"test": DOUBLE_TESTS, "isolation": isolation, "time_limit": 1});
        let grade = grade_all_tests(&row, solution);
        assert_eq!(
            get_verdicts(&grade),
            [RuntimeError, TimeLimit, Accepted, Accepted]
        );
        assert!((0.8..0.9).contains(&grade.tests[3].time), "{grade:?}");
    }
}

#[test]
fn collected_tests_stay_within_the_samples_time() {
    let solution = "import time\ndef double(x): time.sleep(0.8); return 2 * x";
    for isolation in ["separate", "shared"] {
        let row = json!({"test": DOUBLE_TESTS, "isolation": isolation, "time_limit": 1, "sample_time_limit": 2});
        let grade = grade_all_tests(&row, solution);
        assert_eq!(
            get_verdicts(&grade),
            [Accepted, Accepted, TimeLimit, Skipped]
        );
        assert_eq!(grade.score, Some(0.5));
    }
}

#[test]
fn a_failed_collection_does_not_shrink_the_denominator() {
    let other = "from solution import halve\ndef test_a(): assert halve(2) == 1";
    let grade = grade_all_tests(
        &json!({"tests": [DOUBLE_TESTS, other]}),
        "def halve(x): return x // 2",
    );
    assert_eq!(get_verdicts(&grade), [RuntimeError, Accepted]);
    assert_eq!(grade.score, Some(0.5));
}

#[test]
fn only_a_skip_that_holds_for_every_candidate_is_left_out_of_the_score() {
    let grade_test = |test: &str| {
        let code = format!(
            "import pytest, solution, sys, unittest\ndef test_a(): assert solution.f() == 1\n{test}"
        );
        grade_all_tests(&json!({"test": code}), "def f(): return 1")
    };
    for test in [
        "@pytest.mark.skip\ndef test_b(): assert False",
        "@pytest.mark.skipif(sys.platform != 'win32', reason='')\ndef test_b(): assert False",
        "@pytest.mark.xfail\ndef test_b(): assert solution.f() == 2",
        "def test_b(): pytest.skip('later')",
        "class T(unittest.TestCase):\n    @unittest.skip('')\n    def test_b(self): self.fail()",
    ] {
        let grade = grade_test(test);
        assert_eq!(get_verdicts(&grade), [Accepted, Skipped], "{test}");
        assert_eq!((grade.passed, grade.score), (true, Some(1.0)), "{test}");
    }
    for (test, verdict) in [
        (
            "@pytest.mark.skipif(not hasattr(solution, 'g'), reason='')\ndef test_b(): pass",
            WrongAnswer,
        ),
        ("def test_b(): pytest.importorskip('pandas')", Unsupported),
        ("def test_b(): import scipy", Unsupported),
        ("def test_b(mocker): pass", Unsupported),
    ] {
        let grade = grade_test(test);
        assert_eq!(get_verdicts(&grade), [Accepted, verdict], "{test}");
        assert_eq!((grade.passed, grade.score), (false, Some(0.5)), "{test}");
    }
    for test in [
        "def test_b(undefined): pass",
        "class TestB:\n    def __init__(self): pass\n    def test_b(self): pass",
        "class T(unittest.TestCase):\n    async def test_b(self): self.fail()",
        "class T(unittest.TestCase):\n    def test_b(self): yield",
    ] {
        assert_eq!(grade_test(test).verdict, Error, "{test}");
    }
}

#[test]
fn a_problem_gives_files_a_conftest_and_the_module_name() {
    let row = json!({
        "module": "shapes",
        "files": {
            "data/sides.txt": "3",
            "conftest.py": "import pytest\n@pytest.fixture\ndef expected(): return 9",
        },
        "test": "import shapes\ndef test_area(expected): assert shapes.get_area() == expected",
    });
    let solution = "import os\nassert not os.path.exists('conftest.py')
def get_area(): return int(open('data/sides.txt').read()) ** 2";
    assert_eq!(grade_solution(&row, solution).verdict, Accepted);
    assert_eq!(
        grade_solution(&row, "def get_area(): return 3").verdict,
        WrongAnswer
    );
}

#[test]
fn the_runners_own_work_on_many_tests_is_not_charged_to_any_of_them() {
    let tests =
        (0..1000).map(|index| format!("def test_{index}(): assert f({index}) == {index}\n"));
    let code = String::from_iter(tests);
    for isolation in ["separate", "shared"] {
        let row =
            json!({"entry_point": "f", "test": code, "isolation": isolation, "time_limit": 0.05});
        let grade = grade_solution(&row, "def f(x): return x");
        assert_eq!((grade.verdict, grade.tests.len()), (Accepted, 1000));
    }
}

#[test]
fn the_problem_selects_the_isolation_mode_and_an_option_overrides_it() {
    let solution = "import time\ndef f(): return time.time()\nclass Box:\n    items = []";
    let get_result = |test: &str, isolation| {
        let options = GradeOptions {
            isolation,
            ..GradeOptions::default()
        };
        let result = grade_with_options(&json!({"test": test}), solution, options)
            .tests
            .remove(0);
        (result.verdict, result.isolation.unwrap())
    };
    let (separate, shared) = (Isolation::Separate, Isolation::Shared);
    let plain = "assert f() > 0";
    let patched =
        "from unittest import mock\nwith mock.patch('time.time', return_value=1): assert f() == 1";
    let aliased = "box = Box()\nbox.items.append(1)\nassert box.items == [1]";
    assert_eq!(get_result(plain, None), (Accepted, separate));
    assert_eq!(get_result(plain, Some(shared)), (Accepted, shared));
    for test in [patched, aliased] {
        assert_eq!(get_result(test, None), (Accepted, shared));
        assert_eq!(get_result(test, Some(separate)), (Unsupported, separate));
    }
    let read_only = "assert Box().items == []";
    assert_eq!(get_result(read_only, Some(separate)), (Accepted, separate));
}
