//! Function tests: args/expected tests, which the host compares, and test code, which a test
//! runner in a guest runs and reports on.

mod call_test;
mod candidate;
mod code_test;
mod linked_test;
mod report;
mod time_limits;
mod verdict;

pub use call_test::{Recording, record_reference, run_call_test, run_recorded};
pub use code_test::run_code_test;
