//! Samples: the programs and replies to grade, each with the id of its task.

mod directory;
mod field;
mod first_pass;
mod layout;
mod raw;
mod reader;
mod row;
mod source;

pub use field::{AmbiguousSample, CHANGE_FIELDS, is_completion_field, select_sample_field};
#[cfg(test)]
pub(crate) use raw::PANIC_TRIGGER;
pub use raw::RawSample;
pub use reader::Samples;
