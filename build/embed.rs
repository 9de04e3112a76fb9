//! Lists the files of a toolchain's recipe, which the crate embeds.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Writes `OUT_DIR/<file_name>`: a Rust slice with the path and the contents of each file in `paths`,
/// which are files and directories under `guests`.
///
/// # Errors
///
/// Fails if a directory cannot be read or the output cannot be written.
pub fn write_file_list(file_name: &str, paths: &[&str]) -> io::Result<()> {
    let root = env::current_dir()?.join("guests");
    let mut code = String::new();
    for path in paths {
        println!("cargo:rerun-if-changed=guests/{path}");
        append_entries(&root, Path::new(path), &mut code)?;
    }
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(output_directory.join(file_name), format!("&[{code}]"))
}

fn append_entries(root: &Path, path: &Path, code: &mut String) -> io::Result<()> {
    if !root.join(path).is_dir() {
        let directory = r#"env!("CARGO_MANIFEST_DIR"), "/guests/""#;
        let entry = writeln!(
            code,
            "({path:?}, include_bytes!(concat!({directory}, {path:?}))),"
        );
        return entry.map_err(io::Error::other);
    }
    let names = fs::read_dir(root.join(path))?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name != "__pycache__");
    names.sort();
    (names.iter()).try_for_each(|name| append_entries(root, &path.join(name), code))
}
