//! No acknowledged write is lost to a crash, a full disk or a corrupt file.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::harness::{
    ADD_SOLUTION, Client, PRIVATE_MOUNT_SHELL, Server, collect_field, create_shell_command,
    create_step_request, get_string, merge_fields, start_server, start_server_in_shell,
};
use crate::support::{CommandOutput, create_workspace};

/// Creates the request of a step that prints its own `round`.
fn create_numbered_step(session: &str, round: usize) -> Value {
    merge_fields(
        create_step_request(session, "run", &format!("print({round})")),
        json!({"round_number": round}),
    )
}

/// Takes steps until the server dies, and appends each observation to `observations`.
fn step_until_disconnected(
    client: &Client,
    session: &str,
    observations: &mut Vec<Value>,
    step_sender: &mpsc::Sender<()>,
) {
    while let Ok(response) = client.try_send(
        "POST",
        "/step",
        &create_numbered_step(session, observations.len()).to_string(),
    ) {
        observations.push(response.assert_ok()["observation"].clone());
        step_sender.send(()).unwrap();
    }
}

/// Resets a session until the server dies, and appends each episode's id to `episodes`.
fn reset_until_disconnected(client: &Client, episodes: &mut Vec<Value>) {
    while let Ok(response) = client.try_send("POST", "/reset", r#"{"session_id": "churn"}"#) {
        episodes.push(response.assert_ok()["episode_id"].clone());
    }
}

/// Grades samples, and creates and deletes sessions, until the server dies. For each acknowledged
/// change, it appends a path and its expected status to `expected_statuses`.
fn grade_and_delete_until_disconnected(
    client: &Client,
    expected_statuses: &mut Vec<(String, u16)>,
) -> Result<(), ureq::Error> {
    let sample = json!({"task_id": "add", "solution": ADD_SOLUTION}).to_string();
    loop {
        let result = client.try_send("POST", "/grade", &sample)?.assert_ok();
        assert_eq!(result["verdict"], "accepted");
        expected_statuses.push((
            format!("/outcomes/{}", get_string(&result["outcome_id"])),
            200,
        ));
        let reset = client.try_send("POST", "/reset", "")?.assert_ok();
        let session = format!("/sessions/{}", get_string(&reset["session_id"]));
        client.try_send("DELETE", &session, "")?.assert_ok();
        expected_statuses.push((session, 404));
        expected_statuses.push((format!("/replay/{}", get_string(&reset["episode_id"])), 404));
    }
}

/// `GRADEBOX_KILLS` sets the number of kills.
#[test]
fn acknowledged_steps_and_open_episodes_survive_sigkill() {
    const ARGS: &str = "--max-rounds 10000";
    let kill_count = env::var("GRADEBOX_KILLS").map_or(6, |kill_count| kill_count.parse().unwrap());
    let mut server = start_server(ARGS);
    let mut sessions =
        ["a", "b", "c", "d"].map(|name| (name, server.reset_session(name), Vec::new()));
    let (mut resets, mut expected_statuses) = (Vec::new(), Vec::new());
    for kill_index in 0..kill_count {
        let (step_sender, first_step) = mpsc::channel();
        thread::scope(|scope| {
            let (client, step_sender): (&Client, _) = (&server, &step_sender);
            for (name, _, observations) in &mut sessions {
                scope.spawn(move || {
                    step_until_disconnected(client, name, observations, step_sender)
                });
            }
            scope.spawn(|| reset_until_disconnected(client, &mut resets));
            scope.spawn(|| grade_and_delete_until_disconnected(client, &mut expected_statuses));
            let started = first_step.recv_timeout(Duration::from_secs(60));
            thread::sleep(Duration::from_micros(kill_index * 7919 % 30_000));
            server.send_signal(Signal::KILL);
            started.unwrap();
        });
        server.crash_and_restart(ARGS);
        assert!(
            !server.read_log().contains("warning"),
            "{}",
            server.read_log()
        );
        for (_, episode, observations) in &sessions {
            let stored = collect_field(&server.get_replay(episode)["steps"], "observation");
            let stored = stored.as_array().unwrap();
            assert!(stored.starts_with(observations) && stored.len() <= observations.len() + 1);
        }
    }
    for (name, _, observations) in &sessions {
        let response = server
            .post("/step", create_numbered_step(name, observations.len()))
            .assert_ok();
        assert_eq!(
            response["observation"]["round_number"],
            observations.len() + 1
        );
        assert_eq!(
            server.take_step(name, "submit", ADD_SOLUTION)["reward"],
            1.0
        );
    }
    for episode in &resets {
        server.get_replay(episode.as_str().unwrap());
    }
    for (path, status) in &expected_statuses {
        assert_eq!(server.get(path).status, *status, "{path}");
    }
    let steps: usize = sessions.iter().map(|session| session.2.len()).sum();
    let (resets, check_count) = (resets.len(), expected_statuses.len());
    println!(
        "{kill_count} kills: {steps} steps, {resets} resets, {check_count} outcomes and deletions"
    );
}

