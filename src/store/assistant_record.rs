//! The stored record of an assistant.

use serde::{Deserialize, Serialize};

use super::index::{OrderBy, Row};
use crate::episode::{FormatVersion, Id, Owner, Time};

/// A named model or policy that sessions can belong to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Assistant {
    /// The version of the record format.
    pub version: FormatVersion,
    /// The assistant's id.
    pub id: Id,
    /// The owner that created the assistant.
    pub owner: Owner,
    /// The name that the owner chose.
    pub name: String,
    /// The time of creation.
    pub create_time: Time,
}

impl Row for Assistant {
    fn id(&self) -> &Id {
        &self.id
    }

    fn owner(&self) -> &Owner {
        &self.owner
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn assistant_id(&self) -> Option<&Id> {
        Some(&self.id)
    }

    fn get_time(&self, _: OrderBy) -> Time {
        self.create_time
    }
}
