//! Checkpoints: the state of a guest between two calls, which a fresh instance resumes.

mod cell;
mod encoding;
mod memory;
mod page;
mod pagemap;
mod state;

pub use cell::CellOutput;
pub use encoding::{read_json_section, write_json_section};
pub use state::Checkpoint;
