//! Real contest programs, compared with the verdicts of native CPython and GCC.

use std::{fs::File, io::read_to_string};

use flate2::read::MultiGzDecoder;

use super::*;
use crate::support::get_shared_path;

/// A sample is quick if native CPython needs at most this for each test, start-up included.
const MAX_QUICK_MS: f64 = 30.0;

/// The limit and the comparison under which the native verdicts were made.
const NATIVE_SETTINGS: &str = "--time-limit 4s --ignore-case --tolerance 1e-5";

/// Reads the rows of the file `name` in the shared data set `set`.
fn read_shared_rows(set: &str, name: &str) -> Vec<Value> {
    let path = get_shared_path(&format!("{set}/{name}.jsonl.gz"));
    let text = read_to_string(MultiGzDecoder::new(File::open(path).unwrap())).unwrap();
    Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()))
}

/// Describes each of `results` whose verdict differs from the native one in `references`.
fn list_differences(results: &[Value], references: &[Value]) -> Vec<String> {
    assert_eq!(results.len(), references.len());
    let pairs = results.iter().zip(references);
    let differing = pairs.filter(|(actual, native)| actual["verdict"] != native["verdict"]);
    let differing = Vec::from_iter(differing.map(|(actual, native)| {
        let [task, verdict, message] = ["task_id", "verdict", "message"].map(|name| &actual[name]);
        format!(
            "{task}: {verdict} ({message}), natively {}",
            native["verdict"]
        )
    }));
    println!(
        "{} of {} differ: {differing:#?}",
        differing.len(),
        results.len()
    );
    differing
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_a_subset_of_the_c_and_cpp_samples_get_gccs_verdicts() {
    /// Compiling is slow, so only one sample in this many is graded. It is odd, to get both languages.
    const SAMPLE_STRIDE: usize = 7;
    let rows = |name| read_shared_rows("contest-cpp", name);
    let problems = rows("problems");
    let read_subset = |name| Vec::from_iter(rows(name).into_iter().step_by(SAMPLE_STRIDE));
    let workspace = BatchWorkspace::new(&problems, &read_subset("samples"));
    workspace
        .run_grade(&format!("{NATIVE_SETTINGS} --out results"))
        .assert_exit_code(0);
    assert!(
        list_differences(&workspace.read_rows("results"), &read_subset("reference")).is_empty()
    );
}

/// Their native times come from a faster machine than those in `benches/programs` do.
#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_heavy_contest_tests_finish_with_their_native_time_as_70_percent_of_the_limit() {
    const HEAVY_MS: std::ops::Range<f64> = 100.0..2800.0;
    let problems = read_shared_rows("contest", "problems");
    let rows = |name| read_shared_rows("contest", name);
    let (mut heaviest, mut samples) = (Vec::new(), Vec::new());
    for (mut sample, reference) in rows("samples").into_iter().zip(rows("reference")) {
        let times = reference["cpu_ms"].as_array().unwrap().iter().enumerate();
        let times = times.filter_map(|(index, time)| Some((index, time.as_f64()?)));
        let heavy = times.filter(|(_, time)| HEAVY_MS.contains(time));
        let Some((index, time)) = heavy.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            continue;
        };
        let problem = (problems.iter()).find(|row| row["task_id"] == sample["task_id"]);
        sample["task_id"] = samples.len().into();
        heaviest.push(json!({
            "task_id": sample["task_id"],
            "tests": [problem.unwrap()["tests"][index]],
            "time_limit": time / 1000.0 / 0.7,
        }));
        samples.push(sample);
    }
    assert!(samples.len() >= 10);
    let workspace = BatchWorkspace::new(&heaviest, &samples);
    workspace.run_grade("--out out").assert_exit_code(0);
    let mut ratios = Vec::from_iter(workspace.read_rows("out").iter().map(|result| {
        assert_ne!(result["verdict"], "time_limit", "{result}");
        let limit = result["graded_with"]["time_limit"].as_f64().unwrap();
        result["tests"][0]["time"].as_f64().unwrap() / (0.7 * limit)
    }));
    ratios.sort_by(f64::total_cmp);
    println!("charged, as multiples of the native time: {ratios:.2?}");
    assert!(ratios[ratios.len() / 2] > 0.7, "the limit is too lenient");
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_quick_contest_samples_get_native_verdicts_for_any_job_count() {
    let problems = read_shared_rows("contest", "problems");
    let rows = |name| read_shared_rows("contest", name);
    let is_quick = |(_, reference): &(Value, Value)| {
        let mut times = reference["cpu_ms"].as_array().unwrap().iter();
        times.all(|time| time.as_f64().is_none_or(|time| time <= MAX_QUICK_MS))
    };
    let pairs = rows("samples").into_iter().zip(rows("reference"));
    let (samples, references): (Vec<_>, Vec<_>) = pairs.filter(is_quick).unzip();
    assert!(samples.len() > 1000);

    let workspace = BatchWorkspace::new(&problems, &samples);
    workspace
        .run_grade(&format!("{NATIVE_SETTINGS} --jobs 1 --out one"))
        .assert_exit_code(0);
    workspace
        .run_grade(&format!("{NATIVE_SETTINGS} --jobs 16 --out many"))
        .assert_exit_code(0);
    assert!(
        workspace.read_file("one") == workspace.read_file("many"),
        "the results depend on --jobs"
    );

    let differing = list_differences(&workspace.read_rows("one"), &references);
    assert!(differing.len() as f64 <= 0.003 * samples.len() as f64);
}
