//! Stores interpreters. Each has a log of its events, which is the source of truth, and may have a
//! state file, which caches the result of a prefix of that log.

use std::io::{self, ErrorKind};

use bytesize::ByteSize;

use super::{
    RecordKey, Store, StoreError,
    accounts::round_to_blocks,
    checksum::decode_record,
    directory::{Access, read_range},
    interpreter_record::{EventRecord, InterpreterEvent, LogPosition},
    lines,
    record::encode_record,
};
use crate::episode::{FormatVersion, Id, Owner, Time};
use crate::interpreter::Interpreter;

const MAX_LOG_SIZE: ByteSize = ByteSize::mib(256);
const LOG_EXTENSION: &str = ".jsonl";
const STATE_EXTENSION: &str = ".state";

fn format_file_name(key: &RecordKey, extension: &str) -> String {
    key.format_file_name().replace(".json", extension)
}

fn parse_file_name(file_name: &str, extension: &str) -> Option<RecordKey> {
    RecordKey::from_file_name(&format!("{}.json", file_name.strip_suffix(extension)?))
}

/// Returns the lines of `events`, which follow `position`, and advances `position` past them.
fn encode_events(
    events: &[InterpreterEvent],
    position: &mut LogPosition,
) -> Result<Vec<u8>, StoreError> {
    let mut lines = Vec::new();
    for event in events {
        let (version, time, index) = (FormatVersion, Time::now(), position.event_count);
        lines.extend(encode_record(
            &EventRecord {
                version,
                time,
                index,
                event,
            },
            [],
        )?);
        position.count_event(event);
    }
    position.offset += lines.len() as u64;
    if position.offset > MAX_LOG_SIZE.0 {
        return Err(StoreError::TooLarge(format!(
            "the log of the interpreter's cells and uploaded files would be larger than \
             {MAX_LOG_SIZE}: create another interpreter"
        )));
    }
    Ok(lines)
}

/// Calls that change the same interpreter must not overlap.
impl Store {
    /// Creates the log of `key` with `events`, and returns its end.
    pub(crate) fn create_interpreter_log(
        &self,
        key: &RecordKey,
        events: &[InterpreterEvent],
    ) -> Result<LogPosition, StoreError> {
        let mut end = LogPosition::default();
        let lines = encode_events(events, &mut end)?;
        self.replace_interpreter_file(key, LOG_EXTENSION, &lines)
            .map(|()| end)
    }

    /// Creates the log of `key` as a copy of the log of `source`, which ends at `end`.
    pub(crate) fn copy_interpreter_log(
        &self,
        source: &RecordKey,
        end: LogPosition,
        key: &RecordKey,
    ) -> Result<(), StoreError> {
        let lines = self.read_interpreter_log(source, 0)?;
        self.replace_interpreter_file(
            key,
            LOG_EXTENSION,
            &lines[..lines.len().min(end.get_size_bytes())],
        )
    }

    /// Durably appends `event` to the log of `key`, which ends at `end`. Returns the new end.
    pub(crate) fn append_interpreter_event(
        &self,
        key: &RecordKey,
        mut end: LogPosition,
        event: InterpreterEvent,
    ) -> Result<LogPosition, StoreError> {
        self.check_writable()?;
        let file_name = format_file_name(key, LOG_EXTENSION);
        let to_error = |error| {
            self.interpreters
                .to_io_error("append to", &file_name, error)
        };
        let (file, size) = self
            .interpreters
            .open_file(&file_name, Access::Write)
            .map_err(to_error)?;
        let offset = lines::prepare_append(&file, size).map_err(to_error)?;
        let reserve = |old_size, new_size| {
            self.reserve_bytes(
                &key.owner,
                round_to_blocks(old_size),
                round_to_blocks(new_size),
            )
        };
        reserve(size, offset)?.commit();
        end.offset = offset;
        let line = encode_events(&[event], &mut end)?;
        let reservation = reserve(offset, end.offset)?;
        lines::append_lines(&file, offset, &line).map_err(to_error)?;
        reservation.commit();
        Ok(end)
    }

    /// Reads the log of `key` from the byte `offset` on.
    fn read_interpreter_log(&self, key: &RecordKey, offset: u64) -> Result<Vec<u8>, StoreError> {
        let file_name = format_file_name(key, LOG_EXTENSION);
        let opened = self.interpreters.open_file(&file_name, Access::Read);
        let read = opened.and_then(|(file, size)| match size {
            _ if size < offset => Err(io::Error::other(
                "the log is shorter than its state file says",
            )),
            _ if size > MAX_LOG_SIZE.0 => Err(ErrorKind::FileTooLarge.into()),
            _ => read_range(&file, offset, size),
        });
        read.map_err(|error| match error.kind() {
            ErrorKind::NotFound => StoreError::InterpreterNotFound(key.id.clone()),
            _ => self.interpreters.to_io_error("read", &file_name, error),
        })
    }

