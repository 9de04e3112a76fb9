//! rLLM's ground truth that is a bare list: the `tests` of a DeepCoder row.

use crate::dataset::row::Row;

/// Returns whether `item`, an object in a list, is a test.
pub fn is_test(item: &Row<'_>) -> bool {
    item.has_column("input") && item.has_column("output")
}

/// Returns the JSON row of the problem whose tests are the JSON list `tests`.
pub fn build_row(tests: &str) -> String {
    format!("{{\"problem\":\"\",\"tests\":{tests}}}")
}
