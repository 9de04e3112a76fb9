//! Grading one sample against tests with an input and an expected output.

use std::sync::Arc;
use std::time::Duration;

use gradebox::model::Verdict::*;
use gradebox::model::{
    CompareMode, Grade, GradeOptions, Problem, Program, StopPolicy, Test, TestGroup, Verdict,
};
use gradebox::{Config, Grader};

use crate::support::get_grader;

fn build_problem(tests: &[(&'static str, &'static str)]) -> Problem {
    let tests = tests
        .iter()
        .map(|(input, output)| Test::stdin(*input, *output))
        .collect();
    let mut problem = Problem::default();
    problem.tests = tests;
    problem.limits.time_limit = Some(Duration::from_secs(1));
    problem
}

fn grade_source(problem: &Problem, source: &str, options: GradeOptions) -> Grade {
    get_grader()
        .grade(Arc::new(problem.clone()), Program::python(source), options)
        .wait()
        .unwrap()
}

fn get_verdicts(grade: &Grade) -> Vec<Verdict> {
    grade.tests.iter().map(|test| test.verdict).collect()
}

const SLEEP_AND_ECHO: &str = "import time\nn = input()\ntime.sleep(float(n))\nprint(n)";

#[test]
fn each_stop_policy_skips_the_documented_tests_and_scores_the_rest() {
    let problem = build_problem(&[("0", "0"), ("0", "1"), ("0", "0"), ("2", "2"), ("0", "0")]);
    let grade_with = |stop| {
        let options = GradeOptions {
            stop,
            ..GradeOptions::default()
        };
        grade_source(&problem, SLEEP_AND_ECHO, options)
    };
    for (stop, expected, score) in [
        (
            StopPolicy::AtFailure,
            [Accepted, WrongAnswer, Skipped, Skipped, Skipped],
            None,
        ),
        (
            StopPolicy::AtTimeout,
            [Accepted, WrongAnswer, Accepted, TimeLimit, Skipped],
            Some(0.4),
        ),
        (
            StopPolicy::Never,
            [Accepted, WrongAnswer, Accepted, TimeLimit, Accepted],
            Some(0.6),
        ),
    ] {
        let grade = grade_with(stop);
        assert_eq!(
            (get_verdicts(&grade), grade.score),
            (expected.to_vec(), score)
        );
        assert_eq!((grade.verdict, grade.passed), (WrongAnswer, false));
        assert_eq!(grade.tests[1].evidence.expected.as_deref(), Some("1"));
        assert_eq!(grade.tests[3].evidence, Default::default());
    }
}

#[test]
fn nothing_is_carried_from_one_test_to_the_next() {
    let source = "import builtins, math, os
print(hasattr(builtins, 'mark'), math.pi == 3, os.path.exists('mark'), os.path.exists('/tmp/mark'), any(bytearray(9**7)))
builtins.mark, math.pi, junk = 1, 3, b'x' * 9**7
open('mark', 'w'), open('/tmp/mark', 'w')";
    let problem = build_problem(&[("", "False False False False False"); 4]);
    let grade = grade_source(&problem, source, GradeOptions::default());
    assert_eq!((grade.verdict, grade.score), (Accepted, Some(1.0)));
    for (source_index, test) in grade.tests.iter().enumerate() {
        let mut expected = grade.tests[0].clone();
        expected.source_index = source_index;
        assert_eq!(*test, expected);
    }
}

#[test]
fn a_crash_after_correct_output_is_a_runtime_error() {
    let grade = grade_source(
        &build_problem(&[("", "1")]),
        "print(1)\n1 / 0",
        GradeOptions::default(),
    );
    assert_eq!(grade.verdict, RuntimeError);
    assert_eq!(
        grade.message.as_deref(),
        Some("ZeroDivisionError: division by zero")
    );
}

#[test]
fn a_syntax_error_fails_the_first_test_and_scores_nothing() {
    let grade = grade_source(
        &build_problem(&[("", ""), ("", "")]),
        "print(",
        GradeOptions::default(),
    );
    assert_eq!(
        (get_verdicts(&grade), grade.score),
        (vec![CompileError, Skipped], Some(0.0))
    );
    assert!(grade.message.unwrap().contains("SyntaxError"));
}

#[test]
fn a_problem_without_tests_is_an_error_and_has_no_score() {
    let public = GradeOptions {
        tests: vec![TestGroup::Public],
        ..GradeOptions::default()
    };
    for grade in [
        grade_source(&build_problem(&[]), "", GradeOptions::default()),
        grade_source(&build_problem(&[("", "")]), "", public),
    ] {
        assert_eq!(
            (grade.verdict, grade.passed, grade.score),
            (Error, false, None)
        );
    }
}

