//! Converts a user's path to the `Dir` and relative path that the readers take, and confines the
//! symbolic links that they follow.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::{AmbientAuthority, fs::Dir};

use super::ErrorKind;

/// Opens the parent directory of `path`, and returns it with the file name. Links are resolved
/// first, because a `Dir` does not follow a link to outside itself. The file need not exist.
///
/// # Errors
///
/// If the parent directory cannot be opened with `authority`.
pub fn locate_file(path: &Path, authority: AmbientAuthority) -> io::Result<(Dir, PathBuf)> {
    let canonical = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (parent, name) = match canonical.parent().zip(canonical.file_name()) {
        Some((parent, name)) => (Path::new(".").join(parent), name),
        None => (canonical.clone(), ".".as_ref()),
    };
    Ok((Dir::open_ambient_dir(parent, authority)?, name.into()))
}

/// As `locate_file`, but for a snapshot in Hugging Face's cache the `Dir` also contains the
/// `blobs` directory, which every file of the snapshot links to.
///
/// # Errors
///
/// Those of `locate_file`.
pub fn locate_dataset(path: &Path, authority: AmbientAuthority) -> io::Result<(Dir, PathBuf)> {
    let directory = path
        .canonicalize()
        .ok()
        .filter(|canonical| canonical.is_dir());
    let root = directory
        .as_deref()
        .and_then(|directory| find_blob_roots(directory).last());
    match root.zip(directory.as_deref()) {
        Some((root, directory)) => {
            let name = Path::new(".").join(directory.strip_prefix(root).unwrap_or(directory));
            Ok((Dir::open_ambient_dir(root, authority)?, name))
        }
        None => locate_file(path, authority),
    }
}

/// The directories whose `blobs` a file at or under `path` may link to, innermost first: the
/// repository that has `path` in its `snapshots`, and the cache that contains that repository.
fn find_blob_roots(path: &Path) -> impl Iterator<Item = &Path> {
    let snapshots = path
        .ancestors()
        .find(|ancestor| ancestor.ends_with("snapshots"));
    let repository = snapshots.and_then(Path::parent);
    let cache = repository.filter(|repository| {
        let name = repository.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"datasets--")
    });
    repository.into_iter().chain(cache.and_then(Path::parent))
}

/// Fails if `path` is a symbolic link that points outside `root`, a canonical path in `dir`, unless
/// its target is a blob in Hugging Face's cache.
pub fn check_link(dir: &Dir, root: &Path, path: &Path) -> Result<(), ErrorKind> {
    if !dir.symlink_metadata(path)?.is_symlink() {
        return Ok(());
    }
    let target = match dir.canonicalize(path) {
        Ok(target) => target,
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return Err(ErrorKind::LinkOutside);
        }
        // A dangling link is an error only where it is read.
        Err(_) => return Ok(()),
    };
    let is_blob = |blob_root: &Path| target.starts_with(blob_root.join("blobs"));
    match root == Path::new(".") || target.starts_with(root) || find_blob_roots(root).any(is_blob) {
        true => Ok(()),
        false => Err(ErrorKind::LinkOutside),
    }
}
