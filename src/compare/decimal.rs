//! Parses decimal numbers: as doubles, and exactly.

use std::borrow::Cow;

/// The maximum number of zeros that an exponent appends to an integer part. A finite double has
/// fewer digits.
const MAX_EXPONENT_DIGITS: i64 = 400;

/// Parses `token` as a finite double. Without `inf` and `nan`, Rust's grammar is Kattis's.
pub fn parse_finite(token: &[u8]) -> Option<f64> {
    let number: f64 = str::from_utf8(token).ok()?.parse().ok()?;
    number.is_finite().then_some(number)
}

/// Parses `token` as Python's `float` does, which allows an underscore between digits.
pub fn parse_python_float(token: &str) -> Option<f64> {
    token.parse().ok().or_else(|| {
        let is_valid = |[before, byte, after]: &[u8; 3]| {
            *byte != b'_' || before.is_ascii_digit() && after.is_ascii_digit()
        };
        let has_valid_underscores = !token.starts_with('_')
            && !token.ends_with('_')
            && token.as_bytes().array_windows().all(is_valid);
        has_valid_underscores.then(|| remove_underscores(token).parse().ok())?
    })
}

fn remove_underscores(token: &str) -> Cow<'_, str> {
    if !token.contains('_') {
        return token.into();
    }
    let mut digits = token.to_owned();
    digits.retain(|c| c != '_');
    digits.into()
}

/// The exact value `0.digits × 10^exponent`, normalised so that equal values have equal fields.
#[derive(Default, PartialEq)]
pub struct Decimal {
    is_negative: bool,
    /// No leading or trailing zeros. Empty for zero, and `inf` for an infinity.
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Parses `token` as Python's `Decimal` does. NaN equals nothing, and gives `None`.
    pub fn parse(token: &str) -> Option<Self> {
        let token = remove_underscores(token);
        token.parse::<f64>().ok().filter(|it| !it.is_nan())?;
        let is_negative = token.starts_with('-');
        let token = match token.trim_start_matches(['+', '-']) {
            infinity if infinity.starts_with(['i', 'I']) => "inf",
            finite => finite,
        };
        let (mantissa, exponent) = token.split_once(['e', 'E']).unwrap_or((token, "0"));
        let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [integer, fraction].concat();
        let digits = digits.trim_start_matches('0');
        let shift = digits.len() as i64 - fraction.len() as i64;
        let exponent = exponent.parse::<i64>().ok()?.checked_add(shift)?;
        Some(match digits.trim_end_matches('0') {
            "" => Self::default(),
            digits => Self {
                is_negative,
                digits: digits.to_owned(),
                exponent,
            },
        })
    }

    /// Returns the signed digits of a finite value's integer part, and its signed fraction.
    pub fn split_at_point(&self) -> Option<(String, f64)> {
        let sign = if self.is_negative { "-" } else { "" };
        let length = self.exponent.clamp(0, self.digits.len() as i64);
        let (integer, fraction) = self.digits.split_at(length as usize);
        let zeros = "0".repeat((self.exponent - length).clamp(0, MAX_EXPONENT_DIGITS) as usize);
        let integer = match integer {
            "" => "0".to_owned(),
            integer => [sign, integer, &zeros].concat(),
        };
        let fraction = format!("{sign}0.{fraction}0e{}", self.exponent.min(0));
        Some((integer, fraction.parse().ok()?))
    }
}
