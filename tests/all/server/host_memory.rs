//! Exceeding the process's memory or address space limit is a host error, never a verdict or a
//! reward.

use std::thread;

use serde_json::json;

use super::harness::{
    ADD_SOLUTION, PRIVATE_MOUNT_SHELL, Server, create_step_request, start_server_in_shell,
    wait_until,
};
use crate::support::create_workspace;

/// Returns a correct solution to `add` that first allocates `mib` MiB.
fn create_allocating_solution(mib: usize) -> String {
    format!("padding = b'x' * ({mib} << 20)\n{ADD_SOLUTION}")
}

/// Asserts that a program that allocates `mib` MiB, more than the server can, gets no verdict or
/// reward.
fn assert_host_memory_error(server: &Server, mib: usize) {
    let episode = server.reset_session("a");
    server
        .post(
            "/step",
            create_step_request("a", "submit", &create_allocating_solution(mib)),
        )
        .assert_error(500, "nothing has changed");
    wait_until("logged", || {
        server.read_log().contains("could not get memory")
    });
    assert_eq!(server.get_replay(&episode)["steps"], json!([]));
    let sample = json!({"task_id": "add", "solution": create_allocating_solution(mib)});
    let result = server.post("/grade", sample).assert_ok();
    assert!(result["verdict"] == "error" && result["score"].is_null());
    assert_eq!(
        server.take_step("a", "submit", &create_allocating_solution(1))["reward"],
        1.0
    );
}

#[test]
fn exceeding_an_address_space_or_data_rlimit_is_a_host_error_and_the_server_continues() {
    for setup_script in ["ulimit -v 2000000", "ulimit -d 2000000"] {
        let args = "--jobs 1 --memory-limit 3GiB";
        assert_host_memory_error(
            &start_server_in_shell(create_workspace(), &["sh"], setup_script, args),
            2000,
        );
    }
}

#[test]
#[ignore = "needs unprivileged user and mount namespaces"]
fn in_a_namespace_the_server_stays_within_its_cgroups_memory() {
    const MEMORY_MAX_BYTES: u64 = 400 << 20;
    // Nothing enforces this cgroup limit, so the peak memory shows whether the server respects it.
    let setup_script = format!(
        "mount -t tmpfs none /sys/fs/cgroup && echo {MEMORY_MAX_BYTES} > /sys/fs/cgroup/memory.max"
    );
    let server = start_server_in_shell(
        create_workspace(),
        PRIVATE_MOUNT_SHELL,
        &setup_script,
        "--jobs 3",
    );
    let sample =
        json!({"task_id": "add", "solution": create_allocating_solution(150), "tests": ["public"]});
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                assert_eq!(
                    server.post("/grade", sample.clone()).assert_ok()["passed"],
                    true
                )
            });
        }
    });
    assert_host_memory_error(&server, 600);
    assert!(server.read_proc_statistic("status", "VmHWM") << 10 < MEMORY_MAX_BYTES);
}
