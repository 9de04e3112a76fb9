//! Arrow streams and files, and the directories of Hugging Face's `save_to_disk`.

use arrow_array::{
    ArrayRef, Date32Array, DictionaryArray, Float64Array, Int64Array, LargeStringArray,
    RecordBatch, StructArray, Time32SecondArray,
    builder::{ListBuilder, StringBuilder},
    types::Int8Type,
};
use arrow_ipc::{
    CompressionType,
    writer::{FileWriter, IpcWriteOptions, StreamWriter},
};
use gradebox::internal::dataset::Selection;

use super::*;

const JSON_ROWS: &str = r#"
    {"task_id": 1, "prompt": "é\n", "difficulty": "easy", "tolerance": 0.5, "tests": {"inputs": ["a"], "outputs": ["a"]}}
    {"task_id": 2, "difficulty": "hard", "tests": {"inputs": ["b", "c"], "outputs": ["b", "c"]}}"#;

/// Builds the rows of [`JSON_ROWS`], dated 2024-01-01 and 2025-01-01.
fn build_batch() -> RecordBatch {
    let mut lists = ListBuilder::new(StringBuilder::new());
    lists.extend([Some(vec![Some("a")]), Some(vec![Some("b"), Some("c")])]);
    let lists: ArrayRef = Arc::new(lists.finish());
    let tests = StructArray::try_from(vec![("inputs", lists.clone()), ("outputs", lists)]);
    let difficulties = DictionaryArray::<Int8Type>::from_iter(["easy", "hard"]);
    let columns: [(&str, ArrayRef); 6] = [
        ("task_id", Arc::new(Int64Array::from(vec![1, 2]))),
        (
            "prompt",
            Arc::new(LargeStringArray::from(vec![Some("é\n"), None])),
        ),
        ("difficulty", Arc::new(difficulties)),
        (
            "tolerance",
            Arc::new(Float64Array::from(vec![Some(0.5), None])),
        ),
        ("date", Arc::new(Date32Array::from(vec![19723, 20089]))),
        ("tests", Arc::new(tests.unwrap())),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn write_stream(batches: &[RecordBatch]) -> Vec<u8> {
    let mut writer = StreamWriter::try_new(Vec::new(), &batches[0].schema()).unwrap();
    batches.iter().for_each(|it| writer.write(it).unwrap());
    writer.into_inner().unwrap()
}

fn write_file(batch: &RecordBatch, compression: CompressionType) -> Vec<u8> {
    let options = IpcWriteOptions::default().try_with_compression(Some(compression));
    let writer = FileWriter::try_new_with_options(Vec::new(), &batch.schema(), options.unwrap());
    let mut writer = writer.unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn streams_and_compressed_files_give_the_problems_of_their_json() {
    let (batch, expected) = (build_batch(), open_problems(JSON_ROWS).unwrap());
    for bytes in [
        write_stream(&[batch.slice(0, 1), batch.slice(1, 0), batch.slice(1, 1)]),
        write_file(&batch, CompressionType::LZ4_FRAME),
        write_file(&batch, CompressionType::ZSTD),
    ] {
        let actual = open_problems(bytes).unwrap();
        assert_eq!(load_all_problems(&actual), load_all_problems(&expected));
    }
}

#[test]
fn a_saved_data_set_is_read_without_its_metadata_and_cached_results() {
    let stream = write_stream(&[build_batch()]);
    let dir = create_directory(&[
        ("dataset_dict.json", &b"{}"[..]),
        ("test/cache-0a1b.arrow", &stream),
        ("test/data-00000-of-00001.arrow", &stream),
        ("test/dataset_info.json", b"{}"),
        ("test/state.json", b"{}"),
    ]);
    let selection = Selection {
        since: "2025-01-01".parse().ok(),
        ..Selection::default()
    };
    let set = ProblemSet::open_selected(&dir, ".", &selection).unwrap();
    assert!((set.tasks().iter().map(|task| &task.id)).eq(["2"]));
}

#[test]
fn a_damaged_file_or_an_unknown_type_is_an_error() {
    let stream = write_stream(&[build_batch()]);
    let message = get_open_error(&stream[..stream.len() - 20]);
    assert!(message.contains("Arrow data is truncated"), "{message}");
    for index in 4..stream.len() {
        let mut damaged = stream.clone();
        damaged[index] ^= 0x81;
        if let Err(error) = open_problems(damaged) {
            assert!(!error.is_host_error(), "{error}");
        }
    }
    let times: ArrayRef = Arc::new(Time32SecondArray::from(vec![1]));
    let batch = RecordBatch::try_from_iter([("time", times)]).unwrap();
    let message = get_open_error(write_stream(&[batch]));
    assert!(message.contains("`time` has the Arrow type"), "{message}");
}
