//! File formats and directories, each read as a stream of JSON rows.

mod apps_directory;
mod arrow;
mod directory;
mod exercism;
mod jsonl;
mod parquet;
mod positional_reader;
mod record;
mod source;
mod table_text;

pub use apps_directory::read_apps_row;
pub use directory::{ProblemSource, is_row_file, list_problem_sources};
pub use exercism::{Exercise, is_exercise};
pub use record::{LIST_FIELD, Record};
pub use source::{RowReader, SourceFile};
