//! Results as text for a terminal. The text is styled: print it through `anstream`, which strips
//! the styles where they are disabled.

mod check;
mod grade;
mod kattis;
mod style;
mod summary;
mod table;

pub use check::format_findings;
pub use grade::format_grade;
pub use kattis::{format_class, format_groups, format_verification};
pub use summary::{format_comparison, format_summary};
pub use table::Table;
