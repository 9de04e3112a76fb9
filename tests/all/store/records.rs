//! A complete store: logs, the index, outcomes, and recovery from crashes and damage.

use std::{
    fs,
    io::Write,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    thread,
};

use gradebox::internal::{episode::*, store::*};
use serde_json::{json, value::to_raw_value};
use tempfile::TempDir;

use super::{open_dir, parse_id};

pub fn open_store(directory: &TempDir) -> Store {
    Store::open(&open_dir(directory.path()).unwrap()).unwrap()
}

pub fn create_key(name: &str) -> RecordKey {
    Owner::default().to_key(parse_id(name))
}

pub fn create_entry(count: u32) -> LogEntry {
    LogEntry {
        time: Time(100.0 + f64::from(count)),
        // Longer than the first window in which the last line is searched for.
        action: json!("x".repeat(5000)),
        progress: Progress {
            step_count: count,
            ..Progress::default()
        },
        usage: Usage {
            input_tokens: count.into(),
            output_tokens: 0,
        },
        ..LogEntry::default()
    }
}

/// Records an episode of `step_count` steps, and returns its id.
pub fn record_episode(store: &Store, key: &RecordKey, step_count: u32) -> Id {
    let start = Some(EpisodeStart {
        session_id: key.id.clone(),
        owner: key.owner.clone(),
        setup: Setup::default(),
        engine: "engine".into(),
        settings: json!(null),
    });
    let episode = store.start_episode(
        key,
        SessionLabels::default(),
        &LogEntry {
            start,
            ..create_entry(0)
        },
    );
    (1..=step_count).for_each(|count| store.append_step(key, &create_entry(count)).unwrap());
    parse_id(&episode.unwrap())
}

pub fn create_outcome(owner: Owner, solution: &str) -> Outcome {
    Outcome {
        version: FormatVersion,
        time: Time(1.0),
        owner,
        engine: "engine".into(),
        solution: solution.into(),
        result: to_raw_value(&json!({"passed": true})).unwrap(),
    }
}

pub fn get_log_path(directory: &TempDir, episode: &Id) -> PathBuf {
    directory.path().join(format!("episodes/{episode}.jsonl"))
}

pub fn append_text(file: &Path, text: &str) {
    let mut file = fs::OpenOptions::new().append(true).open(file).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_step_writes_only_its_log_and_the_summary_is_updated_from_it() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    record_episode(&store, &create_key("a"), 3);
    record_episode(&store, &create_key("a"), 0);
    let file = || fs::read(directory.path().join("sessions/a.json")).unwrap();
    let before = file();
    store
        .append_step(&create_key("a"), &create_entry(1))
        .unwrap();
    assert_eq!(file(), before);
    let listed = store.get_session_summary(&create_key("a")).unwrap();
    drop(store);
    let store = open_store(&directory);
    let Session {
        summary, messages, ..
    } = store.load_session(&create_key("a")).unwrap();
    assert_eq!(summary, listed);
    assert_eq!(store.list_sessions(&ListQuery::default()).rows, [listed]);
    assert_eq!(
        (summary.usage.input_tokens, summary.update_time),
        (4, Time(101.0))
    );
    assert_eq!((messages.len(), summary.episode_count), (3, 2));
}

#[test]
fn a_torn_last_line_is_dropped_and_the_episode_continues() {
    let directory = TempDir::new().unwrap();
    let episode = record_episode(&open_store(&directory), &create_key("a"), 2);
    append_text(
        &get_log_path(&directory, &episode),
        &r#"{"version":1,"ti"#.repeat(1000),
    );
    let store = open_store(&directory);
    assert!(store.load_errors().is_empty());
    assert_eq!(store.load_episode(&episode).unwrap().steps.len(), 2);
    store
        .append_step(&create_key("a"), &create_entry(3))
        .unwrap();
    assert_eq!(
        store.load_episode(&episode).unwrap().steps,
        [1, 2, 3].map(create_entry)
    );
}

#[test]
fn damaged_files_are_named_kept_and_hide_no_other() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    let [intact, damaged_log, damaged_file] =
        ["good", "log", "file"].map(|name| record_episode(&store, &create_key(name), 1));
    drop(store);
    append_text(&get_log_path(&directory, &damaged_log), "nonsense\n");
    fs::write(directory.path().join("sessions/file.json"), "{").unwrap();
    let store = open_store(&directory);
    let errors = format!("{:?}", store.load_errors());
    assert!(errors.contains("sessions/file.json") && errors.contains(damaged_log.as_str()));
    assert_eq!(store.delete_orphan_logs().unwrap(), 0);
    assert!(store.load_episode(&intact).is_ok() && store.load_episode(&damaged_file).is_ok());
    assert!(
        store
            .load_episode(&damaged_log)
            .unwrap_err()
            .to_string()
            .contains("line 3")
    );
    assert!(matches!(
        store.get_session_summary(&create_key("file")),
        Err(StoreError::Damaged { .. })
    ));
    assert_eq!(store.session_count(), 2);
    assert!(store.delete_session(&create_key("file")).unwrap());
}

