//! Measures each reader's throughput on generated files, compared with serde_json on the same text.
//!
//! `cargo bench --bench readers -- [MEGABYTES]` writes files of about that size (default 64), one
//! at a time.

mod containers;
mod rows;

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    sync::Arc,
    time::Instant,
};

use anyhow::Result;
use cap_std::{ambient_authority, fs::Dir};
use flate2::{Compression, write::GzEncoder};
use gradebox::dataset::{ProblemSet, Samples};
use serde_json::{Value, json};

/// The name of the file or directory that is read.
const INPUT_NAME: &str = "input";

type WriteInput<'a> = &'a dyn Fn(&Path, usize) -> Result<()>;

/// Returns JSON Lines of about `size` bytes: copies of `row` in the layout `name`, with unique ids.
fn format_rows(name: &str, row: &Value, size: usize) -> String {
    let (id_field, id_prefix) = rows::get_id_format(name);
    let rest = row.to_string().split_off(1);
    let format_row = |index| format!("{{\"{id_field}\": \"{id_prefix}{index}\", {rest}\n");
    (0..size.div_ceil(rest.len())).map(format_row).collect()
}

fn measure_seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

/// Returns the seconds that serde_json takes to parse each line, without decoding embedded JSON.
fn measure_baseline(path: &Path) -> Result<f64> {
    let mut lines = BufReader::new(File::open(path)?).lines();
    Ok(measure_seconds(|| {
        lines.try_for_each(|line| Ok(serde_json::from_str::<Value>(&line?).map(drop)?))
    })?
    .1)
}

/// Prints the throughput of reading the `size` bytes of problems that `write_input` writes.
fn report_problems(name: &str, size: usize, is_jsonl: bool, write_input: WriteInput) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let dir = Dir::open_ambient_dir(&directory, ambient_authority())?;
    let path = directory.path().join(INPUT_NAME);
    write_input(&path, size)?;
    let (set, open_seconds) = measure_seconds(|| Ok(ProblemSet::open(&dir, INPUT_NAME)?))?;
    let mut indices = (0..set.tasks().len()).rev();
    let ((), load_seconds) =
        measure_seconds(|| indices.try_for_each(|index| Ok(set.load_problem(index).map(drop)?)))?;
    let comparison = match is_jsonl {
        true => format!(
            ", {:.2}x serde_json",
            measure_baseline(&path)? / open_seconds
        ),
        false => String::new(),
    };
    let speed = size as f64 / 1e6 / open_seconds;
    println!("{name:20} {speed:5.0} MB/s{comparison}; every problem again in {load_seconds:.2} s");
    Ok(())
}

/// Prints the throughput of both passes over the samples `text`, whose task is `0`.
fn report_samples(name: &str, text: &str) -> Result<()> {
    let problems = ProblemSet::from_text("problems", r#"{"task_id": 0, "tests": []}"#)?;
    let dir = cap_tempfile::TempDir::new(ambient_authority())?;
    dir.write(INPUT_NAME, text)?;
    let (sample_count, seconds) = measure_seconds(|| {
        let samples = Samples::open(&dir, INPUT_NAME, Arc::new(problems))?;
        samples.iter().try_for_each(|sample| sample.map(drop))?;
        Ok(samples.sample_count() as f64)
    })?;
    let (speed, rate) = (text.len() as f64 / 1e6 / seconds, sample_count / seconds);
    println!("{name:20} {speed:5.0} MB/s, {rate:.0} samples/s over both passes");
    Ok(())
}

fn iter_rows(rows: &Value) -> impl Iterator<Item = (&String, &Value)> {
    rows.as_object().into_iter().flatten()
}

fn main() -> Result<()> {
    let megabytes = std::env::args().find_map(|argument| argument.parse::<usize>().ok());
    let size = megabytes.unwrap_or(64) * 1_000_000;
    let (data_rows, code_rows) = (rows::build_data_rows()?, rows::build_code_rows());
    for (name, row) in iter_rows(&data_rows).chain(iter_rows(&code_rows)) {
        let write_rows = |path: &Path, size| Ok(fs::write(path, format_rows(name, row, size))?);
        report_problems(name, size, true, &write_rows)?;
    }
    let write_gzip = |path: &Path, size| {
        let mut gzip = GzEncoder::new(File::create(path)?, Compression::fast());
        let text = format_rows("native", &data_rows["native"], size);
        std::io::copy(&mut text.as_bytes(), &mut gzip)?;
        Ok(gzip.try_finish()?)
    };
    let writers: [(&str, WriteInput); 5] = [
        ("native, gzip", &write_gzip),
        ("APPS, Parquet", &containers::write_parquet),
        ("APPS, Arrow", &containers::write_arrow),
        ("USACO directories", &containers::write_test_directories),
        ("Exercism", &containers::write_exercises),
    ];
    for (name, write_input) in writers {
        report_problems(name, size, false, write_input)?;
    }

    let sample_rows = rows::build_sample_rows();
    for (name, row) in iter_rows(&sample_rows) {
        let line = format!("{row}\n");
        report_samples(name, &line.repeat(size.div_ceil(line.len())))?;
    }
    let program = &sample_rows["solutions"]["solution"];
    let programs = vec![program; size.div_ceil(program.to_string().len())];
    report_samples("bigcode", &json!([programs]).to_string())?;
    report_samples("CRUXEval", &json!({"0": programs}).to_string())?;
    Ok(())
}
