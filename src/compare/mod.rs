//! Comparators, which decide whether an actual output or value matches the expected one.

mod decimal;
mod diff;
mod evalplus;
pub mod kattis;
pub mod number;
mod short_text_cache;
pub mod tokens;
pub mod upstream;
mod value_diff;
mod value_equality;
mod values;

pub use decimal::parse_finite;
pub use diff::Difference;
pub use value_diff::describe_value_difference;
pub use values::ValueComparator;
