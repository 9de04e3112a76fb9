//! Grading outcomes, appended to one file for each day and owner.

use std::{
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    RecordKey, Store, StoreError,
    checksum::{DecodeError, decode_record},
    directory::{Access, Directory},
    lines,
    outcome_id::{OutcomeId, format_file_name, generate_nonce},
    record::{MAX_RECORD_SIZE, encode_record},
};
use crate::episode::{FormatVersion, Owner, Time};
use crate::sync::lock;

/// The stored result of grading one sample.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// The version of the record format.
    pub version: FormatVersion,
    /// The time of grading.
    pub time: Time,
    /// The owner of the grading request.
    pub owner: Owner,
    /// The id of the engine that graded the sample.
    pub engine: String,
    /// The program's source.
    pub solution: String,
    /// The result, redacted for its owner. It must be JSON on one line.
    pub result: Box<RawValue>,
}

/// An outcome as it is written, with the nonce of its id.
#[derive(Serialize)]
struct OutcomeRecord<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    nonce: &'a str,
}

/// The field that [`OutcomeRecord`] adds. Version 0.1.0 did not write it.
#[derive(Deserialize)]
struct StoredNonce {
    nonce: Option<String>,
}

/// Returns the offset of each of `parts` when they are written consecutively from `first_offset`.
fn compute_offsets(first_offset: u64, parts: &[Vec<u8>]) -> impl Iterator<Item = u64> {
    parts.iter().scan(first_offset, |next, part| {
        Some(std::mem::replace(next, *next + part.len() as u64))
    })
}

/// Returns the bytes from `offset` to the next newline, and whether a newline precedes them.
fn read_line(directory: &Directory, file_name: &str, offset: u64) -> io::Result<(Vec<u8>, bool)> {
    let (mut file, size) = directory.open_file(file_name, Access::Read)?;
    file.seek(SeekFrom::Start(offset.min(size).saturating_sub(1)))?;
    let mut reader = BufReader::new(file.take(MAX_RECORD_SIZE.0 + 1));
    let (mut line, mut previous_byte) = (Vec::new(), *b"\n");
    if offset < size {
        if offset > 0 {
            reader.read_exact(&mut previous_byte)?;
        }
        reader.read_until(b'\n', &mut line)?;
    }
    line.truncate(lines::strip_torn_write(&line).len());
    Ok((line, previous_byte == *b"\n"))
}

impl Store {
    /// Stores `outcomes` and returns their ids, in the same order. Consecutive outcomes of one
    /// owner are stored with one write, so either all of them are stored or none.
    ///
    /// # Errors
    ///
    /// [`StoreError::QuotaExceeded`], [`StoreError::TooLarge`] or [`StoreError::Io`].
    pub fn record_outcomes(&self, outcomes: &[Outcome]) -> Result<Vec<String>, StoreError> {
        self.check_writable()?;
        let mut ids = Vec::with_capacity(outcomes.len());
        for chunk in outcomes.chunk_by(|a, b| a.owner == b.owner) {
            ids.extend(self.append_outcomes(&chunk[0].owner, chunk)?);
        }
        Ok(ids)
    }

    fn append_outcomes(
        &self,
        owner: &Owner,
        outcomes: &[Outcome],
    ) -> Result<Vec<String>, StoreError> {
        let nonces = Vec::from_iter(outcomes.iter().map(|_| generate_nonce()));
        let records = outcomes.iter().zip(&nonces);
        let records =
            records.map(|(outcome, nonce)| encode_record(&OutcomeRecord { outcome, nonce }, []));
        let records = records.collect::<Result<Vec<_>, _>>()?;
        let bytes = records.concat();
        let reservation = self.reserve_bytes(owner, 0, bytes.len() as u64)?;
        let writers = Arc::clone(
            lock(&self.outcome_writers)
                .entry(owner.clone())
                .or_default(),
        );
        let (day, first_offset) = writers
            .commit(bytes, |writes| self.flush_outcomes(owner, &writes))
            .map_err(|error| self.outcomes.to_io_error("append to", "", error))?;
        reservation.commit();
        let format_id = |(offset, nonce): (u64, &String)| {
            let (day, nonce) = (day.as_str(), Some(nonce.as_str()));
            OutcomeId { day, offset, nonce }.to_string()
        };
        let offsets = compute_offsets(first_offset, &records);
        Ok(offsets.zip(&nonces).map(format_id).collect())
    }

    fn flush_outcomes(&self, owner: &Owner, writes: &[Vec<u8>]) -> io::Result<Vec<(String, u64)>> {
        let mut day = Time::now().to_string();
        day.truncate("YYYY-MM-DD".len());
        let (directory, file_name) = (&self.outcomes, format_file_name(&day, owner));
        let (file, size) = directory.open_file(&file_name, Access::Create)?;
        let end = lines::prepare_append(&file, size)?;
        if end == 0 {
            directory.sync()?;
        }
        let bytes = writes.concat();
        lines::append_lines(&file, end, &bytes)?;
        let added_bytes = bytes.len() as u64;
        self.accounts
            .set_outcome_file_size(owner, &file_name, end + added_bytes, added_bytes);
        let offsets = compute_offsets(end, writes);
        Ok(offsets.map(|offset| (day.clone(), offset)).collect())
    }

    /// Returns the outcome with the id and owner in `key`.
    ///
    /// # Errors
    ///
    /// [`StoreError::OutcomeNotFound`], also for another owner's outcome, or
    /// [`StoreError::Damaged`].
    pub fn load_outcome(&self, key: &RecordKey) -> Result<Outcome, StoreError> {
        let not_found = || StoreError::OutcomeNotFound(key.id.to_string());
        let id = OutcomeId::parse(key.id.as_str()).ok_or_else(not_found)?;
        let (file_name, OutcomeId { offset, nonce, .. }) = (id.format_file_name(&key.owner), id);
        let directory = &self.outcomes;
        let (line, follows_newline) = match read_line(directory, &file_name, offset) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(not_found()),
            result => result.map_err(|error| directory.to_io_error("read", &file_name, error))?,
        };
        let decode = || -> Result<(Outcome, StoredNonce), DecodeError> {
            Ok((decode_record(&line)?, decode_record(&line)?))
        };
        // A record that decodes is returned even if the newline before it is damaged.
        match decode() {
            Ok((outcome, stored))
                if outcome.owner == key.owner && stored.nonce.as_deref() == nonce =>
            {
                Ok(outcome)
            }
            Err(error) if follows_newline && !line.is_empty() => {
                Err(directory.to_damage_error(&file_name, format!("at byte {offset}: {error}")))
            }
            _ => Err(not_found()),
        }
    }
}
