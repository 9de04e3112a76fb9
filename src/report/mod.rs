//! Views of results: for a terminal, as an HTML page and as CSV.

pub(crate) mod assets;
#[cfg(feature = "cli")]
mod csv;
mod html;
#[cfg(feature = "cli")]
pub(crate) mod terminal;

#[cfg(feature = "cli")]
pub(crate) use self::csv::CsvReport;
pub use html::HtmlReport;

pub use crate::results::{ReadError, ResultSet, ResultsFile};
