//! A WASI preview-1 host in which nothing depends on the machine.
//!
//! Clocks read fuel, random bytes come from a seed, and files are in memory.

mod archive;
mod call;
mod capture;
mod checkpoint;
mod clock;
mod descriptor;
mod error;
mod fd_calls;
mod file;
mod host;
mod linker;
mod message_calls;
mod path_calls;
mod pipe;
mod process_calls;
mod saved_files;
mod selection;
mod stream;
mod tree;

pub use archive::Archive;
pub use capture::Capture;
pub use checkpoint::HostCheckpoint;
pub use clock::Clock;
pub use host::{Host, HostConfig};
pub use linker::create_linker;
pub use message_calls::DISPLAY_DEVICE;
pub use pipe::{PipeReader, create_pipe};
pub use saved_files::{FileError, SavedFiles};
pub use selection::FileSelector;
pub use stream::{CallHandler, ReportListener, Stream};
pub use tree::FileTree;
