//! The flags of Kattis's default output validator.

use super::debug_hash::impl_hash_from_debug;

/// The settings of Kattis's default validator. Without a tolerance, numbers are compared as text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DefaultValidator {
    /// Whether `yes` differs from `YES`.
    pub case_sensitive: bool,
    /// Whether whitespace must be identical, including leading and trailing whitespace.
    pub space_change_sensitive: bool,
    /// The maximum absolute error of a number.
    pub absolute_tolerance: Option<f64>,
    /// The maximum error of a number, as a fraction of the expected one.
    pub relative_tolerance: Option<f64>,
}

impl_hash_from_debug!(DefaultValidator);

/// An invalid flag of the default validator.
#[derive(Debug, thiserror::Error)]
pub enum ValidatorFlagError {
    /// A tolerance flag is not followed by a finite, non-negative number.
    #[error("the validator flag {0} has no number: write `{0} 1e-6`")]
    MissingTolerance(String),
    /// The flag is not in the specification.
    #[error(
        "the default validator has no flag {0:?}: use case_sensitive, space_change_sensitive, \
         float_tolerance, float_absolute_tolerance or float_relative_tolerance"
    )]
    Unknown(String),
}

impl DefaultValidator {
    /// Parses `flags` as a package writes them. Of two tolerances of one kind, the last applies.
    ///
    /// # Errors
    ///
    /// If a flag is unknown, or a tolerance flag has no valid number.
    pub fn from_flags(flags: &[String]) -> Result<Self, ValidatorFlagError> {
        let mut validator = Self::default();
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            let mut parse_tolerance = || {
                let number = flags.next().and_then(|text| text.parse::<f64>().ok());
                match number.filter(|number| number.is_finite() && *number >= 0.0) {
                    None => Err(ValidatorFlagError::MissingTolerance(flag.clone())),
                    tolerance => Ok(tolerance),
                }
            };
            match flag.as_str() {
                "case_sensitive" => validator.case_sensitive = true,
                "space_change_sensitive" => validator.space_change_sensitive = true,
                "float_absolute_tolerance" => validator.absolute_tolerance = parse_tolerance()?,
                "float_relative_tolerance" => validator.relative_tolerance = parse_tolerance()?,
                "float_tolerance" => {
                    validator.absolute_tolerance = parse_tolerance()?;
                    validator.relative_tolerance = validator.absolute_tolerance;
                }
                _ => return Err(ValidatorFlagError::Unknown(flag.clone())),
            }
        }
        Ok(validator)
    }
}