    /// Returns the events of `key` after `start`, ignoring a torn write, and the end of the log.
    pub(crate) fn read_interpreter_events(
        &self,
        key: &RecordKey,
        start: LogPosition,
    ) -> Result<(Vec<InterpreterEvent>, LogPosition), StoreError> {
        let contents = self.read_interpreter_log(key, start.offset)?;
        let contents = lines::strip_torn_write(&contents);
        let (mut events, mut end) = (Vec::new(), start);
        end.offset += contents.len() as u64;
        let to_error = |line_index: u64, cause: &dyn std::fmt::Display| {
            let cause = format_args!("line {}: {cause}", line_index + 1);
            (self.interpreters).to_damage_error(&format_file_name(key, LOG_EXTENSION), cause)
        };
        for line in contents
            .split(|byte| *byte == b'\n')
            .filter(|line| !line.is_empty())
        {
            let index = end.event_count;
            let record: EventRecord<_> = decode_record(line).map_err(|it| to_error(index, &it))?;
            let is_first = matches!(record.event, InterpreterEvent::Create { .. });
            if record.index != index || is_first != (index == 0) {
                return Err(to_error(index, &"a line is missing or repeated"));
            }
            end.count_event(&record.event);
            events.push(record.event);
        }
        match end.event_count {
            0 => Err(to_error(0, &"the log is empty")),
            _ => Ok((events, end)),
        }
    }

    /// Stores `saved` as the interpreter that the log of `key` gives up to `position`.
    pub(crate) fn save_interpreter_state(
        &self,
        key: &RecordKey,
        position: LogPosition,
        mut saved: Vec<u8>,
    ) -> Result<(), StoreError> {
        saved.splice(..0, encode_record(&position, [])?);
        self.replace_interpreter_file(key, STATE_EXTENSION, &saved)
    }

    /// Returns what [`Store::save_interpreter_state`] stored for `key`, if anything.
    pub(crate) fn load_interpreter_state(
        &self,
        key: &RecordKey,
    ) -> Result<Option<(LogPosition, Vec<u8>)>, StoreError> {
        let file_name = format_file_name(key, STATE_EXTENSION);
        let max_bytes = Interpreter::MAX_SAVED_SIZE.0 + ByteSize::kib(1).0;
        let Some(mut saved) = self.interpreters.read_file(&file_name, max_bytes)? else {
            return Ok(None);
        };
        let header_bytes = memchr::memchr(b'\n', &saved).map_or(0, |index| index + 1);
        let position = decode_record(saved.drain(..header_bytes).as_slice())
            .map_err(|error| self.interpreters.to_damage_error(&file_name, error))?;
        Ok(Some((position, saved)))
    }

    /// Returns the sizes in bytes of the log and of the state file of `key`, or 0 for a missing one.
    pub(crate) fn measure_interpreter_files(&self, key: &RecordKey) -> [usize; 2] {
        [LOG_EXTENSION, STATE_EXTENSION].map(|extension| {
            self.interpreters
                .get_size(&format_file_name(key, extension)) as usize
        })
    }

    fn replace_interpreter_file(
        &self,
        key: &RecordKey,
        extension: &str,
        contents: &[u8],
    ) -> Result<(), StoreError> {
        self.check_writable()?;
        let file_name = format_file_name(key, extension);
        let old_bytes = round_to_blocks(self.interpreters.get_size(&file_name));
        let new_bytes = round_to_blocks(contents.len() as u64);
        let reservation = self.reserve_bytes(&key.owner, old_bytes, new_bytes)?;
        self.interpreters.replace_file(&file_name, contents)?;
        reservation.commit();
        Ok(())
    }

    /// Deletes the interpreter `key`, and returns whether it existed.
    pub(crate) fn delete_interpreter(&self, key: &RecordKey) -> Result<bool, StoreError> {
        self.check_writable()?;
        let mut was_deleted = false;
        // In this order, a crash cannot leave a state file for a later log with the same key.
        for extension in [STATE_EXTENSION, LOG_EXTENSION] {
            let file_name = format_file_name(key, extension);
            let to_error = |error| self.interpreters.to_io_error("delete", &file_name, error);
            let size = self.interpreters.get_size(&file_name);
            was_deleted = self
                .interpreters
                .unlink_file(&file_name)
                .map_err(to_error)?;
            if was_deleted {
                self.accounts
                    .release_bytes(&key.owner, round_to_blocks(size));
                self.interpreters.sync().map_err(to_error)?;
            }
        }
        Ok(was_deleted)
    }

    /// Returns the ids of the interpreters of `owner`, in order.
    pub(crate) fn list_interpreters(&self, owner: &Owner) -> Result<Vec<Id>, StoreError> {
        let file_names = self.interpreters.list_files()?;
        let keys = file_names
            .iter()
            .filter_map(|name| parse_file_name(name, LOG_EXTENSION));
        let mut ids = Vec::from_iter(keys.filter(|key| key.owner == *owner).map(|key| key.id));
        ids.sort_unstable();
        Ok(ids)
    }

    /// Adds the sizes of all interpreters' files to their owners' accounts.
    pub(super) fn count_interpreter_bytes(&self) -> Result<(), StoreError> {
        for file_name in self.interpreters.list_files()? {
            let parse = |extension| parse_file_name(&file_name, extension);
            let key = parse(LOG_EXTENSION).or_else(|| parse(STATE_EXTENSION));
            if let Some(key) = key.filter(|key| key.owner.is_named()) {
                let size = self.interpreters.get_size(&file_name);
                self.accounts.add_bytes(&key.owner, round_to_blocks(size));
            }
        }
        Ok(())
    }
}
