//! Parses a guest's untrusted request for a host function, and encodes the reply.

use std::fmt;

use bytes::Bytes;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::host_functions::HostFunctions;
use crate::model::{ByteSize, HostCall, HostException, Json};

/// Any JSON value that a parser with bounded depth and finite numbers accepts. Nothing is kept.
struct WellFormed;

impl<'de> Deserialize<'de> for WellFormed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept_scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E>(self, $(_: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for WellFormed {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    accept_scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        while entries.next_entry::<Self, Self>()?.is_some() {}
        Ok(self)
    }
}

/// Parses `request`, which must name one of `functions`. The error is raised in the guest.
pub fn parse_request(request: &[u8], functions: &HostFunctions) -> Result<HostCall, HostException> {
    let (size, max_size) = (
        ByteSize(request.len() as u64),
        HostFunctions::MAX_MESSAGE_SIZE,
    );
    if size > max_size {
        let message =
            format!("the arguments of a host function are {size}, and the maximum is {max_size}");
        return Err(HostException::new("ValueError", message));
    }
    serde_json::from_slice::<WellFormed>(request)?;
    let call: HostCall = serde_json::from_slice(request)?;
    if !(call.args.as_str().starts_with('[') && call.kwargs.as_str().starts_with('{')) {
        return Err(HostException::new(
            "TypeError",
            "the arguments are malformed",
        ));
    }
    if !functions.contains(&call.function) {
        let message = format!("there is no host function {:.128}", call.function);
        return Err(HostException::new("NameError", message));
    }
    Ok(call)
}

pub fn encode_result(result: Option<&Json>) -> Bytes {
    format!(r#"{{"result":{}}}"#, result.map_or("null", Json::as_str)).into()
}

pub fn encode_exception(exception: &HostException) -> Bytes {
    serde_json::json!({"exception": exception})
        .to_string()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forged_requests_are_rejected() {
        let functions = HostFunctions::default().with("f", |_| Ok(()));
        let parse = |function: &str, args: &str| {
            let request = format!(r#"{{"function":"{function}","args":{args},"kwargs":{{}}}}"#);
            parse_request(request.as_bytes(), &functions).map_err(|it| it.type_name)
        };
        assert!(parse("f", r#"[1, -2, 0.5, "a", null, true, {"b": []}]"#).is_ok());
        assert_eq!(parse("g", "[]").unwrap_err(), "NameError");
        let deep = "[".repeat(200) + &"]".repeat(200);
        let long_integer = format!("[{}]", "9".repeat(5000));
        for args in ["3", "[", r#"["\ud800"]"#, &deep, &long_integer] {
            assert_eq!(parse("f", args).unwrap_err(), "TypeError", "{args:.20}");
        }
    }
}
