//! Checks that the store opens, and loads its other sessions, whatever one session's files contain.
//!
//! An input is a session's file, a line of `-`, and its episode's log.

use std::sync::LazyLock;

use gradebox::internal::episode::Replay;
use gradebox::internal::episode::{LogEntry, Owner};
use gradebox::internal::store::{ListQuery, RecordKey, SessionLabels, Store};

/// The file of a session that is never corrupted.
static VALID_SESSION: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let dir = crate::create_directory([]);
    let store = Store::open(&dir).unwrap();
    store
        .save_session(&create_key("valid"), SessionLabels::default())
        .unwrap();
    dir.read("sessions/valid.json").unwrap()
});

fn create_key(id: &str) -> RecordKey {
    Owner::default().to_key(id.parse().unwrap())
}

pub fn check_input(bytes: &[u8]) {
    let Some(separator_index) = bytes.windows(3).position(|window| window == b"\n-\n") else {
        return;
    };
    let (session, log) = (&bytes[..separator_index], &bytes[separator_index + 3..]);
    let dir = crate::create_directory([
        ("sessions/valid.json", &VALID_SESSION[..]),
        ("sessions/s.json", session),
        ("assistants/s.json", session),
        ("episodes/e-1.jsonl", log),
        ("outcomes/2026-01-01.jsonl", log),
    ]);
    let store = Store::open(&dir).unwrap();
    store.load_session(&create_key("valid")).unwrap();
    drop(store.list_sessions(&ListQuery::default()));
    drop(store.load_session(&create_key("s")));
    drop(store.load_outcome(&create_key("2026-01-01-0")));
    let episode = "e-1".parse().unwrap();
    if let Ok(log) = store.load_episode(&episode) {
        Replay::new(episode, log);
    }

    // An acknowledged step can be read back, regardless of the log's earlier contents.
    let step = LogEntry {
        action: "the step".into(),
        ..LogEntry::default()
    };
    if store.append_step(&create_key("s"), &step).is_ok() {
        let summary = store.get_session_summary(&create_key("s")).unwrap();
        assert_eq!(store.read_last_entry(&summary).unwrap(), step);
    }
    assert!(store.delete_session(&create_key("s")).unwrap());
    store.load_session(&create_key("valid")).unwrap();
}
