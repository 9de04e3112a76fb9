//! The output files of `grade` and `report`. Each is validated before any work starts.

use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use cap_tempfile::TempFile;

use super::error::{CliError, CliResult};
use super::paths;
use crate::dataset::has_extension;
use crate::results::{Journal, JournalError, RunManifest};

/// Fails if one of `outputs` would replace one of `inputs`, another output, or the manifest of either.
pub fn check_distinct(inputs: &[&Path], outputs: &[&Path]) -> CliResult<()> {
    let resolve_path = |path: &Path| {
        let resolve_parent = || {
            let directory = Path::new(".").join(path.parent()?).canonicalize().ok()?;
            Some(directory.join(path.file_name()?))
        };
        path.canonicalize().ok().or_else(resolve_parent)
    };
    let list_with_manifest = |path: &Path| {
        [
            resolve_path(path),
            resolve_path(path).map(|resolved| RunManifest::get_path(&resolved)),
        ]
    };
    let mut used_paths = Vec::from_iter(
        inputs
            .iter()
            .flat_map(|path| list_with_manifest(path))
            .flatten(),
    );
    for output in outputs {
        if resolve_path(output).is_some_and(|resolved| used_paths.contains(&resolved)) {
            return Err(CliError::invalid_input(format_args!(
                "{} is also an input or another output of this command: specify another file",
                output.display()
            )));
        }
        used_paths.extend(list_with_manifest(output).into_iter().flatten());
    }
    Ok(())
}

/// Fails if `output` is an existing file in the input `directory`, unless an earlier run wrote it: it
/// has the `extension`, or without one it is a results file with a manifest.
pub fn check_not_an_input_in(
    directory: &Path,
    output: Option<&Path>,
    extension: Option<&str>,
) -> CliResult<()> {
    let Some((output, resolved)) = output.and_then(|path| Some((path, path.canonicalize().ok()?)))
    else {
        return Ok(());
    };
    let is_earlier_output = match extension {
        Some(extension) => has_extension(&resolved, &[extension]),
        None => RunManifest::get_path(&resolved).exists(),
    };
    if is_earlier_output
        || !(directory.canonicalize()).is_ok_and(|parent| resolved.starts_with(parent))
    {
        return Ok(());
    }
    Err(CliError::invalid_input(format_args!(
        "{} is an input of this command: specify another output file",
        output.display()
    )))
}

/// Opens and locks the results file at `path` for the run that `manifest` describes.
pub fn open_journal(path: &Path, manifest: &RunManifest, overwrite: bool) -> CliResult<Journal> {
    let (directory, name) = paths::locate_file(path)?;
    Journal::open(&directory, &name, manifest, overwrite)
        .map_err(|error| to_input_error(path, error))
}

/// Returns the error for an output `path` that is unusable from the start.
pub fn to_input_error(path: &Path, cause: JournalError) -> CliError {
    CliError::invalid_input(format_args!("{} {cause}", path.display()))
}

/// Returns the error for an output `path` that was validated and then could not be written.
pub fn to_write_error(path: &Path, cause: io::Error) -> CliError {
    CliError::internal(format_args!("{}: {cause}", path.display()))
}

/// The destination of a file that is written atomically: an HTML report or a CSV file.
pub struct AtomicFile {
    path: PathBuf,
    directory: Dir,
    name: PathBuf,
}

impl AtomicFile {
    /// Checks that `path` is no special file, and that its directory is writable.
    pub fn new(path: &Path) -> CliResult<Self> {
        let (directory, name) = paths::locate_file(path)?;
        if directory
            .symlink_metadata(&name)
            .is_ok_and(|metadata| !metadata.is_file())
        {
            return Err(to_input_error(path, JournalError::NotAFile));
        }
        TempFile::new(&directory).map_err(|error| to_input_error(path, error.into()))?;
        let path = path.to_owned();
        Ok(Self {
            path,
            directory,
            name,
        })
    }

    /// As [`new`](Self::new), for an HTML report. An existing file is replaced only if it is HTML, because
    /// in `--html part-*.jsonl` the shell makes the first results file the flag's value.
    pub fn new_html(path: &Path) -> CliResult<Self> {
        const DOCTYPE: &[u8] = b"<!doctype html";
        let file = Self::new(path)?;
        if has_extension(path, &["html", "htm"]) || !file.directory.exists(&file.name) {
            return Ok(file);
        }
        let mut prefix = Vec::new();
        (file.directory.open(&file.name))
            .and_then(|existing| existing.take(DOCTYPE.len() as u64).read_to_end(&mut prefix))
            .map_err(|error| to_input_error(path, error.into()))?;
        if !prefix.is_empty() && !prefix.eq_ignore_ascii_case(DOCTYPE) {
            return Err(CliError::invalid_input(format_args!(
                "{} is not an HTML report, and would be overwritten by one: name the report's \
                 file after the flag, as in report.html",
                path.display()
            )));
        }
        Ok(file)
    }

    /// Atomically replaces the file with the output of `write_content`.
    pub fn write_contents(
        &self,
        write_content: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
    ) -> CliResult<()> {
        let write = || {
            let mut writer = BufWriter::new(TempFile::new(&self.directory)?);
            write_content(&mut writer)?;
            writer.into_inner()?.replace(&self.name)
        };
        write().map_err(|error| to_write_error(&self.path, error))
    }
}
