//! Coverage-guided fuzzing. `fuzz/run` selects the target with `GRADEBOX_FUZZ_TARGET`.
#![no_main]

mod compare;
mod dataset;
mod store;
mod wasi;

use std::sync::LazyLock;

use cap_tempfile::{TempDir, ambient_authority};

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("GRADEBOX_FUZZ_TARGET").as_deref() {
        Ok("compare") => compare::check_input,
        Ok("dataset") => dataset::check_input,
        Ok("store") => store::check_input,
        Ok("wasi") => wasi::check_input,
        _ => panic!("GRADEBOX_FUZZ_TARGET must be compare, dataset, store or wasi"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

/// Creates a temporary directory that contains `files`.
fn create_directory<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> TempDir {
    let dir = TempDir::new(ambient_authority()).unwrap();
    for (name, content) in files {
        if let Some((parent, _)) = name.rsplit_once('/') {
            dir.create_dir_all(parent).unwrap();
        }
        dir.write(name, content).unwrap();
    }
    dir
}
