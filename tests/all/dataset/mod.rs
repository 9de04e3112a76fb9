//! Reading problems and samples: containers, layouts, replies and bad input.

mod answers;
mod arrow;
mod benchmarks;
mod command;
mod containers;
mod directories;
mod graded;
mod layouts;
mod packages;
mod properties;
mod sample_layouts;
mod samples;
mod settings;
mod shared_layouts;
mod test_directories;

use std::{io::Write, path::Path, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use cap_std::ambient_authority;
use cap_tempfile::TempDir;
use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};
use gradebox::{
    dataset::{Error, ProblemSet},
    model::{Problem, Program, TestKind},
};
use parquet::{
    data_type::{ByteArray, ByteArrayType, Int64Type},
    file::writer::SerializedFileWriter,
    schema::parser::parse_message_type,
};

const ADD_ROW: &str = r#"{"task_id": "add", "tests": [{"input": "1 2\n", "output": "3\n"}]}"#;
const NUMERIC_ID_ROW: &str = r#"{"task_id": 7, "tests": [{"input": "", "output": "7"}]}"#;

/// Creates a temporary directory that contains `files`.
fn create_directory<C: AsRef<[u8]>>(files: &[(&str, C)]) -> TempDir {
    let dir = TempDir::new(ambient_authority()).unwrap();
    for (name, content) in files {
        dir.create_dir_all(Path::new(name).parent().unwrap())
            .unwrap();
        dir.write(name, content).unwrap();
    }
    dir
}

/// Opens a file named `p` that contains `content`.
fn open_problems(content: impl AsRef<[u8]>) -> Result<ProblemSet, Error> {
    ProblemSet::open(&create_directory(&[("p", content)]), "p")
}

fn get_open_error(content: impl AsRef<[u8]>) -> String {
    open_problems(content).unwrap_err().to_string()
}

fn load_all_problems(set: &ProblemSet) -> Vec<Arc<Problem>> {
    (0..set.tasks().len())
        .map(|index| set.load_problem(index).unwrap())
        .collect()
}

fn get_source(program: &Program) -> &str {
    str::from_utf8(&program.source).unwrap()
}

/// Formats each test of `problem` as one line.
fn format_tests(problem: &Problem) -> Vec<String> {
    let lines = problem.tests.iter().map(|test| match &test.kind {
        TestKind::Stdin { input, output } => {
            format!("{:?} {input:?} prints {output:?}", test.group)
        }
        TestKind::Call { args, expected } => {
            format!(
                "{:?} {args} returns {}",
                test.group,
                expected.as_deref().unwrap_or("?")
            )
        }
        TestKind::Code { code } => format!("{:?} {code}", test.group),
        kind => panic!("unknown kind of test: {kind:?}"),
    });
    lines.map(|line| line.replace(" b\"", " \"")).collect()
}

fn compress_gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(content.as_ref()).unwrap();
    gzip.finish().unwrap()
}

/// Returns base64 of zlib of `pickle`, as in LiveCodeBench.
fn pack_pickle(pickle: &[u8]) -> String {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    zlib.write_all(pickle).unwrap();
    BASE64_STANDARD.encode(zlib.finish().unwrap())
}

/// Builds a pickle of `text` between the opcodes `before` and `after`.
fn build_pickle(before: &[u8], text: &str, after: &[u8]) -> Vec<u8> {
    let length = (text.len() as u32).to_le_bytes();
    [
        b"\x80\x04",
        before,
        b"X",
        &length,
        text.as_bytes(),
        b"\x94",
        after,
        b".",
    ]
    .concat()
}

/// Builds a Parquet file of two MBPP rows, with a list column in Arrow's encoding.
fn build_parquet() -> Vec<u8> {
    let schema = "message schema { required int64 task_id; optional binary code (STRING);
        optional group test_list (LIST) { repeated group list { optional binary element (STRING); } } }";
    let mut bytes = Vec::new();
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut ids = group.next_column().unwrap().unwrap();
    ids.typed::<Int64Type>()
        .write_batch(&[1, 2], None, None)
        .unwrap();
    ids.close().unwrap();
    let mut write_strings = |values: &[&str], defined: &[i16], repeated: Option<&[i16]>| {
        let values: Vec<_> = values.iter().map(|value| ByteArray::from(*value)).collect();
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<ByteArrayType>()
            .write_batch(&values, Some(defined), repeated)
            .unwrap();
        column.close().unwrap();
    };
    write_strings(&["def f(): return \"é\"\n"], &[1, 0], None);
    write_strings(
        &["assert f()", "assert f() != 1", "assert g()"],
        &[3, 3, 3],
        Some(&[0, 1, 0]),
    );
    group.close().unwrap();
    file.close().unwrap();
    bytes
}
