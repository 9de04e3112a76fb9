//! Every container format of problems, and the error messages for invalid files.

use gradebox::internal::dataset::{ErrorKind, Location, ProblemSet, Selection, parse_problem};

use super::*;

#[test]
fn every_way_of_saving_the_rows_gives_the_same_problems_and_fingerprint() {
    let lines = format!("{ADD_ROW}\n{NUMERIC_ID_ROW}\n");
    let clean = open_problems(&lines).unwrap();
    assert_eq!(
        format_tests(&clean.get("7").unwrap().unwrap()),
        [r#"Private "" prints "7""#]
    );
    for saved in [
        format!("\u{feff}{ADD_ROW}\r\n\r\n  \r\n{NUMERIC_ID_ROW}").into_bytes(),
        format!("\u{feff}{ADD_ROW}\r\u{feff}{NUMERIC_ID_ROW}\r").into_bytes(),
        format!("[{ADD_ROW},{NUMERIC_ID_ROW}]").into_bytes(),
        format!("\u{feff}\n[\n  {ADD_ROW},\n  {NUMERIC_ID_ROW}\n]\n").into_bytes(),
        compress_gzip(format!("\u{feff}[{ADD_ROW},{NUMERIC_ID_ROW}]")),
        [compress_gzip(&lines[..20]), compress_gzip(&lines[20..])].concat(),
    ] {
        let set = open_problems(&saved).unwrap();
        assert_eq!(load_all_problems(&set), load_all_problems(&clean));
        assert_eq!(set.fingerprint(), clean.fingerprint());
    }
    assert_ne!(
        open_problems(lines.replace('3', "4"))
            .unwrap()
            .fingerprint(),
        clean.fingerprint()
    );
}

#[test]
fn a_numeric_id_is_the_same_as_its_text() {
    for id in ["7", "7.0", "\"7\""] {
        assert_eq!(
            open_problems(NUMERIC_ID_ROW.replacen('7', id, 1))
                .unwrap()
                .tasks()[0]
                .id,
            "7"
        );
    }
}

#[test]
fn a_row_may_be_larger_than_any_buffer() {
    let long = ADD_ROW.replace("1 2", &"é ".repeat(1 << 20));
    let set = open_problems(format!(
        "{NUMERIC_ID_ROW}\n{long}\n{}",
        NUMERIC_ID_ROW.replace('7', "8")
    ))
    .unwrap();
    let TestKind::Stdin { input, .. } = &set.get("add").unwrap().unwrap().tests[0].kind else {
        panic!("not a stdin test");
    };
    assert_eq!((input.len(), set.tasks().len()), ((3 << 20) + 1, 3));
}

#[test]
fn parquet_gives_what_json_gives() {
    let json = r#"{"task_id": 1, "code": "def f(): return \"é\"\n", "test_list": ["assert f()", "assert f() != 1"]}
        {"task_id": 2, "test_list": ["assert g()"]}"#;
    assert_eq!(
        load_all_problems(&open_problems(build_parquet()).unwrap()),
        load_all_problems(&open_problems(json).unwrap())
    );
    assert!(matches!(
        open_problems(&build_parquet()[..200]).unwrap_err().kind,
        ErrorKind::CorruptTable { .. }
    ));
}

#[test]
fn a_directory_is_read_in_natural_order_without_its_other_files() {
    let dir = create_directory(&[
        ("data/part-10.JSONL.gz", compress_gzip(ADD_ROW)),
        ("data/part-2.parquet", build_parquet()),
        ("data/more/a.json", NUMERIC_ID_ROW.into()),
        ("data/README.md", "# Data".into()),
        ("data/dataset_info.json", "{}".into()),
        ("data/.cache/a.json", "{".into()),
    ]);
    let set = ProblemSet::open(&dir, "data").unwrap();
    assert!(
        set.tasks()
            .iter()
            .map(|task| &task.id)
            .eq(["7", "1", "2", "add"])
    );
}

#[test]
fn bad_rows_are_refused_with_their_line_and_cause() {
    for (row, expected) in [
        (
            r#"{"task_id": "x", "tests": [{"input": "1"#,
            "expected a closing quote",
        ),
        (
            r#"{"task_id": "x", "tests": []"#,
            "expected a comma or } at line 4, column 1",
        ),
        ("{'task_id': 1}", "a key in double quotes"),
        ("12", "is a number, not an object"),
        (r#"{"tests": []}"#, "`task_id` is missing (found: tests)"),
        (r#"{"task_id": [], "tests": []}"#, "`task_id` is a list"),
        (
            r#"{"task_id": 1, "tests": [{"input": ""}]}"#,
            "`tests[0].output` is missing (found: input)",
        ),
        (
            r#"{"task_id": 1, "tests": [{"args": [], "expected": 1}]}"#,
            "`entry_point` is missing",
        ),
        (
            r#"{"task_id": 1, "entry_point": "f", "tests": [{"args": []}]}"#,
            "without `expected`",
        ),
        (
            r#"{"task_id": 1, "entry_point": "f()", "test": "f()"}"#,
            r#"`entry_point` is "f()": expected a Python identifier"#,
        ),
        (
            r#"{"task_id": 1, "test": "def check(f): assert f()"}"#,
            "which nothing would call",
        ),
        (r#"{"task_id": 1, "tests": [" "]}"#, "`tests[0]` is empty"),
        (
            r#"{"task_id": 1, "tests": [], "time_limit": -1}"#,
            "`time_limit` is not valid",
        ),
        (
            r#"{"task_id": 1, "tests": [], "compare": "fuzzy"}"#,
            "`tokens`",
        ),
        (
            r#"{"task_id": 1, "tests": [], "tolerance": Infinity}"#,
            "`tolerance` is Infinity: expected a finite",
        ),
        (ADD_ROW, "\"add\" is already defined at p:1"),
    ] {
        let message = get_open_error(format!("{ADD_ROW}\n\n{row}\n{NUMERIC_ID_ROW}\n"));
        assert!(
            message.starts_with("p:3: ") && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn a_file_that_fits_no_layout_names_the_fields_found_and_needed() {
    let message = get_open_error(r#"{"question": "?", "answer\u001b[2J": "!"}"#);
    for part in [
        "Found: question, answer\\u{1b}[2J.",
        "`task_id` and `tests`",
        "test_list (MBPP)",
    ] {
        assert!(message.contains(part), "{message}");
    }
    assert!(
        get_open_error(r#"{"task_id": 1, "completion": ""}"#).contains("give the problems first")
    );
}

#[test]
fn an_unsupported_container_is_named_in_the_error() {
    let utf16: Vec<u8> = format!("\u{feff}{ADD_ROW}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (content, expected) in [
        (&b" \n"[..], "no problems"),
        (b"[]", "no problems"),
        (&utf16, "save the file as UTF-8"),
        (b"{\"task_id\": \"\xe9\"}", "save the file as UTF-8"),
        (b"PK\x03\x04", "zip archive"),
        (
            b"version https://git-lfs.github.com/spec/v1\n",
            "git lfs pull",
        ),
        (
            format!("[{ADD_ROW}, {NUMERIC_ID_ROW}").as_bytes(),
            "ends before the array's ]",
        ),
        ("[".repeat(5000).as_bytes(), "levels of nesting"),
    ] {
        assert!(
            get_open_error(content).contains(expected),
            "{}",
            get_open_error(content)
        );
    }
}

#[test]
fn a_truncated_gzip_is_refused() {
    let whole = compress_gzip(format!("{ADD_ROW}\n{NUMERIC_ID_ROW}\n"));
    for length in 2..whole.len() {
        assert!(
            matches!(
                open_problems(&whole[..length]).unwrap_err().kind,
                ErrorKind::Gzip(_)
            ),
            "{length}"
        );
    }
}

#[test]
fn a_problem_without_tests_is_kept_and_reported() {
    let set = open_problems(format!(
        "{ADD_ROW}\n{}",
        r#"{"task_id": "none", "tests": []}"#
    ))
    .unwrap();
    let [warning] = set.warnings() else {
        panic!("{:?}", set.warnings())
    };
    assert!(matches!(warning.kind, ErrorKind::NoTests(_)));
    assert_eq!(
        (warning.location, set.tasks()[1].test_count),
        (Some(Location::Line(2)), 0)
    );
}

#[test]
fn a_single_problem_needs_no_id_and_may_span_lines() {
    let text = "{\n  \"tests\": [\n    {\"input\": [\"1\", 2], \"output\": 3}\n  ]\n}\n";
    let expected = [r#"Private "1\n2" prints "3""#];
    assert_eq!(
        format_tests(&load_all_problems(&open_problems(text).unwrap())[0]),
        expected
    );
    assert_eq!(format_tests(&parse_problem(text).unwrap()), expected);
    assert!(parse_problem(&text.repeat(2)).is_err());
}

#[test]
fn dates_select_problems_with_both_ends_included() {
    let row =
        |day| format!(r#"{{"task_id": {day}, "date": "2024-08-0{day}T12:00:00", "tests": []}}"#);
    let dir = create_directory(&[
        ("dated", (1..=4).map(row).collect::<String>()),
        ("undated", ADD_ROW.into()),
    ]);
    let select_ids = |name, since: &str, until: &str| {
        let selection = Selection {
            predict: None,
            since: since.parse().ok(),
            until: until.parse().ok(),
        };
        let set = ProblemSet::open_selected(&dir, name, &selection).map_err(|error| error.kind)?;
        Ok::<String, ErrorKind>(set.tasks().iter().map(|task| &*task.id).collect())
    };
    assert_eq!(
        select_ids("dated", "2024-08-02", "2024-08-03").unwrap(),
        "23"
    );
    assert_eq!(select_ids("dated", "", "2024-08-01").unwrap(), "1");
    assert!(matches!(
        select_ids("dated", "2025-01-01", ""),
        Err(ErrorKind::NoneSelected)
    ));
    assert!(matches!(
        select_ids("undated", "2024-01-01", ""),
        Err(ErrorKind::Undated)
    ));
    for invalid in ["2024-02-30", "01/02/2024", "2024-8-1"] {
        assert!(
            invalid
                .parse::<gradebox::internal::dataset::Date>()
                .is_err(),
            "{invalid}"
        );
    }
}

#[test]
fn a_test_list_above_the_item_limit_is_refused() {
    let row = format!("{{\"tests\": [{}0]}}", "0,".repeat(5_000_000));
    assert!(matches!(
        open_problems(row).unwrap_err().kind,
        ErrorKind::TooManyItems
    ));
}

#[test]
fn empty_cells_and_the_case_of_a_difficulty_make_no_difference() {
    let rows = r#"{"task_id": 1, "difficulty": "hard", "time_limit": NaN, "solution": "", "language": "", "tests": []}
        {"task_id": 2, "difficulty": " HARD ", "entry_point": "f", "tests": [{"args": [], "expected": NaN}]}"#;
    let set = open_problems(rows).unwrap();
    assert!(
        set.tasks()
            .iter()
            .all(|task| task.difficulty.as_deref() == Some("hard"))
    );
    assert_eq!(
        format_tests(&set.load_problem(1).unwrap()),
        ["Private [] returns NaN"]
    );
}
