//! The binary form of a checkpoint: a JSON section, each file's contents, and then the pages.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::memory::HeapDelta;
use super::page::{PAGE_BYTES, PageDelta};
use super::state::{Checkpoint, WASM_PAGE_BYTES};
use crate::model::Limits;

/// Exceeds the JSON of a guest with the maximum numbers of paths and descriptors.
const MAX_JSON_BYTES: usize = 128 << 20;

fn write_section(output: &mut Vec<u8>, bytes: &[u8]) {
    output.extend((bytes.len() as u64).to_le_bytes());
    output.extend_from_slice(bytes);
}

fn read_section<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], String> {
    let mut read = || {
        let length = u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?);
        input.split_off(..usize::try_from(length).ok()?)
    };
    Ok(read().ok_or("a section is truncated")?)
}

/// Appends `value` to `output`, as its length and its JSON.
pub fn write_json_section(output: &mut Vec<u8>, value: &impl Serialize) {
    let json = serde_json::to_vec(value).expect("the value has only string keys");
    write_section(output, &json);
}

/// Removes what [`write_json_section`] wrote from the start of `input`.
pub fn read_json_section<T: DeserializeOwned>(input: &mut &[u8]) -> Result<T, String> {
    match read_section(input)? {
        json if json.len() > MAX_JSON_BYTES => Err("a JSON section is too large".into()),
        json => serde_json::from_slice(json).map_err(|error| error.to_string()),
    }
}

impl Checkpoint {
    /// Appends the checkpoint to `output`.
    pub fn encode(&self, output: &mut Vec<u8>) {
        write_json_section(output, self);
        for file in &self.host.files.files {
            write_section(output, &file.contents);
        }
        self.heap.iter_pages().for_each(|page| page.encode(output));
    }

    /// Decodes and validates the untrusted `input`. Its pages may hold anything, which can harm
    /// only the guest.
    pub fn decode(mut input: &[u8]) -> Result<Self, String> {
        let mut checkpoint: Self = read_json_section(&mut input)?;
        for file in &mut checkpoint.host.files.files {
            file.contents = read_section(&mut input)?.to_vec().into();
        }
        checkpoint.host.validate()?;
        let heap_bytes = checkpoint.heap_bytes;
        if heap_bytes as u64 > Limits::MAX_SIZE.0 || !heap_bytes.is_multiple_of(WASM_PAGE_BYTES) {
            return Err(format!("{heap_bytes} is not the size of a heap"));
        }
        let (mut pages, mut min_offset) = (Vec::new(), 0);
        while !input.is_empty() {
            let page = PageDelta::decode(&mut input).ok_or("a page is malformed")?;
            if !(min_offset..heap_bytes).contains(&page.offset) {
                return Err("a page is out of order or outside the heap".into());
            }
            min_offset = page.offset + PAGE_BYTES;
            pages.push(page);
        }
        checkpoint.heap = HeapDelta::default().replace_ranges(&[], &pages);
        Ok(checkpoint)
    }
}
