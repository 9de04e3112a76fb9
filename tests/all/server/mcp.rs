//! The Model Context Protocol's tools, over HTTP and over stdio.

use serde_json::{Value, json};

use super::harness::{Client, INFINITE_LOOP, start_server};
use crate::support::create_workspace;

fn create_call(id: u32, name: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
}

fn call_tool(client: &Client, name: &str, arguments: Value) -> Value {
    client
        .post("/mcp", create_call(1, name, arguments))
        .assert_ok()
}

#[test]
fn a_failed_program_is_a_tool_error_and_an_unknown_argument_is_a_protocol_error() {
    let server = start_server("");
    for name in ["run", "interpreter"] {
        for (source, expected) in [
            ("1", false),
            ("1 / 0", true),
            ("1 +", true),
            (INFINITE_LOOP, true),
        ] {
            let response = call_tool(
                &server,
                name,
                json!({"source": source, "time_limit": "50ms"}),
            );
            assert_eq!(response["result"]["isError"], expected, "{response}");
        }
        let error = &call_tool(&server, name, json!({"source": "", "code": ""}))["error"];
        assert_eq!(error["code"], -32602);
        assert!(error["message"].to_string().contains("code"), "{error}");
    }
    assert_eq!(
        call_tool(&server, "other", json!({}))["error"]["code"],
        -32602
    );
    let request = json!({"id": 1, "method": "tools/call", "params": 3});
    assert_eq!(
        server.post("/mcp", request).assert_ok()["error"]["code"],
        -32602
    );
}

#[test]
fn each_session_has_its_own_interpreter_and_an_id_selects_any() {
    let server = start_server("");
    let [first, second] = [(); 2].map(|()| {
        let response = server.post("/mcp", json!({"id": 1, "method": "initialize"}));
        server.with_header(
            "mcp-session-id",
            response.headers["mcp-session-id"].to_str().unwrap(),
        )
    });
    let run_cell =
        |client: &Client, arguments| call_tool(client, "interpreter", arguments)["result"].take();
    let id =
        run_cell(&first, json!({"source": "x = 1"}))["structuredContent"]["interpreter_id"].take();
    assert_eq!(
        run_cell(&first, json!({"source": "x"}))["structuredContent"]["value"],
        "1"
    );
    assert_eq!(run_cell(&second, json!({"source": "x"}))["isError"], true);
    let by_id = json!({"source": "x", "interpreter_id": id});
    assert_eq!(
        run_cell(&server, by_id.clone())["structuredContent"]["value"],
        "1"
    );
    assert_eq!(
        run_cell(&first, json!({"source": "x", "restart": true}))["isError"],
        true
    );

    let source = "type('A', (), {'_repr_png_': lambda self: b'PNG'})()";
    let expected = json!({"type": "image", "mimeType": "image/png", "data": "UE5H"});
    assert_eq!(
        run_cell(&first, json!({"source": source}))["content"][1],
        expected
    );
    assert_eq!(first.delete("/mcp").assert_ok()["deleted"], true);
    assert!(
        run_cell(&server, by_id)
            .to_string()
            .contains("Interpreter not found")
    );
}

#[test]
fn stdio_answers_cells_in_order_and_cancels_one() {
    let call =
        |id, source: &str| create_call(id, "interpreter", json!({"source": source})).to_string();
    let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": 3}});
    let lines = [
        "not JSON\r\n".to_owned(),
        call(1, "x = 1"),
        call(2, "x += 1\nx"),
        call(3, &format!("x = 0\n{INFINITE_LOOP}")),
        cancel.to_string(),
        call(4, "x * 21"),
    ];
    let workspace = create_workspace().with_stdin(lines.join("\n"));
    let output = workspace
        .run("mcp --store store --time-limit 1h")
        .assert_exit_code(0);
    let summarize = |line| {
        let response: Value = serde_json::from_str(line).unwrap();
        json!([
            response["id"],
            response["error"]["code"],
            response["result"]["structuredContent"]["value"]
        ])
    };
    let expected = json!([
        [null, -32700, null],
        [1, null, null],
        [2, null, "2"],
        [4, null, "42"]
    ]);
    assert_eq!(
        Value::from_iter(output.stdout.lines().map(summarize)),
        expected
    );

    let output = workspace.with_stdin(call(1, "x")).run("mcp --store store");
    assert_eq!(
        output.parse_json()["result"]["structuredContent"]["value"],
        "2"
    );
}
