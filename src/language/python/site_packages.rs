//! Reads a user's pure-Python packages, and adds them with their bytecode to an interpreter.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use cap_std::fs::{Dir, File};

use crate::model::{ByteSize, Fault, Limits, Packages, PackagesError, text};
use crate::sandbox::{Archive, Guest, GuestSpec, Worker};

/// The last entry of the guest's `sys.path`.
const SITE_PACKAGES_DIRECTORY: &str = "usr/local/lib/python3.13/site-packages";
/// Entries that the guest already has or cannot use. A native install of numpy is both.
const IGNORED_TOP_LEVEL_NAMES: [&str; 4] = ["numpy", "numpy.libs", "sortedcontainers", "bin"];
const NATIVE_EXTENSIONS: [&str; 3] = ["so", "pyd", "dylib"];
/// Exceeds the depth of any real package, and ends a loop of symbolic links.
const MAX_DIRECTORY_DEPTH: usize = 32;

impl Packages {
    /// Copies the files in `directory`, except hidden files and cached bytecode.
    ///
    /// # Errors
    ///
    /// [`PackagesError`] if `directory` is unreadable, is too large or is itself a package.
    pub fn read(directory: &Dir) -> Result<Self, PackagesError> {
        if directory.is_file("__init__.py") {
            return Err(PackagesError::IsPackage);
        }
        let mut reader = PackageReader {
            root: directory,
            files: Vec::new(),
            entry_count: 0,
            remaining_bytes: Self::MAX_SIZE.0,
        };
        reader.read_directory("")?;
        Ok(Self::from_files(reader.files))
    }
}

struct PackageReader<'a> {
    root: &'a Dir,
    files: Vec<(String, Bytes)>,
    entry_count: usize,
    remaining_bytes: u64,
}

fn map_read_error(path: &str) -> impl Fn(io::Error) -> PackagesError {
    move |cause| PackagesError::Unreadable {
        path: path.to_owned(),
        cause,
    }
}

impl PackageReader<'_> {
    /// Reads the directory `prefix`, which is empty or ends with a slash.
    fn read_directory(&mut self, prefix: &str) -> Result<(), PackagesError> {
        if prefix.matches('/').count() > MAX_DIRECTORY_DEPTH {
            let message = format!("directories are nested more than {MAX_DIRECTORY_DEPTH} deep");
            return Err(map_read_error(prefix)(io::Error::other(message)));
        }
        let directory = format!("./{prefix}");
        let to_error = map_read_error(&directory);
        for entry in self.root.read_dir(&directory).map_err(&to_error)? {
            let name = entry.map_err(&to_error)?.file_name();
            let name = name.to_string_lossy();
            let is_ignored = prefix.is_empty() && IGNORED_TOP_LEVEL_NAMES.contains(&&*name);
            if is_ignored || name.starts_with('.') || name == "__pycache__" {
                continue;
            }
            self.entry_count += 1;
            if self.entry_count > Packages::MAX_FILES {
                return Err(PackagesError::TooLarge);
            }
            let path = format!("{prefix}{name}");
            let metadata = self.root.metadata(&path).map_err(map_read_error(&path))?;
            if metadata.is_dir() {
                self.read_directory(&format!("{path}/"))?;
            } else if metadata.is_file() && !path.ends_with(".dist-info/RECORD") {
                self.read_file(path, metadata.len())?;
            }
        }
        Ok(())
    }

    fn read_file(&mut self, path: String, size_bytes: u64) -> Result<(), PackagesError> {
        let extension = Path::new(&path).extension().unwrap_or_default();
        let mut contents = Vec::new();
        // A native extension becomes an empty file, so that the guest can report it by name.
        if !NATIVE_EXTENSIONS.iter().any(|native| extension == *native) {
            let remaining_bytes = self.remaining_bytes.checked_sub(size_bytes);
            self.remaining_bytes = remaining_bytes.ok_or(PackagesError::TooLarge)?;
            let read = |file: File| file.take(size_bytes).read_to_end(&mut contents);
            (self.root.open(&path).and_then(read)).map_err(map_read_error(&path))?;
        }
        self.files.push((path, contents.into()));
        Ok(())
    }
}

/// Returns `guest` with the packages of `worker` in its library. `guest_id` identifies the
/// interpreter in the cache key of their bytecode.
///
/// # Errors
///
/// A [`Fault`] if the guest that compiles the packages fails.
pub fn add_packages(worker: &Worker<'_>, guest: &Guest, guest_id: &str) -> Result<Guest, Fault> {
    let packages = worker.packages();
    let Some(id) = packages.id() else {
        return Ok(guest.clone());
    };
    let sources = (packages.files().iter()).map(|(path, contents)| {
        let path = format!("{SITE_PACKAGES_DIRECTORY}/{path}");
        (path, contents.clone())
    });
    let guest = guest.with_files(sources);
    let key = format!("packages-{id}-{guest_id:.16}");
    let description = "compiling the packages to bytecode (first use only)";
    let build = || compile_packages(worker, &guest);
    let bytecode_tar = worker
        .get_storage()
        .cache
        .get_or_build(&key, description, build)?;
    let bytecode_files = Archive::read_tar_files(&bytecode_tar)
        .map_err(|error| Fault::from_host_error("read bytecode", error))?;
    Ok(guest.with_files(bytecode_files))
}

/// Returns a tar file of the packages' bytecode. Compiling runs none of their code.
fn compile_packages(worker: &Worker<'_>, guest: &Guest) -> Result<Bytes, Fault> {
    let limits = Limits {
        time: Duration::from_secs(600),
        output: ByteSize::gib(1),
        ..Limits::default()
    };
    let spec = GuestSpec::new(guest.clone(), vec!["packages".into()], limits);
    let result = worker.run_guest(spec)?.result;
    if !result.succeeded() {
        let stderr = text::truncate_middle(&result.stderr, 1024);
        let cause = format!("{} {stderr}", result.message.unwrap_or_default());
        return Err(Fault::from_host_error("compile the packages", cause.trim()));
    }
    Ok(result.stdout.into())
}
