//! The format of files in the cache and data directories: the content, then its CRC-32.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;

use bytes::Bytes;
use cap_std::fs::{Dir, Permissions, PermissionsExt};
use cap_tempfile::TempFile;

const CHECKSUM_BYTES: usize = size_of::<u32>();
const BUFFER_BYTES: usize = 256 << 10;

/// Opens the artifact `name`, which must be writable by this user only.
pub fn open_artifact(directory: &Dir, name: &str) -> io::Result<File> {
    let file = directory.open(name)?.into_std();
    let metadata = file.metadata()?;
    if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write the file"));
    }
    Ok(file)
}

/// Copies the content of `file`, which is at offset 0, to `destination` and verifies it.
///
/// The checksum is computed over the bytes that `destination` receives, so the copy is correct even
/// if the file changes meanwhile.
pub fn copy_verified(mut file: &File, mut destination: impl Write) -> io::Result<()> {
    let mut remaining_bytes = (file.metadata()?.len() as usize).saturating_sub(CHECKSUM_BYTES);
    let mut buffer = vec![0; BUFFER_BYTES.min(remaining_bytes)];
    let mut hasher = crc32fast::Hasher::new();
    while remaining_bytes > 0 {
        let chunk = &mut buffer[..BUFFER_BYTES.min(remaining_bytes)];
        file.read_exact(chunk)?;
        hasher.update(chunk);
        destination.write_all(chunk)?;
        remaining_bytes -= chunk.len();
    }
    destination.flush()?;
    let mut expected = [0; CHECKSUM_BYTES];
    file.read_exact(&mut expected)?;
    match expected == hasher.finalize().to_le_bytes() {
        true => Ok(()),
        false => Err(io::Error::other("the file is damaged")),
    }
}

/// Returns the verified content of `file`.
pub fn read_verified(file: &File) -> io::Result<Bytes> {
    let mut content = Vec::new();
    content.try_reserve_exact(file.metadata()?.len() as usize)?;
    copy_verified(file, &mut content)?;
    Ok(content.into())
}

/// Atomically replaces the artifact `name` with `content`.
pub fn write_artifact(directory: &Dir, name: &str, content: &[u8]) -> io::Result<()> {
    let mut file = TempFile::new(directory)?;
    file.as_file()
        .set_permissions(Permissions::from_mode(0o600))?;
    file.write_all(content)?;
    file.write_all(&crc32fast::hash(content).to_le_bytes())?;
    file.replace(name)
}
