//! Detects a file's container format, and streams its rows with one in memory at a time.

use std::{
    fs::File,
    io::{
        self,
        ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull},
        Read,
    },
    path::Path,
    sync::Arc,
};

use cap_std::fs::Dir;
use flate2::read::MultiGzDecoder;

use super::{
    arrow::ArrowRows, jsonl::TextRows, parquet::ParquetRows, positional_reader::PositionalReader,
    record::Record,
};
use crate::dataset::{Error, ErrorKind, error::display_path};

/// An open, seekable file that supports concurrent readers.
#[derive(Clone)]
pub struct SourceFile {
    pub name: Arc<str>,
    pub file: Arc<File>,
}

impl SourceFile {
    pub fn open(dir: &Dir, path: &Path) -> Result<Self, Error> {
        let file = dir.open(path);
        let file = file.map_err(|error| ErrorKind::Io(error).at_path(path))?;
        Self::new(file.into_std(), &display_path(path))
    }

    pub fn new(mut file: File, name: &str) -> Result<Self, Error> {
        let make_seekable = || {
            if file.metadata()?.is_file() {
                return Ok(file);
            }
            // A pipe can be read only once, and the samples are read twice.
            let mut copy = tempfile::tempfile().map_err(ErrorKind::Spill)?;
            io::copy(&mut file, &mut copy).map_err(|error| match error.kind() {
                StorageFull | QuotaExceeded | FileTooLarge => ErrorKind::Spill(error),
                _ => error.into(),
            })?;
            Ok(copy)
        };
        Ok(Self {
            file: make_seekable()
                .map_err(|kind: ErrorKind| kind.at_location(name, None))?
                .into(),
            name: name.into(),
        })
    }

    /// Returns a reader at the first row. The format is detected by magic bytes, not by the file name.
    pub fn open_rows(&self) -> Result<RowReader<'static>, Error> {
        let to_error = |kind: ErrorKind| kind.at_location(&self.name, None);
        let create_reader = || PositionalReader::new(self.file.clone(), 0);
        let mut magic = Vec::new();
        create_reader()
            .take(64)
            .read_to_end(&mut magic)
            .map_err(|error| to_error(error.into()))?;
        let reject_format = |description| Err(to_error(ErrorKind::Container(description)));
        let format = match &magic[..] {
            [b'P', b'A', b'R', b'1', ..] => {
                Format::Parquet(ParquetRows::new(self.file.clone()).map_err(to_error)?)
            }
            [0x1f, 0x8b, ..] => {
                Format::Text(TextRows::new(MultiGzDecoder::new(create_reader()), true))
            }
            [b'P', b'K', 3, 4, ..] => return reject_format("a zip archive"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => return reject_format("compressed with zstd"),
            [0xff, 0xff, 0xff, 0xff, ..] | [b'A', b'R', b'R', b'O', b'W', b'1', ..] => {
                let has_footer = magic[0] != 0xff;
                Format::Arrow(ArrowRows::new(self.file.clone(), has_footer).map_err(to_error)?)
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(to_error(ErrorKind::Encoding)),
            _ if magic.starts_with(b"version https://git-lfs") => {
                return reject_format(
                    "a Git LFS pointer, which `git lfs pull` replaces with the data",
                );
            }
            _ => Format::Text(TextRows::new(create_reader(), false)),
        };
        Ok(RowReader {
            name: self.name.clone(),
            format,
        })
    }
}

/// Reads the rows of one file.
pub struct RowReader<'a> {
    name: Arc<str>,
    format: Format<'a>,
}

enum Format<'a> {
    Text(TextRows<'a>),
    Parquet(ParquetRows),
    Arrow(ArrowRows),
}

impl<'a> RowReader<'a> {
    pub fn from_text(name: &str, text: &'a str) -> Self {
        Self {
            name: name.into(),
            format: Format::Text(TextRows::new(text.as_bytes(), false)),
        }
    }

    /// Makes the reader also accept a list as an item of a top-level array.
    pub fn with_list_rows(mut self) -> Self {
        if let Format::Text(rows) = &mut self.format {
            rows.allows_list_rows = true;
        }
        self
    }

    pub fn read_record(&mut self) -> Result<Option<Record<'_>>, Error> {
        let result = match &mut self.format {
            Format::Text(rows) => rows.read_record(),
            Format::Parquet(rows) => rows.read_record(),
            Format::Arrow(rows) => rows.read_record(),
        };
        result.map_err(|(location, kind)| kind.at_location(&self.name, location))
    }
}
