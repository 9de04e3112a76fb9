//! Finds the pages of a private mapping that may have been written, from Linux's page map.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::page::PAGE_BYTES;

const PRESENT: u64 = 1 << 63;
const SWAPPED: u64 = 1 << 62;
const FILE_BACKED: u64 = 1 << 61;
const ENTRY_BYTES: usize = 8;

thread_local! {
    /// A descriptor shows the process that opened it, and no worker thread survives a fork.
    static PAGEMAP: Option<File> = open_pagemap();
}

fn is_written(entry: &[u8; ENTRY_BYTES]) -> bool {
    let entry = u64::from_ne_bytes(*entry);
    entry & SWAPPED != 0 || entry & (PRESENT | FILE_BACKED) == PRESENT
}

/// Opens the page map, if the system has one that reports this thread's own stack as written.
fn open_pagemap() -> Option<File> {
    let pagemap = File::open("/proc/self/pagemap").ok()?;
    let probe = std::hint::black_box([1u8]);
    let entries = read_entries(&pagemap, &probe).ok()?;
    is_written(entries.first()?).then_some(pagemap)
}

fn read_entries(pagemap: &File, memory: &[u8]) -> io::Result<Vec<[u8; ENTRY_BYTES]>> {
    let system_page_bytes = rustix::param::page_size();
    let mut entries = vec![[0; ENTRY_BYTES]; memory.len().div_ceil(system_page_bytes)];
    let offset = memory.as_ptr().addr() / system_page_bytes * ENTRY_BYTES;
    pagemap.read_exact_at(entries.as_flattened_mut(), offset as u64)?;
    Ok(entries)
}

/// Returns the offset of each page of the page-aligned `memory` that may differ from what is mapped
/// there. Without a page map, as on macOS, that is every page.
pub fn list_written_pages(memory: &[u8]) -> Vec<usize> {
    let entries = PAGEMAP.with(|pagemap| read_entries(pagemap.as_ref()?, memory).ok());
    let Some(entries) = entries else {
        return (0..memory.len()).step_by(PAGE_BYTES).collect();
    };
    let system_page_bytes = rustix::param::page_size();
    let mut offsets = Vec::new();
    for (index, _) in entries.iter().enumerate().filter(|(_, it)| is_written(it)) {
        let start = index * system_page_bytes;
        offsets.extend((start..start + system_page_bytes).step_by(PAGE_BYTES));
    }
    offsets
}
