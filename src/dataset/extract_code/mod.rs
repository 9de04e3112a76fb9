//! Finds the code in a model's reply.

mod extract;
mod markdown;
mod select;
mod tags;

pub use extract::{Extracted, extract_code};
pub use select::Target;
pub use tags::{strip_leading_reasoning, strip_reasoning};
