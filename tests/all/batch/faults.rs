//! `gradebox grade` under `kill -9` and on a cold cache: the results equal an undisturbed run's.

use std::{
    collections::HashSet,
    env,
    process::{Child, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use super::*;

fn spawn_grade(workspace: &BatchWorkspace, flags: &str) -> Child {
    let mut command = workspace
        .0
        .build_command(&format!("grade problems samples {flags}"));
    let command = command.stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().unwrap()
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(600));
        sleep(Duration::from_millis(1));
    }
}

/// `GRADEBOX_KILLS` sets the number of kills.
#[test]
fn after_kill_9_no_result_is_lost_and_the_same_command_gives_the_same_file() {
    let kills: u64 = env::var("GRADEBOX_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let create_numbered_sample = |number: usize| {
        let program = [CORRECT, INCORRECT, CRASH, "def"][number % 4];
        create_sample("a", &format!("sum(range({number} % 7 * 30000))\n{program}"))
    };
    let workspace = BatchWorkspace::new(
        &[create_problem("a")],
        &Vec::from_iter((0..120).map(create_numbered_sample)),
    );
    workspace.run_grade("--out whole").assert_exit_code(0);
    let whole = workspace.read_file("whole");
    let lines = |text: &str| {
        let complete_lines = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        HashSet::<String>::from_iter(complete_lines.map(str::to_owned))
    };
    let read_written_lines =
        || lines(&fs::read_to_string(workspace.0.get_path("out")).unwrap_or_default());
    let (mut killed, mut attempt, mut completed) = (0, 0, 0);
    while killed < kills {
        attempt += 1;
        let (before, mut child) = (
            read_written_lines(),
            spawn_grade(&workspace, "--out out --jobs 2"),
        );
        // Every other kill comes during the start, and the rest once results are being written.
        if attempt % 2 == 0 {
            wait_until(|| {
                read_written_lines().len() > before.len() || child.try_wait().unwrap().is_some()
            });
        }
        sleep(Duration::from_micros(attempt * 7919 % 40_000));
        child.kill().unwrap();
        let status = child.wait().unwrap().code();
        assert!(
            read_written_lines().is_superset(&before)
                && read_written_lines().is_subset(&lines(&whole))
        );
        match status {
            None => killed += 1,
            Some(status) => {
                assert!(
                    status == 0 && workspace.read_file("out") == whole,
                    "{status}"
                );
                fs::remove_file(workspace.0.get_path("out")).unwrap();
                completed += 1;
            }
        }
    }
    workspace.run_grade("--out out").assert_exit_code(0);
    assert!(workspace.read_file("out") == whole);
    println!("{kills} kills in {} runs", completed + 1);
}

#[test]
fn a_cold_cache_is_filled_by_the_others_when_the_process_that_compiles_is_killed() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace.run_grade("--out warm").assert_exit_code(0);
    let cache = workspace.0.get_path("cache");
    let workspace = BatchWorkspace(workspace.0.with_env("GRADEBOX_CACHE", &cache));
    let count = |extension: &str| {
        let files = fs::read_dir(cache.join("compiled")).into_iter().flatten();
        let paths = files.map(|file| file.unwrap().path());
        paths
            .filter(|path| path.extension().is_some_and(|actual| actual == extension))
            .count()
    };
    let mut first = spawn_grade(&workspace, "--out first");
    wait_until(|| count("lock") > 0);
    let others =
        ["second", "third"].map(|name| (name, spawn_grade(&workspace, &format!("--out {name}"))));
    sleep(Duration::from_millis(200));
    first.kill().unwrap();
    first.wait().unwrap();
    for (name, mut child) in others {
        assert!(child.wait().unwrap().success());
        assert_eq!(workspace.read_file(name), workspace.read_file("warm"));
    }
    assert_eq!(count("cwasm"), 1);
}
