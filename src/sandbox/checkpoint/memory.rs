//! A guest's heap, as its difference from the snapshot.
//!
//! The heap is the linear memory above the stack. Between two calls the stack is empty.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::page::{PAGE_BYTES, PageDelta, find_changed_lines};
use super::pagemap::list_written_pages;
use crate::sandbox::halt::Halt;
use crate::sandbox::memory_budget::MemoryAccount;

/// The unit in which a large heap is restored.
pub const SEGMENT_BYTES: usize = 256 << 10;

/// The initial heap of every instance of one guest.
pub struct SnapshotHeap {
    pub bytes: Box<[u8]>,
    pub checksum: u32,
}

impl SnapshotHeap {
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.into(),
            checksum: crc32fast::hash(bytes),
        }
    }

    fn get_page(&self, offset: usize) -> &[u8] {
        (self.bytes.get(offset..offset + PAGE_BYTES)).unwrap_or(&[0; PAGE_BYTES])
    }
}

/// The changed pages of a heap. It is immutable, and clones share it.
#[derive(Clone, Default)]
pub struct HeapDelta {
    /// The pages of each segment that has any, in order, by the segment's index.
    segments: Arc<BTreeMap<usize, Arc<[PageDelta]>>>,
    size_bytes: usize,
}

fn measure_pages(pages: &[PageDelta]) -> usize {
    pages.iter().map(PageDelta::get_size_bytes).sum()
}

impl HeapDelta {
    /// Returns the host memory that the pages occupy.
    pub fn get_size_bytes(&self) -> usize {
        self.size_bytes
    }

    pub fn iter_pages(&self) -> impl Iterator<Item = &PageDelta> {
        self.segments.values().flat_map(|pages| pages.iter())
    }

    /// Applies every page to `heap`, which has the snapshot's contents.
    pub fn restore_heap(&self, heap: &mut [u8]) {
        for page in self.iter_pages() {
            page.apply_to(&mut heap[page.offset..]);
        }
    }

    /// Applies the pages of the segment `index` to `segment`. It neither allocates nor locks.
    pub fn restore_segment(&self, index: usize, segment: &mut [u8]) {
        for page in self.segments.get(&index).map_or(&[][..], |pages| pages) {
            page.apply_to(&mut segment[page.offset % SEGMENT_BYTES..]);
        }
    }

    fn find_page(&self, offset: usize) -> Option<&PageDelta> {
        let pages = self.segments.get(&(offset / SEGMENT_BYTES))?;
        let index = pages.binary_search_by_key(&offset, |page| page.offset);
        Some(&pages[index.ok()?])
    }

    /// Returns the delta of `heap`, which was restored from this one and has changed only within
    /// `ranges`. They are sorted, and each segment is wholly inside or outside of them. New pages
    /// are charged to `account`.
    pub fn capture_changes(
        &self,
        heap: &[u8],
        ranges: &[Range<usize>],
        snapshot: &SnapshotHeap,
        account: &MemoryAccount,
    ) -> Result<Self, Halt> {
        let mut pages = Vec::new();
        for range in ranges {
            for offset in list_written_pages(&heap[range.clone()]) {
                let offset = range.start + offset;
                let page = &heap[offset..][..PAGE_BYTES];
                let mask = find_changed_lines(page, snapshot.get_page(offset));
                if mask == 0 {
                    continue;
                }
                match self.find_page(offset).filter(|old| old.matches(mask, page)) {
                    Some(unchanged) => pages.push(unchanged.clone()),
                    None => {
                        let page = pages.push_mut(PageDelta::new(offset, mask, page));
                        account.charge(page.get_size_bytes() as u64)?;
                    }
                }
            }
        }
        Ok(self.replace_ranges(ranges, &pages))
    }

    /// Returns this delta with the sorted `pages` instead of the segments within `ranges`.
    pub fn replace_ranges(&self, ranges: &[Range<usize>], pages: &[PageDelta]) -> Self {
        let mut segments = BTreeMap::clone(&self.segments);
        let mut size_bytes = self.size_bytes + measure_pages(pages);
        for range in ranges {
            let indices = range.start / SEGMENT_BYTES..range.end.div_ceil(SEGMENT_BYTES);
            let removed = segments.extract_if(indices, |_, _| true);
            size_bytes -= removed
                .map(|(_, pages)| measure_pages(&pages))
                .sum::<usize>();
        }
        let get_index = |page: &PageDelta| page.offset / SEGMENT_BYTES;
        for pages in pages.chunk_by(|first, second| get_index(first) == get_index(second)) {
            segments.insert(get_index(&pages[0]), pages.into());
        }
        Self {
            segments: Arc::new(segments),
            size_bytes,
        }
    }
}
