//! The description of a toolchain that is installed on request instead of being built in.
//!
//! A recipe builds the toolchain from pinned sources into a bundle: a gzipped tar file whose members
//! are stored in the data directory. A member's name includes its version.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::read::GzDecoder;

use crate::cache::ToolchainStore;
use crate::model::{ByteSize, Fault};
use crate::sandbox::Archive;

/// How `gradebox languages install` obtains a toolchain. Several languages may share one.
pub struct Installer {
    /// The name in the install command.
    pub name: &'static str,
    /// The name of the toolchain in messages, such as `C and C++`.
    pub title: &'static str,
    /// The files that build the bundle, by their path under `guests`.
    pub recipe: &'static [(&'static str, &'static [u8])],
    /// The Python script in `recipe`. Its arguments are the bundle's path and its members' names.
    pub recipe_script: &'static str,
    /// The limit on a bundle's size, before and after decompression.
    pub max_bundle_size: ByteSize,
    /// Returns the names of the bundle's members.
    pub list_files: fn() -> Vec<String>,
}

/// A language's toolchain is not installed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the {title} toolchain is not installed: run `{command}`")]
pub struct NotInstalledError {
    title: &'static str,
    /// The shell command that installs the toolchain.
    pub command: String,
}

impl Installer {
    /// Returns the shell command that installs the toolchain.
    pub fn format_command(&self) -> String {
        format!("gradebox languages install {}", self.name)
    }

    /// Checks that `toolchains` has every file of the toolchain.
    ///
    /// # Errors
    ///
    /// [`NotInstalledError`] if a file is missing.
    pub fn check_installed(&self, toolchains: &ToolchainStore) -> Result<(), NotInstalledError> {
        if (self.list_files)().iter().all(|it| toolchains.contains(it)) {
            return Ok(());
        }
        Err(NotInstalledError {
            title: self.title,
            command: self.format_command(),
        })
    }

    /// Returns the contents of the toolchain's file `name`.
    ///
    /// # Errors
    ///
    /// [`Fault::Host`] if the file is missing from `toolchains` or damaged.
    pub fn read_file(&self, toolchains: &ToolchainStore, name: &str) -> Result<Bytes, Fault> {
        toolchains.read_file(name).map_err(|error| {
            let (title, command) = (self.title, self.format_command());
            Fault::Host(format!(
                "the {title} toolchain cannot be read ({error}): run `{command}`"
            ))
        })
    }

    /// Stores the members of `bundle` in `toolchains`.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if `bundle` is damaged or of another version, and then nothing is stored.
    /// [`Fault::Host`] if a file cannot be written.
    pub fn install_bundle(&self, toolchains: &ToolchainStore, bundle: &[u8]) -> Result<(), Fault> {
        let files = self.unpack_bundle(bundle).map_err(|error| {
            let (title, command) = (self.title, self.format_command());
            Fault::Invalid(format!(
                "the file is not this version's bundle of the {title} toolchain ({error}): \
                 `{command} --save BUNDLE` writes one"
            ))
        })?;
        files.iter().try_for_each(|(name, contents)| {
            let stored = toolchains.write_file(name, contents);
            stored.map_err(|error| Fault::from_host_error("store the toolchain", error))
        })
    }

    fn unpack_bundle(&self, bundle: &[u8]) -> io::Result<Vec<(String, Bytes)>> {
        // Reading to the end verifies gzip's checksum.
        let mut tar = Vec::new();
        (GzDecoder::new(bundle).take(self.max_bundle_size.0 + 1)).read_to_end(&mut tar)?;
        if tar.len() as u64 > self.max_bundle_size.0 {
            return Err(io::Error::other(format!(
                "it expands to more than {}",
                self.max_bundle_size
            )));
        }
        let members = Archive::read_tar_files(&tar.into())?;
        let find_member = |name: String| {
            let member = members.iter().find(|(path, _)| *path == name).cloned();
            member.ok_or_else(|| io::Error::other(format!("it has no {name}")))
        };
        (self.list_files)().into_iter().map(find_member).collect()
    }
}
