//! A shard: one of several parts of a run.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Part `index` of `count`, written `0/8`. Whole tasks are assigned round-robin, so each shard's
/// pass@k is over complete tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The only part of a run that is not split.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Whether round-robin assignment gives the item at `index` to this shard.
    pub(super) fn contains_index(self, index: u64) -> bool {
        index % u64::from(self.count) == u64::from(self.index)
    }

    /// Returns the number of indices below `total` that this shard contains.
    pub(super) fn count_indices(self, total: u64) -> u64 {
        (total.saturating_sub(self.index.into())).div_ceil(self.count.into())
    }

    /// Returns, for each task of `sample_counts`, whether it is in this shard.
    pub(super) fn select_tasks(self, sample_counts: impl IntoIterator<Item = u64>) -> Vec<bool> {
        let mut shard_indices = (0..self.count).cycle();
        let is_selected =
            |sample_count| sample_count > 0 && shard_indices.next() == Some(self.index);
        sample_counts.into_iter().map(is_selected).collect()
    }
}

/// A shard that is malformed or out of range.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a shard: expected INDEX/COUNT with INDEX from 0 to COUNT - 1, as in 0/8")]
pub struct InvalidShard(String);

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        let parse_number = |part: &str| part.trim().parse().ok();
        text.split_once('/')
            .and_then(|(index, count)| parse_number(index).zip(parse_number(count)))
            .filter(|(index, count)| index < count)
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| InvalidShard(text.to_owned()))
    }
}

impl TryFrom<String> for Shard {
    type Error = InvalidShard;

    fn try_from(text: String) -> Result<Self, InvalidShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_with_samples_are_assigned_round_robin() {
        let select_tasks = |shard: &str| shard.parse::<Shard>().unwrap().select_tasks([3, 0, 1, 2]);
        assert_eq!(select_tasks("0/2"), [true, false, false, true]);
        assert_eq!(select_tasks("1/2"), [false, false, true, false]);
    }

    #[test]
    fn an_index_must_be_below_the_count() {
        for text in ["2/2", "0/0", "-1/2", "1", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
