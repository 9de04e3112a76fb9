//! Writes a results file: locked, appended to as results arrive, and sorted at the end.
//!
//! The file holds results only while its manifest describes them: on a fresh start it is emptied
//! before the manifest is written. The manifest is never replaced, so it carries the lock.

use std::{
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::mpsc::{self, SyncSender},
    thread,
    time::Duration,
};

use cap_std::fs::{Dir, OpenOptions};
use cap_tempfile::TempFile;
use serde::Serialize;

use super::line_reader::LineReader;
use super::{ManifestError, ResultCounts, ResultRecord, RunManifest, checksum};
use crate::model::{Verdict, text};

/// A result is written to the kernel at once, so it survives a crash of this process. It is synced to
/// the device, to survive a crash of the machine, at most this much later.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
const BUFFER_BYTES: usize = 256 << 10;
const OVERWRITE_HINT: &str = "specify another file, or --overwrite to replace this one";

/// The reason a results file cannot be used. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// A file operation failed.
    #[error("cannot be written: {0}")]
    Io(#[from] io::Error),
    /// The path names a directory, a device or a pipe.
    #[error("is not a regular file: specify the name of a file")]
    NotAFile,
    /// Another process has the file open for writing.
    #[error("is being written by another gradebox: wait for it, or specify another file")]
    Locked,
    /// The file has content, but its manifest at this path is missing or unusable.
    #[error("exists, and its manifest {path} {1}: {OVERWRITE_HINT}", path = .0.display())]
    Manifest(PathBuf, ManifestError),
    /// The file's manifest differs from this run's in the listed ways.
    #[error("holds the results of another run ({}): {OVERWRITE_HINT}", .0.join("; "))]
    RunMismatch(Vec<String>),
    /// The line with this number, from 1, is not a result of this run.
    #[error("has data in line {0} that is not a result of this run: {OVERWRITE_HINT}")]
    UnknownLine(u64),
    /// The sample with this index has two results.
    #[error("has two results for sample {0}: {OVERWRITE_HINT}")]
    DuplicateSample(u64),
    /// The file has results of samples that are not in this run.
    #[error("holds results of samples that are not in this run: {OVERWRITE_HINT}")]
    UnknownSamples,
    /// Results cannot be merged into the file, because it has some already.
    #[error("already holds results: {OVERWRITE_HINT}")]
    NotEmpty,
}

/// The position of a sample's result in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinePosition {
    /// The sample's index in the samples file.
    pub sample: u64,
    /// The byte offset of the line.
    pub offset: u64,
}

/// An open results file, of which this process is the only writer.
pub struct Journal {
    directory: Dir,
    name: PathBuf,
    _lock: File,
    file: File,
    /// The length of `file` in bytes, which ends at a line boundary.
    length: u64,
    pending_bytes: Vec<u8>,
    positions: Vec<LinePosition>,
    sync_sender: Option<SyncSender<()>>,
    /// The number of damaged lines that [`Self::resume`] removed.
    damaged_line_count: u64,
}

impl Journal {
    /// Opens and locks the file `name` in `directory`, for the run that `manifest` describes.
    ///
    /// Results of the same run are kept. With `overwrite`, the file is emptied whatever it holds.
    ///
    /// # Errors
    ///
    /// The file cannot be written, is locked, or holds anything else and `overwrite` is false.
    pub fn open(
        directory: &Dir,
        name: &Path,
        manifest: &RunManifest,
        overwrite: bool,
    ) -> Result<Self, JournalError> {
        let manifest_path = RunManifest::get_path(name);
        match directory.metadata(name) {
            Ok(metadata) if !metadata.is_file() => return Err(JournalError::NotAFile),
            Ok(metadata)
                if metadata.len() > 0 && !overwrite && !directory.exists(&manifest_path) =>
            {
                return Err(JournalError::Manifest(
                    manifest_path,
                    ManifestError::Missing,
                ));
            }
            _ => {}
        }
        // Sorting the results will need a temporary file in this directory.
        drop(TempFile::new(directory)?);
        let file = open_for_append(directory, name)?;
        let mut lock = open_for_append(directory, &manifest_path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(JournalError::Locked),
            // Some clusters' file systems are mounted without locks, and shards must run there.
            Err(TryLockError::Error(error)) if error.kind() != io::ErrorKind::Unsupported => {
                return Err(error.into());
            }
            _ => {}
        }
        // The previous writer may have replaced the file between the open and the lock.
        drop(file);
        let file = open_for_append(directory, name)?;

        if overwrite || file.metadata()?.len() == 0 {
            file.set_len(0)?;
            file.sync_all()?;
            let mut text = Vec::new();
            checksum::write_line(&mut text, manifest).map_err(io::Error::from)?;
            lock.set_len(0)?;
            lock.write_all(&text)?;
            lock.sync_all()?;
        } else {
            let mut text = Vec::new();
            lock.read_to_end(&mut text)?;
            check_same_run(&text, &manifest_path, manifest)?;
        }
        Ok(Self {
            directory: directory.try_clone()?,
            name: name.to_owned(),
            _lock: lock,
            length: file.metadata()?.len(),
            file,
            pending_bytes: Vec::new(),
            positions: Vec::new(),
            sync_sender: None,
            damaged_line_count: 0,
        })
    }

