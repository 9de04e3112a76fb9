//! The hash that identifies a set of problems or samples.

use std::fmt;

/// A hash of a file's rows. It does not depend on compression, a byte order mark or the whitespace
/// between rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub(super) blake3::Hash);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
