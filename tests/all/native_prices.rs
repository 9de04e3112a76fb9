//! Python is charged for work that takes native CPython longer than its instructions suggest.

use crate::support::run_python;

/// Returns the nanoseconds that each of `count` executions of `statement` is charged after `setup`.
fn measure_nanoseconds(setup: &str, statement: &str, count: u32) -> f64 {
    let result = run_python(&format!(
        "import time
{setup}
start = time.process_time_ns()
for i in range({count}):
    {statement}
print(time.process_time_ns() - start)"
    ));
    assert!(result.succeeded(), "{result:?}");
    let stdout = String::from_utf8(result.stdout).unwrap();
    stdout.lines().last().unwrap().parse::<f64>().unwrap() / f64::from(count)
}

#[test]
fn a_scattered_access_to_a_large_list_is_charged_a_cache_miss() {
    let [adjacent, scattered] = [1, 9_888_543].map(|stride| {
        let statement = format!("table[i * {stride} % 16_000_000]");
        measure_nanoseconds("table = [1] * 16_000_000", &statement, 2_000_000)
    });
    let difference = scattered - adjacent;
    assert!((8.0..40.0).contains(&difference), "{scattered} {adjacent}");
}

#[test]
fn a_large_copy_is_charged_at_the_speed_of_memory() {
    let nanoseconds = measure_nanoseconds("data = bytearray(50_000_000)", "bytes(data)", 4);
    let gigabytes_per_second = 50e6 / nanoseconds;
    assert!((5.0..20.0).contains(&gigabytes_per_second), "{nanoseconds}");
}

#[test]
fn a_write_is_charged_as_a_system_call() {
    let nanoseconds = measure_nanoseconds("import os", r"os.write(1, b'\n')", 1000);
    assert!((500.0..1000.0).contains(&nanoseconds), "{nanoseconds}");
}

#[test]
fn numpys_transposes_and_gathers_cost_more_than_sequential_work() {
    const ITEM_COUNT: f64 = 4e6;
    let setup = "import numpy as np
matrix = np.ones((2000, 2000)); items = matrix.ravel()
adjacent = np.arange(items.size); scattered = adjacent * 1234567 % items.size";
    for statements in [
        ["matrix.copy()", "matrix.T.copy()"],
        ["items[adjacent]", "items[scattered]"],
        ["items.take(adjacent)", "items.take(scattered)"],
    ] {
        let [sequential, strided] = statements.map(|code| measure_nanoseconds(setup, code, 1));
        let difference = (strided - sequential) / ITEM_COUNT;
        assert!(
            (1.0..4.0).contains(&difference),
            "{statements:?}: {difference}"
        );
    }
}
