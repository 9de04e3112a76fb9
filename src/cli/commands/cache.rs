//! `gradebox cache`: show, empty or export the cache of compiled code.

use std::path::{Path, PathBuf};

use cap_std::{ambient_authority, fs::Dir};
use serde_json::json;

use crate::cli::args::PackageArgs;
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::output;
use crate::model::{ByteSize, text};
use crate::{Config, Grader};

/// Show the location and size of the cache of compiled code, or empty or export it
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove all compiled code that is not in use. Installed toolchains are kept
    Clean,
    /// Write the compiled built-in interpreters to DIRECTORY. Named gradebox-precompiled and copied
    /// next to the binary, it spares another machine their compilation
    Export { directory: PathBuf },
}

pub fn execute(args: Args) -> CliResult {
    let config = PackageArgs::default().with_jobs(Some(1)).create_config()?;
    let path = Config::user_cache_path().filter(|_| config.cache.is_some());
    let path = path.ok_or_else(|| {
        CliError::invalid_input(
            "the cache directory cannot be opened: set GRADEBOX_CACHE to a writable directory",
        )
    })?;
    let (path, max_size) = (path.display().to_string(), config.max_cache_size);
    let grader = Grader::new(config);
    match args.action {
        Some(Action::Clean) => clean_cache(&grader, &path, args.json)?,
        Some(Action::Export { directory }) => export_modules(&grader, &directory, args.json)?,
        None => print_usage(&grader, &path, max_size, args.json)?,
    }
    Ok(ExitStatus::Success)
}

fn print_usage(grader: &Grader, path: &str, max_size: ByteSize, json: bool) -> CliResult<()> {
    let usage = grader.cache_usage();
    let usage = usage.ok_or_else(|| CliError::internal(format_args!("could not list {path}")))?;
    if json {
        return output::print_json(
            &json!({"path": path, "bytes": usage.bytes, "max_bytes": max_size.0}),
        );
    }
    output::print_line(format_args!(
        "{path}: {} of at most {max_size}",
        ByteSize(usage.bytes)
    ))
}

fn export_modules(grader: &Grader, path: &Path, json: bool) -> CliResult<()> {
    let directory = std::fs::create_dir_all(path)
        .and_then(|()| Dir::open_ambient_dir(path, ambient_authority()))
        .map_err(|error| CliError::invalid_input(format_args!("{}: {error}", path.display())))?;
    let module_count = grader.export_precompiled(directory).wait()?;
    if json {
        return output::print_json(&json!({"modules": module_count}));
    }
    let modules = text::format_count(module_count as u64, "module");
    output::print_line(format_args!("wrote {modules} to {}", path.display()))
}

fn clean_cache(grader: &Grader, path: &str, json: bool) -> CliResult<()> {
    let cleanup = grader.clean_cache();
    let cleanup = cleanup
        .map_err(|error| CliError::internal(format_args!("could not clean {path}: {error}")))?;
    if json {
        return output::print_json(&cleanup);
    }
    let removed = text::format_count(cleanup.removed_files as u64, "file");
    output::print_line(format_args!(
        "removed {removed} ({}) from {path}",
        ByteSize(cleanup.removed_bytes)
    ))?;
    if cleanup.files_in_use > 0 {
        let kept = text::format_count(cleanup.files_in_use as u64, "file");
        output::print_line(format_args!("kept {kept} in use by another process"))?;
    }
    Ok(())
}
