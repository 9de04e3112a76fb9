//! Safe wrappers around every `unsafe` block of the crate, except those of `lazy_memory`.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use wasmtime::{Config, Engine, Module};

/// Maps machine code from the cache file `verified`.
pub fn map_module(engine: &Engine, verified: File) -> wasmtime::Result<Module> {
    // SAFETY: the file must be wasmtime's own output and must not change while it is mapped. The
    // one caller has checked its checksum and that only this user can write it. It is either a
    // private copy, or a cache file, which gradebox replaces by renaming and `block_writers` guards
    // against other programs.
    unsafe { Module::deserialize_open_file(engine, verified) }
}

/// Takes a read lease on `file`, where the file system has leases. Until `file` is closed, a
/// process that opens it for writing waits, for at most the system's lease break time (45 s by
/// default).
#[cfg(target_os = "linux")]
pub fn block_writers(file: &File) {
    const F_SETSIG: c_int = 10;
    let descriptor = file.as_raw_fd();
    // SAFETY: both commands take an integer argument, and `descriptor` is open. A waiting writer is
    // announced with SIGURG, which is ignored by default, whereas SIGIO would end the process.
    unsafe {
        if libc::fcntl(descriptor, F_SETSIG, libc::SIGURG) == 0 {
            libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_RDLCK);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn block_writers(_: &File) {}

/// Releases `memory`, whole pages of a guest's linear memory, to the system.
#[cfg(target_os = "linux")]
pub fn discard_pages(memory: &mut [u8]) {
    use rustix::mm::{Advice, madvise};
    let (start, length) = (memory.as_mut_ptr().cast(), memory.len());
    // SAFETY: the slice is whole pages of a linear memory, which is a private mapping, and it
    // is borrowed exclusively. Its bytes become zeros or the snapshot's, and any bytes are valid.
    // wasmtime resets the memory afterwards whether or not this succeeds.
    let _ = unsafe { madvise(start, length, Advice::LinuxDontNeed) };
}

/// Releases the pages at the addresses in `range`, a part of a pool slot that holds only zeros.
#[cfg(target_os = "linux")]
pub fn discard_zero_pages(range: Range<usize>) {
    use rustix::mm::{Advice, madvise};
    let start = std::ptr::without_provenance_mut(range.start);
    // SAFETY: the one caller passes a part of its own guest's slot that is private, anonymous and not
    // yet written, so no byte changes.
    let _ = unsafe { madvise(start, range.len(), Advice::LinuxDontNeed) };
}

#[cfg(not(target_os = "linux"))]
pub fn discard_zero_pages(_: Range<usize>) {}

/// Advises the system whether to back the addresses in `range` with huge pages.
#[cfg(target_os = "linux")]
pub fn advise_huge_pages(range: Range<usize>, is_enabled: bool) {
    use rustix::mm::{Advice, madvise};
    let advice = match is_enabled {
        true => Advice::LinuxHugepage,
        false => Advice::LinuxNoHugepage,
    };
    let start = std::ptr::without_provenance_mut(range.start);
    // SAFETY: this advice changes neither the contents nor the protection of any page.
    let _ = unsafe { madvise(start, range.len(), advice) };
}

#[cfg(not(target_os = "linux"))]
pub fn discard_pages(_: &mut [u8]) {}

#[cfg(not(target_os = "linux"))]
pub fn advise_huge_pages(_: Range<usize>, _: bool) {}

/// Makes the process's allocator return large freed buffers to the system.
///
/// glibc otherwise raises both thresholds as buffers are freed, and each thread's arena then keeps
/// tens of megabytes that no budget accounts for.
#[cfg(all(feature = "cli", feature = "server"))]
pub fn limit_allocator_retention() {
    // SAFETY: `mallopt` takes no pointers, and affects only later allocations.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

/// Returns the size of the machine's physical memory.
pub fn get_physical_memory_bytes() -> u64 {
    // SAFETY: `sysconf` takes no pointers and has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    u64::try_from(pages).map_or(u64::MAX, |pages| pages * rustix::param::page_size() as u64)
}

/// Returns how many bytes of the page-aligned `range` are in physical memory.
pub fn count_resident_bytes(range: Range<usize>) -> usize {
    const PAGES_PER_CALL: usize = 4096;
    let page_size = rustix::param::page_size();
    let chunk_size = PAGES_PER_CALL * page_size;
    let count_pages = |start: usize| {
        let mut flags = [0u8; PAGES_PER_CALL];
        let (address, length) = (
            std::ptr::without_provenance_mut::<c_void>(start),
            chunk_size.min(range.end - start),
        );
        // SAFETY: the call accesses no page of the range, and writes one byte per page to `flags`,
        // which is long enough. It leaves zeros for pages that are not mapped.
        unsafe { libc::mincore(address, length, flags.as_mut_ptr().cast()) };
        let words = flags.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        let resident_bits = words.map(|word| word & u64::from_ne_bytes([1; 8]));
        resident_bits.map(u64::count_ones).sum::<u32>() as usize
    };
    let page_counts = range.clone().step_by(chunk_size).map(count_pages);
    page_counts.sum::<usize>() * page_size
}

/// Takes an exclusive record lock on the non-empty `range` of `file`, without waiting.
pub fn lock_range(file: &File, range: Range<u64>) -> io::Result<()> {
    control_lock(file, libc::F_SETLK, true, range).map(drop)
}

/// Releases this process's record locks on the non-empty `range` of `file`.
pub fn unlock_range(file: &File, range: Range<u64>) -> io::Result<()> {
    control_lock(file, libc::F_SETLK, false, range).map(drop)
}

/// Returns the range of any one record lock that another process holds within the non-empty
/// `range`.
pub fn find_foreign_lock(file: &File, range: Range<u64>) -> io::Result<Option<Range<u64>>> {
    let lock = control_lock(file, libc::F_GETLK, true, range)?;
    let start = lock.l_start as u64;
    // A length of 0 extends to the largest offset.
    let end = if lock.l_len == 0 {
        u64::MAX
    } else {
        start + lock.l_len as u64
    };
    Ok((lock.l_type != libc::F_UNLCK as libc::c_short).then_some(start..end))
}

fn control_lock(
    file: &File,
    command: c_int,
    is_locked: bool,
    range: Range<u64>,
) -> io::Result<libc::flock> {
    // SAFETY: `flock` holds only integers.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = if is_locked {
        libc::F_WRLCK
    } else {
        libc::F_UNLCK
    } as _;
    lock.l_whence = libc::SEEK_SET as _;
    (lock.l_start, lock.l_len) = (range.start as _, (range.end - range.start) as _);
    // SAFETY: both commands take a pointer to one `flock`, and the descriptor is open.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}

/// Loads the machine code in `artifact`.
pub fn deserialize_module(engine: &Engine, artifact: &[u8]) -> wasmtime::Result<Module> {
    // SAFETY: the bytes must be wasmtime's own output. The callers have read them from a private
    // socket to a child process that runs this same library, or, with a checksum, from a directory
    // that is as trusted as this library's own file.
    unsafe { Module::deserialize(engine, artifact) }
}

/// Keeps Cranelift from using the processor feature `flag`.
pub fn disable_processor_feature(config: &mut Config, flag: &str) {
    // SAFETY: code that uses fewer processor features is valid wherever code with more is.
    unsafe { config.cranelift_flag_set(flag, "false") };
}

/// Returns the path of the shared object or the executable that contains this library.
pub fn find_own_binary() -> io::Result<PathBuf> {
    extern "C" fn marker() {}
    find_shared_object(marker).map_or_else(std::env::current_exe, Ok)
}

/// Ends the process at once, without running the embedding program's exit handlers.
pub fn exit_immediately(status: c_int) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

/// Returns the path of the shared object that contains `function`, or `None` if the executable
/// does.
pub fn find_shared_object(function: extern "C" fn()) -> Option<PathBuf> {
    let find_object = |address: *const c_void| {
        // SAFETY: `Dl_info` holds only pointers, and `dladdr` only compares `address`.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address, &raw mut info) != 0).then_some(info)
        }
    };
    let object = find_object(function as *const c_void)?;
    // SAFETY: `getauxval` has no preconditions.
    #[cfg(target_os = "linux")]
    let executable = unsafe { libc::getauxval(libc::AT_ENTRY) } as *const c_void;
    // SAFETY: the name is a C string.
    #[cfg(not(target_os = "linux"))]
    let executable = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"_mh_execute_header".as_ptr()) };
    if object.dli_fname.is_null() || find_object(executable)?.dli_fbase == object.dli_fbase {
        return None;
    }
    // SAFETY: the loader keeps this C string for as long as the object is loaded.
    let path = unsafe { CStr::from_ptr(object.dli_fname) };
    Some(OsStr::from_bytes(path.to_bytes()).into())
}
