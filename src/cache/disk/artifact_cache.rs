//! Compiled modules and other build results on disk, so that each is built once per machine.
//!
//! A missing, damaged or unwritable cache affects only speed.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufWriter};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use bytes::Bytes;
use cap_std::fs::Dir;
use rustix::process::{Resource, getrlimit};
use wasmtime::{Engine, Module};

use super::artifact::{copy_verified, open_artifact, read_verified, write_artifact};
use super::eviction::{self, MODULE_SUFFIX};
use super::precompiled::{read_precompiled, write_precompiled};
use crate::model::{ByteSize, Fault};
use crate::native;
use crate::sync::lock;

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// A sandbox's access to the cache directory. The default has no directory and stores nothing.
#[derive(Default)]
pub struct ArtifactCache {
    directory: Option<Arc<Dir>>,
    /// The directory from which a missing module is copied instead of being compiled.
    precompiled: Option<Arc<Dir>>,
    max_size: ByteSize,
    /// The entry names of the modules that have been requested.
    module_names: Mutex<BTreeSet<String>>,
    /// Whether modules run from the cache's own files. Otherwise they run from private copies.
    map_in_place: bool,
    /// The entries that this cache has used. Their shared locks keep them from being evicted.
    locked_files: Mutex<Vec<File>>,
    /// The files that are mapped in place, each with its version at the time it was verified.
    mapped_files: Mutex<Vec<(File, FileVersion)>>,
}

/// Called with the description of an entry before the process builds it, or waits for another
/// process that does.
pub static BUILD_LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// The size and the modification time of a file.
type FileVersion = (u64, SystemTime);

fn get_file_version(file: &File) -> io::Result<FileVersion> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

/// Returns an empty file that has no name, so that no other process can change it.
///
/// A disk's file system can back a mapping with huge pages, which makes small runs about 10% faster
/// than from a file in memory. So the file is in the cache `directory`, if that is writable.
fn create_private_file(directory: Option<&Dir>, size: u64) -> io::Result<File> {
    // Writing past this limit raises SIGXFSZ, even for a file in memory.
    if getrlimit(Resource::Fsize)
        .current
        .is_some_and(|limit| limit < size)
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    if let Some(Ok(file)) = directory.map(cap_tempfile::TempFile::new_anonymous) {
        // A full disk must not fail the copy halfway.
        let space = rustix::fs::fstatvfs(&file)?;
        if space.f_bavail.saturating_mul(space.f_frsize) > 2 * size {
            return Ok(file.into_std());
        }
    }
    cfg_select! {
        target_os = "linux" => {
            use rustix::fs::{MemfdFlags, memfd_create};
            Ok(memfd_create("gradebox-module", MemfdFlags::CLOEXEC)?.into())
        }
        _ => { tempfile::tempfile() }
    }
}

impl ArtifactCache {
    /// Creates a cache in `directory` that evicts entries beyond `max_size`.
    pub fn new(directory: Option<Arc<Dir>>, max_size: ByteSize, map_in_place: bool) -> Self {
        Self {
            directory,
            max_size,
            map_in_place,
            ..Self::default()
        }
    }

    /// Returns the cache with `directory` as its source of precompiled modules.
    pub fn with_precompiled(self, directory: Option<Arc<Dir>>) -> Self {
        Self {
            precompiled: directory,
            ..self
        }
    }

    /// Returns the module stored under `key`, or else stores and returns the precompiled one or the
    /// result of `build`.
    /// `description` is for [`BUILD_LISTENER`].
    pub fn get_or_compile(
        &self,
        engine: &Engine,
        key: &str,
        description: &str,
        build: impl FnOnce() -> Result<Module, Fault>,
    ) -> Result<Module, Fault> {
        let mut hasher = DefaultHasher::new();
        (
            env!("CARGO_PKG_VERSION"),
            engine.precompile_compatibility_hash(),
        )
            .hash(&mut hasher);
        let name = format!("{key}-{:016x}{MODULE_SUFFIX}", hasher.finish());
        lock(&self.module_names).insert(name.clone());
        let load = |file: &File| self.load_module(engine, file);
        let load_precompiled = || {
            let bytes = read_precompiled(self.precompiled.as_ref()?, &name).ok()?;
            native::deserialize_module(engine, &bytes).ok()
        };
        let serialize = |module: &Module| Ok(module.serialize()?.into());
        self.load_or_build(&name, description, load, load_precompiled, build, serialize)
    }

    /// Writes every module that has been requested to `destination`, as precompiled modules, and
    /// returns their number.
    pub fn export_modules(&self, destination: &Dir) -> io::Result<usize> {
        let directory = self.directory.as_deref().ok_or(io::ErrorKind::NotFound)?;
        let names = lock(&self.module_names).clone();
        for name in &names {
            write_precompiled(destination, name, &open_artifact(directory, name)?)?;
        }
        Ok(names.len())
    }

