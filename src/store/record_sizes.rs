//! The sizes of stored records, for a caller that accounts for memory before it reads one.
//!
//! A record that cannot be measured counts as empty. Reading it then reports the cause.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
};

use super::{
    RecordKey, SessionSummary, Store, directory::Access, log::LogFile, outcome_id::OutcomeId,
    record::MAX_RECORD_SIZE,
};

/// Returns the distance from the end of a file of `size` bytes to the start of its last complete
/// line.
fn measure_last_line(file: &File, size: u64) -> io::Result<u64> {
    let mut buffer = [0; 8 << 10];
    let (mut end, mut newline_count) = (size, 0);
    while end > 0 {
        let start = end.saturating_sub(buffer.len() as u64);
        let chunk = &mut buffer[..(end - start) as usize];
        file.read_exact_at(chunk, start)?;
        for index in memchr::memrchr_iter(b'\n', chunk) {
            newline_count += 1;
            if newline_count == 2 {
                return Ok(size - start - index as u64 - 1);
            }
        }
        end = start;
    }
    Ok(size)
}

impl Store {
    /// Returns the size in bytes of the line that [`Store::read_last_entry`] reads for `summary`.
    pub fn measure_last_entry(&self, summary: &SessionSummary) -> usize {
        let log = summary
            .episode_id
            .as_deref()
            .and_then(|id| self.open_log(id).ok());
        let length = log.and_then(|(file, size)| measure_last_line(&file, size).ok());
        length.unwrap_or(0) as usize
    }

    /// Returns the size in bytes of the line that [`Store::load_outcome`] reads for `key`.
    pub fn measure_outcome(&self, key: &RecordKey) -> usize {
        let measure = |id: OutcomeId<'_>| {
            let file_name = id.format_file_name(&key.owner);
            let (mut file, _) = self.outcomes.open_file(&file_name, Access::Read)?;
            file.seek(SeekFrom::Start(id.offset))?;
            BufReader::new(file.take(MAX_RECORD_SIZE.0)).skip_until(b'\n')
        };
        let length = OutcomeId::parse(key.id.as_str()).map(measure);
        length.and_then(Result::ok).unwrap_or(0)
    }

    /// Opens the JSON lines that [`Store::load_episode`] reads for `episode_id`, as a stream.
    ///
    /// # Errors
    ///
    /// The I/O error if the log cannot be opened.
    pub fn open_episode_log(&self, episode_id: &str) -> io::Result<impl Read> {
        self.open_log(episode_id).map(|(file, _)| file)
    }

    fn open_log(&self, episode_id: &str) -> io::Result<(File, u64)> {
        let file_name = format!("{episode_id}{}", LogFile::EXTENSION);
        self.episodes.open_file(&file_name, Access::Read)
    }
}
