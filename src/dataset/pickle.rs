//! Decodes LiveCodeBench's packed tests (base64 of zlib of a pickle) without executing the pickle.

use std::io::Read;

use base64::engine::{Engine, Simd, general_purpose::PAD};
use flate2::bufread::ZlibDecoder;

use super::{ErrorKind, expansion, limits::MAX_ROW_SIZE};

/// The maximum number of bytes decompressed between two calls of the observer.
const CHUNK_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
enum UnpackError {
    #[error("is corrupt ({0}: {1}): download the file again")]
    Corrupt(&'static str, String),
    #[error(
        "is a pickle of something other than one string, and pickles are never run: write the tests as JSON"
    )]
    UnsupportedPickle,
}

/// Returns the JSON text in `packed`. The pickle must be one string, alone or as the value of
/// `input_output` in a dict.
pub fn unpack_tests(packed: &str) -> Result<String, ErrorKind> {
    let create_error = |encoding, error: &dyn std::error::Error| {
        ErrorKind::invalid_value(UnpackError::Corrupt(encoding, error.to_string()))
    };
    let zlib = Simd::standard(PAD).decode(packed.trim());
    let zlib = zlib.map_err(|error| create_error("base64", &error))?;
    match read_string(&mut ZlibDecoder::new(&zlib[..])) {
        Ok(text) => String::from_utf8(text).map_err(|error| create_error("UTF-8", &error)),
        Err(ErrorKind::Io(error)) => Err(create_error("zlib", &error)),
        Err(kind) => Err(kind),
    }
}

fn read_string(pickle: &mut impl Read) -> Result<Vec<u8>, ErrorKind> {
    /// More opcodes than either shape has, so that a long run of no-ops is rejected immediately.
    const MAX_OPCODES: usize = 32;
    let create_error = || ErrorKind::invalid_value(UnpackError::UnsupportedPickle);
    let mut strings = Vec::new();
    for _ in 0..MAX_OPCODES {
        let width = match read_little_endian(pickle, 1)? as u8 {
            // SHORT_BINUNICODE, BINUNICODE and BINUNICODE8.
            0x8c if strings.len() < 2 => 1,
            b'X' if strings.len() < 2 => 4,
            0x8d if strings.len() < 2 => 8,
            // MEMOIZE, EMPTY_DICT and SETITEM.
            0x94 | b'}' | b's' => continue,
            // PROTO and BINPUT, then FRAME.
            opcode @ (0x80 | b'q' | 0x95) => {
                read_little_endian(pickle, if opcode == 0x95 { 8 } else { 1 })?;
                continue;
            }
            // STOP. Reading past it verifies zlib's checksum.
            b'.' if pickle.read(&mut [0])? == 0 => {
                let text = strings.pop().ok_or_else(create_error)?;
                let is_known = strings.iter().all(|key| key == b"input_output");
                return if is_known {
                    Ok(text)
                } else {
                    Err(create_error())
                };
            }
            _ => return Err(create_error()),
        };
        let length = read_little_endian(pickle, width)?;
        if length > MAX_ROW_SIZE.0 {
            return Err(ErrorKind::TooLarge {
                subject: "the text of the packed tests",
                limit: MAX_ROW_SIZE,
            });
        }
        let mut text = Vec::new();
        let mut string = pickle.take(length);
        while let count @ 1.. = (&mut string).take(CHUNK_BYTES).read_to_end(&mut text)? {
            expansion::report_chunk(&text[text.len() - count..])?;
        }
        strings.push(text);
    }
    Err(create_error())
}

/// Reads an unsigned integer of `width` bytes.
fn read_little_endian(pickle: &mut impl Read, width: usize) -> std::io::Result<u64> {
    let mut bytes = [0; 8];
    pickle.read_exact(&mut bytes[..width])?;
    Ok(u64::from_le_bytes(bytes))
}