    /// Returns the bytes stored under `name`, or else stores and returns the result of `build`.
    /// `name` must end in `-` and 16 hexadecimal digits, by which eviction recognises an entry.
    /// `description` is for [`BUILD_LISTENER`].
    pub fn get_or_build(
        &self,
        name: &str,
        description: &str,
        build: impl FnOnce() -> Result<Bytes, Fault>,
    ) -> Result<Bytes, Fault> {
        let load = |file: &File| Ok(read_verified(file)?);
        let serialize = |bytes: &Bytes| Ok(bytes.clone());
        self.load_or_build(name, description, load, || None, build, serialize)
    }

    fn load_or_build<T>(
        &self,
        name: &str,
        description: &str,
        load: impl Fn(&File) -> wasmtime::Result<T>,
        load_precompiled: impl FnOnce() -> Option<T>,
        build: impl FnOnce() -> Result<T, Fault>,
        serialize: impl FnOnce(&T) -> wasmtime::Result<Bytes>,
    ) -> Result<T, Fault> {
        let get_or_report_miss = || {
            let precompiled = load_precompiled();
            if let (None, Some(listener)) = (&precompiled, BUILD_LISTENER.get()) {
                listener(description);
            }
            precompiled
        };
        let Some(directory) = self.directory.as_deref() else {
            return get_or_report_miss().map_or_else(build, Ok);
        };
        let try_load = || -> wasmtime::Result<T> {
            let file = open_artifact(directory, name)?;
            eviction::mark_in_use(&file);
            let value = load(&file)?;
            self.retain_lock(file);
            Ok(value)
        };
        if let Ok(value) = try_load() {
            return Ok(value);
        }
        let precompiled = get_or_report_miss();
        // Processes that start together on a cold cache wait for the first one's build.
        let _build_lock = eviction::lock_cache_entry(directory, name);
        match try_load() {
            Ok(value) => return Ok(value),
            Err(error) => {
                tracing::info!(name, "building, since the cache has no valid copy: {error}")
            }
        }
        let value = precompiled.map_or_else(build, Ok)?;
        let store = || -> wasmtime::Result<()> {
            write_artifact(directory, name, &serialize(&value)?)?;
            let file = open_artifact(directory, name)?;
            eviction::mark_in_use(&file);
            self.retain_lock(file);
            eviction::evict_entries(directory, self.max_size)?;
            Ok(())
        };
        if let Err(error) = store() {
            tracing::warn!(name, "could not write to the cache: {error}");
        }
        Ok(value)
    }

    /// Keeps `file` open, unless the same file is open already.
    fn retain_lock(&self, file: File) {
        use std::os::unix::fs::MetadataExt;
        let get_inode = |file: &File| file.metadata().map(|metadata| metadata.ino()).ok();
        let (mut files, inode) = (lock(&self.locked_files), get_inode(&file));
        if !files.iter().any(|locked| get_inode(locked) == inode) {
            files.push(file);
        }
    }

    /// wasmtime maps a module's code and memory image from a file, so a write to that file would
    /// change running guests, and truncating it would raise SIGBUS.
    fn load_module(&self, engine: &Engine, file: &File) -> wasmtime::Result<Module> {
        if !self.map_in_place
            && let Ok(copy) = create_private_file(self.directory.as_deref(), file.metadata()?.len())
        {
            // The system allocates a huge page only for a write that fills one.
            copy_verified(file, BufWriter::with_capacity(HUGE_PAGE_BYTES, &copy))?;
            return native::map_module(engine, copy);
        }
        native::block_writers(file);
        let version = get_file_version(file)?;
        copy_verified(file, io::sink())?;
        let module = native::map_module(engine, file.try_clone()?)?;
        lock(&self.mapped_files).push((file.try_clone()?, version));
        Ok(module)
    }