    /// Whether the file is empty.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Returns a note for the summary if resuming removed damaged lines.
    pub(crate) fn describe_damage(&self) -> Option<String> {
        (self.damaged_line_count > 0).then(|| {
            let (name, lines) = (
                self.name.display(),
                text::format_count(self.damaged_line_count, "damaged line"),
            );
            format!("{name} had {lines}: removed, and graded again")
        })
    }

    /// Adds the file's results to `counts`, and returns their sample indices in ascending order.
    /// Torn lines, damaged lines and `error` results are removed, so that those samples are graded
    /// again.
    pub(crate) fn resume(
        &mut self,
        counts: &mut ResultCounts,
        is_known_task: impl Fn(&str) -> bool,
    ) -> Result<Vec<u64>, JournalError> {
        let mut lines = LineReader::new(BufReader::with_capacity(BUFFER_BYTES, &self.file));
        let (mut kept_bytes, mut removed_line_number) = (0, None);
        while let Some(line) = lines.read_line()? {
            let record = match ResultRecord::parse(line.bytes) {
                Ok(record) if is_known_task(&record.task_id) => record,
                // A byte that became a newline splits one result into two lines.
                Err(_)
                    if removed_line_number == Some(line.number - 1)
                        && line.bytes.len() <= checksum::TRAILER_BYTES =>
                {
                    continue;
                }
                Err(error) if is_damaged_result(line.bytes, &error) => {
                    // A crash leaves an unterminated prefix or unwritten blocks.
                    let is_torn =
                        line.bytes.contains(&0) || !line.bytes.ends_with(b"\n") && error.is_eof();
                    self.damaged_line_count += u64::from(!is_torn);
                    removed_line_number = Some(line.number);
                    continue;
                }
                _ => return Err(JournalError::UnknownLine(line.number)),
            };
            if record.verdict != Verdict::Error && line.bytes.ends_with(b"\n") {
                counts.add_outcome(record.to_outcome());
                kept_bytes += line.bytes.len() as u64;
                self.positions.push(LinePosition {
                    sample: record.sample_index,
                    offset: line.offset,
                });
            }
        }
        let mut samples = Vec::from_iter(self.positions.iter().map(|position| position.sample));
        samples.sort_unstable();
        if let Some(pair) = samples.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(JournalError::DuplicateSample(pair[0]));
        }
        if kept_bytes != self.length {
            self.rewrite_sorted()?;
        }
        Ok(samples)
    }

    /// Adds the result of `sample`. It is in the file after the next [`flush`](Self::flush).
    pub(crate) fn append_record(&mut self, sample: u64, result: &impl Serialize) -> io::Result<()> {
        let offset = self.length + self.pending_bytes.len() as u64;
        checksum::write_line(&mut self.pending_bytes, result)?;
        self.positions.push(LinePosition { sample, offset });
        if self.pending_bytes.len() > BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        if self.pending_bytes.is_empty() {
            return Ok(());
        }
        if let Err(error) = self.file.write_all(&self.pending_bytes) {
            // If this fails too, the next run drops the torn line.
            let _ = self.file.set_len(self.length);
            return Err(error);
        }
        self.length += self.pending_bytes.len() as u64;
        self.pending_bytes.clear();
        let sender = match self.sync_sender.take() {
            Some(sender) => sender,
            None => spawn_syncer(self.file.try_clone()?)?,
        };
        // A full channel means that a sync is due anyway.
        let _ = sender.try_send(());
        self.sync_sender = Some(sender);
        Ok(())
    }

    /// Sorts the results by sample index, and syncs the file.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
        self.flush()?;
        if self.positions.is_sorted() {
            self.file.sync_data()
        } else {
            self.rewrite_sorted()
        }
    }

    fn rewrite_sorted(&mut self) -> io::Result<()> {
        let mut positions = std::mem::take(&mut self.positions);
        positions.sort_unstable();
        let sources = [self.file.try_clone()?];
        self.replace_lines(sources, positions.iter_mut().map(|position| (0, position)))?;
        self.positions = positions;
        Ok(())
    }

    /// Atomically replaces the file's content with `lines`. Each is an index into `sources` and a
    /// position in that file, whose offset is updated to the line's new one.
    pub(super) fn replace_lines<'a>(
        &mut self,
        sources: impl IntoIterator<Item = File>,
        lines: impl Iterator<Item = (usize, &'a mut LinePosition)>,
    ) -> io::Result<()> {
        let mut readers = Vec::new();
        for mut source in sources {
            source.rewind()?;
            readers.push((BufReader::with_capacity(32 << 10, source), 0));
        }
        let mut temporary = TempFile::new(&self.directory)?;
        let permissions = self.directory.metadata(&self.name)?.permissions();
        temporary.as_file().set_permissions(permissions)?;
        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, &mut temporary);
        let (mut line, mut length) = (Vec::new(), 0);
        for (source, position) in lines {
            let (reader, reader_offset) = &mut readers[source];
            reader.seek_relative(position.offset as i64 - *reader_offset)?;
            line.clear();
            *reader_offset = position.offset as i64 + reader.read_until(b'\n', &mut line)? as i64;
            let content = line.trim_ascii_end();
            writer.write_all(content)?;
            writer.write_all(b"\n")?;
            position.offset = length;
            length += content.len() as u64 + 1;
        }
        writer.into_inner()?.as_file().sync_all()?;
        temporary.replace(&self.name)?;
        self.file = open_for_append(&self.directory, &self.name)?;
        self.length = length;
        self.sync_sender = None;
        Ok(())
    }
}

