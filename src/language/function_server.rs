//! The [`FunctionServer`] trait, through which the host calls a program's function with values.

use crate::model::{DecodeError, Limits, Problem, Value, text};
use crate::sandbox::GuestSpec;

/// The device from which a function server or a test runner reads the other side's messages.
pub const INCOMING_DEVICE: &str = "incoming";
/// The device to which it writes its own messages.
pub const OUTGOING_DEVICE: &str = "outgoing";

/// Runs args/expected tests on an executable. The host compares the result, so the guest never has
/// the expected value, and nothing in it needs to be trusted.
pub trait FunctionServer {
    /// Returns a guest that has the files of `problem`, reads one request from
    /// [`INCOMING_DEVICE`], calls the entry point and writes the reply to [`OUTGOING_DEVICE`].
    ///
    /// If the function fails, the guest must fail as the whole program would. `is_traced` is true
    /// only if the executable has a trace command.
    fn create_server_command(
        &self,
        problem: &Problem,
        limits: Limits,
        is_traced: bool,
    ) -> GuestSpec;

    /// Returns the format of the request and the reply. By default they are lines of JSON:
    /// `{"function": "add", "arguments": [1, 2]}`, and then `3`.
    fn get_codec(&self) -> &'static CallCodec {
        &JSON_CODEC
    }
}

/// How a language's function server encodes values, and how evidence shows them.
pub struct CallCodec {
    /// Returns the request that calls the function `entry_point` with `arguments`.
    pub encode_call: fn(entry_point: &str, arguments: &[Value]) -> Vec<u8>,
    /// Returns the result in the untrusted `reply`, or `None` if the reply is incomplete.
    pub decode_result: fn(reply: &[u8], max_item_count: usize) -> DecodedResult,
    /// Returns `value` in the language's notation, truncated if it exceeds `max_chars`.
    pub format_value: fn(value: &Value, max_chars: usize) -> String,
}

pub type DecodedResult = Result<Option<Value>, DecodeError>;

static JSON_CODEC: CallCodec = CallCodec {
    encode_call: |entry_point, arguments| {
        let (function, arguments) = (Value::from_text(entry_point), Value::List(arguments.into()));
        format!("{{\"function\": {function}, \"arguments\": {arguments}}}\n").into()
    },
    decode_result: |reply, max_item_count| {
        let line = memchr::memchr(b'\n', reply).map(|end| &reply[..end]);
        (line.map(|line| Value::parse_json(line, max_item_count))).transpose()
    },
    format_value: |value, max_chars| text::truncate_end(value.to_string().as_bytes(), max_chars),
};

/// Adds the files of `problem` to the working directory of `spec`, except `hidden_names`.
pub fn add_problem_files(spec: &mut GuestSpec, problem: &Problem, hidden_names: &[&str]) {
    // The program of a repository has all of its files, except those that were deleted.
    if problem.is_repository() {
        return;
    }
    let program_file_count = spec.files.len();
    for (name, contents) in &problem.files {
        let path = spec.guest.resolve_in_working_directory(name);
        // A file with the name of one of the program's files is the stub that it replaces.
        let is_replaced = spec.files[..program_file_count]
            .iter()
            .any(|it| it.0 == path);
        if !is_replaced && !hidden_names.contains(&name.as_str()) {
            spec.files.push((path, contents.clone()));
        }
    }
}
