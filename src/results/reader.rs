//! Reads results files as one set, and rejects or flags files of different runs.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufRead, BufReader, Seek},
    path::Path,
};

use cap_std::fs::Dir;
use flate2::bufread::MultiGzDecoder;

use super::journal::LinePosition;
use super::line_reader::LineReader;
use super::{Journal, ManifestError, ResultCounts, ResultRecord, RunManifest, Shard, Summary};
use crate::{dataset::has_extension, model::text};

const RESULTS_FILE_HINT: &str = "specify a file that `gradebox grade --out` wrote";

/// The reason results cannot be read or merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// Reading the file with this label failed.
    #[error("{0}: cannot be read: {1}")]
    Io(String, io::Error),
    /// The file with this label has neither a manifest nor a line.
    #[error("{0}: holds no results: {RESULTS_FILE_HINT}")]
    Empty(String),
    /// The file with this label has neither a manifest nor a result. The number and the error are
    /// those of its first line.
    #[error("{0}:{1}: not a result ({2}): {RESULTS_FILE_HINT}")]
    NotResults(String, u64, serde_json::Error),
    /// The files are not shards of one run. The text lists their differences.
    #[error("{0}: report them one by one, compare them with --against, or pool them with --mixed")]
    MixedRuns(String),
    /// A file that is to be merged is compressed.
    #[error("cannot merge gzip files into one results file: decompress them first")]
    MergeCompressed,
    /// The files that are to be merged are of several runs, or one has no manifest.
    #[error("cannot merge the results: they must be of one run, each with its .run file beside it")]
    MergeMixedRuns,
}

/// An open results file, with its manifest.
pub struct ResultsFile {
    label: String,
    file: File,
    is_gzip: bool,
    /// The manifest, or a note that explains its absence.
    manifest: Result<RunManifest, String>,
}

impl ResultsFile {
    /// Opens the file `name` in `directory`. Messages call it `label`.
    ///
    /// # Errors
    ///
    /// [`ReadError::Io`] if the file cannot be opened. A missing manifest is not an error.
    pub fn open(directory: &Dir, name: &Path, label: &str) -> Result<Self, ReadError> {
        let file = directory.open(name);
        let file = file.map_err(|error| ReadError::Io(label.to_owned(), error))?;
        let is_gzip = has_extension(name, &["gz"]);
        let manifest_path = match is_gzip {
            true => RunManifest::get_path(&name.with_extension("")),
            false => RunManifest::get_path(name),
        };
        let manifest = match directory.read(&manifest_path) {
            Ok(bytes) => RunManifest::parse(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(ManifestError::Missing),
            Err(error) => Err(ManifestError::Io(error)),
        };
        Ok(Self {
            label: label.to_owned(),
            file: file.into_std(),
            is_gzip,
            manifest: manifest.map_err(|error| {
                let path = manifest_path.display();
                format!("the settings of {label} are unknown: its manifest {path} {error}")
            }),
        })
    }

    /// Returns the reason `other` is not known to be a shard of the same run, if there is one.
    fn describe_mismatch(&self, other: &Self) -> Option<String> {
        let differences = match (&self.manifest, &other.manifest) {
            (Ok(manifest), Ok(other_manifest)) => other_manifest.list_differences(manifest),
            (Err(reason), _) | (_, Err(reason)) => vec![reason.clone()],
        };
        (!differences.is_empty()).then(|| {
            let (label, other_label) = (&self.label, &other.label);
            let differences = differences.join("; ");
            format!("{other_label} is not known to be of the same run as {label} ({differences})")
        })
    }

    fn open_reader(&self) -> io::Result<LineReader<Box<dyn BufRead + '_>>> {
        (&self.file).rewind()?;
        let reader = BufReader::with_capacity(256 << 10, &self.file);
        Ok(LineReader::new(match self.is_gzip {
            true => Box::new(BufReader::new(MultiGzDecoder::new(reader))),
            false => Box::new(reader),
        }))
    }
}

/// The counts and the positions of the results in one or more files.
pub struct ResultSet {
    files: Vec<ResultsFile>,
    /// For each run, the index in `files` of its first file.
    runs: Vec<usize>,
    /// For each result, the index of its file and its position there.
    lines: Vec<(usize, LinePosition)>,
    counts: ResultCounts,
    notes: Vec<String>,
}