#[test]
fn episodes_are_deleted_with_their_session_even_after_a_crash() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    let [a, b, c] = ["a", "b", "c"].map(|name| record_episode(&store, &create_key(name), 1));
    assert!(
        store.delete_session(&create_key("a")).unwrap() && !get_log_path(&directory, &a).exists()
    );
    drop(store);
    fs::remove_file(directory.path().join("sessions/b.json")).unwrap();
    let store = open_store(&directory);
    record_episode(&store, &create_key("b"), 0);
    assert!(matches!(
        store.load_episode(&b),
        Err(StoreError::EpisodeNotFound(_))
    ));
    assert_eq!(store.delete_orphan_logs().unwrap(), 1);
    assert!(!get_log_path(&directory, &b).exists() && get_log_path(&directory, &c).exists());
}

#[test]
fn a_second_writer_is_refused_and_a_reader_is_not() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    record_episode(&store, &create_key("a"), 0);
    let directory = open_dir(directory.path()).unwrap();
    assert!(matches!(Store::open(&directory), Err(StoreError::Locked)));
    let reader = Store::open_read_only(&directory).unwrap();
    assert_eq!(reader.session_count(), 1);
    assert!(matches!(
        reader.delete_session(&create_key("a")),
        Err(StoreError::ReadOnly)
    ));
}

#[test]
fn symbolic_links_do_not_lead_outside_a_store() {
    let (directory, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let store = open_store(&directory);
    let episode = record_episode(&store, &create_key("a"), 0);
    let moved = outside.path().join("log");
    fs::rename(get_log_path(&directory, &episode), &moved).unwrap();
    symlink(&moved, get_log_path(&directory, &episode)).unwrap();
    let before = fs::read(&moved).unwrap();
    assert!(
        store.load_episode(&episode).is_err()
            && store
                .append_step(&create_key("a"), &create_entry(1))
                .is_err()
    );
    assert_eq!(fs::read(&moved).unwrap(), before);

    let linked = TempDir::new().unwrap();
    symlink(outside.path(), linked.path().join("sessions")).unwrap();
    assert!(Store::open(&open_dir(linked.path()).unwrap()).is_err());
}

#[test]
fn ties_break_by_id_on_every_page() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    for name in ["d", "b", "e", "a", "c"] {
        record_episode(&store, &create_key(name), 0);
    }
    for desc in [true, false] {
        let page = |page| ListQuery {
            page,
            page_size: 2,
            desc,
            ..ListQuery::default()
        };
        let rows = (1..=4).flat_map(|number| store.list_sessions(&page(number)).rows);
        assert_eq!(
            rows.map(|row| row.session_id.to_string())
                .collect::<String>(),
            "abcde"
        );
    }
}

#[test]
fn concurrently_written_outcomes_are_each_found_by_id() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    let outcome = |solution: String| create_outcome(Owner::default(), &solution);
    let write = |writer: u32| {
        let sources = [format!("a{writer}"), format!("bb\n{writer}")];
        let ids = store
            .record_outcomes(&sources.clone().map(outcome))
            .unwrap();
        let found = ids
            .iter()
            .map(|name| store.load_outcome(&create_key(name)).unwrap().solution);
        assert_eq!(found.collect::<Vec<_>>(), sources);
        let (day, _) = ids[0].rsplit_once('-').unwrap();
        assert!(matches!(
            store.load_outcome(&create_key(&format!("{day}-1"))),
            Err(StoreError::OutcomeNotFound(_))
        ));
    };
    thread::scope(|scope| (0..16).for_each(|writer| drop(scope.spawn(move || write(writer)))));
}

#[test]
fn a_starting_episode_is_not_deleted_as_an_orphan() {
    let directory = TempDir::new().unwrap();
    let store = open_store(&directory);
    thread::scope(|scope| {
        let starter = scope.spawn(|| {
            (0..20).for_each(|number| {
                drop(record_episode(&store, &create_key(&number.to_string()), 1))
            });
        });
        while !starter.is_finished() {
            assert_eq!(store.delete_orphan_logs().unwrap(), 0);
        }
    });
}
