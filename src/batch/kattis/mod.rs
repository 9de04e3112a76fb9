//! Verifies that the jury's submissions of a Kattis package meet their expectations.

mod expectations;
mod verify;

pub use verify::{Verification, VerificationStatus, verify_package};
