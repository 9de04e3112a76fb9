//! Rejects test data that is text in an encoding other than UTF-8.
//!
//! Programs read and write UTF-8, so such a file would fail every correct program. Binary data is
//! compared unchanged.

use super::ErrorKind;

/// Fails if `bytes` are UTF-16, or are text with bytes that are not valid UTF-8.
pub fn check_encoding(bytes: &[u8]) -> Result<(), ErrorKind> {
    let is_binary = |byte: &u8| *byte < b' ' && !byte.is_ascii_whitespace();
    let has_utf16_bom = bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]);
    // Without a byte order mark, every other byte of Latin text is zero.
    let is_utf16_with_zero_at = |index: usize| {
        let (units, rest) = bytes.as_chunks::<2>();
        units.len() > 1
            && rest.is_empty()
            && units
                .iter()
                .all(|unit| unit[index] == 0 && !is_binary(&unit[1 - index]))
    };
    if has_utf16_bom || is_utf16_with_zero_at(0) || is_utf16_with_zero_at(1) {
        return Err(ErrorKind::Utf16);
    }
    match str::from_utf8(bytes) {
        Err(error) if !bytes.iter().any(is_binary) => {
            let (valid, invalid) = bytes.split_at(error.valid_up_to());
            Err(ErrorKind::InvalidByte {
                byte: invalid[0],
                line: memchr::memchr_iter(b'\n', valid).count() + 1,
            })
        }
        _ => Ok(()),
    }
}
