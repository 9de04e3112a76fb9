//! The median time of one job through the Rust library. `interfaces.py` runs this.
//!
//! The arguments are the number of rounds, `run`, `trace` or `grade`, a Python file, and a file with
//! its input or its problem.

use std::{fs, sync::Arc, time::Instant};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use gradebox::model::{GradeOptions, Program, Run};
use gradebox::{Config, Grader, dataset};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [rounds, kind, source, data, ..] = &arguments[..] else {
        println!("benches/interfaces.py runs this benchmark");
        return Ok(());
    };
    let program = Program::python(fs::read_to_string(source)?);
    let data = Bytes::from(fs::read(data)?);
    let grader = Grader::new(Config::with_user_cache());
    let run_job = || match kind.as_str() {
        "grade" => {
            let problem = Arc::new(dataset::parse_problem(str::from_utf8(&data)?)?);
            let graded = grader.grade(problem, program.clone(), GradeOptions::default());
            Ok(graded.wait()?.passed)
        }
        "run" | "trace" => {
            let mut run = Run::new(program.clone()).stdin(data.clone());
            run.trace = kind == "trace";
            Ok(grader.run(run).wait()?.succeeded())
        }
        other => bail!("unknown job kind {other:?}: use run, trace or grade"),
    };
    let mut times = Vec::new();
    for _ in 0..rounds.parse()? {
        let started = Instant::now();
        ensure!(run_job()?, "the program failed");
        times.push(started.elapsed());
    }
    times.sort();
    println!("{}", times[times.len() / 2].as_secs_f64());
    Ok(())
}
