//! Forks of episodes.

use serde_json::{Value, json};

use super::harness::{
    ADD_SOLUTION, Server, collect_field, create_step_request, get_string, merge_fields,
    start_server,
};
use crate::support::create_workspace;

#[test]
fn a_fork_continues_from_any_round_and_leaves_the_original_unchanged() {
    let mut server = start_server("");
    let episode = server.reset_session("a");
    for (kind, code) in [("run", "print(1)"), ("dance", ""), ("submit", "print(2)")] {
        let usage = json!({"usage": {"input_tokens": 5}});
        let request = merge_fields(create_step_request("a", kind, code), usage);
        server.post("/step", request).assert_ok();
    }
    let original = server.get_replay(&episode);
    let forks = [json!(0), json!(1), Value::Null].map(|round_number| {
        let request = json!({"round_number": round_number});
        server.post("/sessions/a/fork", request).assert_ok()
    });
    let steps = original["steps"].as_array().unwrap();
    let observations = [&original, &steps[0], &steps[2]].map(|it| &it["observation"]);
    assert_eq!(
        collect_field(&json!(forks), "observation"),
        json!(observations)
    );
    assert_eq!(
        collect_field(&json!(forks), "done"),
        json!([false, false, true])
    );

    server.crash_and_restart("");
    for (fork, (step_count, reward)) in forks.iter().zip([(0, 1.0), (1, 1.0), (3, 0.0)]) {
        let [session, episode] = ["session_id", "episode_id"].map(|name| get_string(&fork[name]));
        let replay = server.get_replay(&episode);
        assert_eq!(replay["steps"], json!(steps[..step_count]));
        assert!(replay["seed"] == original["seed"] && replay["input_tokens"] == 0);
        assert_eq!(
            server.take_step(&session, "submit", ADD_SOLUTION)["reward"],
            reward
        );
    }
    assert_eq!(server.get_replay(&episode), original);
    server.delete("/sessions/a").assert_ok();
    let verify = format!("replay {} --verify", get_string(&forks[1]["episode_id"]));
    server.workspace.run(&verify).assert_exit_code(0);
}

#[test]
fn a_fork_takes_only_its_own_sessions_episodes_and_stays_pass_or_fail_for_a_solver() {
    let workspace = create_workspace().with_file("tokens", "ada ada\nbob bob");
    let server = Server::start(workspace, "--tokens tokens");
    let (ada, bob) = (server.with_token("ada"), server.with_token("bob"));
    let [earlier, _, other] = ["a", "a", "b"].map(|name| ada.reset_session(name));
    let path = "/sessions/a/fork";
    bob.post(path, json!({}))
        .assert_error(404, "Session not found");
    (ada.post(path, json!({"episode_id": other}))).assert_error(404, "Episode not found");
    (ada.post(path, json!({"round_number": 1}))).assert_error(409, "at round 0");
    let fork = ada.post(path, json!({"episode_id": earlier})).assert_ok();
    let result = ada.take_step(&get_string(&fork["session_id"]), "submit", "print(3)");
    assert_eq!(
        result["info"],
        json!({"verdict": "wrong_answer", "passed": false})
    );
}