#[test]
fn an_option_overrides_the_problems_own_limit() {
    let problem = build_problem(&[("2", "2")]);
    let mut options = GradeOptions::default();
    assert_eq!(
        grade_source(&problem, SLEEP_AND_ECHO, options.clone()).verdict,
        TimeLimit
    );
    options.limits.time_limit = Some(Duration::from_secs(3));
    assert_eq!(
        grade_source(&problem, SLEEP_AND_ECHO, options).verdict,
        Accepted
    );
}

#[test]
fn a_samples_tests_share_its_time() {
    let mut options = GradeOptions {
        stop: StopPolicy::Never,
        ..GradeOptions::default()
    };
    options.limits.sample_time_limit = Some(Duration::from_secs(2));
    let grade = grade_source(
        &build_problem(&[("0.9", "0.9"); 4]),
        SLEEP_AND_ECHO,
        options,
    );
    assert_eq!(
        get_verdicts(&grade),
        [Accepted, Accepted, TimeLimit, Skipped]
    );
    assert_eq!(
        grade.message.as_deref(),
        Some("exceeded the time limit of 2s for all tests together")
    );
}

#[test]
fn crlf_in_an_input_reaches_the_program_only_under_exact() {
    let source = "import sys\nprint(len(sys.stdin.buffer.read()))";
    let mut options = GradeOptions::default();
    assert_eq!(
        grade_source(
            &build_problem(&[("a\r\nb\r\n", "4\n")]),
            source,
            options.clone()
        )
        .verdict,
        Accepted
    );
    options.comparison.compare = Some(CompareMode::Exact);
    assert_eq!(
        grade_source(&build_problem(&[("a\r\nb\r\n", "6\n")]), source, options).verdict,
        Accepted
    );
}

/// Each test keeps a worker busy for long enough that the later ones run speculatively.
#[test]
fn speculative_tests_on_idle_workers_change_no_result() {
    let source = "import time\nn = input()\nfor _ in range(400_000): pass\nwhile n == 'loop': pass\n\
                  if n == 'numpy': __import__('num' + input())\nif n == 'sleep': time.sleep(0.9)\n\
                  assert n != 'crash'\nprint(1)";
    let [serial, parallel] = [1, 4].map(|jobs| {
        let mut config = Config::with_user_cache();
        config.jobs = jobs;
        Grader::new(config)
    });
    let (correct, incorrect, sleep) = (("a", "1"), ("a", "2"), ("sleep", "1"));
    let (endless, crash, numpy) = (("loop", "1"), ("crash", "1"), ("numpy\npy", "1"));
    for (tests, first_failure) in [
        (vec![correct; 9], Accepted),
        (
            vec![correct, correct, incorrect, crash, correct, incorrect],
            WrongAnswer,
        ),
        (
            vec![correct, crash, endless, correct, incorrect],
            RuntimeError,
        ),
        (vec![correct, endless, incorrect, correct], TimeLimit),
        (
            vec![correct, sleep, sleep, sleep, correct, correct],
            TimeLimit,
        ),
        (vec![correct, correct, numpy, correct, crash], RuntimeError),
    ] {
        let mut problem = build_problem(&tests);
        problem.limits.sample_time_limit = Some(Duration::from_secs(2));
        for stop in [
            StopPolicy::AtFailure,
            StopPolicy::AtTimeout,
            StopPolicy::Never,
        ] {
            let [serial, parallel] = [&serial, &parallel].map(|grader| {
                let options = GradeOptions {
                    stop,
                    ..GradeOptions::default()
                };
                grader.grade(Arc::new(problem.clone()), Program::python(source), options)
            });
            let (serial, parallel) = (serial.wait().unwrap(), parallel.wait().unwrap());
            assert_eq!((parallel.verdict, &parallel), (first_failure, &serial));
        }
    }
}

#[test]
fn a_failure_does_not_wait_for_a_later_test_that_has_started() {
    let source = "n = input()\nfor _ in range(400_000): pass\nwhile n == '0': pass\nprint(n)";
    let mut problem = build_problem(&[("1", "1"), ("1", "2"), ("0", "0"), ("0", "0")]);
    problem.limits.time_limit = Some(Duration::from_secs(3600));
    let mut config = Config::with_user_cache();
    config.jobs = 4;
    let grader = Grader::new(config);
    let options = GradeOptions::default();
    let mut job = grader.grade(Arc::new(problem), Program::python(source), options);
    let grade = job.wait_timeout(Duration::from_secs(300)).unwrap().unwrap();
    assert_eq!(
        get_verdicts(&grade),
        [Accepted, WrongAnswer, Skipped, Skipped]
    );
}
