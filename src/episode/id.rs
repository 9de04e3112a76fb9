//! Ids and owner names, which are restricted to characters that are safe in a file name.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::model::text;

/// The name of a session, an episode or an assistant: `[A-Za-z0-9_-]{1,128}`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(try_from = "String")]
pub struct Id(Arc<str>);

/// The error for text that is not a valid id or owner name.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid id: use 1 to {max_length} of A-Z, a-z, 0-9, _ and -")]
pub struct InvalidId {
    text: String,
    max_length: usize,
}

fn validate_id(text: &str, max_length: usize) -> Result<Arc<str>, InvalidId> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if (1..=max_length).contains(&text.len()) && text.bytes().all(is_allowed) {
        return Ok(text.into());
    }
    let text = text::truncate_end(text.as_bytes(), max_length);
    Err(InvalidId { text, max_length })
}

impl Id {
    /// Generates an unpredictable id.
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string().into())
    }

    /// Returns the id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Id {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        validate_id(text, 128).map(Self)
    }
}

impl TryFrom<String> for Id {
    type Error = InvalidId;

    fn try_from(text: String) -> Result<Self, InvalidId> {
        text.parse()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The owner of a record: a token's name in lower case. The default owner has no name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Option<String>")]
pub struct Owner(Option<Arc<str>>);

impl Owner {
    /// Returns the token's name, which is empty for the default owner.
    pub fn name(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    /// Returns whether this is a named token, not the default owner.
    pub fn is_named(&self) -> bool {
        self.0.is_some()
    }
}

impl FromStr for Owner {
    type Err = InvalidId;

    fn from_str(name: &str) -> Result<Self, InvalidId> {
        validate_id(&name.to_ascii_lowercase(), 64).map(|name| Self(Some(name)))
    }
}

impl TryFrom<Option<String>> for Owner {
    type Error = InvalidId;

    fn try_from(name: Option<String>) -> Result<Self, InvalidId> {
        name.map_or(Ok(Self(None)), |name| name.parse())
    }
}
