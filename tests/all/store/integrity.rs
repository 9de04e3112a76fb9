//! Every changed byte and every truncation of a store's files: damage is reported, a torn write is
//! dropped, and no outcome id is used twice.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use gradebox::internal::{episode::*, store::*};
use serde_json::json;
use tempfile::TempDir;

use super::{
    open_dir, parse_id,
    records::{create_entry, create_key, create_outcome, get_log_path, open_store, record_episode},
};
use crate::support::list_files_recursively;

/// A short step that has every kind of JSON token.
fn create_step(step_count: u32) -> LogEntry {
    let action = json!([-1.5e-30, "é\u{1}\"", true, null]);
    LogEntry {
        action,
        ..create_entry(step_count)
    }
}

/// Returns a directory whose session `a` has an episode with two steps, and that episode's id.
fn create_episode() -> (TempDir, Id) {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    let start = Some(EpisodeStart {
        session_id: parse_id("a"),
        owner: Owner::default(),
        setup: Setup::default(),
        engine: "engine".into(),
        settings: json!(null),
    });
    let reset = LogEntry {
        start,
        ..create_step(0)
    };
    let episode_id = store.start_episode(&create_key("a"), SessionLabels::default(), &reset);
    for step_count in 1..=2 {
        store
            .append_step(&create_key("a"), &create_step(step_count))
            .unwrap();
    }
    (directory, parse_id(&episode_id.unwrap()))
}

fn open_read_only(directory: &TempDir) -> Store {
    Store::open_read_only(&open_dir(directory.path()).unwrap()).unwrap()
}

fn find_only_file(directory: &TempDir, subdirectory: &str) -> PathBuf {
    let [path] = list_files_recursively(&directory.path().join(subdirectory))
        .try_into()
        .unwrap();
    path
}

fn record_outcome(store: &Store, solution: &str) -> String {
    let outcome = create_outcome(Owner::default(), solution);
    store.record_outcomes(&[outcome]).unwrap().remove(0)
}

/// Replaces each byte of the file at `path` in five ways, and calls `check` after each change with
/// the offset and whether the change only replaced the final newline with a zero.
fn change_each_byte(path: &Path, mut check: impl FnMut(usize, bool)) {
    use std::os::unix::fs::FileExt;
    let original = fs::read(path).unwrap();
    let file = fs::File::options().write(true).open(path).unwrap();
    for (offset, &byte) in original.iter().enumerate() {
        for replacement in [byte ^ 1, byte ^ 0x20, byte ^ 0x80, b'\n', 0] {
            if replacement != byte {
                file.write_all_at(&[replacement], offset as u64).unwrap();
                check(offset, replacement == 0 && offset + 1 == original.len());
            }
        }
        file.write_all_at(&[byte], offset as u64).unwrap();
    }
}

fn is_damaged<T>(result: &Result<T, StoreError>) -> bool {
    matches!(result, Err(StoreError::Damaged { .. }))
}

#[test]
fn any_changed_byte_in_a_log_is_reported_and_no_step_is_dropped() {
    let (directory, episode_id) = create_episode();
    let store = open_store(&directory);
    let summary = store.get_session_summary(&create_key("a")).unwrap();
    let expected = store.load_episode(&episode_id).unwrap();
    change_each_byte(
        &get_log_path(&directory, &episode_id),
        |offset, is_harmless| {
            match store.load_episode(&episode_id) {
                Ok(actual) => assert!(is_harmless && actual == expected, "offset {offset}"),
                result => assert!(is_damaged(&result), "offset {offset}"),
            }
            match store.read_last_entry(&summary) {
                Ok(actual) => assert_eq!(&actual, expected.last_entry(), "offset {offset}"),
                result => assert!(is_damaged(&result), "offset {offset}"),
            }
        },
    );
}

#[test]
fn any_changed_byte_in_a_session_or_an_assistant_is_reported() {
    let (directory, _) = create_episode();
    open_store(&directory)
        .create_assistant(Owner::default(), "model".into())
        .unwrap();
    for subdirectory in ["sessions", "assistants"] {
        change_each_byte(&find_only_file(&directory, subdirectory), |offset, _| {
            let errors = format!("{:?}", open_read_only(&directory).load_errors());
            assert!(
                errors.contains(subdirectory),
                "{subdirectory}, offset {offset}"
            );
        });
    }
}

