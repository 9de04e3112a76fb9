//! Compiled modules that are distributed with a binary, so that a new machine compiles none.
//!
//! Each file is a cache entry, compressed with Zstandard. Its name contains the hash of the engine's
//! configuration, so a module for another version or processor is never opened.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cap_std::{ambient_authority, fs::Dir};
use cap_tempfile::TempFile;

use super::artifact::copy_verified;

/// The directory's name, next to the executable or the shared library.
const DIRECTORY_NAME: &str = "gradebox-precompiled";
/// A moderate level, since every build of a wheel compresses over 100 MB.
const COMPRESSION_LEVEL: i32 = 9;

fn format_file_name(entry_name: &str) -> String {
    format!("{entry_name}.zst")
}

/// Opens the directory of precompiled modules next to `binary_path`.
///
/// It must have the same owner as the binary. Otherwise another user could supply machine code to a
/// binary in a shared directory such as `/tmp`.
pub fn open_precompiled_directory(binary_path: &Path) -> io::Result<Dir> {
    let binary_path = binary_path.canonicalize()?;
    let path = binary_path.with_file_name(DIRECTORY_NAME);
    let directory = Dir::open_ambient_dir(path, ambient_authority())?;
    let (metadata, binary) = (directory.dir_metadata()?, binary_path.metadata()?);
    let extra_write_bits = cap_std::fs::MetadataExt::mode(&metadata) & !binary.mode() & 0o022;
    match cap_std::fs::MetadataExt::uid(&metadata) == binary.uid() && extra_write_bits == 0 {
        true => Ok(directory),
        false => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

/// Returns the decompressed module `entry_name` in `directory`. Zstandard verifies its checksum.
pub(super) fn read_precompiled(directory: &Dir, entry_name: &str) -> io::Result<Vec<u8>> {
    zstd::decode_all(directory.open(format_file_name(entry_name))?)
}

/// Compresses the cache entry `entry`, whose name is `entry_name`, into `directory`.
pub(super) fn write_precompiled(directory: &Dir, entry_name: &str, entry: &File) -> io::Result<()> {
    let mut encoder = zstd::Encoder::new(TempFile::new(directory)?, COMPRESSION_LEVEL)?;
    encoder.include_checksum(true)?;
    copy_verified(entry, &mut encoder)?;
    encoder.finish()?.replace(format_file_name(entry_name))
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_directory_that_more_users_can_write_than_the_binary_is_refused() {
        let root = tempfile::tempdir().unwrap();
        let (binary, directory) = (root.path().join("bin"), root.path().join(DIRECTORY_NAME));
        fs::write(&binary, "").unwrap();
        fs::create_dir(&directory).unwrap();
        for (binary_mode, directory_mode, is_accepted) in [
            (0o755, 0o755, true),
            (0o775, 0o775, true),
            (0o755, 0o775, false),
            (0o775, 0o777, false),
        ] {
            fs::set_permissions(&binary, Permissions::from_mode(binary_mode)).unwrap();
            fs::set_permissions(&directory, Permissions::from_mode(directory_mode)).unwrap();
            assert_eq!(open_precompiled_directory(&binary).is_ok(), is_accepted);
        }
    }
}
