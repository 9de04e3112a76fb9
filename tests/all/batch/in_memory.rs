//! `grade_many`, the batch driver over pairs in memory.

use std::{ops::ControlFlow, sync::Arc};

use gradebox::{
    batch::grade_many,
    model::{Fault, GradeOptions, Problem, Program, Test},
};

use crate::support::get_grader;

/// Returns a pair whose problem has the default id and expects the output `expected`.
fn create_pair(expected: u32, source: &str) -> (Arc<Problem>, Program) {
    let mut problem = Problem::default();
    problem.tests = vec![Test::stdin("", expected.to_string())];
    (Arc::new(problem), Program::python(source))
}

#[test]
fn results_come_in_the_pairs_order_and_each_is_of_its_own_problem() {
    let pairs = Vec::from_iter((0..600).map(|number| create_pair(number % 3, "print(1)")));
    let keep_running = |_| ControlFlow::Continue(());
    let grades = grade_many(get_grader(), &pairs, &GradeOptions::default(), keep_running).unwrap();
    let passed = Vec::from_iter(grades.iter().map(|grade| grade.passed));
    assert_eq!(passed, [false, true, false].repeat(200));
}

#[test]
fn a_full_queue_is_waited_for() {
    let mut config = gradebox::Config::with_user_cache();
    config.jobs = 1;
    config.queue = 1;
    let grader = gradebox::Grader::new(config);
    let pairs =
        Vec::from_iter((0..20).map(|number| create_pair(number, &format!("print({number})"))));
    let keep_running = |_| ControlFlow::Continue(());
    let grades = grade_many(&grader, &pairs, &GradeOptions::default(), keep_running).unwrap();
    assert_eq!(grades.iter().filter(|grade| grade.passed).count(), 20);
}

#[test]
fn the_caller_can_cancel_a_batch_in_which_no_sample_finishes() {
    let mut call_count = 0;
    let cancel_on_third_call = |_| {
        call_count += 1;
        match call_count {
            ..3 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    };
    let pairs = [create_pair(0, "while True: pass")];
    let outcome = grade_many(
        get_grader(),
        &pairs,
        &GradeOptions::default(),
        cancel_on_third_call,
    );
    assert_eq!(outcome, Err(Fault::Cancelled));
}

#[test]
fn a_panic_in_one_job_is_that_samples_error() {
    use std::sync::atomic::{AtomicU32, Ordering};

    use gradebox::model::Verdict;

    let job_count = AtomicU32::new(0);
    let grader = get_grader().on_job_start(move || {
        assert_ne!(
            job_count.fetch_add(1, Ordering::Relaxed),
            3,
            "injected panic"
        );
    });
    let pairs =
        Vec::from_iter((0..10).map(|number| create_pair(number, &format!("print({number})"))));
    let keep_running = |_| ControlFlow::Continue(());
    let grades = grade_many(&grader, &pairs, &GradeOptions::default(), keep_running).unwrap();
    let failures = Vec::from_iter(grades.iter().filter(|grade| !grade.passed));
    assert!(failures.len() == 1 && failures[0].verdict == Verdict::Error);
    assert!(failures[0].message.as_ref().unwrap().contains("panicked"));
}
