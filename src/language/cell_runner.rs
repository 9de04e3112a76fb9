//! What a language provides for persistent interpreters.
//!
//! Its guest exports `gradebox_cell`, which is called on a fresh instance for each cell, with the
//! memory that the previous cell left. So no table and no global but the stack pointer may change.
//!
//! - The guest asks for the request: the names of the host functions, separated by spaces, a
//!   newline and the source.
//! - It displays records: a media type, a space, a length, a newline and the data. `text/plain` is
//!   the value of the final expression, and `application/x-exit` asks a console to exit.
//! - It returns the exit status, which is negative if the source does not compile.

use crate::model::Fault;
use crate::sandbox::{Guest, Worker};

/// A guest, with the name under which a saved interpreter finds it again.
pub type NamedGuest = (&'static str, Guest);

/// Runs the cells of one language.
pub struct CellRunner {
    /// The guests' initial working directory, without the leading slash.
    pub working_directory: &'static str,
    /// Returns the guest called `name`. Without a name, returns the one with the most features: an
    /// interpreter cannot change its guest later.
    pub load_guest: fn(&Worker<'_>, name: Option<&str>) -> Result<NamedGuest, Fault>,
    /// Returns a cell that prints something only if a console should read more lines after `source`.
    pub format_continuation_query: fn(source: &str) -> String,
}