#[test]
fn any_changed_byte_in_an_outcome_is_reported_and_affects_no_other_outcome() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    let solutions = ["first", "second"];
    let outcome_ids = solutions.map(|solution| record_outcome(&store, solution));
    let path = find_only_file(&directory, "outcomes");
    let first_line_length = fs::read_to_string(&path).unwrap().find('\n').unwrap() + 1;
    change_each_byte(&path, |offset, is_harmless| {
        let changed_index = usize::from(offset >= first_line_length);
        for (index, outcome_id) in outcome_ids.iter().enumerate() {
            let result = store.load_outcome(&create_key(outcome_id));
            match index == changed_index && !is_harmless {
                true => assert!(is_damaged(&result), "offset {offset}: {result:?}"),
                false => assert_eq!(result.unwrap().solution, solutions[index]),
            }
        }
    });
}

#[test]
fn an_append_never_removes_a_record_whose_end_is_damaged() {
    for damaged_byte_count in [1, 2, 20] {
        let directory = TempDir::new().unwrap();
        let store = open_store(&directory);
        let damaged_id = record_outcome(&store, "first");
        let path = find_only_file(&directory, "outcomes");
        let mut damaged = fs::read(&path).unwrap();
        let offset = damaged.len() - damaged_byte_count;
        damaged[offset..].fill(0x0b);
        fs::write(&path, &damaged).unwrap();
        let new_id = record_outcome(&store, "second");
        assert!(fs::read(&path).unwrap().starts_with(&damaged));
        assert!(is_damaged(&store.load_outcome(&create_key(&damaged_id))));
        assert_eq!(
            store.load_outcome(&create_key(&new_id)).unwrap().solution,
            "second"
        );
    }
}

#[test]
fn a_log_torn_at_any_offset_keeps_its_complete_records_and_accepts_appends() {
    let (directory, episode_id) = create_episode();
    let (store, path) = (
        open_store(&directory),
        get_log_path(&directory, &episode_id),
    );
    let original = fs::read(&path).unwrap();
    let reset_length = original.iter().position(|byte| *byte == b'\n').unwrap();
    for length in 0..original.len() {
        // Blocks that were allocated but never written read as zeros.
        let zeros = vec![0; length % 2 * 5000];
        fs::write(&path, [&original[..length], &zeros].concat()).unwrap();
        if length < reset_length {
            // The first line is written atomically, so it cannot be torn.
            assert!(
                is_damaged(&store.load_episode(&episode_id)),
                "length {length}"
            );
            continue;
        }
        let step_count = original[..=length]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count()
            - 1;
        assert_eq!(
            store.load_episode(&episode_id).unwrap().steps.len(),
            step_count
        );
        for number in step_count as u32 + 1..=3 {
            store
                .append_step(&create_key("a"), &create_step(number))
                .unwrap();
        }
        assert_eq!(
            store.load_episode(&episode_id).unwrap().steps,
            [1, 2, 3].map(create_step)
        );
    }
}

#[test]
fn an_outcome_id_is_not_reused_after_truncation_at_any_offset_or_removal() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    let first_id = record_outcome(&store, "first");
    let path = find_only_file(&directory, "outcomes");
    let original = fs::read(&path).unwrap();
    let mut used_ids = HashSet::from([first_id.clone()]);
    for length in 0..original.len() {
        match length {
            0 => fs::remove_file(&path).unwrap(),
            _ => fs::write(&path, &original[..length]).unwrap(),
        }
        let new_id = record_outcome(&store, "second");
        assert_eq!(
            store.load_outcome(&create_key(&new_id)).unwrap().solution,
            "second"
        );
        assert!(used_ids.insert(new_id));
        let result = store.load_outcome(&create_key(&first_id));
        match length + 1 == original.len() {
            true => assert_eq!(result.unwrap().solution, "first"),
            false => assert!(matches!(result, Err(StoreError::OutcomeNotFound(_)))),
        }
    }
}

#[test]
fn a_store_that_was_converted_to_crlf_is_intact() {
    let directory = TempDir::new().unwrap();
    let episode_id = record_episode(&open_store(&directory), &create_key("a"), 2);
    for path in list_files_recursively(directory.path()) {
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replace('\n', "\r\n")).unwrap();
    }
    let store = open_store(&directory);
    assert!(store.load_errors().is_empty());
    assert_eq!(
        store.load_episode(&episode_id).unwrap().steps,
        [1, 2].map(create_entry)
    );
}
