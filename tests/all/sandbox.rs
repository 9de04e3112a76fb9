//! The guarantees of the sandbox and the pool: reproducibility, cancellation, fairness and files.

use std::sync::Arc;
use std::time::Duration;

use cap_std::{ambient_authority, fs::Dir};
use gradebox::model::{Fault, LanguageId, Limits, Program, Run, StoppedBy, Termination};
use gradebox::{Config, Grader};

use crate::support::{get_grader, run_python};

fn create_wat_run(body: &str) -> Run {
    Run::new(Program::new(
        LanguageId::WASM,
        format!(r#"(module (func (export "_start") {body}))"#),
    ))
}

fn create_endless_run() -> Run {
    let mut run = create_wat_run("(loop (br 0))");
    run.limits.time = Limits::MAX_TIME;
    run
}

fn create_single_worker_grader(queue: usize) -> Grader {
    let config = Config {
        jobs: 1,
        queue,
        ..Config::default()
    };
    Grader::new(config)
}

#[test]
fn clocks_and_random_numbers_are_reproducible() {
    let source = "import os, random, time\n\
                  print(random.random(), os.urandom(8), time.time_ns(), id([]), hash('a'))";
    let first = run_python(source);
    assert!(first.succeeded(), "{first:?}");
    run_python("junk = [str(n) for n in range(10**5)]");
    assert_eq!(run_python(source), first);
}

#[test]
fn the_seed_decides_the_random_numbers() {
    let run_with_seed = |seed| {
        let mut run = Run::new(Program::python("import random\nprint(random.random())"));
        run.seed = seed;
        get_grader().run(run).wait().unwrap().stdout
    };
    assert_eq!(run_with_seed(1), run_with_seed(1));
    assert_ne!(run_with_seed(1), run_with_seed(2));
}

#[test]
fn the_time_limit_depends_only_on_fuel() {
    let run = |time| {
        let mut run = Run::new(Program::python("sum(range(10**5))"));
        run.limits.time = time;
        get_grader().run(run).wait().unwrap()
    };
    let required_time = Duration::from_secs_f64(run(Duration::from_secs(10)).time);
    assert!(run(required_time + Duration::from_nanos(5)).succeeded());
    let timed_out = run(required_time - Duration::from_nanos(5));
    assert_eq!(
        (timed_out.termination, timed_out.stopped_by),
        (Termination::TimeLimit, None)
    );
}

#[test]
fn a_wall_deadline_ends_a_run_and_marks_it() {
    let mut run = create_endless_run();
    let limits = Limits {
        wall: Some(Duration::from_millis(30)),
        ..run.limits
    };
    run.limits = limits;
    let result = get_grader().run(run).wait().unwrap();
    assert_eq!(result.termination, Termination::TimeLimit);
    assert_eq!(result.stopped_by, Some(StoppedBy::Deadline));
}

#[test]
fn cancelling_or_dropping_a_job_frees_its_worker() {
    let grader = create_single_worker_grader(8);
    let mut running = grader.run(create_endless_run());
    assert!(running.wait_timeout(Duration::from_millis(50)).is_none());
    drop(grader.run(create_endless_run()));
    running.canceller().cancel();
    assert_eq!(running.wait(), Err(Fault::Cancelled));
    assert!(grader.run(create_wat_run("")).wait().unwrap().succeeded());
}

#[test]
fn a_full_queue_rejects_a_job_immediately_and_recovers() {
    let grader = create_single_worker_grader(1);
    let pending_jobs = [
        grader.run(create_endless_run()),
        grader.run(create_endless_run()),
    ];
    assert_eq!(grader.run(create_wat_run("")).wait(), Err(Fault::Busy));
    drop(pending_jobs);
    assert!(grader.run(create_wat_run("")).wait().unwrap().succeeded());
}

#[test]
fn an_owner_with_many_jobs_does_not_starve_another() {
    let grader = create_single_worker_grader(100);
    let busy_owner = grader.for_owner("busy");
    let blocker = grader.run(create_endless_run());
    let _busy_jobs: Vec<_> = [create_wat_run("")]
        .into_iter()
        .chain(vec![create_endless_run(); 20])
        .map(|run| busy_owner.run(run))
        .collect();
    let mut single_job = grader.for_owner("other").run(create_wat_run(""));
    drop(blocker);
    assert!(
        single_job
            .wait_timeout(Duration::from_secs(60))
            .unwrap()
            .unwrap()
            .succeeded()
    );
}

#[test]
fn input_files_are_copied_and_output_files_are_fetched() {
    let source = "open('in/a.txt', 'a').write('b')\nopen('new', 'w').write('c')";
    let mut run = Run::new(Program::python(source));
    run.files = vec![("in/a.txt".into(), "a".into())];
    run.fetch = ["in/a.txt", "new", "missing"].map(String::from).into();
    let files = get_grader().run(run).wait().unwrap().files;
    assert_eq!(
        files,
        [("in/a.txt".into(), "ab".into()), ("new".into(), "c".into())]
    );
}

#[test]
fn a_mounted_directory_is_read_only_and_cannot_be_escaped() {
    let outer = tempfile::tempdir().unwrap();
    let mounted = outer.path().join("mounted");
    std::fs::create_dir(&mounted).unwrap();
    std::fs::write(outer.path().join("secret"), "secret").unwrap();
    std::fs::write(mounted.join("open"), "open").unwrap();
    std::os::unix::fs::symlink("../secret", mounted.join("relative")).unwrap();
    std::os::unix::fs::symlink(outer.path(), mounted.join("absolute")).unwrap();
    let source = "import os
print(os.listdir('data'))
for path, mode in [('open', 'r'), ('open', 'w'), ('../secret', 'r'), ('relative', 'r'), ('absolute/secret', 'r')]:
    try:
        print(open('data/' + path, mode).read())
    except OSError:
        print('refused')";
    let dir = Arc::new(Dir::open_ambient_dir(&mounted, ambient_authority()).unwrap());
    let mut run = Run::new(Program::python(source));
    run.dirs = vec![("data".into(), dir)];
    let stdout = String::from_utf8(get_grader().run(run).wait().unwrap().stdout).unwrap();
    assert_eq!(
        stdout,
        "['absolute', 'open', 'relative']\nopen\n".to_owned() + &"refused\n".repeat(4)
    );
    assert_eq!(std::fs::read(mounted.join("open")).unwrap(), b"open");
}

#[test]
fn a_module_that_exceeds_a_size_limit_is_rejected_before_compilation() {
    for (body, cause) in [
        (
            format!("(local {})", "i32 ".repeat(10_001)),
            "locals in one function",
        ),
        (
            "(drop (v128.const i64x2 0 0))".repeat(30_000),
            "bytes in one function",
        ),
    ] {
        let result = get_grader().run(create_wat_run(&body)).wait().unwrap();
        assert_eq!(result.termination, Termination::CompileError);
        assert!(
            String::from_utf8_lossy(&result.stderr).contains(cause),
            "{result:?}"
        );
    }
}
