//! The layouts of a samples file's rows. Each harness has one file.

mod bigcode;
mod cruxeval;
mod lm_eval;
mod openai_batch;
mod standard;
mod table;

pub use table::RowParser;
