//! Reads the rows of an Arrow stream or file as JSON text.

use std::{borrow::Cow, fs::File, io::BufReader, sync::Arc};

use arrow_array::{Array, RecordBatch, RecordBatchReader, cast::AsArray, types};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType, TimeUnit};

use super::{
    positional_reader::PositionalReader,
    record::Record,
    table_text::{catch_reader_panic, write_float, write_list, write_object},
};
use crate::dataset::{ErrorKind, Location, json::quote_string};

const FORMAT: &str = "Arrow";

pub struct ArrowRows {
    batches: Box<dyn RecordBatchReader + Send>,
    batch: RecordBatch,
    /// The index in `batch` of the next row.
    next_index: usize,
    row_number: u64,
    text: String,
}

impl ArrowRows {
    /// Opens `file`. `has_footer` is true for the file format, and false for the stream format.
    pub fn new(file: Arc<File>, has_footer: bool) -> Result<Self, ErrorKind> {
        let reader = BufReader::new(PositionalReader::new(file, 0));
        let batches: Box<dyn RecordBatchReader + Send> = match has_footer {
            true => Box::new(catch_reader_panic(FORMAT, || {
                FileReader::try_new(reader, None)
            })?),
            false => Box::new(catch_reader_panic(FORMAT, || {
                StreamReader::try_new(reader, None)
            })?),
        };
        Ok(Self {
            batch: catch_reader_panic(FORMAT, || {
                Ok::<_, ErrorKind>(RecordBatch::new_empty(batches.schema()))
            })?,
            batches,
            next_index: 0,
            row_number: 0,
            text: String::new(),
        })
    }

    pub fn read_record(&mut self) -> Result<Option<Record<'_>>, (Location, ErrorKind)> {
        self.row_number += 1;
        let location = Location::Row(self.row_number);
        let record = match self.write_next_row() {
            Ok(true) => Record::parse(&self.text, Some(location)).map(Some),
            result => result.map(|_| None),
        };
        record.map_err(|kind| (location, kind))
    }

    /// Replaces `text` with the next row. Returns false at the end.
    fn write_next_row(&mut self) -> Result<bool, ErrorKind> {
        while self.next_index == self.batch.num_rows() {
            match catch_reader_panic(FORMAT, || self.batches.next().transpose())? {
                Some(batch) => (self.batch, self.next_index) = (batch, 0),
                None => return Ok(false),
            }
        }
        let index = self.next_index;
        self.next_index += 1;
        self.text.clear();
        let fields = self.batch.schema_ref().fields().iter();
        let columns = fields.zip(self.batch.columns());
        let members = columns.map(|(field, column)| (field.name(), (field.name(), column)));
        write_object(members, &mut self.text, |(name, column), text| {
            write_value(column, index, text).map_err(|kind| kind.within_field(name))
        })?;
        Ok(true)
    }
}

/// Appends the value at `index` in `array` to `text`.
fn write_value(array: &dyn Array, index: usize, text: &mut String) -> Result<(), ErrorKind> {
    let write_items = |items: &dyn Array, text: &mut String| {
        write_list(0..items.len(), text, |it, text| {
            write_value(items, it, text)
        })
    };
    match array.data_type() {
        DataType::Null => text.push_str("null"),
        _ if array.is_null(index) => text.push_str("null"),
        DataType::Boolean => text.push_str(&array.as_boolean().value(index).to_string()),
        DataType::Float16 => {
            write_float(get_value::<types::Float16Type>(array, index).into(), text);
        }
        DataType::Float32 => {
            write_float(get_value::<types::Float32Type>(array, index).into(), text);
        }
        DataType::Float64 => write_float(get_value::<types::Float64Type>(array, index), text),
        DataType::List(_) => write_items(&array.as_list::<i32>().value(index), text)?,
        DataType::LargeList(_) => write_items(&array.as_list::<i64>().value(index), text)?,
        DataType::FixedSizeList(..) => write_items(&array.as_fixed_size_list().value(index), text)?,
        DataType::Struct(fields) => {
            let names = fields.iter().map(|field| field.name());
            let members = names.zip(array.as_struct().columns());
            write_object(members, text, |it, text| write_value(it, index, text))?;
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(index);
            let (keys, values) = (entries.column(0), entries.column(1));
            let members = (0..entries.len()).map(|entry| {
                let key = get_text(keys, entry).map(Cow::into_owned);
                let key = key.or_else(|| Some(get_integer(keys, entry)?.to_string()));
                (key.unwrap_or_default(), entry)
            });
            write_object(members, text, |it, text| write_value(values, it, text))?;
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let key = get_integer(dictionary.keys(), index).unwrap_or_default();
            write_value(dictionary.values(), key as usize, text)?;
        }
        data_type => match (get_text(array, index), get_integer(array, index)) {
            (Some(string), _) => text.push_str(&quote_string(&string)),
            (_, Some(integer)) => text.push_str(&integer.to_string()),
            _ => {
                let reason = format!("has the Arrow type {data_type}: cast or remove the column");
                return Err(ErrorKind::invalid_value(reason));
            }
        },
    }
    Ok(())
}

fn get_value<T: types::ArrowPrimitiveType>(array: &dyn Array, index: usize) -> T::Native {
    array.as_primitive::<T>().value(index)
}

fn get_integer(array: &dyn Array, index: usize) -> Option<i128> {
    Some(match array.data_type() {
        DataType::Int8 => get_value::<types::Int8Type>(array, index).into(),
        DataType::Int16 => get_value::<types::Int16Type>(array, index).into(),
        DataType::Int32 => get_value::<types::Int32Type>(array, index).into(),
        DataType::Int64 => get_value::<types::Int64Type>(array, index).into(),
        DataType::UInt8 => get_value::<types::UInt8Type>(array, index).into(),
        DataType::UInt16 => get_value::<types::UInt16Type>(array, index).into(),
        DataType::UInt32 => get_value::<types::UInt32Type>(array, index).into(),
        DataType::UInt64 => get_value::<types::UInt64Type>(array, index).into(),
        _ => return None,
    })
}

/// Returns a string, bytes or a date as text.
fn get_text(array: &dyn Array, index: usize) -> Option<Cow<'_, str>> {
    let format_time = match array.data_type() {
        DataType::Utf8 => return Some(array.as_string::<i32>().value(index).into()),
        DataType::LargeUtf8 => return Some(array.as_string::<i64>().value(index).into()),
        DataType::Utf8View => return Some(array.as_string_view().value(index).into()),
        DataType::Date32 => format_time::<types::Date32Type>,
        DataType::Date64 => format_time::<types::Date64Type>,
        DataType::Timestamp(TimeUnit::Second, _) => format_time::<types::TimestampSecondType>,
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            format_time::<types::TimestampMillisecondType>
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            format_time::<types::TimestampMicrosecondType>
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            format_time::<types::TimestampNanosecondType>
        }
        _ => return get_bytes(array, index).map(String::from_utf8_lossy),
    };
    format_time(array, index).map(Cow::from)
}

fn get_bytes(array: &dyn Array, index: usize) -> Option<&[u8]> {
    match array.data_type() {
        DataType::Binary => Some(array.as_binary::<i32>().value(index)),
        DataType::LargeBinary => Some(array.as_binary::<i64>().value(index)),
        DataType::BinaryView => Some(array.as_binary_view().value(index)),
        _ => None,
    }
}

fn format_time<T: types::ArrowTemporalType>(array: &dyn Array, index: usize) -> Option<String>
where
    i64: From<T::Native>,
{
    let time = array.as_primitive::<T>().value_as_datetime(index)?;
    Some(time.to_string())
}
