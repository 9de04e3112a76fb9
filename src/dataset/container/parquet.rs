//! Reads the rows of a Parquet file as JSON text.

use std::{
    fs::File,
    io::{BufReader, Read},
    sync::Arc,
};

use bytes::Bytes;
use parquet::{
    errors::ParquetError,
    file::reader::{ChunkReader, Length, SerializedFileReader},
    record::{Field, reader::RowIter},
};

use super::{
    positional_reader::PositionalReader,
    record::Record,
    table_text::{catch_reader_panic, write_float, write_list, write_object},
};
use crate::dataset::{ErrorKind, Location, json::quote_string};

const FORMAT: &str = "Parquet";

pub struct ParquetRows {
    rows: RowIter<'static>,
    row_number: u64,
    text: String,
}

impl ParquetRows {
    /// The number of rows decoded at once. It is small because a row may be hundreds of megabytes.
    const BATCH_ROWS: usize = 8;

    pub fn new(file: Arc<File>) -> Result<Self, ErrorKind> {
        let length = file.metadata()?.len();
        let reader = catch_reader_panic(FORMAT, || {
            SerializedFileReader::new(PositionalFile { file, length })
        })?;
        Ok(Self {
            rows: RowIter::from_file_into(Box::new(reader)).with_batch_size(Self::BATCH_ROWS),
            row_number: 0,
            text: String::new(),
        })
    }

    pub fn read_record(&mut self) -> Result<Option<Record<'_>>, (Location, ErrorKind)> {
        self.row_number += 1;
        let location = Location::Row(self.row_number);
        let row = catch_reader_panic(FORMAT, || self.rows.next().transpose())
            .map_err(|kind| (location, kind))?;
        let Some(row) = row else {
            return Ok(None);
        };
        self.text.clear();
        write_field(&Field::Group(row), &mut self.text)
            .and_then(|()| Record::parse(&self.text, Some(location)).map(Some))
            .map_err(|kind| (location, kind))
    }
}

fn write_field(field: &Field, text: &mut String) -> Result<(), ErrorKind> {
    match field {
        Field::Group(row) => write_object(row.get_column_iter(), text, write_field)?,
        Field::ListInternal(list) => write_list(list.elements().iter(), text, write_field)?,
        Field::MapInternal(map) => {
            let members = map.entries().iter().map(|(key, value)| match key {
                Field::Str(key) => (key.clone(), value),
                other => (other.to_string(), value),
            });
            write_object(members, text, write_field)?;
        }
        Field::Str(string) => text.push_str(&quote_string(string)),
        Field::Bytes(bytes) => text.push_str(&quote_string(&String::from_utf8_lossy(bytes.data()))),
        Field::Float(number) => write_float((*number).into(), text),
        Field::Double(number) => write_float(*number, text),
        other => text.push_str(&other.to_json_value().to_string()),
    }
    Ok(())
}

/// A file that is read by offset, so that two passes over it can run concurrently.
struct PositionalFile {
    file: Arc<File>,
    length: u64,
}

impl Length for PositionalFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for PositionalFile {
    type T = BufReader<PositionalReader>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(PositionalReader::new(
            self.file.clone(),
            start,
        )))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.length.saturating_sub(start) {
            return Err(ParquetError::EOF("a page ends after the file".to_owned()));
        }
        let mut bytes = vec![0; length];
        PositionalReader::new(self.file.clone(), start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
