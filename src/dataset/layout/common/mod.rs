//! The parts of a row that do not belong to one data set.

pub mod checker;
pub mod fields;
pub mod header;
pub mod inline_files;
pub mod settings;
pub mod test_code;
pub mod unsupported;
