//! The middleware that a request passes through, in this order: observation, authorization,
//! admission.

pub mod admission;
pub mod authorization;
pub mod observation;
