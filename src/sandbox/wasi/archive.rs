//! A read-only file tree, built from embedded tar archives and additional files.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::sync::OnceLock;

use bytes::Bytes;

/// An entry of an archive.
#[derive(Clone)]
pub enum Member {
    Dir,
    File(Bytes),
}

/// Files that guests share. Most runs open none, so the index is built on first use.
pub struct Archive {
    tars: &'static [&'static [u8]],
    extra_files: Vec<(String, Bytes)>,
    index: OnceLock<BTreeMap<String, Member>>,
}

impl Archive {
    /// The directory that contains every member.
    pub(super) const ROOT: &str = "usr";

    /// Creates an archive from `tars`. A file overrides one with the same path in an earlier tar.
    pub fn new(tars: &'static [&'static [u8]]) -> Self {
        Self {
            tars,
            extra_files: Vec::new(),
            index: OnceLock::new(),
        }
    }

    /// Creates an archive from `files`, whose paths are relative to [`Self::ROOT`].
    pub fn from_usr_files(files: Vec<(String, Bytes)>) -> Self {
        let prefix_root = |(path, data)| (format!("{}/{path}", Self::ROOT), data);
        Self::new(&[]).with_files(files.into_iter().map(prefix_root))
    }

    /// Returns a copy of this archive with `files` added.
    pub fn with_files(&self, files: impl IntoIterator<Item = (String, Bytes)>) -> Self {
        Self {
            extra_files: self.extra_files.iter().cloned().chain(files).collect(),
            ..Self::new(self.tars)
        }
    }

    /// Returns the path and contents of each regular file in `tar`, without copying the contents.
    pub fn read_tar_files(tar: &Bytes) -> io::Result<Vec<(String, Bytes)>> {
        let mut files = Vec::new();
        for entry in tar::Archive::new(Cursor::new(tar)).entries_with_seek()? {
            let entry = entry?;
            if entry.header().entry_type().is_file() {
                let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                let start = entry.raw_file_position() as usize;
                let data = tar.get(start..start.saturating_add(entry.size() as usize));
                let data = data.ok_or(io::ErrorKind::UnexpectedEof)?;
                files.push((path, tar.slice_ref(data)));
            }
        }
        Ok(files)
    }

    /// Returns every file and directory, by path without the leading slash.
    pub(super) fn get_members(&self) -> &BTreeMap<String, Member> {
        self.index.get_or_init(|| {
            let embedded = self.tars.iter().flat_map(|tar| {
                Self::read_tar_files(&Bytes::from_static(tar))
                    .expect("the embedded archive is valid")
            });
            build_index(embedded.chain(self.extra_files.iter().cloned()))
        })
    }
}

fn build_index(files: impl Iterator<Item = (String, Bytes)>) -> BTreeMap<String, Member> {
    let mut members = BTreeMap::new();
    for (path, data) in files {
        for (slash_index, _) in path.rmatch_indices('/') {
            if members
                .insert(path[..slash_index].to_owned(), Member::Dir)
                .is_some()
            {
                break;
            }
        }
        members.insert(path, Member::File(data));
    }
    members
}
