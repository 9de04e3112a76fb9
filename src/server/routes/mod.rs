//! The handlers of gradebox's own HTTP API.

pub mod assistants;
pub mod episodes;
pub mod forks;
pub mod grade;
pub mod grade_request;
pub mod interpreters;
pub mod monitoring;
mod options;
mod pagination;
pub mod run;
pub mod sessions;
