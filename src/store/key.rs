//! The key of a record, and the file name that it maps to.

use crate::episode::{Id, Owner};

impl Owner {
    /// Returns `@NAME`, which ends the stem of this owner's files. It is empty for the default
    /// owner.
    pub(super) fn format_file_suffix(&self) -> String {
        match self.is_named() {
            true => format!("@{}", self.name()),
            false => String::new(),
        }
    }

    /// Returns the key of this owner's record `id`.
    pub fn to_key(&self, id: Id) -> RecordKey {
        let owner = self.clone();
        RecordKey { id, owner }
    }
}

/// An id together with its owner. Two owners may use the same id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordKey {
    /// The record's id.
    pub id: Id,
    /// The record's owner.
    pub owner: Owner,
}

impl RecordKey {
    /// Returns `ID[+CAPITALS][@OWNER].json`. The bit mask of the capitals distinguishes two ids
    /// that differ only in case on a case-insensitive file system.
    pub(super) fn format_file_name(&self) -> String {
        let mask = |mask: u128, byte: u8| mask << 1 | u128::from(byte.is_ascii_uppercase());
        let capitals = match self.id.as_str().bytes().fold(0, mask) {
            0 => String::new(),
            mask => format!("+{mask:x}"),
        };
        format!(
            "{}{capitals}{}.json",
            self.id,
            self.owner.format_file_suffix()
        )
    }

    /// Parses the file name `name`. Returns `None` if no key maps to it.
    pub(super) fn from_file_name(name: &str) -> Option<Self> {
        let stem = name.strip_suffix(".json")?;
        let (id, owner) = match stem.split_once('@') {
            Some((id, owner)) => (id, owner.parse().ok()?),
            None => (stem, Owner::default()),
        };
        let key = owner.to_key(id.split('+').next()?.parse().ok()?);
        (key.format_file_name() == name).then_some(key)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn path_like_text_is_not_a_valid_id() {
        for text in [
            "",
            ".",
            "..",
            "a/b",
            "a\\b",
            "a\0",
            "a.b",
            "é",
            &"a".repeat(129),
        ] {
            assert!(text.parse::<Id>().is_err(), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn file_names_are_unique_on_a_case_insensitive_file_system(
            id in "[A-Za-z0-9_-]{1,128}",
            owner in proptest::option::of("[a-z0-9_-]{1,64}"),
        ) {
            let owner = Owner::try_from(owner).unwrap();
            let key = owner.to_key(id.parse().unwrap());
            let lower = owner.to_key(id.to_lowercase().parse().unwrap());
            prop_assert!(key.format_file_name().len() <= 255);
            prop_assert_eq!(key.format_file_name().eq_ignore_ascii_case(&lower.format_file_name()), key == lower);
            prop_assert_eq!(RecordKey::from_file_name(&key.format_file_name()), Some(key));
        }
    }
}
