//! Finds or builds the Python guest that the crate embeds, and hashes the source for the engine id.

#[path = "build/embed.rs"]
mod embed;
#[path = "build/source_hash.rs"]
mod source_hash;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

const GUEST_FILES: [&str; 6] = [
    "python.wasm",
    "stdlib.tar",
    "numpy.wasm",
    "numpy.tar",
    "LICENSES.txt",
    "id",
];

/// The modules under `guests` that every toolchain's recipe imports.
const SHARED_RECIPE_PATHS: [&str; 7] = [
    "python/recipe/__init__.py",
    "python/recipe/cache.py",
    "python/recipe/compiler.txt",
    "python/recipe/progress.py",
    "python/recipe/pypi.py",
    "python/recipe/sources.py",
    "python/recipe/wasm.py",
];

fn main() -> ExitCode {
    let emitted = emit_source_hash().and_then(|()| emit_cpp_recipe());
    match emitted.and_then(|()| locate_guest()) {
        Ok(directory) => {
            println!("cargo:rustc-env=GRADEBOX_GUEST_DIR={}", directory.display());
            ExitCode::SUCCESS
        }
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn emit_source_hash() -> Result<(), String> {
    for directory in source_hash::HASHED_DIRECTORIES {
        println!("cargo:rerun-if-changed={directory}");
    }
    // Cargo runs a build script in the package's root.
    let hash = source_hash::hash_package(Path::new("."))
        .map_err(|error| format!("cannot hash the source for the engine id: {error}"))?;
    println!("cargo:rustc-env=GRADEBOX_SOURCE_HASH={hash}");
    Ok(())
}

/// Embeds the recipe of the C and C++ toolchain, and hashes the part that determines its output.
fn emit_cpp_recipe() -> Result<(), String> {
    let to_message = |error| format!("cannot embed the C and C++ recipe: {error}");
    let paths = [&["cpp"], &SHARED_RECIPE_PATHS[..]].concat();
    embed::write_file_list("cpp_recipe.rs", &paths).map_err(to_message)?;
    let hashed_paths = ["guests/cpp", "guests/python/recipe/compiler.txt"];
    let hash = source_hash::hash_paths(Path::new("."), &hashed_paths).map_err(to_message)?;
    println!("cargo:rustc-env=GRADEBOX_CPP_RECIPE_HASH={hash:.16}");
    Ok(())
}

/// Returns the directory that contains `GUEST_FILES`, after building the guest if necessary.
fn locate_guest() -> Result<PathBuf, String> {
    println!("cargo:rerun-if-env-changed=DOCS_RS");
    if env::var_os("DOCS_RS").is_some() {
        return write_empty_guest();
    }
    println!("cargo:rerun-if-env-changed=GRADEBOX_GUEST");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let recipe = root.join("guests/python");
    let directory = match env::var_os("GRADEBOX_GUEST").filter(|value| !value.is_empty()) {
        Some(directory) => root.join(directory),
        None if recipe.join("built").is_dir() => recipe.join("built"),
        None => run_recipe(&recipe)?,
    };
    for name in GUEST_FILES {
        let file = directory.join(name);
        if !file.is_file() {
            return Err(format!(
                "{} is missing: GRADEBOX_GUEST must name the directory that guests/python/build.py prints",
                file.display()
            ));
        }
        println!("cargo:rerun-if-changed={}", file.display());
    }
    Ok(directory)
}

/// Writes empty files for docs.rs, which has no network for the recipe and never runs the guest.
fn write_empty_guest() -> Result<PathBuf, String> {
    let directory = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    for name in GUEST_FILES {
        let file = directory.join(name);
        fs::write(&file, "")
            .map_err(|error| format!("cannot write {}: {error}", file.display()))?;
    }
    Ok(directory)
}

fn run_recipe(recipe: &Path) -> Result<PathBuf, String> {
    println!("cargo:rerun-if-changed={}", recipe.display());
    println!("cargo:rerun-if-env-changed=GRADEBOX_GUEST_NAMES");
    let output = Command::new("python3")
        .arg(recipe.join("build.py"))
        // Cargo shows a build script's stderr only if the script fails.
        .arg("--terminal")
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| {
            format!(
                "cannot run python3, which builds the Python guest: {error}. Install Python 3.9 or \
                 later, or set GRADEBOX_GUEST to a guest that was built elsewhere"
            )
        })?;
    if !output.status.success() {
        return Err("guests/python/build.py failed; its messages are above".into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
}
