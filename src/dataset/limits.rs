//! The size and nesting limits of the readers.

use bytesize::ByteSize;

/// The maximum size of a row, of a packed field after expansion, and of a directory of tests.
pub const MAX_ROW_SIZE: ByteSize = ByteSize::gib(2);
/// The maximum nesting depth of lists and objects. Python's `json` fails near the same depth.
pub const MAX_JSON_DEPTH: usize = 1000;
/// The maximum length of a list of tests, lines or programs. Values inside a test are not counted.
pub const MAX_LIST_ITEMS: usize = 5_000_000;
/// The maximum nesting depth of directories. It also terminates a loop of symbolic links.
pub const MAX_DIRECTORY_DEPTH: usize = 16;
