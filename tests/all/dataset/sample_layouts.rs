//! Samples as the common harnesses and APIs write them.

use gradebox::dataset::Samples;
use serde_json::json;

use super::samples::{format_samples, open_samples};
use super::*;

#[test]
fn lm_eval_s_programs_are_for_the_task_of_their_document() {
    let rows = [
        json!({"doc_id": 0, "doc": {"task_id": "add", "tests": []}, "resps": [["x"]],
            "filtered_resps": [["a", "b"]], "pass@1": 0.5}),
        json!({"doc_id": 7, "doc": {"question": "?"}, "filtered_resps": ["c"]}),
    ];
    assert_eq!(
        format_samples(&open_samples(json!(rows).to_string()).unwrap()),
        [
            "0 add a doc_id=0 pass@1=0.5",
            "1 add b doc_id=0 pass@1=0.5",
            "2 7 c doc_id=7"
        ]
    );
}

#[test]
fn bigcode_s_lists_are_matched_by_order_only_if_every_problem_has_one() {
    let samples = open_samples(r#"[["a", "b"], ["c"]]"#).unwrap();
    assert_eq!(format_samples(&samples), ["0 add a", "1 add b", "2 7 c"]);
    let message = open_samples(r#"[["a"]]"#).unwrap_err().to_string();
    assert!(
        message.contains("has 1 lists of programs for 2"),
        "{message}"
    );
}

#[test]
fn an_object_may_map_task_ids_to_answers() {
    let samples = open_samples(r#"{"7": ["a", "b"], "other": ["c"], "add": ["d"]}"#).unwrap();
    assert_eq!(format_samples(&samples), ["0 7 a", "1 7 b", "3 add d"]);
    assert_eq!(samples.unknown_task_count(), 1);
}

#[test]
fn a_batch_s_replies_are_samples_and_its_failed_requests_are_not() {
    let create_row = |id, status, body| json!({"custom_id": id, "response": {"status_code": status, "body": body}, "error": null});
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": "c"}]});
    let choices = json!([{"message": {"content": "a"}}, {"message": {"content": null}}]);
    let rows = [
        create_row("add", 200, json!({"choices": choices})),
        create_row("7#1", 200, json!({"choices": [{"text": "b"}]})),
        create_row(
            "7#2",
            200,
            json!({"output": [{"type": "reasoning"}, message]}),
        ),
        create_row("7#3", 500, json!({"error": {}})),
        json!({"custom_id": "7#4", "response": null, "error": {"code": "batch_expired"}}),
    ];
    let samples = open_samples(json!(rows).to_string()).unwrap();
    let expected = [
        r#"0 add a custom_id="add""#,
        r#"1 add  custom_id="add""#,
        r#"2 7 b custom_id="7#1""#,
        r#"3 7 c custom_id="7#2""#,
    ];
    assert_eq!(format_samples(&samples), expected);
    let warning = samples.warnings()[0].to_string();
    assert!(warning.contains("2 failed requests"), "{warning}");
}

#[test]
fn a_directory_has_a_subdirectory_for_each_task_or_files_of_rows() {
    let rows = [ADD_ROW.replace("add", "A/0"), ADD_ROW.replace("add", "B_0")];
    let problems = Arc::new(open_problems(rows.concat()).unwrap());
    let dir = create_directory(&[
        ("programs/A_0/10.py", "b"),
        ("programs/A_0/2.py", "a"),
        ("programs/B_0/0.py", "c"),
        ("programs/eval_results.json", "{}"),
        (
            "rows/a.json",
            r#"{"name": "B_0", "stop_tokens": [], "completions": ["d"]}"#,
        ),
        ("rows/b.jsonl", r#"{"task_id": "A/0", "predict": ["e"]}"#),
    ]);
    let read = |name| format_samples(&Samples::open(&dir, name, problems.clone()).unwrap());
    let expected = [
        r#"0 A/0 a language="python" file="2.py""#,
        r#"1 A/0 b language="python" file="10.py""#,
        r#"2 B_0 c language="python" file="0.py""#,
    ];
    assert_eq!(read("programs"), expected);
    assert_eq!(read("rows"), ["0 B_0 d stop_tokens=[]", "1 A/0 e"]);
}
