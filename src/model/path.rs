//! Relative paths with `/` separators: the names of files, tests and groups.

/// Returns whether `path` equals `ancestor` or is below it. The empty `ancestor` contains every path.
pub fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor)
        .is_some_and(|rest| ancestor.is_empty() || rest.is_empty() || rest.starts_with('/'))
}

/// The maximum length of a path within a program or a problem's files.
pub const MAX_PATH_BYTES: usize = 1024;

/// The reason a text is not the path of a file in the working directory.
#[derive(Debug, thiserror::Error)]
pub enum InvalidPath {
    #[error("is a path of more than {MAX_PATH_BYTES} bytes: shorten it")]
    TooLong,
    #[error("is not a file path in the working directory: use a relative path without `..`")]
    Outside,
}

/// Removes the empty and `.` components of `path`, and rejects one outside the working directory.
pub fn normalize_file_path(path: &str) -> Result<String, InvalidPath> {
    if path.len() > MAX_PATH_BYTES {
        return Err(InvalidPath::TooLong);
    }
    let components = Vec::from_iter(path.split('/').filter(|part| !["", "."].contains(part)));
    let is_file_path = !components.is_empty() && !path.ends_with('/') && !path.contains('\0');
    if !is_file_path || path.starts_with('/') || components.contains(&"..") {
        return Err(InvalidPath::Outside);
    }
    Ok(components.join("/"))
}
