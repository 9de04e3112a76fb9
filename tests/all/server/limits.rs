//! No request can choose limits above the server's.

use serde_json::json;

use super::harness::{INFINITE_LOOP, get_string, merge_fields, start_server};

#[test]
fn a_limit_above_its_maximum_is_refused_with_the_flag_that_raises_it() {
    let server = start_server("");
    let problem = json!({"tests": [{"input": "", "output": ""}]});
    for (limits, flag) in [
        (json!({"time_limit": "24h"}), "--max-time-limit"),
        (
            json!({"sample_time_limit": "24h"}),
            "--max-sample-time-limit",
        ),
        (json!({"memory_limit": "4GiB"}), "--max-memory-limit"),
        (json!({"output_limit": "4GiB"}), "--max-output-limit"),
    ] {
        server
            .post("/run", json!({"source": "", "limits": limits}))
            .assert_error(422, flag);
        let checker = merge_fields(json!({"source": "exit(42)"}), limits.clone());
        for request in [
            json!({"task_id": "add", "solution": "", "limits": limits}),
            json!({"task_id": "add", "samples": [{"solution": "", "limits": limits}]}),
            json!({"problem": merge_fields(problem.clone(), limits.clone()), "solution": ""}),
            json!({"problem": merge_fields(problem.clone(), json!({"checker": checker})), "solution": ""}),
            json!({"problem": merge_fields(problem.clone(), json!({"interactor": checker})), "solution": ""}),
        ] {
            server.post("/grade", request).assert_error(422, flag);
        }
    }
    let run_code = json!({"code": "", "language": "python", "run_timeout": 86_400});
    server
        .post("/run_code", run_code.clone())
        .assert_error(422, "--max-time-limit");
    assert_eq!(
        start_server("--max-time-limit 24h")
            .post("/run_code", run_code)
            .assert_ok()["status"],
        "Success"
    );
}

#[test]
fn a_requests_checker_gets_the_servers_limits() {
    let server = start_server("--time-limit 100ms --memory-limit 16MiB");
    for (statement, verdict) in [
        ("pass", "accepted"),
        ("data = b'x' * (64 << 20)", "error"),
        ("import time; time.sleep(1)", "error"),
    ] {
        let source = format!("{statement}\nraise SystemExit(42)");
        let checker_with_limits =
            json!({"source": source, "time_limit": "24h", "memory_limit": "4GiB"});
        for checker in [checker_with_limits, json!(source)] {
            let problem = json!({"tests": [{"input": "", "output": ""}], "checker": checker});
            let result = server.post("/grade", json!({"problem": problem, "solution": ""}));
            assert_eq!(result.assert_ok()["verdict"], verdict, "{checker}");
        }
    }
}

#[test]
fn the_sample_timeout_bounds_a_client_supplied_checker() {
    let server = start_server("--jobs 1 --sample-timeout 500ms");
    let problem = json!({"tests": [{"input": "", "output": ""}], "checker": INFINITE_LOOP});
    let result = server
        .post("/grade", json!({"problem": problem, "solution": ""}))
        .assert_ok();
    assert_eq!(result["verdict"], "error");
    assert!(
        get_string(&result["message"]).contains("--sample-timeout"),
        "{result}"
    );
    server.wait_for_metric("jobs_running 0");
}
