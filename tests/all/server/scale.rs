//! The cost of sessions and steps is linear in their number.
//!
//! The cost is the number of bytes that the server reads and writes, which does not depend on load.
//! `benches/server.py scale` measures the time.

use serde_json::json;

use super::harness::{Server, create_step_request, merge_fields, start_server};

fn measure_io_bytes(server: &Server) -> u64 {
    server.read_proc_statistic("io", "rchar") + server.read_proc_statistic("io", "wchar")
}

/// Compares the cost of the first 20 calls of `work` with that of the first 200.
fn assert_linear(work: impl Fn(&Server, usize)) {
    let server = start_server("--max-rounds 1000 --log off");
    server.reset_session("a");
    server.take_step("a", "run", "");
    server.reset_session("a");
    let baseline_bytes = measure_io_bytes(&server);
    let [small_cost, large_cost] = [0..20, 20..200].map(|numbers| {
        numbers.for_each(|number| work(&server, number));
        measure_io_bytes(&server) - baseline_bytes
    });
    assert!(
        small_cost > 0 && large_cost < 13 * small_cost,
        "{small_cost}, then {large_cost}"
    );
}

#[test]
fn io_is_linear_in_the_step_count() {
    assert_linear(|server, round| {
        // After a rejected action, a repeated action takes the code path that looks for a retry.
        if round == 0 {
            server.take_step("a", "jump", "");
        }
        let request = merge_fields(
            create_step_request("a", "run", ""),
            json!({"round_number": round}),
        );
        server.post("/step", request).assert_ok();
    });
}

#[test]
fn io_is_linear_in_the_episode_count() {
    assert_linear(|server, _| drop(server.reset_session("a")));
}

#[test]
fn io_is_linear_in_the_session_count() {
    assert_linear(|server, number| {
        server.reset_session(&format!("s{number}"));
        server.get("/sessions?page_size=1").assert_ok();
    });
}
