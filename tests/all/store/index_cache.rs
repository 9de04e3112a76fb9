//! The file that caches the index of a large store.

use std::fs;

use gradebox::internal::store::{ListQuery, Store};
use tempfile::TempDir;

use super::records::{
    append_text, create_entry, create_key, get_log_path, open_store, record_episode,
};

fn list_all_sessions(store: &Store) -> String {
    let query = ListQuery {
        page_size: usize::MAX,
        ..ListQuery::default()
    };
    format!("{:?}", store.list_sessions(&query).rows)
}

#[test]
fn a_stale_or_damaged_cache_gives_the_same_index_as_the_files() {
    let directory = TempDir::new().unwrap();
    let get_path = |name: &str| directory.path().join(name);
    let store = open_store(&directory);
    let [_, _, _, damaged_episode, _] = ["stepped", "reset", "deleted", "damaged", "unchanged"]
        .map(|name| record_episode(&store, &create_key(name), 1));
    drop(store);
    for number in 0..1000 {
        let record = format!(r#"{{"session_id": "{number}", "name": "original"}}"#);
        fs::write(get_path(&format!("sessions/{number}.json")), record).unwrap();
    }
    let store = open_store(&directory);
    let cache = fs::read_to_string(get_path("index")).unwrap();
    assert_eq!(cache.lines().count(), 1005);

    (store.append_step(&create_key("stepped"), &create_entry(2))).unwrap();
    record_episode(&store, &create_key("reset"), 0);
    record_episode(&store, &create_key("added"), 1);
    store.delete_session(&create_key("deleted")).unwrap();
    drop(store);
    append_text(&get_log_path(&directory, &damaged_episode), "nonsense\n");
    fs::write(get_path("sessions/7.json"), r#"{"session_id": "7"}"#).unwrap();
    fs::remove_file(get_path("index")).unwrap();
    let expected = list_all_sessions(&open_store(&directory));

    let damaged_cache = cache.replacen("original", "modified", 3);
    for contents in [&cache, &damaged_cache, &cache[..cache.len() / 2]] {
        fs::write(get_path("index"), contents).unwrap();
        let store = open_store(&directory);
        assert_eq!(list_all_sessions(&store), expected);
        assert_eq!(store.load_errors().len(), 1);
    }

    // A line without a checksum is unverified, which shows that the cache replaces the files.
    let line = cache
        .lines()
        .find(|line| line.contains("unchanged"))
        .unwrap();
    let line = line.split_once(',').unwrap().1;
    let line = line.replace(r#""name":"""#, r#""name":"cached""#);
    fs::write(get_path("index"), format!("{{{line}\n")).unwrap();
    let summary = open_store(&directory).get_session_summary(&create_key("unchanged"));
    assert_eq!(summary.unwrap().name, "cached");
}
