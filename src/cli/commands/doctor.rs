//! `gradebox doctor`: tests each installed language, and shows the engine id and the directories.

use std::time::Instant;

use serde::Serialize;

use super::languages::format_not_installed;
use crate::cli::args::PackageArgs;
use crate::cli::error::{CliResult, ExitStatus};
use crate::cli::output;
use crate::language::list_languages;
use crate::model::{ByteSize, LanguageId};
use crate::{Config, Grader, cache::CacheUsage};

/// Run a test program in each language, and show the engine id and the cache
#[derive(clap::Args)]
pub struct Args {
    /// Print the report as one JSON document
    #[arg(long)]
    json: bool,
    /// Print only the licences of the software that is built into gradebox's guests
    #[arg(long, conflicts_with = "json")]
    licenses: bool,
}

#[derive(Serialize)]
struct DoctorReport {
    engine: &'static str,
    cache_path: Option<String>,
    cache: Option<CacheUsage>,
    data_path: Option<String>,
    languages: Vec<LanguageCheck>,
    not_installed: Vec<LanguageId>,
}

#[derive(Serialize)]
struct LanguageCheck {
    name: LanguageId,
    ok: bool,
    /// The wall time, including compilation.
    seconds: f64,
    #[serde(rename = "problem", skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub fn execute(args: Args) -> CliResult {
    if args.licenses {
        for guest in list_languages().filter_map(|language| language.get_embedded_guest()) {
            output::write_guest_output(std::io::stdout(), guest.licenses.as_bytes())?;
        }
        return Ok(ExitStatus::Success);
    }
    let grader = PackageArgs::default().create_grader()?;
    output::show_build_stages();
    let (installed, not_installed): (Vec<_>, Vec<_>) =
        LanguageId::list_all().partition(|language| grader.is_installed(*language));
    let report = DoctorReport {
        languages: Vec::from_iter(installed.into_iter().map(|it| check_language(&grader, it))),
        not_installed,
        engine: Grader::engine_id(),
        cache_path: Config::user_cache_path().map(|path| path.display().to_string()),
        cache: grader.cache_usage(),
        data_path: Config::user_data_path().map(|path| path.display().to_string()),
    };
    match args.json {
        true => output::print_json(&report)?,
        false => print_report(&grader, &report)?,
    }
    Ok(match report.languages.iter().all(|check| check.ok) {
        true => ExitStatus::Success,
        false => ExitStatus::Fault,
    })
}

fn check_language(grader: &Grader, language: LanguageId) -> LanguageCheck {
    let start_time = Instant::now();
    let error = grader.run_self_test(language).wait().err();
    LanguageCheck {
        name: language,
        ok: error.is_none(),
        seconds: start_time.elapsed().as_secs_f64(),
        error: error.map(|fault| fault.to_string()),
    }
}

fn print_report(grader: &Grader, report: &DoctorReport) -> CliResult<()> {
    let cache_status = match &report.cache {
        Some(usage) if usage.writable || usage.modules > 0 => {
            let access = if usage.writable { "" } else { ", read-only" };
            let size = ByteSize(usage.bytes);
            format!("{} compiled, {size}{access}", usage.modules)
        }
        _ => "not writable, so each process compiles again: set GRADEBOX_CACHE to a writable \
              directory"
            .into(),
    };
    let cache_path = report.cache_path.as_deref().unwrap_or("none");
    let data_path = report.data_path.as_deref().unwrap_or("none");
    output::print_line(format_args!("engine  {}", report.engine))?;
    output::print_line(format_args!("cache   {cache_path} ({cache_status})"))?;
    output::print_line(format_args!("data    {data_path}"))?;
    for check in &report.languages {
        let (name, seconds) = (check.name, check.seconds);
        let status = (check.error.as_ref()).map_or("ok".into(), |it| format!("FAILED: {it}"));
        output::print_line(format_args!("{name:8}{status} ({seconds:.3} s)"))?;
    }
    for name in &report.not_installed {
        if let Err(error) = grader.check_installed(*name) {
            output::print_line(format_args!("{name:8}{}", format_not_installed(error)))?;
        }
    }
    Ok(())
}
