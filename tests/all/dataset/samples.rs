//! Files of samples.

use gradebox::internal::{
    dataset::{ErrorKind, Location, Samples, Selection},
    model::{LanguageId, Sample},
};

use super::*;

pub fn open_samples(content: impl AsRef<[u8]>) -> Result<Samples, Error> {
    Samples::open(
        &create_directory(&[("s", content)]),
        "s",
        Arc::new(open_problems([ADD_ROW, NUMERIC_ID_ROW].concat()).unwrap()),
    )
}

pub fn format_samples(samples: &Samples) -> Vec<String> {
    let format_sample = |sample: Sample| {
        let fields: String = sample
            .fields
            .iter()
            .map(|(name, value)| format!(" {name}={value}"))
            .collect();
        format!(
            "{} {} {}{fields}",
            sample.index,
            sample.task_id,
            get_source(&sample.program)
        )
    };
    samples
        .iter()
        .map(|sample| format_sample(sample.unwrap()))
        .collect()
}

#[test]
fn samples_are_counted_first_and_can_be_read_again() {
    let rows = "\u{feff}{\"task_id\": 7, \"solution\": \"a\"}\r\n\r\n{\"task_id\": \"7\", \"completion\": \"b\"}";
    for content in [rows.into(), compress_gzip(rows)] {
        let samples = open_samples(content).unwrap();
        assert_eq!(
            (samples.sample_count(), samples.counts_per_task()),
            (2, &[0, 2][..])
        );
        assert_eq!(format_samples(&samples), ["0 7 a", "1 7 b"]);
        assert_eq!(format_samples(&samples), ["0 7 a", "1 7 b"]);
        assert_eq!(
            samples.fingerprint(),
            open_samples(rows).unwrap().fingerprint()
        );
        assert_ne!(
            samples.fingerprint(),
            open_samples(rows.replace('b', "c")).unwrap().fingerprint()
        );
    }
}

#[test]
fn what_models_and_python_write_does_not_stop_a_run() {
    let rows = r#"{"task_id": 7, "completion": "a\ud83d", "logprob": [
        -Infinity, 1.0], "seed": 123456789012345678901234567890}
        {"task_id": 7, "completion": null}"#;
    let expected = [
        "0 7 a\u{fffd} logprob=[null,1.0] seed=123456789012345678901234567890",
        "1 7 ",
    ];
    assert_eq!(format_samples(&open_samples(rows).unwrap()), expected);
}

#[test]
fn a_list_of_programs_is_a_sample_for_each() {
    let rows = r#"[{"question_id": "add", "code_list": ["a", "b"], "graded_list": [true, false], "tags": [1, 2]},
        {"task_name": "7", "solution_candidates": ["c"]}, {"task_id": 7, "output": ["d"]}]"#;
    let expected = [
        "0 add a graded_list=true tags=[1,2]",
        "1 add b graded_list=false tags=[1,2]",
        "2 7 c",
        "3 7 d",
    ];
    assert_eq!(format_samples(&open_samples(rows).unwrap()), expected);
}

#[test]
fn a_sample_without_a_task_is_reported_and_keeps_its_number() {
    let unknown_row = r#"{"task_id": "sub", "solution": "a"}"#;
    let samples = open_samples(format!(
        "\n{unknown_row}\n{}",
        unknown_row.replace("sub", "add")
    ))
    .unwrap();
    assert_eq!(
        (format_samples(&samples), samples.unknown_task_count()),
        (vec!["1 add a".to_owned()], 1)
    );
    assert_eq!(samples.warnings()[0].location, Some(Location::Line(2)));
    assert!(matches!(
        open_samples(unknown_row).unwrap_err().kind,
        ErrorKind::UnknownTask { .. }
    ));
}

#[test]
fn samples_of_unselected_problems_are_skipped_without_a_warning() {
    let dated = |row: &str, day: &str| row.replacen('{', &format!("{{\"date\": \"{day}\", "), 1);
    let dir = create_directory(&[
        (
            "p",
            dated(ADD_ROW, "2023-01-01") + &dated(NUMERIC_ID_ROW, "2025-01-01"),
        ),
        (
            "s",
            r#"{"task_id": "add", "solution": "a"} {"task_id": 7, "solution": "b"}"#.into(),
        ),
    ]);
    let selection = Selection {
        since: "2024-01-01".parse().ok(),
        ..Selection::default()
    };
    let problems = ProblemSet::open_selected(&dir, "p", &selection).unwrap();
    let samples = Samples::open(&dir, "s", problems.into()).unwrap();
    assert_eq!(
        (format_samples(&samples), samples.unknown_task_count()),
        (vec!["1 7 b".to_owned()], 0)
    );
}

