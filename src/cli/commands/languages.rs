//! `gradebox languages`: lists the languages, and installs a toolchain.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bytes::Bytes;
use serde::Serialize;

use crate::Grader;
use crate::cli::args::PackageArgs;
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::{output, paths};
use crate::language::{Installer, NotInstalledError};
use crate::model::LanguageId;

/// List the languages that programs can be written in, or install one
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    /// Print the list as one JSON document
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download, build and test a language's toolchain
    Install {
        /// A language that `gradebox languages` lists as not installed
        language: LanguageId,
        /// Install from this bundle, with no network
        #[arg(long, value_name = "BUNDLE")]
        from: Option<PathBuf>,
        /// Write the toolchain to this bundle for `--from`, instead of installing it
        #[arg(long, value_name = "BUNDLE", conflicts_with = "from")]
        save: Option<PathBuf>,
    },
}

#[derive(Serialize)]
struct LanguageRow {
    name: LanguageId,
    version: &'static str,
    extensions: &'static [&'static str],
    /// The fuel that corresponds to one second of a time limit.
    fuel_per_second: u64,
    installed: bool,
}

pub fn execute(args: Args) -> CliResult {
    let grader = PackageArgs::default().create_grader()?;
    match args.action {
        Some(Action::Install {
            language,
            from,
            save,
        }) => {
            install_language(&grader, language, from.as_deref(), save.as_deref())?;
        }
        None => list_languages(&grader, args.json)?,
    }
    Ok(ExitStatus::Success)
}

/// Returns the status of a language whose toolchain is missing, for a table.
pub fn format_not_installed(error: NotInstalledError) -> String {
    format!("not installed: run `{}`", error.command)
}

fn list_languages(grader: &Grader, is_json: bool) -> CliResult<()> {
    let languages = LanguageId::list_all().map(LanguageId::get_metadata);
    if is_json {
        let rows = languages.map(|metadata| LanguageRow {
            name: metadata.id,
            version: metadata.version,
            extensions: metadata.extensions,
            fuel_per_second: metadata.fuel_rate.fuel_per_microsecond * 1_000_000,
            installed: grader.is_installed(metadata.id),
        });
        return output::print_json(&serde_json::json!({ "languages": Vec::from_iter(rows) }));
    }
    for metadata in languages {
        let (name, version) = (metadata.id, metadata.version);
        let extensions = metadata.extensions.join(" .");
        let error = grader.check_installed(name).err();
        let status = error.map(format_not_installed).unwrap_or_default();
        output::print_line(format!("{name:8}{version:18}.{extensions:19}{status}").trim_end())?;
    }
    Ok(())
}

fn install_language(
    grader: &Grader,
    language: LanguageId,
    source_path: Option<&Path>,
    save_path: Option<&Path>,
) -> CliResult<()> {
    let Some(installer) = language.get_definition().get_installer() else {
        return output::print_line(format_args!("{language} is built in"));
    };
    output::show_build_stages();
    let title = installer.title;
    if let Some(path) = save_path {
        let to_error = |error| {
            CliError::invalid_input(format_args!("cannot write {}: {error}", path.display()))
        };
        fs::write(path, build_bundle(installer)?).map_err(to_error)?;
        return output::print_line(format_args!(
            "the {title} toolchain is in {}",
            path.display()
        ));
    }
    let run_self_test = || {
        output::print_stage(&format!("testing the {title} toolchain"));
        grader.run_self_test(language).wait()
    };
    // A working installation is kept, and a damaged one is replaced.
    if source_path.is_some() || !grader.is_installed(language) || run_self_test().is_err() {
        let bundle = match source_path {
            Some(path) => paths::read_file(path, installer.max_bundle_size)?,
            None => build_bundle(installer)?,
        };
        output::print_stage("verifying and unpacking the bundle");
        grader.install_language(language, bundle).wait()?;
        run_self_test()?;
    }
    output::print_line(format_args!("the {title} toolchain is installed"))
}

/// Runs the recipe of `installer`, which shows its own progress, and returns the bundle.
fn build_bundle(installer: &Installer) -> CliResult<Bytes> {
    let title = installer.title;
    output::print_stage(&format!("building the {title} toolchain from its sources"));
    let to_error = |cause: &dyn Display| {
        let command = installer.format_command();
        CliError::invalid_input(format_args!(
            "cannot build the {title} toolchain ({cause}): run `{command} --save BUNDLE` on any \
             machine, and `{command} --from BUNDLE` on this one"
        ))
    };
    let directory = tempfile::tempdir().map_err(CliError::internal)?;
    for (name, contents) in installer.recipe {
        let path = directory.path().join(name);
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&path, contents))
            .map_err(CliError::internal)?;
    }
    let bundle_path = directory.path().join("bundle.tar.gz");
    let status = Command::new("python3")
        .args([
            &directory.path().join(installer.recipe_script),
            &bundle_path,
        ])
        .args((installer.list_files)())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .status()
        .map_err(|error| to_error(&format_args!("python3: {error}")))?;
    match status.success() {
        true => paths::read_file(&bundle_path, installer.max_bundle_size),
        false => Err(to_error(&status)),
    }
}
