//! A guest's call of a host function, and its outcome.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The text of a JSON value. A value that JSON cannot hold, such as bytes, a tuple or NaN, is an
/// object `{"$type": name, "value": contents}`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Arc<RawValue>);

impl Json {
    /// Encodes `value`.
    ///
    /// # Errors
    ///
    /// If `value` has no JSON form.
    pub fn encode(value: &impl Serialize) -> serde_json::Result<Self> {
        Ok(Self(serde_json::value::to_raw_value(value)?.into()))
    }

    /// Decodes the value as a `T`.
    ///
    /// # Errors
    ///
    /// If the value does not match `T`.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    /// Returns the text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

/// A guest's request to call a host function. Its arguments are untrusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostCall {
    /// The name of the function.
    pub function: String,
    /// The positional arguments, as an array.
    pub args: Json,
    /// The keyword arguments, as an object.
    pub kwargs: Json,
}

/// An exception that a host function raises in the guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostException {
    /// The name of its type, such as `KeyError`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The built-in type that it derives from, if the guest has no type called `type_name`.
    #[serde(rename = "base")]
    pub base_name: String,
    /// Its message.
    pub message: String,
}

impl HostException {
    /// Returns an exception of the type `type_name`.
    pub fn new(type_name: &str, message: impl ToString) -> Self {
        Self {
            type_name: type_name.to_owned(),
            base_name: type_name.to_owned(),
            message: message.to_string(),
        }
    }
}

/// Arguments that do not decode raise `TypeError`.
impl From<serde_json::Error> for HostException {
    fn from(error: serde_json::Error) -> Self {
        Self::new("TypeError", error)
    }
}

/// A finished call of a host function, which a replay uses instead of calling it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedCall {
    /// The name of the function.
    pub function: String,
    /// The positional arguments, as an array.
    pub args: Json,
    /// The keyword arguments, as an object.
    pub kwargs: Json,
    /// The value that it returned. `None` stands for null.
    pub result: Option<Json>,
    /// The exception that it raised instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exception: Option<HostException>,
}

impl RecordedCall {
    pub(crate) fn new(call: HostCall, outcome: Result<Json, HostException>) -> Self {
        Self {
            function: call.function,
            args: call.args,
            kwargs: call.kwargs,
            exception: outcome.as_ref().err().cloned(),
            result: outcome.ok().filter(|result| result.as_str() != "null"),
        }
    }

    /// Whether this is a record of `call`.
    pub(crate) fn matches(&self, call: &HostCall) -> bool {
        (&self.function, &self.args, &self.kwargs) == (&call.function, &call.args, &call.kwargs)
    }
}
