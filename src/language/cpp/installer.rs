//! The files of the toolchain, and the recipe that builds them.

use crate::language::installer::Installer;
use crate::model::ByteSize;

/// clang and lld as one WASI command, whose first argument selects the tool. The name ends in the
/// start of the file's BLAKE3 hash.
pub const COMPILER_FILE: &str = "clang-415bffc957b12b81";
/// The headers and libraries, as a tar file. The name ends in a hash of the recipe.
pub const SYSROOT_FILE: &str = concat!("cpp-sysroot-", env!("GRADEBOX_CPP_RECIPE_HASH"));

pub static INSTALLER: Installer = Installer {
    name: "cpp",
    title: "C and C++",
    recipe: include!(concat!(env!("OUT_DIR"), "/cpp_recipe.rs")),
    recipe_script: "cpp/build_bundle.py",
    max_bundle_size: ByteSize::mib(256),
    list_files: || vec![COMPILER_FILE.to_owned(), SYSROOT_FILE.to_owned()],
};
