//! A plain directory of sessions: save, load, list, exists and delete.

use std::{error::Error, fs, io, os::unix::fs::symlink, sync::Barrier, thread};

use gradebox::store::{SessionFolder, StoreError, StoredSession};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{open_dir, parse_id};

fn create_session_directory() -> (TempDir, SessionFolder) {
    let directory = TempDir::new().unwrap();
    let sessions = SessionFolder::new(open_dir(directory.path())).unwrap();
    (directory, sessions)
}

fn create_session(name: &str) -> StoredSession {
    StoredSession {
        messages: vec![json!("hello"), json!({"role": "user", "content": "é\n"})],
        input_tokens: 10,
        output_tokens: u64::MAX,
        ..StoredSession::new(parse_id(name))
    }
}

#[test]
fn a_saved_session_is_one_file_with_every_field_and_round_trips() {
    let (directory, sessions) = create_session_directory();
    let saved = create_session("Alpha");
    sessions.save(&saved).unwrap();
    assert_eq!(sessions.load(&parse_id("Alpha")).unwrap(), saved);
    assert!(sessions.exists(&parse_id("Alpha")) && !sessions.exists(&parse_id("alpha")));
    let file: Value =
        serde_json::from_slice(&fs::read(directory.path().join("Alpha.json")).unwrap()).unwrap();
    let fields: Vec<_> = file.as_object().unwrap().keys().cloned().collect();
    let expected = "version session_id name assistant_id messages input_tokens output_tokens \
                    create_time update_time episodes";
    assert_eq!(fields.join(" "), expected);
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn a_list_is_sorted_and_ignores_foreign_files() {
    let (directory, sessions) = create_session_directory();
    for name in ["c", "a", "b"] {
        sessions.save(&create_session(name)).unwrap();
    }
    for (name, text) in [
        ("notes.txt", "x"),
        ("a b.json", "x"),
        ("package.json", "{}"),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    fs::create_dir(directory.path().join("directory.json")).unwrap();
    assert_eq!(sessions.list().unwrap(), ["a", "b", "c"].map(parse_id));
}

#[test]
fn a_missing_directory_is_empty() {
    let (directory, _) = create_session_directory();
    let sessions = SessionFolder::new(open_dir(&directory.path().join("missing"))).unwrap();
    assert_eq!(sessions.list().unwrap(), []);
    assert!(!sessions.exists(&parse_id("a")) && !sessions.delete(&parse_id("a")).unwrap());
}

#[test]
fn loading_a_missing_session_is_a_typed_error_that_names_it() {
    let error = create_session_directory()
        .1
        .load(&parse_id("ghost"))
        .unwrap_err();
    assert!(
        matches!(&error, StoreError::SessionNotFound(missing) if *missing == parse_id("ghost"))
    );
    assert_eq!(error.to_string(), "Session not found: ghost");
}

#[test]
fn exactly_one_concurrent_delete_returns_true() {
    let (_directory, sessions) = create_session_directory();
    for _ in 0..20 {
        sessions.save(&create_session("a")).unwrap();
        let barrier = Barrier::new(8);
        let delete = || {
            barrier.wait();
            usize::from(sessions.delete(&parse_id("a")).unwrap())
        };
        let deleted_count: usize = thread::scope(|scope| {
            let threads = [(); 8].map(|()| scope.spawn(delete));
            threads.map(|thread| thread.join().unwrap()).iter().sum()
        });
        assert_eq!(deleted_count, 1);
        assert!(!sessions.exists(&parse_id("a")) && !sessions.delete(&parse_id("a")).unwrap());
    }
}

#[test]
fn any_other_failure_to_delete_is_a_typed_error_with_its_cause() {
    let (directory, sessions) = create_session_directory();
    fs::create_dir(directory.path().join("locked.json")).unwrap();
    let error = sessions.delete(&parse_id("locked")).unwrap_err();
    assert!(matches!(error, StoreError::SessionDelete { .. }));
    assert!(error.source().unwrap().is::<io::Error>());
}

#[test]
fn a_damaged_or_newer_file_is_named_and_hides_no_other() {
    let (directory, sessions) = create_session_directory();
    sessions.save(&create_session("good")).unwrap();
    fs::write(directory.path().join("cut.json"), r#"{"version":1,"sess"#).unwrap();
    fs::write(
        directory.path().join("new.json"),
        r#"{"version":2,"session_id":"new"}"#,
    )
    .unwrap();
    assert_eq!(
        sessions.list().unwrap(),
        ["cut", "good", "new"].map(parse_id)
    );
    let error = |name| sessions.load(&parse_id(name)).unwrap_err().to_string();
    assert!(error("cut").contains("cut.json is damaged"));
    assert!(error("new").contains("format version 2"));
}

#[test]
fn a_session_that_could_not_be_read_back_is_refused() {
    let (_directory, sessions) = create_session_directory();
    let mut deep = create_session("deep");
    deep.messages
        .push((0..200).fold(json!(1), |inner, _| json!([inner])));
    assert!(matches!(sessions.save(&deep), Err(StoreError::TooLarge(_))));
    assert!(!sessions.exists(&parse_id("deep")));
}

#[test]
fn a_symbolic_link_does_not_lead_outside() {
    let ((directory, inside), (other, outside)) =
        (create_session_directory(), create_session_directory());
    let secret = create_session("link");
    outside.save(&secret).unwrap();
    symlink(
        other.path().join("link.json"),
        directory.path().join("link.json"),
    )
    .unwrap();
    assert!(inside.load(&parse_id("link")).is_err());
    assert_eq!(inside.list().unwrap(), []);
    inside.save(&StoredSession::new(parse_id("link"))).unwrap();
    assert!(inside.delete(&parse_id("link")).unwrap());
    assert_eq!(outside.load(&parse_id("link")).unwrap(), secret);
}