impl ResultSet {
    /// Reads `files`, and calls `on_record` with every result. A sample that a run has twice counts
    /// once. `allow_mixed_runs` pools files of different runs by task id.
    ///
    /// # Errors
    ///
    /// A file cannot be read or holds no results, or the files are of different runs and
    /// `allow_mixed_runs` is false.
    pub fn read(
        files: Vec<ResultsFile>,
        allow_mixed_runs: bool,
        mut on_record: impl FnMut(&ResultRecord<'_>),
    ) -> Result<Self, ReadError> {
        let mut results = Self {
            files: Vec::new(),
            runs: Vec::new(),
            lines: Vec::new(),
            counts: ResultCounts::default(),
            notes: Vec::new(),
        };
        let mut run_by_file = Vec::new();
        for (file_index, file) in files.iter().enumerate() {
            let is_same_run = |first: &&usize| files[**first].describe_mismatch(file).is_none();
            if let Some(first) = results.runs.iter().find(is_same_run) {
                run_by_file.push(*first);
                continue;
            }
            match (files[0].describe_mismatch(file), file_index) {
                (Some(reason), 1..) if !allow_mixed_runs => {
                    return Err(ReadError::MixedRuns(reason));
                }
                (Some(reason), 1..) => results.notes.push(format!("mixed results: {reason}")),
                _ => results.notes.extend(file.manifest.clone().err()),
            }
            results.runs.push(file_index);
            run_by_file.push(file_index);
        }

        let mut seen = HashSet::new();
        for (file_index, file) in files.iter().enumerate() {
            let is_new = |sample| seen.insert((run_by_file[file_index], sample));
            results.read_file(file_index, file, is_new, &mut on_record)?;
        }
        for &run in &results.runs {
            let Ok(manifest) = &files[run].manifest else {
                continue;
            };
            let actual_count = seen
                .iter()
                .filter(|(sample_run, _)| *sample_run == run)
                .count() as u64;
            let expected_count = remove_shard(manifest).count_expected_samples();
            if actual_count < expected_count {
                results.notes.push(format!(
                    "incomplete: these are {} of the run's {}; the scores are of those alone",
                    text::format_thousands(actual_count),
                    text::format_count(expected_count, "sample"),
                ));
            }
        }
        results.files = files;
        Ok(results)
    }

    fn read_file(
        &mut self,
        file_index: usize,
        file: &ResultsFile,
        mut is_new: impl FnMut(u64) -> bool,
        on_record: &mut impl FnMut(&ResultRecord<'_>),
    ) -> Result<(), ReadError> {
        let label = &file.label;
        let to_read_error = |error| ReadError::Io(label.clone(), error);
        let mut lines = file.open_reader().map_err(to_read_error)?;
        let (mut record_count, mut repeated_count, mut damaged_count, mut is_truncated) =
            (0, 0, 0, false);
        let mut first_damage = None;
        loop {
            let line = match lines.read_line() {
                Ok(Some(line)) => line,
                Ok(None) => break,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    is_truncated = true;
                    break;
                }
                Err(error) => return Err(to_read_error(error)),
            };
            match ResultRecord::parse(line.bytes) {
                Ok(result) if is_new(result.sample_index) => {
                    record_count += 1;
                    self.counts.add_outcome(result.to_outcome());
                    let (sample, offset) = (result.sample_index, line.offset);
                    self.lines
                        .push((file_index, LinePosition { sample, offset }));
                    on_record(&result);
                }
                Ok(_) => repeated_count += 1,
                Err(error) if error.is_eof() && !line.bytes.ends_with(b"\n") => is_truncated = true,
                Err(error) => {
                    damaged_count += 1;
                    first_damage.get_or_insert((line.number, error));
                }
            }
        }

        if record_count + repeated_count == 0 && file.manifest.is_err() {
            return Err(match first_damage {
                Some((line, error)) => ReadError::NotResults(label.clone(), line, error),
                None => ReadError::Empty(label.clone()),
            });
        }
        if is_truncated {
            let note =
                format!("{label} is truncated: its last result is incomplete and is omitted");
            self.notes.push(note);
        }
        if let Some((line, _)) = first_damage {
            let lines = text::format_count(damaged_count, "damaged line");
            let note = format!("{label} has {lines}, the first being line {line}: omitted");
            self.notes.push(note);
        }
        if repeated_count > 0 {
            let results = text::format_count(repeated_count, "result");
            let note = format!("{label} repeats {results}: each sample counts once");
            self.notes.push(note);
        }
        Ok(())
    }

    /// Returns the labels of the first files, as one text.
    pub(crate) fn format_label(&self) -> String {
        let labels = Vec::from_iter(self.files.iter().map(|file| file.label.clone()));
        text::join_truncated(&labels, 3)
    }

    pub(crate) fn counts(&self) -> &ResultCounts {
        &self.counts
    }

    /// Returns the manifest of each run that has one.
    pub(crate) fn list_manifests(&self) -> Vec<&RunManifest> {
        let manifests = self.runs.iter().map(|run| &self.files[*run].manifest);
        manifests.flatten().collect()
    }

    /// Returns the notes on damaged, missing or repeated results.
    pub(super) fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Returns the summary for the values of k in `ks`, or for the default ones if that is empty.
    pub fn summarize(&self, ks: &[u64]) -> Summary {
        let mut summary = Summary::new(&self.counts, &self.list_manifests(), ks);
        summary.notes.splice(0..0, self.notes.iter().cloned());
        summary
    }

    /// Returns the manifest of a file that holds all of these results.
    ///
    /// # Errors
    ///
    /// [`ReadError::MergeCompressed`] or [`ReadError::MergeMixedRuns`].
    pub fn build_merged_manifest(&self) -> Result<RunManifest, ReadError> {
        if self.files.iter().any(|file| file.is_gzip) {
            return Err(ReadError::MergeCompressed);
        }
        match (&self.runs[..], &self.list_manifests()[..]) {
            ([_], [manifest]) => Ok(remove_shard(manifest)),
            _ => Err(ReadError::MergeMixedRuns),
        }
    }

    /// Writes all results, sorted by sample index, to a `journal` that was opened with
    /// [`build_merged_manifest`](Self::build_merged_manifest).
    ///
    /// # Errors
    ///
    /// A file cannot be read or written.
    pub fn merge_into(&self, journal: &mut Journal) -> io::Result<()> {
        let mut lines = self.lines.clone();
        lines.sort_unstable_by_key(|(_, position)| *position);
        let files = self.files.iter().map(|file| file.file.try_clone());
        let lines = lines.iter_mut().map(|(file, position)| (*file, position));
        journal.replace_lines(files.collect::<io::Result<Vec<_>>>()?, lines)
    }
}

fn remove_shard(manifest: &RunManifest) -> RunManifest {
    RunManifest {
        shard: Shard::WHOLE,
        ..manifest.clone()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::results::checksum;

    const FORMAT_1_MANIFEST: &str = include_str!("../../tests/results/1/out.run");
    const FORMAT_1_RESULTS: &str = include_str!("../../tests/results/1/out");

    /// Adds a checksum to `json`, and asserts that `is_valid` rejects every change of one byte.
    fn assert_changes_are_detected(json: &str, is_valid: impl Fn(&[u8]) -> bool) {
        let mut line = Vec::new();
        checksum::write_line(&mut line, &json.parse::<Value>().unwrap()).unwrap();
        line.pop();
        assert!(is_valid(&line));
        for (offset, &byte) in line.iter().enumerate() {
            for replacement in [byte ^ 1, byte ^ 0x20, byte ^ 0x80, b'\n', 0] {
                let mut changed = line.clone();
                changed[offset] = replacement;
                assert!(!is_valid(&changed), "{}", changed.escape_ascii());
            }
        }
    }

    #[test]
    fn any_changed_byte_in_a_record_or_a_manifest_is_detected() {
        for json in FORMAT_1_RESULTS.lines() {
            assert_changes_are_detected(json, |line| ResultRecord::parse(line).is_ok());
        }
        assert_changes_are_detected(FORMAT_1_MANIFEST, |line| RunManifest::parse(line).is_ok());
    }

    #[test]
    fn a_manifest_is_written_with_the_field_names_of_format_1() {
        let manifest = RunManifest::parse(FORMAT_1_MANIFEST.as_bytes()).unwrap();
        let expected: Value = FORMAT_1_MANIFEST.parse().unwrap();
        assert_eq!(serde_json::json!(manifest), expected);
    }
}
