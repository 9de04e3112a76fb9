//! numpy's import cost, its random seed, and its values in function tests.
//!
//! Its results are compared with native numpy's output in `tests/programs/python/numpy_*.py`.

use gradebox::model::{ByteSize, Program, Run};
use serde_json::json;

use crate::support::{create_workspace, get_grader, run_python};

#[test]
fn importing_numpy_uses_negligible_fuel_and_memory() {
    let mut run = Run::new(Program::python(
        "import numpy\nprint(numpy.arange(5).sum())",
    ));
    run.limits.memory = ByteSize(1 << 20);
    let result = get_grader().run(run).wait().unwrap();
    assert_eq!(result.stdout, b"10\n");
    // This is counted in fuel. Natively the import takes about a hundred times as long.
    assert!(result.time < 0.001, "{}", result.time);
}

#[test]
fn a_program_that_does_not_reference_numpy_runs_without_it() {
    let result =
        run_python("import sys  # numpy\nprint(any('nump' in name for name in sys.modules))");
    assert_eq!(result.stdout, b"False\n");
}

#[test]
fn unseeded_numbers_follow_the_seed_of_the_run() {
    let generate_numbers = |seed| {
        let source =
            "import numpy as np\nprint(np.random.rand())\nprint(np.random.default_rng().random())";
        let mut run = Run::new(Program::python(source));
        run.seed = seed;
        let result = get_grader().run(run).wait().unwrap();
        let text = String::from_utf8(result.stdout).unwrap();
        <[String; 2]>::try_from(text.lines().map(str::to_owned).collect::<Vec<_>>()).unwrap()
    };
    let (first, other) = (generate_numbers(1), generate_numbers(2));
    assert_eq!(first, generate_numbers(1));
    assert!(first[0] != other[0] && first[1] != other[1]);
}

#[test]
fn a_user_package_can_import_numpy() {
    let output = create_workspace()
        .with_file("p.py", "import stats\nprint(stats.mean([1, 2]))")
        .with_file("libs/stats.py", "from numpy import mean")
        .run("run p.py --packages libs");
    assert_eq!(output.assert_exit_code(0).stdout, "1.5\n");
}

/// Returns the verdict of `solution` on a HumanEval-style check of `f`.
fn get_verdict(solution: &str, check: &str) -> String {
    let test = format!("def check(f):\n    {}\n", check.replace('\n', "\n    "));
    let problem = json!({"task_id": "t", "prompt": "", "entry_point": "f", "test": test});
    let output = create_workspace()
        .with_file("p.py", solution)
        .with_file("t.jsonl", problem.to_string())
        .run("test p.py t.jsonl --json");
    output.parse_json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn returned_values_compare_as_they_do_natively() {
    for (value, check, expected) in [
        (
            "np.int64(2**40)",
            "f() == 2**40 and not isinstance(f(), int)",
            "accepted",
        ),
        ("np.float32(0.1)", "f() == 0.1", "accepted"),
        ("np.longdouble(3)", "f() == 3", "accepted"),
        (
            "[np.str_('ab'), np.str_('')]",
            "f() == ['ab', '']",
            "accepted",
        ),
        ("np.True_", "f() == True and f() is not True", "accepted"),
        (
            "np.arange(6).reshape(2, 3).T",
            "(f() == [[0, 3], [1, 4], [2, 5]]).all()",
            "accepted",
        ),
        (
            "np.array([2**70, None])",
            "f().tolist() == [2**70, None]",
            "accepted",
        ),
        ("np.int64(4)", "f() == 5", "wrong_answer"),
    ] {
        let solution = format!("import numpy as np\ndef f():\n    return {value}");
        assert_eq!(
            get_verdict(&solution, &format!("assert {check}")),
            expected,
            "{value}"
        );
    }
    let array = "import numpy as np\ndef f():\n    return np.array([1, 2])";
    let ambiguous = get_verdict(array, "assert f() == [1, 2]");
    assert!(
        ["wrong_answer", "runtime_error"].contains(&&*ambiguous),
        "{ambiguous}"
    );
}

#[test]
fn tests_can_use_numpy_on_a_candidate_that_does_not() {
    let all_close = "import numpy as np\nnp.testing.assert_allclose(f(), [0.3])";
    assert_eq!(
        get_verdict("def f():\n    return [0.1 + 0.2]", all_close),
        "accepted"
    );
    assert_eq!(
        get_verdict("def f():\n    return [0.4]", all_close),
        "wrong_answer"
    );
    let in_place = "import numpy as np\na = np.arange(3)\nf(a)\nassert a.tolist() == [0, 2, 4]";
    assert_eq!(get_verdict("def f(a):\n    a *= 2", in_place), "accepted");
}
