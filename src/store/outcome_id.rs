//! The id of an outcome: `DAY-OFFSET_NONCE`.
//!
//! The day and the offset locate the record in its owner's file, so a lookup needs no index and an
//! id reveals nothing about other owners. The random nonce is stored in the record, so an id stays
//! unique even if the file is truncated or removed and the offset is used again.

use std::fmt;

use crate::episode::Owner;

pub(super) struct OutcomeId<'a> {
    pub day: &'a str,
    pub offset: u64,
    /// `None` in an id of version 0.1.0, whose offset is in a file that all owners shared.
    pub nonce: Option<&'a str>,
}

/// Returns 64 random bits in decimal.
pub(super) fn generate_nonce() -> String {
    // The fixed version and variant bits of a UUID are at different positions in its two halves.
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    (high ^ low).to_string()
}

impl<'a> OutcomeId<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (day, suffix) = text.rsplit_once('-')?;
        let (offset, nonce) = match suffix.split_once('_') {
            Some((offset, nonce)) => (offset, Some(nonce)),
            None => (suffix, None),
        };
        let offset = offset.parse().ok()?;
        Some(Self { day, offset, nonce })
    }
}

/// Returns the name of the file with the outcomes of `owner` on `day`.
pub(super) fn format_file_name(day: &str, owner: &Owner) -> String {
    format!("{day}{}.jsonl", owner.format_file_suffix())
}

impl OutcomeId<'_> {
    /// Returns the file that holds this outcome of `owner`. An id without a nonce is from version
    /// 0.1.0, which kept all owners in one file.
    pub(super) fn format_file_name(&self, owner: &Owner) -> String {
        match self.nonce {
            Some(_) => format_file_name(self.day, owner),
            None => format_file_name(self.day, &Owner::default()),
        }
    }
}

/// Returns the named owner of the outcome file `file_name`.
pub(super) fn parse_file_owner(file_name: &str) -> Option<Owner> {
    let (_, name) = file_name.strip_suffix(".jsonl")?.split_once('@')?;
    name.parse().ok()
}

impl fmt::Display for OutcomeId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.day, self.offset)?;
        self.nonce.map_or(Ok(()), |nonce| write!(f, "_{nonce}"))
    }
}
