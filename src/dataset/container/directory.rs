//! Finds the sources of problems in a directory.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::{apps_directory, exercism::is_exercise};
use crate::dataset::{
    Error, ErrorKind,
    files::{self, display_path, has_extension},
    kattis, test_directory,
};
use crate::model::text;

/// A file or directory that contains problems.
pub enum ProblemSource {
    RowFile(PathBuf),
    AppsDirectory(PathBuf),
    Exercise(PathBuf),
    Package(PathBuf),
    TestDirectory(PathBuf),
}

/// Returns the sources of problems at and below `directory`, in natural order.
pub fn list_problem_sources(dir: &Dir, directory: &Path) -> Result<Vec<ProblemSource>, Error> {
    let paths = files::walk_confined(dir, directory, |dir, directory, entries| {
        is_package(dir, directory, entries) || is_exercise(dir, directory)
    })?;
    let apps_directories = apps_directory::find_problem_directories(&paths);
    let mut unlisted_apps_directories = apps_directories.clone();
    let mut sources = Vec::new();
    for path in &paths {
        let parent = path.parent().unwrap_or(directory);
        sources.extend(match () {
            _ if apps_directories.contains(parent) && apps_directory::is_problem_file(path) => {
                let is_first = unlisted_apps_directories.remove(parent);
                is_first.then(|| ProblemSource::AppsDirectory(parent.to_owned()))
            }
            _ if !dir.is_dir(path) => {
                is_row_file(path).then(|| ProblemSource::RowFile(path.clone()))
            }
            // The only directories that the walk returns are exercises and packages.
            _ if is_exercise(dir, path) => Some(ProblemSource::Exercise(path.clone())),
            _ => Some(ProblemSource::Package(path.clone())),
        });
    }
    if sources.is_empty() {
        let directories = test_directory::find_problem_directories(directory, &paths);
        sources.extend(directories.into_iter().map(ProblemSource::TestDirectory));
    }
    if sources.is_empty() && !paths.is_empty() {
        let names = Vec::from_iter(paths.iter().map(|path| display_path(path)));
        return Err(ErrorKind::UnknownFiles(text::join_truncated(&names, 4)).at_path(directory));
    }
    Ok(sources)
}

fn is_package(dir: &Dir, directory: &Path, entries: &[PathBuf]) -> bool {
    // The names rule out most directories without a system call.
    let is_marker = |entry: &PathBuf| entry.ends_with("problem.yaml") || entry.ends_with("data");
    entries.iter().any(is_marker)
        && dir
            .open_dir(directory)
            .is_ok_and(|dir| kattis::is_package(&dir))
}

/// Returns whether the name of `path` is that of a file of rows.
pub fn is_row_file(path: &Path) -> bool {
    /// The files that Hugging Face's tools write next to the data.
    const METADATA_FILES: &[&str] = &[
        "dataset_info.json",
        "dataset_infos.json",
        "dataset_dict.json",
        "state.json",
    ];
    let uncompressed_name = match has_extension(path, &["gz"]) {
        true => path.with_extension(""),
        false => path.to_owned(),
    };
    // `Dataset.map` and `Dataset.filter` write their results beside the data.
    let file_name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_cached_result = file_name.starts_with(b"cache-") && has_extension(path, &["arrow"]);
    let extensions = ["jsonl", "ndjson", "json", "parquet", "arrow", "feather"];
    has_extension(&uncompressed_name, &extensions)
        && !is_cached_result
        && !METADATA_FILES.iter().any(|name| path.ends_with(name))
}
