//! Every interface accepts every option, with the same effect.
//!
//! `tests/options.json` has a case for each option: its `value`, and a `problem` and a `solution`
//! whose result it changes from `default` to `expected`. `tests/python/test_options.py` runs the
//! same cases.

use std::collections::BTreeSet;

use gradebox::internal::model::OptionOverrides;
use serde_json::{Map, Value, json};

use super::harness::{Server, get_string, merge_fields, start_server};
use crate::support::{Workspace, create_workspace, get_repository_path};

fn read_cases() -> Map<String, Value> {
    let text = std::fs::read_to_string(get_repository_path("tests/options.json")).unwrap();
    serde_json::from_str(&text).unwrap()
}

/// Formats the option `name` with `value` as command-line arguments.
fn format_flag(name: &str, value: &Value) -> String {
    let argument = match value {
        Value::Bool(true) => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(get_string)).join(","),
        number => number.to_string(),
    };
    format!("--{} {argument}", name.replace('_', "-"))
}

/// Describes `grade` as the cases do: its tests' verdicts, then `traced` and `shared` if they
/// apply.
fn summarize_grade(grade: &Value) -> Value {
    let tests = grade["tests"].as_array().unwrap();
    let mut words = Vec::from_iter(tests.iter().map(|test| get_string(&test["verdict"])));
    words.extend(
        tests
            .iter()
            .any(|test| test["trace"].is_string())
            .then(|| "traced".into()),
    );
    words.extend((tests[0]["isolation"] == "shared").then(|| "shared".into()));
    words.join(" ").into()
}

fn create_case_workspace(problem: &Value, case: &Value) -> Workspace {
    let problem = merge_fields(problem.clone(), json!({"task_id": "t"}));
    create_workspace()
        .with_file("problem.json", problem.to_string())
        .with_file("solution.py", get_string(&case["solution"]))
}

fn grade_on_command_line(problem: &Value, case: &Value, flags: &str) -> Value {
    let command = format!("test solution.py problem.json --json {flags}");
    summarize_grade(
        &create_case_workspace(problem, case)
            .run(&command)
            .parse_json(),
    )
}

#[test]
fn the_cases_the_flags_and_the_openapi_schema_have_exactly_the_declared_options() {
    let expected = BTreeSet::from_iter(OptionOverrides::NAMES.iter().map(|name| name.to_string()));
    assert_eq!(BTreeSet::from_iter(read_cases().keys().cloned()), expected);

    let command = <OptionOverrides as clap::Args>::augment_args(clap::Command::new("options"));
    let flags = command.get_arguments().filter_map(clap::Arg::get_long);
    assert_eq!(
        BTreeSet::from_iter(flags.map(|flag| flag.replace('-', "_"))),
        expected
    );

    let document = start_server("").get("/openapi.json").assert_ok();
    let properties = &document["components"]["schemas"]["GradeRequest"]["properties"];
    for name in expected {
        assert!(properties[&name]["description"].is_string(), "{name}");
    }
}

#[test]
fn the_command_line_applies_every_option() {
    for (name, case) in read_cases() {
        let flags = ["", &format_flag(&name, &case["value"])];
        let results = flags.map(|flags| grade_on_command_line(&case["problem"], &case, flags));
        assert_eq!(
            results.each_ref(),
            [&case["default"], &case["expected"]],
            "{name}"
        );
    }
}

#[test]
fn a_request_applies_every_option_and_a_sample_inherits_it() {
    let server = start_server("");
    for (name, case) in read_cases() {
        let sample = json!({"problem": case["problem"], "solution": case["solution"]});
        let option = json!({&name: case["value"]});
        let single = server.post("/grade", merge_fields(sample.clone(), option.clone()));
        assert_eq!(
            summarize_grade(&single.assert_ok()),
            case["expected"],
            "{name}"
        );
        let batch = server.post("/grade", merge_fields(json!({"samples": [sample]}), option));
        assert_eq!(
            summarize_grade(&batch.assert_ok()["results"][0]),
            case["expected"],
            "{name}"
        );
    }
}

#[test]
fn a_problem_row_applies_every_option_that_describes_a_problem() {
    let names = "time_limit memory_limit output_limit sample_time_limit compare case_sensitive \
                 ignore_case tolerance isolation";
    let cases = read_cases();
    for (name, case) in names.split(' ').map(|name| (name, &cases[name])) {
        let problem = merge_fields(case["problem"].clone(), json!({name: case["value"]}));
        assert_eq!(
            grade_on_command_line(&problem, case, ""),
            case["expected"],
            "{name}"
        );
    }
}

#[test]
fn an_episode_records_every_option_of_its_server() {
    for (name, case) in read_cases() {
        let server = Server::start(create_workspace(), &format_flag(&name, &case["value"]));
        let log_path = format!(".gradebox/episodes/{}.jsonl", server.reset_session("a"));
        let log = std::fs::read_to_string(server.workspace.get_path(&log_path)).unwrap();
        let entry: Value = log.parse().unwrap();
        let fields = Map::from_iter([(name.clone(), case["value"].clone())]);
        let overrides = OptionOverrides::from_json(&fields).unwrap();
        let expected = overrides.apply_to(Default::default()).unwrap();
        assert_ne!(expected, Default::default(), "{name}");
        assert_eq!(
            entry["start"]["settings"]["code"]["grading"],
            json!(expected),
            "{name}"
        );
    }
}
