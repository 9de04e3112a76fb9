//! Checks that any bytes give problems and samples, or an error that names the file.

use std::sync::{Arc, LazyLock};

use gradebox::dataset::{ProblemSet, Samples};

static PROBLEMS: LazyLock<Arc<ProblemSet>> = LazyLock::new(|| {
    let row = r#"{"task_id": "sum", "prompt": "def f(x):\n", "entry_point": "f", "test": "f(1)"}"#;
    ProblemSet::from_text("problems", row).unwrap().into()
});

pub fn check_input(bytes: &[u8]) {
    let dir = crate::create_directory([("file", bytes)]);
    match ProblemSet::open(&dir, "file") {
        Ok(set) => {
            for (index, task) in set.tasks().iter().enumerate() {
                assert_eq!(
                    set.load_problem(index).unwrap().tests.len(),
                    task.test_count
                );
            }
        }
        Err(error) => assert!(error.to_string().starts_with("file")),
    }
    match Samples::open(&dir, "file", PROBLEMS.clone()) {
        Ok(samples) => {
            let actual_count = samples.iter().map(Result::unwrap).count();
            assert_eq!(actual_count as u64, samples.sample_count());
        }
        Err(error) => assert!(error.to_string().starts_with("file")),
    }
}
