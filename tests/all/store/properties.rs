//! Property tests: every record round-trips, and damage to one file affects no other.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` select a longer or a different search.

use std::{collections::BTreeMap, fs};

use gradebox::internal::{episode::*, store::*};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json, value::to_raw_value};
use tempfile::TempDir;

use super::{
    parse_id,
    records::{
        append_text, create_entry, create_key, create_outcome, get_log_path, open_store,
        record_episode,
    },
};

fn any_json() -> impl Strategy<Value = Value> {
    let text = || vec(any::<char>(), 0..12).prop_map(String::from_iter);
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
        // Near the sizes of the windows in which the last line is searched for.
        (3700..4200_usize, 0..2_usize)
            .prop_map(|(length, window_index)| "x".repeat(length + window_index * 12_288).into()),
    ];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

#[derive(Clone, Debug)]
enum Event {
    Reset,
    Step,
    Delete,
    /// A crash halfway through an append, and a restart.
    Crash,
}

fn any_event() -> impl Strategy<Value = Event> {
    use Event::*;
    prop_oneof![2 => Just(Reset), 4 => Just(Step), 1 => Just(Delete), 1 => Just(Crash)]
}

/// Returns keys that differ only in letter case or owner.
fn create_similar_keys() -> Vec<RecordKey> {
    let owners = [Owner::default(), "a".parse().unwrap()];
    Vec::from_iter(
        owners
            .iter()
            .flat_map(|owner| ["a", "A"].map(|name| owner.to_key(parse_id(name)))),
    )
}

/// Generates an offset, a length, and the bytes that replace that range of a file.
fn any_damage() -> impl Strategy<Value = (Index, usize, Vec<u8>)> {
    let tokens = [
        "\n",
        "null",
        "-1",
        "4294967295",
        "1e999",
        "\"../a\"",
        "[",
        "\u{feff}",
    ];
    let bytes = prop_oneof![
        vec(any::<u8>(), 0..4),
        prop::sample::select(tokens.to_vec()).prop_map(Vec::from),
        Just(b"[".repeat(100_000)),
    ];
    (
        any::<Index>(),
        prop_oneof![4 => 0..8_usize, 1 => Just(1 << 20)],
        bytes,
    )
}

