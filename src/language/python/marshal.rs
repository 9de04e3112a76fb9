//! The messages of `_gradebox.function.endpoint`: a big-endian length, then marshal version 2.
//!
//! The candidate is charged for decoding its arguments and encoding its result, and marshal is
//! several times cheaper for it than JSON. `_gradebox.function.results` defines the tagged values.

use num_bigint::{BigInt, BigUint, Sign};

use crate::model::{DecodeError, ObjectKind, Value, text};

const HEADER_BYTES: usize = 4;
const DIGIT_BITS: usize = 15;
/// The levels that a reply and a tag add to a value's own nesting.
const EXTRA_DEPTH: usize = 8;
const MAX_NAME_BYTES: usize = 4096;
/// The start of `(False, False, (result,))`.
const REPLY_PREFIX: &[u8] = b"(\x03\0\0\0FF(\x01\0\0\0";
/// What follows the token of a tuple in `(..., kind, name, contents)`.
const TAG_PREFIX: &[u8] = b"\x04\0\0\0.";
/// Each kind of object, at the index that is its code. The code 0 is a set.
const KINDS_BY_CODE: [Option<ObjectKind>; 10] = {
    use ObjectKind::*;
    [
        None,
        Some(Derived),
        Some(Subclass),
        Some(Counter),
        Some(Ordered),
        Some(Equivalent),
        Some(Distinct),
        Some(Array),
        Some(Rational),
        Some(Opaque),
    ]
};

/// Returns the request that calls the function `entry_point` with `arguments`.
pub fn encode_call(entry_point: &str, arguments: &[Value]) -> Vec<u8> {
    let mut message = vec![0; HEADER_BYTES];
    write_token(&mut message, b'(', 5);
    let [operation, target] = ["evaluate", entry_point].map(Value::from_text);
    for field in [
        operation,
        target,
        Value::Tuple([].into()),
        Value::Bool(false),
    ] {
        write_value(&mut message, &field);
    }
    write_items(&mut message, b'(', arguments);
    let length = (message.len() - HEADER_BYTES) as u32;
    message[..HEADER_BYTES].copy_from_slice(&length.to_be_bytes());
    message
}

fn write_token(output: &mut Vec<u8>, token: u8, operand: i32) {
    output.push(token);
    output.extend_from_slice(&operand.to_le_bytes());
}

fn write_items(output: &mut Vec<u8>, token: u8, items: &[Value]) {
    write_token(output, token, items.len() as i32);
    for item in items {
        write_value(output, item);
    }
}

fn write_value(output: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Null => output.push(b'N'),
        Value::Bool(value) => output.push(if *value { b'T' } else { b'F' }),
        Value::Integer(value) => match i32::try_from(*value) {
            Ok(value) => write_token(output, b'i', value),
            Err(_) => write_long(output, &(*value).into()),
        },
        Value::BigInteger(value) => write_long(output, value),
        Value::Float(value) => {
            output.push(b'g');
            output.extend(value.to_le_bytes());
        }
        Value::Complex(real, imaginary) => {
            output.push(b'y');
            output.extend([real, imaginary].iter().flat_map(|it| it.to_le_bytes()));
        }
        Value::Text(bytes) | Value::Bytes(bytes) => {
            let token = if matches!(value, Value::Text(_)) {
                b'u'
            } else {
                b's'
            };
            write_token(output, token, bytes.len() as i32);
            output.extend_from_slice(bytes);
        }
        Value::List(items) => write_items(output, b'[', items),
        Value::Tuple(items) => write_items(output, b'(', items),
        Value::Set(items) => write_items(output, b'<', items),
        Value::Map(entries) => {
            output.push(b'{');
            for (key, item) in entries {
                write_value(output, key);
                write_value(output, item);
            }
            output.push(b'0');
        }
        Value::Object(object) => write_value(output, &object.contents),
    }
}

fn write_long(output: &mut Vec<u8>, integer: &BigInt) {
    let digit_count = (integer.bits() as usize).div_ceil(DIGIT_BITS);
    let (sign, mut bytes) = integer.to_bytes_le();
    bytes.extend([0; 2]);
    write_token(
        output,
        b'l',
        digit_count as i32 * if sign == Sign::Minus { -1 } else { 1 },
    );
    for bit_index in (0..digit_count).map(|index| index * DIGIT_BITS) {
        let window = &bytes[bit_index / 8..];
        let digit = u32::from_le_bytes([window[0], window[1], window[2], 0]) >> (bit_index % 8);
        output.extend((digit as u16 & 0x7fff).to_le_bytes());
    }
}

/// Returns the result in the first message of `reply`, or `None` if that message is incomplete.
///
/// # Errors
///
/// If the message is not a reply, is nested too deeply or has more than `max_item_count` items.
pub fn decode_result(reply: &[u8], max_item_count: usize) -> Result<Option<Value>, DecodeError> {
    let message = (reply.split_first_chunk::<HEADER_BYTES>())
        .and_then(|(header, rest)| rest.get(..u32::from_be_bytes(*header) as usize));
    let Some(message) = message else {
        return Ok(None);
    };
    let mut reader = Reader {
        message,
        offset: 0,
        item_count: 0,
        max_item_count,
    };
    match reader.skip_prefix(REPLY_PREFIX) {
        true => reader.read_value(0).map(Some),
        false => Err(reader.get_syntax_error()),
    }
}

struct Reader<'a> {
    message: &'a [u8],
    offset: usize,
    item_count: usize,
    max_item_count: usize,
}

