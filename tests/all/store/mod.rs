//! The store, on a real directory.

mod index_cache;
mod integrity;
mod owners;
mod plain;
mod properties;
mod records;

use std::path::Path;

use cap_std::{ambient_authority, fs::Dir};
use gradebox::store::Id;

fn parse_id(text: &str) -> Id {
    text.parse().unwrap()
}

fn open_dir(path: &Path) -> std::io::Result<Dir> {
    Dir::open_ambient_dir(path, ambient_authority())
}