/// Whether `line`, which failed to parse with `error`, is the remnant of a result. Any other line
/// may be the user's data, and must not be removed.
fn is_damaged_result(line: &[u8], error: &serde_json::Error) -> bool {
    let mut prefix = line.trim_ascii_end().iter().zip(br#"{"task_id":"#);
    let starts_as_result = prefix.all(|(actual, expected)| actual == expected);
    let has_checksum = memchr::memmem::find(line, checksum::FIELD_NAME.as_bytes()).is_some();
    checksum::is_corrupted(line)
        || line.contains(&0)
        || has_checksum && !line.starts_with(b"{")
        || (starts_as_result || has_checksum) && !error.is_data()
}

fn open_for_append(directory: &Dir, name: &Path) -> io::Result<File> {
    let file = directory.open_with(
        name,
        OpenOptions::new().read(true).append(true).create(true),
    )?;
    Ok(file.into_std())
}

fn check_same_run(text: &[u8], name: &Path, expected: &RunManifest) -> Result<(), JournalError> {
    let actual =
        RunManifest::parse(text).map_err(|error| JournalError::Manifest(name.into(), error))?;
    let mut differences = actual.list_differences(expected);
    if actual.shard != expected.shard {
        differences.push(format!("shard {}, not {}", actual.shard, expected.shard));
    }
    if differences.is_empty() {
        return Ok(());
    }
    Err(JournalError::RunMismatch(differences))
}

/// Spawns a thread that syncs `file` on request, so that a slow device does not starve the workers.
fn spawn_syncer(file: File) -> io::Result<SyncSender<()>> {
    let (sender, requests) = mpsc::sync_channel(1);
    let sync_on_request = move || {
        // After a failure the last sync, whose error is reported, is the only one left.
        while requests.recv().is_ok() && file.sync_data().is_ok() {
            thread::sleep(SYNC_INTERVAL);
        }
    };
    thread::Builder::new()
        .name("sync".into())
        .spawn(sync_on_request)?;
    Ok(sender)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::results::Shard;

    /// Resumes a journal whose file holds `content`, appends the missing results, and returns
    /// the finished file with the number of results that were kept.
    fn complete_journal(directory: &Dir, content: &[u8]) -> (Vec<u8>, usize) {
        let manifest = RunManifest {
            format: RunManifest::FORMAT,
            engine_id: String::new(),
            problems_fingerprint: String::new(),
            samples_fingerprint: String::new(),
            options: json!({}),
            shard: Shard::WHOLE,
            is_class: false,
            unknown_task_sample_count: 0,
            tasks: Vec::new(),
        };
        directory.write("out", content).unwrap();
        let mut journal = Journal::open(directory, "out".as_ref(), &manifest, false).unwrap();
        let kept = journal.resume(&mut ResultCounts::default(), |id| id == "a");
        let kept = kept.unwrap_or_else(|error| panic!("{error}: {}", content.escape_ascii()));
        for sample in (0..3).filter(|sample| !kept.contains(sample)) {
            let result =
                json!({"task_id": "a", "sample": sample, "verdict": "accepted", "tests": []});
            journal.append_record(sample, &result).unwrap();
        }
        journal.finish().unwrap();
        (directory.read("out").unwrap(), kept.len())
    }

    #[test]
    fn any_changed_byte_or_truncation_is_repaired_by_resuming() {
        let directory = cap_tempfile::tempdir(cap_std::ambient_authority()).unwrap();
        let (expected, _) = complete_journal(&directory, b"");
        for (offset, &byte) in expected.iter().enumerate() {
            let (actual, kept_count) = complete_journal(&directory, &expected[..offset]);
            assert!(actual == expected && kept_count == 3 * offset / expected.len());
            for replacement in [byte ^ 1, b'\n'] {
                let mut changed = expected.clone();
                changed[offset] = replacement;
                let (actual, kept_count) = complete_journal(&directory, &changed);
                assert!(
                    actual == expected && kept_count > 0,
                    "{}",
                    changed.escape_ascii()
                );
            }
        }
    }
}
