//! Resets, steps and replays.

use std::thread;

use serde_json::json;

use super::harness::{
    ADD_SOLUTION, collect_field, create_step_request, get_string, merge_fields, start_server,
};

#[test]
fn the_scenarios_are_listed_with_their_difficulties() {
    let scenarios = &start_server("").get("/scenarios").assert_ok()["scenarios"];
    assert_eq!(
        collect_field(scenarios, "name"),
        json!([
            "code",
            "repository",
            "interpreter",
            "math_reasoning",
            "ml_benchmark",
            "finance_trading"
        ])
    );
    assert_eq!(
        collect_field(scenarios, "difficulties"),
        json!(vec![["easy", "medium", "hard"]; 6])
    );
}

#[test]
fn two_resets_give_different_session_and_episode_ids() {
    let server = start_server("");
    let [a, b] = ["", r#"{"seed": 1}"#].map(|body| server.send("POST", "/reset", body).assert_ok());
    assert!(a["session_id"] != b["session_id"] && a["episode_id"] != b["episode_id"]);
}

#[test]
fn the_same_seed_and_actions_give_the_same_replies_in_any_session() {
    let server = start_server("");
    let code = "import random, time; print(random.random(), time.time(), id(0))";
    let proposal =
        json!({"action_type": "propose_protocol", "sample_size": 30, "duration_days": 5});
    for (scenario, actions) in [
        (
            "code",
            ["run", "submit"].map(|kind| json!({"action_type": kind, "code": code})),
        ),
        ("ml_benchmark", [proposal, json!({"action_type": "accept"})]),
    ] {
        let run_episode = |seed: u64| {
            let reset = server
                .post("/reset", json!({"scenario": scenario, "seed": seed}))
                .assert_ok();
            let step = |action| json!({"session_id": reset["session_id"], "action": action});
            let responses = actions
                .clone()
                .map(|action| server.post("/step", step(action)).assert_ok());
            (reset["observation"].clone(), responses)
        };
        assert_eq!(run_episode(7), run_episode(7));
        assert_ne!(run_episode(7), run_episode(8));
    }
}

#[test]
fn resetting_an_id_starts_at_round_0_keeps_the_old_replay_and_touches_no_other_session() {
    let server = start_server("");
    let (old, _) = (server.reset_session("a"), server.reset_session("b"));
    server.take_step("a", "run", "print(1)");
    server.take_step("b", "run", "print(2)");
    let (replay, other) = (
        server.get_replay(&old),
        server.get("/sessions/b").assert_ok(),
    );
    let new = server
        .post("/reset", json!({"session_id": "a"}))
        .assert_ok();
    assert_eq!(new["observation"]["round_number"], 0);
    assert_eq!(
        server.get("/sessions/a").assert_ok()["episodes"],
        json!([old, new["episode_id"]])
    );
    assert_ne!(new["episode_id"], old);
    assert_eq!(
        (
            server.get_replay(&old),
            server.get("/sessions/b").assert_ok()
        ),
        (replay, other)
    );
}

#[test]
fn an_unknown_session_or_episode_is_404() {
    let server = start_server("");
    server
        .post("/step", create_step_request("ghost", "run", ""))
        .assert_error(404, "Session not found");
    server
        .get("/sessions/ghost")
        .assert_error(404, "Session not found");
    server
        .get("/replay/ghost")
        .assert_error(404, "Episode not found");
}

#[test]
fn a_step_after_the_end_is_200_with_done_no_reward_and_an_error() {
    let server = start_server("");
    let episode = server.reset_session("a");
    assert_eq!(server.take_step("a", "submit", ADD_SOLUTION)["reward"], 1.0);
    let response = server.take_step("a", "submit", ADD_SOLUTION);
    assert!(
        response["done"] == true
            && response["reward"] == 0.0
            && response["info"]["error"].is_string()
    );
    let replay = server.get_replay(&episode);
    assert_eq!(collect_field(&replay["steps"], "reward"), json!([1.0]));
    let fields = [
        "episode_id",
        "scenario",
        "difficulty",
        "total_reward",
        "done",
    ];
    assert_eq!(
        json!(fields.map(|name| &replay[name])),
        json!([episode, "code", "easy", 1.0, true])
    );
    assert!(replay["seed"].is_u64() && replay["engine"] == gradebox::Grader::engine_id());
}

#[test]
fn a_rejected_action_is_200_with_an_error_and_uses_no_round() {
    let server = start_server("");
    server.reset_session("a");
    let response = server.take_step("a", "dance", "");
    assert!(get_string(&response["info"]["error"]).contains("action_type"));
    assert!(get_string(&response["observation"]["feedback"]).contains("action_type"));
    assert!(response["done"] == false && response["observation"]["round_number"] == 0);
    assert_eq!(
        server.take_step("a", "run", "")["observation"]["round_number"],
        1
    );
}

#[test]
fn ten_rejected_actions_in_a_row_truncate_an_episode_even_across_a_restart() {
    let mut server = start_server("");
    server.reset_session("a");
    for _ in 0..2 {
        assert_eq!(server.take_step("a", "run", "")["done"], false);
        (0..9).for_each(|_| assert_eq!(server.take_step("a", "dance", "")["done"], false));
    }
    server.crash_and_restart("");
    let last = server.take_step("a", "dance", "");
    assert!(last["done"] == true && last["info"]["truncated"] == true);
    assert_eq!(server.take_step("a", "submit", ADD_SOLUTION)["reward"], 0.0);
}

#[test]
fn a_retried_step_is_idempotent() {
    let mut server = start_server("");
    server.reset_session("a");
    let create_request = |round: u32, kind, code| {
        merge_fields(
            create_step_request("a", kind, code),
            json!({"round_number": round, "usage": {"input_tokens": 10}}),
        )
    };
    let steps = [
        create_request(0, "dance", ""),
        create_request(0, "run", "print(1)"),
        create_request(1, "run", "print(1)"),
        create_request(2, "submit", ADD_SOLUTION),
    ];
    let first_responses = steps.clone().map(|body| {
        let send = || server.post("/step", body.clone()).assert_ok();
        let [a, b] = thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(send))
                .map(|handle| handle.join().unwrap())
        });
        assert_eq!(a, b);
        a
    });
    server.crash_and_restart("");
    assert_eq!(
        steps.map(|body| server.post("/step", body).assert_ok()),
        first_responses
    );
    server
        .post("/step", create_request(0, "run", "other"))
        .assert_error(409, "another action");
    server
        .post("/step", create_request(9, "run", ""))
        .assert_error(409, "round_number 9");
    let session = server.get("/sessions/a").assert_ok();
    assert_eq!(
        json!([
            session["step_count"],
            session["input_tokens"],
            session["total_reward"]
        ]),
        json!([4, 40, 1.0])
    );
}

#[test]
fn steps_of_one_session_are_serial() {
    let server = start_server("");
    let episode = server.reset_session("a");
    thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| server.take_step("a", "run", ""))))
    });
    let observations = collect_field(&server.get_replay(&episode)["steps"], "observation");
    assert_eq!(
        collect_field(&observations, "round_number"),
        json!([1, 2, 3, 4, 5, 6, 7, 8])
    );
}
