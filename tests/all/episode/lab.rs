//! The lab scenarios.

use std::collections::HashSet;
use std::sync::LazyLock;

use futures_executor::block_on;
use gradebox::internal::episode::{Environments, Episode, ScriptEnvironment, Setup, StepResult};
use serde_json::{Value, json};

use super::{create_environments, start_episode, step_episode};
use crate::support::get_grader;

const SCENARIOS: [&str; 3] = ["math_reasoning", "ml_benchmark", "finance_trading"];

fn start_lab_episode(scenario: &str, difficulty: &str, seed: u64) -> Episode {
    static LAB: LazyLock<Environments> = LazyLock::new(|| {
        create_environments(block_on(ScriptEnvironment::load_lab(get_grader())).unwrap())
    });
    let (scenario, difficulty) = (scenario.into(), Some(difficulty.into()));
    start_episode(
        &LAB,
        Setup {
            scenario,
            difficulty,
            seed,
            ..Setup::default()
        },
    )
}

/// Returns the hidden reference protocol as a proposal.
fn get_reference_protocol(episode: &Episode) -> Value {
    let state = episode.clone().into_entry().state;
    let state: Value = state["script"].as_str().unwrap().parse().unwrap();
    replace_field(
        &state["reference"],
        "action_type",
        json!("propose_protocol"),
    )
}

fn replace_field(protocol: &Value, field: &str, value: Value) -> Value {
    let mut protocol = protocol.clone();
    protocol[field] = value;
    protocol
}

fn get_manager_response(episode: &Episode, proposal: Value) -> Value {
    step_episode(&mut episode.clone(), proposal).observation["scientist"]["conversation_history"][1]
        .clone()
}

fn propose_and_accept(episode: &Episode, proposal: Value) -> StepResult {
    let mut episode = episode.clone();
    step_episode(&mut episode, proposal);
    step_episode(&mut episode, json!({"action_type": "accept"}))
}

#[test]
fn the_seed_and_the_scenario_generate_the_paper_and_the_lab() {
    let observations = SCENARIOS.map(|name| {
        [0, 1, 2].map(|seed| start_lab_episode(name, "easy", seed).observation().clone())
    });
    let count_distinct = |observations: &[Value], part| {
        observations
            .iter()
            .map(|observation| observation.pointer(part).unwrap().to_string())
            .collect::<HashSet<_>>()
            .len()
    };
    assert_eq!(
        count_distinct(observations.as_flattened(), "/lab_manager"),
        9
    );
    assert_eq!(
        count_distinct(observations.as_flattened(), "/scientist/paper_method"),
        9
    );
    assert_eq!(
        count_distinct(
            &observations.clone().map(|[first, ..]| first),
            "/scientist/paper_title"
        ),
        3
    );
    for (part, fields) in [
        (
            "scientist",
            "paper_title paper_hypothesis paper_method paper_key_finding experiment_goal conversation_history current_protocol round_number max_rounds",
        ),
        (
            "lab_manager",
            "budget_total budget_remaining equipment_available equipment_booked reagents_in_stock reagents_out_of_stock staff_count time_limit_days",
        ),
    ] {
        let actual_fields: HashSet<_> = observations[0][0][part]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        assert_eq!(actual_fields, fields.split(' ').collect());
    }
}

#[test]
fn a_harder_lab_fails_more_checks_and_the_suggestion_raises_the_reward() {
    let mut checks = HashSet::new();
    for (difficulty, shortfalls) in [("easy", 0), ("medium", 2), ("hard", 4)] {
        for seed in 0..6 {
            let episode = start_lab_episode(SCENARIOS[seed % 3], difficulty, seed as u64);
            let answer = get_manager_response(&episode, get_reference_protocol(&episode));
            let failed = answer["infeasible"].as_array().unwrap();
            assert_eq!(failed.len(), shortfalls, "{answer}");
            checks.extend(failed.iter().map(Value::to_string));
            if shortfalls > 0 {
                let revised = propose_and_accept(
                    &episode,
                    replace_field(
                        &answer["suggestion"],
                        "action_type",
                        json!("revise_protocol"),
                    ),
                );
                assert_eq!(revised.info["reward_breakdown"]["feasibility"], 1.0);
                assert!(
                    revised.reward
                        > propose_and_accept(&episode, get_reference_protocol(&episode)).reward
                );
            }
        }
    }
    assert_eq!(checks.len(), 5);
}

#[test]
fn a_better_protocol_scores_higher_and_the_breakdown_adds_up() {
    let episode = start_lab_episode("ml_benchmark", "easy", 4);
    let best = get_reference_protocol(&episode);
    let best_reward = propose_and_accept(&episode, best.clone()).reward;
    assert!(best_reward > 10.0 && best_reward <= 10.5);
    let all_equipment = episode.observation()["lab_manager"]["equipment_available"].clone();
    for (field, worse) in [
        ("sample_size", json!(5)),
        ("sample_size", json!(100_000)),
        ("controls", json!([best["controls"][0]])),
        ("technique", json!("guessing")),
        ("duration_days", json!(300)),
        ("required_equipment", json!([])),
        ("required_equipment", all_equipment),
        ("required_reagents", json!(["unobtainium"])),
    ] {
        let reply = propose_and_accept(&episode, replace_field(&best, field, worse));
        let part = |name: &str| reply.info["reward_breakdown"][name].as_f64().unwrap();
        let sum = 10.0 * part("rigor") * part("feasibility") * part("fidelity")
            + part("efficiency_bonus");
        assert!(
            reply.reward < best_reward && (reply.reward - sum).abs() < 1e-9,
            "{field}"
        );
    }
    let mut slower = episode.clone();
    step_episode(
        &mut slower,
        json!({"action_type": "request_info", "questions": ["Costs?"]}),
    );
    assert!(propose_and_accept(&slower, best).reward < best_reward);
}

#[test]
fn every_proposal_uses_a_round_and_only_the_last_or_accept_ends_the_episode() {
    let mut episode = start_lab_episode("math_reasoning", "hard", 1);
    let accepted = step_episode(
        &mut episode.clone(),
        json!({"action_type": "accept", "sample_size": 0, "controls": []}),
    );
    assert_eq!((accepted.done, accepted.reward), (true, 0.0));
    let proposal = get_reference_protocol(&episode);
    for invalid in [json!(-1), json!("ten"), json!(1e300), json!([])] {
        assert!(
            step_episode(
                &mut episode,
                replace_field(&proposal, "sample_size", invalid)
            )
            .info
            .contains_key("error")
        );
    }
    assert!(
        step_episode(&mut episode, json!({"action_type": []}))
            .info
            .contains_key("error")
    );
    for round in 1..=6 {
        let reply = step_episode(&mut episode, proposal.clone());
        assert_eq!(reply.observation["scientist"]["round_number"], round);
        assert_eq!(reply.done, round == 6);
    }
}