fn create_outcome_with_result(result: &Value) -> Outcome {
    Outcome {
        result: to_raw_value(result).unwrap(),
        ..create_outcome(Owner::default(), &result.to_string())
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_step_or_outcome_round_trips(values in vec(any_json(), 1..4), reward: f64) {
        let directory = TempDir::new().unwrap();
        let store = open_store(&directory);
        let episode = record_episode(&store, &create_key("a"), 0);
        let mut steps = Vec::new();
        for (value, count) in values.iter().zip(1..) {
            let reply = StepResult { observation: value.clone(), reward, ..StepResult::default() };
            let entry = LogEntry { action: json!([value]), state: value.clone(), reply, ..create_entry(count) };
            store.append_step(&create_key("a"), &entry).unwrap();
            prop_assert_eq!(&store.read_last_entry(&store.get_session_summary(&create_key("a"))?)?, &entry);
            steps.push(entry);
        }
        prop_assert_eq!(store.load_episode(&episode)?.steps, steps);
        let ids = store.record_outcomes(&Vec::from_iter(values.iter().map(create_outcome_with_result)))?;
        for (name, value) in ids.iter().zip(&values) {
            prop_assert_eq!(&store.load_outcome(&create_key(name))?.result.get().parse::<Value>()?, value);
        }
    }

    #[test]
    fn any_event_sequence_matches_a_map_model(history in vec((any_event(), 0..4_usize), 0..24)) {
        let (directory, keys) = (TempDir::new().unwrap(), create_similar_keys());
        let mut store = open_store(&directory);
        // Each session's episodes, with their numbers of steps.
        let mut model = BTreeMap::<&RecordKey, Vec<(Id, u32)>>::new();
        for (event, target_index) in history {
            let key = &keys[target_index];
            let current = model.get_mut(key).and_then(|episodes| episodes.last_mut());
            match (event, current) {
                (Event::Reset, _) => model.entry(key).or_default().push((record_episode(&store, key, 0), 0)),
                (Event::Step, None) => prop_assert!(store.append_step(key, &create_entry(1)).is_err()),
                (Event::Step, Some((_, steps))) => {
                    *steps += 1;
                    store.append_step(key, &create_entry(*steps))?;
                }
                (Event::Delete, _) => {
                    prop_assert_eq!(store.delete_session(key)?, model.remove(key).is_some());
                }
                (Event::Crash, current) => {
                    drop(store);
                    if let Some((episode, _)) = current {
                        append_text(&get_log_path(&directory, episode), r#"{"version":1,"ti"#);
                    }
                    store = open_store(&directory);
                    prop_assert!(store.load_errors().is_empty() && store.delete_orphan_logs()? == 0);
                }
            }
        }
        let listed = store.list_sessions(&ListQuery::default());
        prop_assert_eq!(listed.total, model.len());
        let logs = fs::read_dir(directory.path().join("episodes"))?.count();
        prop_assert_eq!(logs, model.values().flatten().count());
        for (key, episodes) in model {
            let session = store.load_session(key)?;
            prop_assert!(listed.rows.contains(&session.summary));
            let tokens: u32 = episodes.iter().map(|(_, steps)| steps).sum();
            prop_assert_eq!(session.summary.usage.input_tokens, u64::from(tokens));
            for (index, (episode, steps)) in episodes.iter().enumerate() {
                prop_assert_eq!(&session.episodes[index], episode.as_str());
                prop_assert!(store.load_episode(episode)?.steps.into_iter().eq((1..=*steps).map(create_entry)));
            }
        }
    }

    #[test]
    fn damage_to_one_file_affects_no_other(target_index in 0..4_usize, damage in vec(any_damage(), 1..3)) {
        let directory = TempDir::new().unwrap();
        let store = open_store(&directory);
        let [intact_id, damaged_id] = ["good", "bad"].map(|name| record_episode(&store, &create_key(name), 0));
        store.append_step(&create_key("bad"), &LogEntry { action: json!({}), ..create_entry(1) })?;
        let assistant = store.create_assistant(Owner::default(), "model".into())?.id;
        let outcome_id = store.record_outcomes(&[create_outcome_with_result(&json!({"verdict": "accepted"}))])?.remove(0);
        let expected = (store.load_session(&create_key("good"))?, store.load_episode(&intact_id)?);
        drop(store);
        let file = [
            "sessions/bad.json".to_owned(),
            format!("episodes/{damaged_id}.jsonl"),
            format!("assistants/{assistant}.json"),
            format!("outcomes/{}.jsonl", outcome_id.rsplit_once('-').unwrap().0),
        ][target_index].clone();
        let mut bytes = fs::read(directory.path().join(&file))?;
        for (offset, length, new) in damage {
            let offset = offset.index(bytes.len() + 1);
            bytes.splice(offset..bytes.len().min(offset + length), new);
        }
        fs::write(directory.path().join(&file), &bytes)?;

        let store = open_store(&directory);
        store.delete_orphan_logs()?;
        prop_assert_eq!((store.load_session(&create_key("good"))?, store.load_episode(&intact_id)?), expected);
        prop_assert!(fs::read(directory.path().join(&file))? == bytes, "{} was changed", file);
        prop_assert!(get_log_path(&directory, &damaged_id).exists(), "damage to {} deleted the log", file);
        let errors = [
            store.load_session(&create_key("bad")).err(),
            store.load_episode(&damaged_id).err(),
            store.load_outcome(&create_key(&outcome_id)).err(),
        ];
        for error in errors.iter().flatten().chain(store.load_errors()) {
            prop_assert!(!matches!(error, StoreError::Io { .. }), "{}", error);
        }
        prop_assert!(store.delete_session(&create_key("bad"))?);
        let new_outcome_id = store.record_outcomes(&[create_outcome_with_result(&json!(1))])?.remove(0);
        prop_assert_eq!(store.load_outcome(&create_key(&new_outcome_id))?.solution, "1");
    }
}
