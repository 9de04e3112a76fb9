//! Isolation between owners: storage quotas, and outcome ids that reveal nothing.

use std::{fs, thread};

use gradebox::internal::{episode::Owner, model::ByteSize, store::*};
use tempfile::TempDir;

use super::{
    parse_id,
    records::{create_entry, create_outcome, open_store, record_episode},
};
use crate::support::list_files_recursively;

fn parse_owner(name: &str) -> Owner {
    name.parse().unwrap()
}

fn open_with_quota(directory: &TempDir, quota: ByteSize) -> Store {
    let mut store = open_store(directory);
    store.set_quota(Some(quota));
    store
}

fn record_outcome(store: &Store, owner: &Owner, size: usize) -> Result<String, StoreError> {
    let outcome = create_outcome(owner.clone(), &"#".repeat(size));
    Ok(store.record_outcomes(&[outcome])?.remove(0))
}

#[track_caller]
fn assert_quota_exceeded<T: std::fmt::Debug>(result: Result<T, StoreError>) {
    let error = result.unwrap_err();
    assert!(matches!(error, StoreError::QuotaExceeded { .. }), "{error}");
    assert!(error.to_string().contains("--storage-quota"));
}

#[test]
fn stored_bytes_survive_a_restart_and_deletion_releases_them() {
    let directory = TempDir::new().unwrap();
    let (store, ada) = (open_store(&directory), parse_owner("ada"));
    let session = ada.to_key(parse_id("a"));
    record_outcome(&store, &ada, 1000).unwrap();
    let outcome_bytes = store.get_stored_bytes(&ada).unwrap();
    let outcome_file = &list_files_recursively(&directory.path().join("outcomes"))[0];
    assert_eq!(outcome_bytes.0, fs::metadata(outcome_file).unwrap().len());
    let assistant = store.create_assistant(ada.clone(), "model".into()).unwrap();
    record_episode(&store, &session, 3);
    record_episode(&store, &session, 1);
    record_episode(&store, &parse_owner("bob").to_key(parse_id("a")), 1);
    let stored_bytes = store.get_stored_bytes(&ada).unwrap();
    // An assistant, a session, and logs of four and two lines of 5 KB.
    assert_eq!(stored_bytes.0 - outcome_bytes.0, (1 + 1 + 6 + 3) * 4096);

    drop(store);
    let store = open_store(&directory);
    assert_eq!(store.get_stored_bytes(&ada), Some(stored_bytes));
    store.delete_session(&session).unwrap();
    store.delete_assistant(&ada.to_key(assistant.id)).unwrap();
    assert_eq!(store.get_stored_bytes(&ada), Some(outcome_bytes));
}

#[test]
fn every_write_past_the_quota_is_refused_and_other_owners_are_unaffected() {
    let directory = TempDir::new().unwrap();
    let (store, ada) = (
        open_with_quota(&directory, ByteSize::kib(16)),
        parse_owner("ada"),
    );
    let session = ada.to_key(parse_id("a"));
    let episode_id = record_episode(&store, &session, 1);
    let file_count = list_files_recursively(directory.path()).len();
    assert_quota_exceeded(store.check_quota(&ada, 1));
    assert_quota_exceeded(store.append_step(&session, &create_entry(2)));
    assert_quota_exceeded(store.start_episode(
        &session,
        SessionLabels::default(),
        &create_entry(0),
    ));
    assert_quota_exceeded(store.save_session(&ada.to_key(parse_id("b")), SessionLabels::default()));
    assert_quota_exceeded(store.create_assistant(ada.clone(), "model".into()));
    assert_quota_exceeded(record_outcome(&store, &ada, 0));
    assert_eq!(list_files_recursively(directory.path()).len(), file_count);
    assert_eq!(
        store.load_episode(&episode_id).unwrap().steps,
        [create_entry(1)]
    );

    record_episode(&store, &parse_owner("bob").to_key(parse_id("a")), 1);
    record_episode(&store, &Owner::default().to_key(parse_id("a")), 5);
    store.delete_session(&session).unwrap();
    record_episode(&store, &session, 1);
}

#[test]
fn concurrent_writes_stay_within_the_quota_and_removing_outcomes_frees_it() {
    let directory = TempDir::new().unwrap();
    let (store, ada) = (
        open_with_quota(&directory, ByteSize(55_000)),
        parse_owner("ada"),
    );
    let write = || record_outcome(&store, &ada, 10_000).is_ok();
    let success_count = thread::scope(|scope| {
        let writers = Vec::from_iter((0..16).map(|_| scope.spawn(write)));
        writers
            .into_iter()
            .map(|writer| u32::from(writer.join().unwrap()))
            .sum::<u32>()
    });
    assert_eq!(success_count, 5);
    let outcome_file = &list_files_recursively(&directory.path().join("outcomes"))[0];
    let size = fs::metadata(outcome_file).unwrap().len();
    assert_eq!(store.get_stored_bytes(&ada), Some(ByteSize(size)));
    fs::remove_file(outcome_file).unwrap();
    assert!(write());
}

#[test]
fn an_outcome_id_does_not_depend_on_other_owners_and_is_useless_to_them() {
    let (ada, bob) = (parse_owner("ada"), parse_owner("bob"));
    let offsets = [0, 12_345].map(|other_size| {
        let directory = TempDir::new().unwrap();
        let store = open_store(&directory);
        record_outcome(&store, &ada, other_size).unwrap();
        record_outcome(&store, &Owner::default(), other_size).unwrap();
        let outcome_id = record_outcome(&store, &bob, 0).unwrap();
        assert!(
            store
                .load_outcome(&bob.to_key(parse_id(&outcome_id)))
                .is_ok()
        );
        let (location, _nonce) = outcome_id.split_once('_').unwrap();
        for key in [
            ada.to_key(parse_id(&outcome_id)),
            Owner::default().to_key(parse_id(location)),
        ] {
            assert!(matches!(
                store.load_outcome(&key),
                Err(StoreError::OutcomeNotFound(_))
            ));
        }
        location.rsplit_once('-').unwrap().1.to_owned()
    });
    assert_eq!(offsets, ["0", "0"]);
}
