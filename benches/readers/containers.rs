//! Writes the containers that are not JSON text, with about `size` bytes of tests in each.

use std::{fs, fs::File, path::Path, sync::Arc};

use anyhow::{Context, Result};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_ipc::writer::StreamWriter;
use parquet::{
    data_type::{ByteArray, ByteArrayType},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};

use crate::rows::generate_columns;

/// The only column of the tables, which makes their rows APPS's.
const COLUMN: &str = "input_output";

fn generate_cells(size: usize) -> Vec<String> {
    let cell = generate_columns().to_string();
    vec![cell.clone(); size.div_ceil(cell.len())]
}

pub fn write_arrow(path: &Path, size: usize) -> Result<()> {
    let column: ArrayRef = Arc::new(StringArray::from(generate_cells(size)));
    let batch = RecordBatch::try_from_iter([(COLUMN, column)])?;
    let mut writer = StreamWriter::try_new(File::create(path)?, &batch.schema())?;
    writer.write(&batch)?;
    Ok(writer.finish()?)
}

pub fn write_parquet(path: &Path, size: usize) -> Result<()> {
    let schema = format!("message schema {{ required binary {COLUMN} (STRING); }}");
    let properties = WriterProperties::builder().set_dictionary_enabled(false);
    let mut writer = SerializedFileWriter::new(
        File::create(path)?,
        parse_message_type(&schema)?.into(),
        properties.build().into(),
    )?;
    let mut group = writer.next_row_group()?;
    let mut column = group.next_column()?.context("the schema has no column")?;
    for cell in generate_cells(size) {
        let values = [ByteArray::from(cell.into_bytes())];
        (column.typed::<ByteArrayType>()).write_batch(&values, None, None)?;
    }
    column.close()?;
    group.close()?;
    writer.close()?;
    Ok(())
}

/// Writes a directory of USACO's tests for each problem.
pub fn write_test_directories(path: &Path, size: usize) -> Result<()> {
    let input = "1 2 3\n".repeat(20_000);
    for index in 0..size.div_ceil(input.len()) {
        let directory = path.join((index / 10).to_string());
        fs::create_dir_all(&directory)?;
        fs::write(directory.join(format!("I.{index}")), &input)?;
        fs::write(directory.join(format!("O.{index}")), "42\n")?;
    }
    Ok(())
}

pub fn write_exercises(path: &Path, size: usize) -> Result<()> {
    let test = "def test_f():\n    assert f(1) == 2\n".repeat(300);
    let config = r#"{"files": {"solution": ["f.py"], "test": ["f_test.py"]}}"#;
    for index in 0..size.div_ceil(test.len()) {
        let directory = path.join(index.to_string());
        fs::create_dir_all(directory.join(".meta"))?;
        for (name, text) in [
            (".meta/config.json", config),
            ("f.py", ""),
            ("f_test.py", &test),
        ] {
            fs::write(directory.join(name), text)?;
        }
    }
    Ok(())
}