/// Takes steps until a write fails, asserts that no step is lost or partial, and returns the round.
fn fill_disk(server: &Server) -> usize {
    let episode = server.reset_session("a");
    let round = (0..1000).find(|round| {
        server
            .post("/step", create_numbered_step("a", *round))
            .status
            != 200
    });
    let round = round.unwrap();
    server
        .post("/step", create_numbered_step("a", round))
        .assert_error(503, "could not append");
    assert!(round > 0 && server.get_replay(&episode)["step_count"] == round);
    assert_eq!(
        server.get("/sessions").assert_ok()["sessions"][0]["round_number"],
        round
    );
    round
}

#[test]
fn a_partial_append_is_truncated_and_returns_503() {
    let mut server = start_server_in_shell(
        create_workspace(),
        &["sh"],
        "ulimit -f 16",
        "--max-rounds 1000 --log off",
    );
    let round = fill_disk(&server);
    let log = fs::read_dir(server.workspace.get_path(".gradebox/episodes"))
        .unwrap()
        .next()
        .unwrap();
    assert!(fs::read(log.unwrap().path()).unwrap().ends_with(b"}\n"));
    server.crash_and_restart("--max-rounds 1000");
    assert_eq!(
        server
            .post("/step", create_numbered_step("a", round))
            .assert_ok()["observation"]["round_number"],
        round + 1
    );
}

#[test]
#[ignore = "needs unprivileged user and mount namespaces"]
fn in_a_namespace_a_full_disk_loses_nothing_and_writes_resume_once_space_is_freed() {
    let mount = "mkdir .gradebox && mount -t tmpfs -o size=64k none .gradebox";
    let server = start_server_in_shell(
        create_workspace(),
        PRIVATE_MOUNT_SHELL,
        mount,
        "--max-rounds 1000",
    );
    (0..3).for_each(|_| drop(server.reset_session("padding")));
    let round = fill_disk(&server);
    server
        .post("/reset", json!({"session_id": "a"}))
        .assert_error(503, "No space");
    server
        .post(
            "/grade",
            json!({"task_id": "add", "solution": ADD_SOLUTION}),
        )
        .assert_error(503, "No space");
    assert_eq!(
        server.delete("/sessions/padding").assert_ok()["deleted"],
        true
    );
    assert_eq!(
        server
            .post("/step", create_numbered_step("a", round))
            .assert_ok()["observation"]["round_number"],
        round + 1
    );
    assert_eq!(server.take_step("a", "submit", ADD_SOLUTION)["reward"], 1.0);
}

#[test]
fn a_corrupt_file_is_reported_by_name_and_affects_no_other_session() {
    let mut server = start_server("");
    let [_, _] = ["intact", "corrupt"].map(|name| server.reset_session(name));
    fs::write(
        server.workspace.get_path(".gradebox/sessions/corrupt.json"),
        "{",
    )
    .unwrap();
    server.crash_and_restart("");
    assert!(
        server
            .read_log()
            .contains("sessions/corrupt.json is damaged")
    );
    server
        .post("/step", create_step_request("corrupt", "run", ""))
        .assert_error(500, "sessions/corrupt.json");
    assert_eq!(
        server.take_step("intact", "submit", ADD_SOLUTION)["reward"],
        1.0
    );
}

