//! Streams the rows of a samples file, or of a directory of samples.

use std::sync::Arc;

use cap_std::fs::Dir;

use super::directory::SampleFile;
use crate::dataset::{
    Error,
    container::{Record, RowReader, SourceFile},
    error::display_path,
};

/// The rows of samples, which can be read more than once.
#[derive(Clone)]
pub enum SampleSource {
    File(SourceFile),
    Directory {
        name: Arc<str>,
        dir: Arc<Dir>,
        files: Arc<[SampleFile]>,
    },
}

impl SampleSource {
    /// Returns its name in messages.
    pub fn get_name(&self) -> &str {
        match self {
            Self::File(file) => &file.name,
            Self::Directory { name, .. } => name,
        }
    }
}

/// A position in a [`SampleSource`]. The default is the start.
#[derive(Default)]
pub struct SourceCursor {
    /// The open file's name and rows.
    current: Option<(Arc<str>, RowReader<'static>)>,
    next_file_index: usize,
}

impl SourceCursor {
    /// Calls `visit` with the next row of `source` and the name of its file. Returns false at the end.
    pub fn visit_next_row(
        &mut self,
        source: &SampleSource,
        visit: impl FnOnce(&Record<'_>, &str) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        loop {
            if let Some((name, rows)) = &mut self.current
                && let Some(record) = rows.read_record()?
            {
                return visit(&record, name).map(|()| true);
            }
            let index = self.next_file_index;
            self.next_file_index += 1;
            let file = match source {
                SampleSource::File(file) if index == 0 => file.clone(),
                SampleSource::File(_) => return Ok(false),
                SampleSource::Directory { dir, files, .. } => match files.get(index) {
                    None => return Ok(false),
                    Some(SampleFile::Rows(path)) => SourceFile::open(dir, path)?,
                    Some(SampleFile::Program(program)) => {
                        let text = program.read_row(dir)?;
                        let record = Record::parse(&text, None)?;
                        return visit(&record, &display_path(&program.path)).map(|()| true);
                    }
                },
            };
            self.current = Some((file.name.clone(), file.open_rows()?.with_list_rows()));
        }
    }
}