#[test]
fn bad_samples_are_refused_before_any_is_graded() {
    let valid_row = r#"{"task_id": 7, "solution": "", "language": "WAT"}"#;
    assert_eq!(
        open_samples(valid_row)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .unwrap()
            .program
            .language,
        LanguageId::WASM
    );
    for (row, expected) in [
        (
            r#"{"task_id": 7, "solution": "", "language": "cobol"}"#,
            "unknown language \"cobol\": use one of python",
        ),
        (
            r#"{"task_id": 7, "reply": ""}"#,
            "Found: task_id, reply. A sample needs",
        ),
        (r#"{"task_id": 7, "solution": 1}"#, "`solution` is a number"),
        (
            r#"{"task_id": 7, "solution": "pri"#,
            "at the end of the file",
        ),
    ] {
        let message = open_samples(format!("{valid_row}\n{row}"))
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with("s:2: ") && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn a_file_modified_between_the_passes_is_detected() {
    let row = r#"{"task_id": 7, "solution": "a"}"#;
    let dir = create_directory(&[("s", row)]);
    let samples = Samples::open(&dir, "s", open_problems(NUMERIC_ID_ROW).unwrap().into()).unwrap();
    for changed in [row.repeat(2), row.replace("\"a", "\"b"), String::new()] {
        dir.write("s", changed).unwrap();
        assert!(matches!(
            samples.iter().last().unwrap().unwrap_err().kind,
            ErrorKind::Changed
        ));
    }
}

#[test]
fn without_a_file_the_samples_are_the_problems_own_solutions() {
    let solved = NUMERIC_ID_ROW.replacen('{', r#"{"solutions": ["a", "b"], "#, 1);
    let samples = Samples::from_reference_solutions(
        open_problems([ADD_ROW, &solved].concat()).unwrap().into(),
    )
    .unwrap();
    assert_eq!(format_samples(&samples), ["0 7 a", "1 7 b"]);
    let error =
        Samples::from_reference_solutions(open_problems(ADD_ROW).unwrap().into()).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::NoSolutions));
}

#[test]
fn of_a_conversation_the_last_message_is_the_reply() {
    let row = r#"{"task_id": 7, "completion": [{"role": "user", "content": "?"}, {"role": "assistant", "content": "a"}]}"#;
    assert_eq!(format_samples(&open_samples(row).unwrap()), ["0 7 a"]);
}

#[test]
fn a_sample_with_two_fields_of_code_needs_a_sample_field() {
    for (first, second) in [
        ("solution", "completion"),
        ("solution", "code_list"),
        ("code", "output"),
        ("completion", "response"),
    ] {
        let row = format!(r#"{{"task_id": 7, "{second}": "b", "{first}": "a"}}"#);
        let message = open_samples(&row).unwrap_err().to_string();
        let fields = format!("s:1: the sample has both `{first}` and `{second}`");
        assert!(message.starts_with(&fields), "{message}");
        assert!(message.contains("--sample-field"), "{message}");
        let read_field = |field| {
            let problems = open_problems(NUMERIC_ID_ROW).unwrap().into();
            Samples::open_with_field(
                &create_directory(&[("s", &row)]),
                "s",
                problems,
                Some(field),
            )
        };
        let samples = read_field(second).unwrap();
        assert_eq!(format_samples(&samples), [format!("0 7 b {first}=\"a\"")]);
        assert_ne!(
            samples.fingerprint(),
            read_field(first).unwrap().fingerprint()
        );
        let message = read_field("reply").unwrap_err().to_string();
        assert!(message.contains("`reply` is missing"), "{message}");
    }
    for other in ["null", "\"a\""] {
        let row = format!(r#"{{"task_id": 7, "solution": "a", "completion": {other}}}"#);
        assert_eq!(open_samples(row).unwrap().sample_count(), 1);
    }
}