impl<'a> Reader<'a> {
    fn get_syntax_error(&self) -> DecodeError {
        let offset = self.offset;
        DecodeError::Syntax { offset }
    }

    fn skip_prefix(&mut self, prefix: &[u8]) -> bool {
        let is_present = self.message[self.offset..].starts_with(prefix);
        self.offset += if is_present { prefix.len() } else { 0 };
        is_present
    }

    fn read_bytes(&mut self, length: usize) -> Result<&'a [u8], DecodeError> {
        let bytes = self.message[self.offset..]
            .get(..length)
            .ok_or(self.get_syntax_error())?;
        self.offset += length;
        Ok(bytes)
    }

    fn read_array<const LENGTH: usize>(&mut self) -> Result<[u8; LENGTH], DecodeError> {
        (self.read_bytes(LENGTH)?.try_into()).or(Err(self.get_syntax_error()))
    }

    /// Reads a number of items or bytes, each of which takes at least one byte of the message.
    fn read_length(&mut self) -> Result<usize, DecodeError> {
        let length = u32::from_le_bytes(self.read_array()?) as usize;
        let is_valid = length <= self.message.len() - self.offset;
        is_valid.then_some(length).ok_or(self.get_syntax_error())
    }

    fn reserve_items(&mut self, count: usize) -> Result<(), DecodeError> {
        self.item_count += count;
        let max_item_count = self.max_item_count;
        match self.item_count > max_item_count {
            true => Err(DecodeError::TooManyItems { max_item_count }),
            false => Ok(()),
        }
    }

    fn read_value(&mut self, depth: usize) -> Result<Value, DecodeError> {
        if depth > Value::MAX_DEPTH + EXTRA_DEPTH {
            return Err(DecodeError::TooDeep);
        }
        match self.read_array()? {
            [b'('] if self.skip_prefix(TAG_PREFIX) => self.read_tagged_value(depth + 1),
            [b'('] => self.read_items(depth + 1).map(Value::Tuple),
            [b'['] => self.read_items(depth + 1).map(Value::List),
            [b'{'] => self.read_entries(depth + 1),
            [token] => self.read_scalar(token),
        }
    }

    fn read_items(&mut self, depth: usize) -> Result<Box<[Value]>, DecodeError> {
        let length = self.read_length()?;
        self.reserve_items(length)?;
        let mut items = Vec::with_capacity(length);
        for _ in 0..length {
            items.push(self.read_value(depth)?);
        }
        Ok(items.into())
    }

    fn read_entries(&mut self, depth: usize) -> Result<Value, DecodeError> {
        let mut entries = Vec::new();
        while !self.skip_prefix(b"0") {
            self.reserve_items(2)?;
            entries.push((self.read_value(depth)?, self.read_value(depth)?));
        }
        Ok(Value::Map(entries.into()))
    }

    fn read_tagged_value(&mut self, depth: usize) -> Result<Value, DecodeError> {
        self.reserve_items(3)?;
        let (code, name) = (self.read_value(depth)?, self.read_value(depth)?);
        let (Value::Integer(code), Value::Text(name)) = (code, name) else {
            return Err(self.get_syntax_error());
        };
        match (KINDS_BY_CODE.get(code as usize), self.read_value(depth)?) {
            (Some(None), Value::Tuple(items)) => Ok(Value::Set(items)),
            (Some(Some(kind)), contents) => Ok(Value::from_object(
                *kind,
                text::truncate_end(&name, MAX_NAME_BYTES),
                contents,
            )),
            _ => Err(self.get_syntax_error()),
        }
    }

    fn read_scalar(&mut self, token: u8) -> Result<Value, DecodeError> {
        Ok(match token {
            b'N' => Value::Null,
            b'T' | b'F' => Value::Bool(token == b'T'),
            b'i' => Value::Integer(i32::from_le_bytes(self.read_array()?).into()),
            b'l' => self.read_long()?,
            b'g' => Value::Float(f64::from_le_bytes(self.read_array()?)),
            b'y' => {
                let (real, imaginary) = (self.read_array()?, self.read_array()?);
                Value::Complex(f64::from_le_bytes(real), f64::from_le_bytes(imaginary))
            }
            b'u' | b's' => {
                let length = self.read_length()?;
                let bytes = self.read_bytes(length)?.into();
                if token == b'u' {
                    Value::Text(bytes)
                } else {
                    Value::Bytes(bytes)
                }
            }
            _ => return Err(self.get_syntax_error()),
        })
    }

    fn read_long(&mut self) -> Result<Value, DecodeError> {
        let signed_count = i32::from_le_bytes(self.read_array()?);
        let digits = self
            .read_bytes(2 * signed_count.unsigned_abs() as usize)?
            .as_chunks()
            .0;
        let mut bytes = vec![0; (digits.len() * DIGIT_BITS) / 8 + 3];
        for (digit, bit_index) in digits.iter().zip((0..).step_by(DIGIT_BITS)) {
            let bits = u32::from(u16::from_le_bytes(*digit) & 0x7fff) << (bit_index % 8);
            for (byte, part) in bytes[bit_index / 8..].iter_mut().zip(bits.to_le_bytes()) {
                *byte |= part;
            }
        }
        let sign = if signed_count < 0 {
            Sign::Minus
        } else {
            Sign::Plus
        };
        Ok(Value::from_integer(BigInt::from_biguint(
            sign,
            BigUint::from_bytes_le(&bytes),
        )))
    }
}
