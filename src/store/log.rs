//! An episode's log: the reset, then each action with its result, one line each.

use std::io;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    StoreError,
    accounts::{Reservation, round_to_blocks},
    checksum::decode_record,
    directory::{Access, Directory, FileStamp},
    lines,
    record::encode_record,
};
use crate::episode::{EpisodeLog, FormatVersion, LogEntry, Progress, Time, Usage};

const MAX_LOG_SIZE: ByteSize = ByteSize::mib(256);

fn check_log_size(size: u64) -> Result<(), StoreError> {
    if size > MAX_LOG_SIZE.0 {
        let message = format!("the episode would be larger than {MAX_LOG_SIZE}: reset the session");
        return Err(StoreError::TooLarge(message));
    }
    Ok(())
}

impl LogEntry {
    pub(super) fn encode_line(&self) -> Result<Vec<u8>, StoreError> {
        let options = self
            .start
            .iter()
            .flat_map(|start| start.setup.options.values());
        let values = [&self.action, &self.reply.observation, &self.state];
        encode_record(self, options.chain(values).chain(self.reply.info.values()))
    }
}

/// The fields of a [`LogEntry`] that a listing shows.
#[derive(Serialize, Deserialize)]
pub(super) struct EntrySummary {
    #[serde(rename = "version")]
    pub _version: FormatVersion,
    pub time: Time,
    pub progress: Progress,
    pub usage: Usage,
}

/// The log of one episode, which may not exist.
pub(super) struct LogFile<'a> {
    directory: &'a Directory,
    name: String,
}

impl<'a> LogFile<'a> {
    pub const EXTENSION: &'static str = ".jsonl";

    pub fn new(directory: &'a Directory, episode_id: &str) -> Self {
        let name = format!("{episode_id}{}", Self::EXTENSION);
        Self { directory, name }
    }

    fn map_io_error(&self, operation: &'static str) -> impl Fn(io::Error) -> StoreError {
        move |error| self.directory.to_io_error(operation, &self.name, error)
    }

    pub fn to_damage_error(&self, cause: impl std::fmt::Display) -> StoreError {
        self.directory.to_damage_error(&self.name, cause)
    }

    /// Creates the log with `lines`, replacing any orphan that a crash left.
    pub fn create(&self, lines: &[u8]) -> Result<(), StoreError> {
        check_log_size(lines.len() as u64)?;
        self.directory.replace_file(&self.name, lines)
    }

    /// Returns the size of the log in bytes, or 0 if it is missing.
    pub fn get_size(&self) -> u64 {
        self.directory.get_size(&self.name)
    }

    pub fn get_stamp(&self) -> Option<FileStamp> {
        self.directory.get_stamp(&self.name)
    }

    /// Appends `entry`. `reserve` receives the log's counted bytes before and after the append.
    pub fn append_entry(
        &self,
        entry: &LogEntry,
        reserve: impl Fn(u64, u64) -> Result<Reservation<'a>, StoreError>,
    ) -> Result<(), StoreError> {
        let line = entry.encode_line()?;
        let to_error = self.map_io_error("append to");
        let (file, size) = self
            .directory
            .open_file(&self.name, Access::Write)
            .map_err(&to_error)?;
        let end = lines::prepare_append(&file, size).map_err(&to_error)?;
        if end != size {
            reserve(round_to_blocks(size), round_to_blocks(end))?.commit();
        }
        let new_size = end + line.len() as u64;
        check_log_size(new_size)?;
        let reservation = reserve(round_to_blocks(end), round_to_blocks(new_size))?;
        lines::append_lines(&file, end, &line).map_err(to_error)?;
        reservation.commit();
        Ok(())
    }

    /// Decodes the last complete line as `T`, which may have only some of its fields.
    pub fn read_last_entry<T: DeserializeOwned>(&self) -> Result<T, StoreError> {
        let opened = self.directory.open_file(&self.name, Access::Read);
        let last = opened.and_then(|(file, size)| lines::read_last_line(&file, size));
        let (line, _) = last.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => self.to_damage_error("the file is missing"),
            _ => self.map_io_error("read")(error),
        })?;
        decode_record(&line).map_err(|error| self.to_damage_error(format!("last line: {error}")))
    }

    /// Reads the whole log, ignoring a torn last line. Returns `None` if the file is missing.
    pub fn read_entries(&self) -> Result<Option<EpisodeLog>, StoreError> {
        let Some(bytes) = self.directory.read_file(&self.name, MAX_LOG_SIZE.0)? else {
            return Ok(None);
        };
        let records = lines::strip_torn_write(&bytes).split_inclusive(|byte| *byte == b'\n');
        let mut entries = records.zip(0..).map(|(line, line_index)| {
            let to_error =
                |cause| self.to_damage_error(format!("line {}: {cause}", line_index + 1));
            match decode_record::<LogEntry>(line) {
                Ok(entry) if entry.progress.step_count == line_index => Ok(entry),
                Ok(_) => Err(to_error("a line is missing or repeated".to_owned())),
                Err(error) => Err(to_error(error.to_string())),
            }
        });
        let no_reset = || self.to_damage_error("the first line is not a reset");
        let mut reset = entries.next().ok_or_else(no_reset)??;
        let start = reset.start.take().ok_or_else(no_reset)?;
        let steps = entries.collect::<Result<_, _>>()?;
        Ok(Some(EpisodeLog {
            start,
            reset,
            steps,
        }))
    }

    pub fn unlink_file(&self) -> Result<bool, StoreError> {
        self.directory
            .unlink_file(&self.name)
            .map_err(self.map_io_error("delete"))
    }
}
