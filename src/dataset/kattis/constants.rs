//! Substitutes a package's `constants`, which its programs and settings reference as `{{name}}`.

use std::collections::HashMap;

use memchr::memmem;

use crate::dataset::json::Json;
use crate::dataset::{ErrorKind, row};
use crate::model::Limits;

/// The maximum length of a reference that is recognized.
const MAX_NAME_BYTES: usize = 256;

/// The text of each constant, by name.
#[derive(Default)]
pub struct Constants(HashMap<Vec<u8>, String>);

impl Constants {
    /// Reads a map in which each constant is a value, or a map with `value` and alternative forms.
    pub fn from_json(value: Json<'_>) -> Result<Self, ErrorKind> {
        let mut constants = HashMap::new();
        for (name, value) in row::read_object(value)?.iter_fields() {
            let forms = row::read_object(value).ok();
            let forms = forms
                .as_ref()
                .map(|object| Vec::from_iter(object.iter_fields()));
            for (form, value) in forms.unwrap_or(vec![("value", value)]) {
                let text = row::read_text(value).map_err(|kind| kind.within_field(name))?;
                if form == "value" {
                    constants.insert(name.into(), text.clone());
                }
                constants.insert(format!("{name}.{form}").into(), text);
            }
        }
        Ok(Self(constants))
    }

    /// Returns `text` with each `{{name}}` replaced by its constant.
    pub fn substitute_in(&self, text: Vec<u8>) -> Result<Vec<u8>, ErrorKind> {
        if self.0.is_empty() {
            return Ok(text);
        }
        let (mut output, mut rest) = (Vec::new(), &text[..]);
        while let Some(open) = memmem::find(rest, b"{{") {
            let inside = &rest[open + 2..rest.len().min(open + MAX_NAME_BYTES)];
            let name = memmem::find(inside, b"}}").map(|close| &inside[..close]);
            let (replacement, consumed_bytes) =
                match name.and_then(|name| self.0.get_key_value(name)) {
                    Some((name, value)) => (value.as_bytes(), name.len() + 4),
                    None => (&b"{"[..], 1),
                };
            output.extend([&rest[..open], replacement].concat());
            rest = &rest[open + consumed_bytes..];
            if output.len() as u64 > Limits::MAX_SOURCE_SIZE.0 {
                return Err(ErrorKind::TooLarge {
                    subject: "the file after the substitution of constants",
                    limit: Limits::MAX_SOURCE_SIZE,
                });
            }
        }
        output.extend(rest);
        Ok(output)
    }
}