#[test]
fn a_second_server_on_one_store_is_refused() {
    start_server("")
        .workspace
        .run("serve --port 0")
        .assert_exit_code(2)
        .assert_stderr_contains("in use");
}

#[test]
fn a_corrupt_log_gives_no_reward_and_a_reset_recovers_the_session() {
    let mut server = start_server("");
    let [middle, end, missing] = ["middle", "end", "gone"].map(|name| {
        let episode = server.reset_session(name);
        (0..2).for_each(|round| {
            drop(
                server
                    .post("/step", create_numbered_step(name, round))
                    .assert_ok(),
            )
        });
        episode
    });
    let log = |episode| {
        server
            .workspace
            .get_path(&format!(".gradebox/episodes/{episode}.jsonl"))
    };
    for (episode, step) in [(&middle, 1), (&end, 2)] {
        let lines = fs::read_to_string(log(episode)).unwrap();
        let field = format!(r#""step_count":{step}"#);
        fs::write(log(episode), lines.replace(&field, "\0")).unwrap();
    }
    fs::remove_file(log(&missing)).unwrap();
    server.crash_and_restart("");
    assert_eq!(server.get("/sessions").assert_ok()["total"], 3);
    server
        .get(&format!("/replay/{middle}"))
        .assert_error(500, &middle);
    assert_eq!(
        server.take_step("middle", "submit", ADD_SOLUTION)["reward"],
        1.0
    );
    for (name, episode) in [("end", end), ("gone", missing)] {
        assert!(
            server.read_log().contains(&episode),
            "{}",
            server.read_log()
        );
        server
            .post("/step", create_step_request(name, "submit", ADD_SOLUTION))
            .assert_error(500, &episode);
        server.reset_session(name);
        assert_eq!(
            server.take_step(name, "submit", ADD_SOLUTION)["reward"],
            1.0
        );
    }
}

fn set_writable(path: &Path, writable: bool) {
    let mode = if writable { 0o700 } else { 0o500 };
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    for entry in fs::read_dir(path).into_iter().flatten() {
        set_writable(&entry.unwrap().path(), writable);
    }
}

#[test]
fn a_read_only_store_is_read_and_refuses_every_change() {
    // File permissions apply to root only after it drops its capabilities.
    let shell: &[&str] = match rustix::process::geteuid().is_root() {
        true => &["setpriv", "--bounding-set=-all", "--inh-caps=-all", "sh"],
        false => &["sh"],
    };
    let mut server = start_server_in_shell(create_workspace(), shell, "true", "");
    let (episode, store) = (
        server.reset_session("a"),
        server.workspace.get_path(".gradebox"),
    );
    server.take_step("a", "test", ADD_SOLUTION);
    let before = server.get("/sessions/a").assert_ok();
    set_writable(&store, false);
    for (path, body) in [
        ("/step", create_step_request("a", "submit", ADD_SOLUTION)),
        ("/reset", json!({"session_id": "a"})),
        (
            "/grade",
            json!({"task_id": "add", "solution": ADD_SOLUTION}),
        ),
        ("/assistants", json!({"name": "model"})),
    ] {
        server
            .post(path, body)
            .assert_error(503, "Permission denied");
    }
    server
        .delete("/sessions/a")
        .assert_error(500, "Permission denied");
    assert_eq!(server.get("/sessions/a").assert_ok(), before);
    server.stop(Signal::TERM);

    let run = |args: &str| {
        CommandOutput::from_command(create_shell_command(&server.workspace, shell, "true", args))
    };
    run("serve --port 0")
        .assert_exit_code(2)
        .assert_stderr_contains("Permission denied");
    assert_eq!(
        run("sessions show a --json")
            .assert_exit_code(0)
            .parse_json(),
        before
    );
    run(&format!("replay {episode} --verify")).assert_exit_code(0);
    set_writable(&store, true);
    server.crash_and_restart("");
    assert_eq!(server.take_step("a", "submit", ADD_SOLUTION)["reward"], 1.0);
}
