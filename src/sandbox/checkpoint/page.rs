//! The difference between one page of a guest's memory and the same page of its snapshot.

use std::ops::Range;
use std::sync::Arc;

pub const PAGE_BYTES: usize = 4096;
/// Most pages that a cell writes change in a few bytes, so a page is stored in 64 lines.
const LINE_BYTES: usize = PAGE_BYTES / u64::BITS as usize;

/// The lines of a page that differ from the snapshot. Clones share them.
#[derive(Clone)]
pub struct PageDelta {
    /// The page's offset in the heap.
    pub offset: usize,
    /// A bit for each line in `lines`.
    mask: u64,
    lines: Arc<[u8]>,
}

/// Returns the byte ranges of the runs of adjacent lines in `mask`.
fn iter_runs(mut mask: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = (mask != 0).then(|| mask.trailing_zeros())?;
        let end = start + (mask >> start).trailing_ones();
        mask &= u64::MAX.unbounded_shl(end);
        Some(start as usize * LINE_BYTES..end as usize * LINE_BYTES)
    })
}

/// Returns a mask of the lines in which `page` differs from `original`.
pub fn find_changed_lines(page: &[u8], original: &[u8]) -> u64 {
    if page == original {
        return 0;
    }
    let [lines, original_lines] = [page, original].map(|it| it.as_chunks::<LINE_BYTES>().0);
    let pairs = lines.iter().zip(original_lines).enumerate();
    pairs.fold(0, |mask, (index, (line, original))| {
        mask | u64::from(line != original) << index
    })
}

impl PageDelta {
    /// Copies the lines `mask` of `page`, which is at `offset`.
    pub fn new(offset: usize, mask: u64, page: &[u8]) -> Self {
        let (mut lines, mut length) = ([0; PAGE_BYTES], 0);
        for run in iter_runs(mask) {
            lines[length..][..run.len()].copy_from_slice(&page[run.clone()]);
            length += run.len();
        }
        let lines = lines[..length].into();
        Self {
            offset,
            mask,
            lines,
        }
    }

    /// Returns each run's range in the page, with its bytes.
    fn iter_contents(&self) -> impl Iterator<Item = (Range<usize>, &[u8])> {
        iter_runs(self.mask).scan(&*self.lines, |rest, run| {
            Some((run.clone(), rest.split_off(..run.len())?))
        })
    }

    /// Whether this has exactly the lines `mask` of `page`.
    pub fn matches(&self, mask: u64, page: &[u8]) -> bool {
        self.mask == mask && self.iter_contents().all(|(run, bytes)| page[run] == *bytes)
    }

    /// Writes the lines to `page`, which has the snapshot's contents.
    pub fn apply_to(&self, page: &mut [u8]) {
        for (run, bytes) in self.iter_contents() {
            page[run].copy_from_slice(bytes);
        }
    }

    pub fn get_size_bytes(&self) -> usize {
        size_of::<Self>() + self.lines.len()
    }

    pub fn encode(&self, output: &mut Vec<u8>) {
        output.extend(((self.offset / PAGE_BYTES) as u32).to_le_bytes());
        output.extend(self.mask.to_le_bytes());
        output.extend_from_slice(&self.lines);
    }

    /// Removes one encoded page from the start of `input`. Returns `None` if it is malformed.
    pub fn decode(input: &mut &[u8]) -> Option<Self> {
        let index = u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?);
        let mask = u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?);
        let lines = input.split_off(..mask.count_ones() as usize * LINE_BYTES)?;
        (mask != 0).then(|| Self {
            offset: index as usize * PAGE_BYTES,
            mask,
            lines: lines.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decoded_delta_restores_any_set_of_lines() {
        let original = [7; PAGE_BYTES];
        for expected_mask in [1, 1 << 63, u64::MAX, 0xf0f0_0001_8000_00fe] {
            let mut page = original;
            for index in (0..64).filter(|index| expected_mask >> index & 1 == 1) {
                page[index * LINE_BYTES + index] = 100 + index as u8;
            }
            let mask = find_changed_lines(&page, &original);
            assert_eq!(mask, expected_mask);
            let mut encoded = Vec::new();
            PageDelta::new(PAGE_BYTES, mask, &page).encode(&mut encoded);
            assert!(PageDelta::decode(&mut &encoded[..encoded.len() - 1]).is_none());
            let delta = PageDelta::decode(&mut &encoded[..]).unwrap();
            assert!(delta.matches(mask, &page) && !delta.matches(mask, &original));
            let mut restored = original;
            delta.apply_to(&mut restored);
            assert_eq!((delta.offset, restored), (PAGE_BYTES, page));
        }
    }
}
