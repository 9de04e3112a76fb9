//! Pagination, ordering and filtering.

use std::thread;

use serde_json::json;

use super::harness::{Server, collect_field, get_string, start_server};

/// Creates the sessions `a` to `e`, in that order, named alternately `odd` and `even`.
fn start_server_with_five_sessions() -> Server {
    let server = start_server("");
    for (id, name) in ["a", "b", "c", "d", "e"]
        .into_iter()
        .zip(["odd", "even"].into_iter().cycle())
    {
        server
            .post("/reset", json!({"session_id": id, "name": name}))
            .assert_ok();
    }
    server
}

fn list_session_ids(server: &Server, query: &str) -> (String, u64) {
    let page = server.get(&format!("/sessions?{query}")).assert_ok();
    let ids = collect_field(&page["sessions"], "session_id");
    (
        ids.as_array().unwrap().iter().map(get_string).collect(),
        page["total"].as_u64().unwrap(),
    )
}

#[test]
fn pagination_ordering_and_filters_return_the_expected_rows() {
    let server = start_server_with_five_sessions();
    server.take_step("b", "run", "");
    for (query, rows, total) in [
        ("", "edcba", 5),
        ("page_size=2", "ed", 5),
        ("page_size=2&page=0", "ed", 5),
        ("page_size=2&page=1", "ed", 5),
        ("page_size=2&page=2", "cb", 5),
        ("page_size=2&page=3", "a", 5),
        ("page_size=2&page=4", "", 5),
        ("page=18446744073709551615", "", 5),
        ("page_size=0", "", 5),
        ("desc=false", "abcde", 5),
        ("desc=False&orderby=create_time", "abcde", 5),
        ("orderby=update_time", "bedca", 5),
        ("orderby=update_time&desc=false", "acdeb", 5),
        ("name=odd", "eca", 3),
        ("name=od", "", 0),
        ("name=ODD", "", 0),
        ("id=b", "b", 1),
        ("id=b&name=even", "b", 1),
        ("id=b&name=odd", "", 0),
        ("id=&name=&page=&desc=", "edcba", 5),
    ] {
        assert_eq!(
            list_session_ids(&server, query),
            (rows.to_owned(), total),
            "{query}"
        );
    }
}

#[test]
fn the_default_page_size_is_30() {
    let server = start_server("");
    (0..31).for_each(|number| drop(server.reset_session(&number.to_string())));
    assert_eq!(
        server.get("/sessions").assert_ok()["sessions"]
            .as_array()
            .unwrap()
            .len(),
        30
    );
    assert_eq!(list_session_ids(&server, "page=2"), ("0".to_owned(), 31));
}

#[test]
fn an_invalid_value_is_422_and_names_the_parameter() {
    let server = start_server("");
    for query in [
        "page=-1",
        "page=a",
        "page_size=-1",
        "page_size=1.5",
        "page_size=10001",
        "orderby=name",
        "desc=maybe",
        "pgae=1",
    ] {
        let (name, _) = query.split_once('=').unwrap();
        server
            .get(&format!("/sessions?{query}"))
            .assert_error(422, name);
    }
}

#[test]
fn concurrent_listings_are_identical() {
    let server = start_server_with_five_sessions();
    let list =
        || (0..20).for_each(|_| assert_eq!(list_session_ids(&server, ""), ("edcba".to_owned(), 5)));
    thread::scope(|scope| (0..5).for_each(|_| drop(scope.spawn(list))));
}