    /// Fails if a file that is mapped in place has changed, since no result can then be trusted.
    pub fn check_mapped_files(&self) -> Result<(), Fault> {
        let is_unchanged = |(file, version): &(File, FileVersion)| {
            get_file_version(file).is_ok_and(|current| current == *version)
        };
        match lock(&self.mapped_files).iter().all(is_unchanged) {
            true => Ok(()),
            false => Err(Fault::Host(
                "a file in the cache directory was modified while in use: start gradebox again"
                    .into(),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;
    use std::path::PathBuf;

    use cap_std::ambient_authority;
    use tempfile::TempDir;
    use wasmtime::{Instance, Store};

    use super::*;

    const MODULE: &str = r#"(module (memory 1) (data (i32.const 0) "\2a")
        (func (export "load") (result i32) (i32.load (i32.const 0))))"#;

    fn open_cache(directory: &TempDir, max_size: ByteSize, map_in_place: bool) -> ArtifactCache {
        let directory = Dir::open_ambient_dir(directory, ambient_authority()).unwrap();
        ArtifactCache::new(Some(Arc::new(directory)), max_size, map_in_place)
    }

    /// Stores [`MODULE`], loads it from the file, and returns it with the file's path.
    fn load_from_disk(cache: &ArtifactCache, directory: &TempDir) -> (Module, PathBuf) {
        let engine = Engine::default();
        let compile = || Ok(Module::new(&engine, wat::parse_str(MODULE).unwrap()).unwrap());
        cache.get_or_compile(&engine, "test", "", compile).unwrap();
        let module = cache.get_or_compile(&engine, "test", "", || panic!("not cached"));
        let mut paths = directory
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let path = paths.find(|path| path.to_string_lossy().ends_with(MODULE_SUFFIX));
        (module.unwrap(), path.unwrap())
    }

    fn call_load(module: &Module) -> i32 {
        let mut store = Store::new(module.engine(), ());
        let instance = Instance::new(&mut store, module, &[]).unwrap();
        let load = instance.get_typed_func(&mut store, "load").unwrap();
        load.call(&mut store, ()).unwrap()
    }

    #[test]
    fn an_exported_module_replaces_compilation_unless_it_is_damaged() {
        let [source, exported, cold] = [(); 3].map(|()| TempDir::new().unwrap());
        let cache = open_cache(&source, ByteSize::gib(1), false);
        load_from_disk(&cache, &source);
        let precompiled = Arc::new(Dir::open_ambient_dir(&exported, ambient_authority()).unwrap());
        assert_eq!(cache.export_modules(&precompiled).unwrap(), 1);
        let load = |cache: ArtifactCache| {
            let cache = cache.with_precompiled(Some(precompiled.clone()));
            cache.get_or_compile(&Engine::default(), "test", "", || Err(Fault::Cancelled))
        };
        assert_eq!(call_load(&load(ArtifactCache::default()).unwrap()), 42);
        let open_cold_cache = || open_cache(&cold, ByteSize::gib(1), false);
        assert_eq!(call_load(&load(open_cold_cache()).unwrap()), 42);

        let path = exported.path().read_dir().unwrap().next().unwrap();
        let file = File::options().write(true).open(path.unwrap().path());
        file.unwrap().write_all_at(b"damage", 200).unwrap();
        assert_eq!(load(ArtifactCache::default()).err(), Some(Fault::Cancelled));
        assert_eq!(call_load(&load(open_cold_cache()).unwrap()), 42);
    }

    #[test]
    fn a_private_copy_is_unaffected_by_overwriting_or_truncating_the_file() {
        let directory = TempDir::new().unwrap();
        let cache = open_cache(&directory, ByteSize::gib(1), false);
        let (module, path) = load_from_disk(&cache, &directory);
        let file = File::options().write(true).open(path).unwrap();
        file.write_all_at(&vec![0xcc; 1 << 20], 0).unwrap();
        assert_eq!(call_load(&module), 42);
        file.set_len(0).unwrap();
        assert_eq!(call_load(&module), 42);
        assert_eq!(cache.check_mapped_files(), Ok(()));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_that_is_mapped_in_place_blocks_writers_and_its_modification_is_a_fault() {
        use std::os::unix::fs::OpenOptionsExt;
        let directory = TempDir::new().unwrap();
        let cache = open_cache(&directory, ByteSize::gib(1), true);
        let (module, path) = load_from_disk(&cache, &directory);
        let writer = File::options()
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(&path);
        assert_eq!(writer.unwrap_err().kind(), io::ErrorKind::WouldBlock);
        assert_eq!(call_load(&module), 42);
        assert_eq!(cache.check_mapped_files(), Ok(()));
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
        assert!(matches!(cache.check_mapped_files(), Err(Fault::Host(_))));
    }

    #[test]
    fn storing_an_entry_evicts_the_least_recently_used_that_are_not_in_use() {
        let directory = TempDir::new().unwrap();
        let format_name = |index: u64| format!("entry-{index:016x}");
        let store_entry = |index, max_size| {
            let cache = open_cache(&directory, ByteSize(max_size), false);
            cache
                .get_or_build(&format_name(index), "", || Ok(vec![0; 996].into()))
                .unwrap();
            cache
        };
        let set_age = |index, hours| {
            let accessed = SystemTime::now() - std::time::Duration::from_hours(hours);
            let file = File::open(directory.path().join(format_name(index))).unwrap();
            file.set_times(std::fs::FileTimes::new().set_accessed(accessed))
                .unwrap();
        };
        let list_entries = || {
            Vec::from_iter(
                (0..6).filter(|index| directory.path().join(format_name(*index)).exists()),
            )
        };
        let _in_use = store_entry(0, u64::MAX);
        for (index, hours) in [(1, 1), (2, 3), (3, 2)] {
            store_entry(index, u64::MAX);
            set_age(index, hours);
        }
        set_age(0, 1000);
        store_entry(4, 4000);
        assert_eq!(list_entries(), [0, 1, 3, 4]);
        set_age(1, 31 * 24);
        store_entry(5, u64::MAX);
        assert_eq!(list_entries(), [0, 3, 4, 5]);
    }
}
