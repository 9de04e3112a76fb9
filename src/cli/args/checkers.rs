//! The flags that specify a checker or an interactor.

use std::path::{Path, PathBuf};

use crate::cli::error::CliResult;
use crate::cli::paths;
use crate::model::{Checker, CheckerConfig, Limits, Program, Protocol};

/// The maximum number of headers that are loaded from a checker's directory.
const MAX_HEADER_COUNT: usize = 100;

/// A checker and an interactor that replace those of the problem.
#[derive(clap::Args)]
#[command(next_help_heading = "Checkers")]
#[command(group = clap::ArgGroup::new("checker_programs").multiple(true))]
pub struct CheckerArgs {
    /// A program (file or directory) that decides whether each output is correct
    #[arg(long, value_name = "PROGRAM", group = "checker_programs")]
    checker: Option<PathBuf>,
    /// A program (file or directory) that is connected to the candidate's stdin and stdout
    #[arg(long, value_name = "PROGRAM", group = "checker_programs")]
    interactor: Option<PathBuf>,
    /// The calling convention of the checker and the interactor [default: testlib if the program
    /// includes testlib.h, otherwise kattis]
    #[arg(long, ignore_case = true, requires = "checker_programs")]
    protocol: Option<Protocol>,
    /// Additional arguments for the checker and the interactor, separated by spaces
    #[arg(
        long,
        value_name = "ARGS",
        allow_hyphen_values = true,
        requires = "checker_programs"
    )]
    checker_args: Option<String>,
}

impl CheckerArgs {
    /// Reads the programs that `--checker` and `--interactor` name.
    ///
    /// # Errors
    ///
    /// If a program or one of its headers is unreadable or too large, or its language is unknown.
    pub fn read_checkers(&self) -> CliResult<CheckerConfig> {
        let read_optional = |path: &Option<PathBuf>| {
            path.as_deref()
                .map(|path| self.read_checker(path))
                .transpose()
        };
        Ok(CheckerConfig {
            checkers: Vec::from_iter(read_optional(&self.checker)?),
            interactor: read_optional(&self.interactor)?,
        })
    }

    fn read_checker(&self, path: &Path) -> CliResult<Checker> {
        let mut program = paths::read_program(path, None)?;
        if path.is_file() {
            add_headers(&mut program, path)?;
        }
        let checker = Checker::new(program);
        let args = self
            .checker_args
            .iter()
            .flat_map(|args| args.split_whitespace());
        Ok(Checker {
            protocol: self.protocol.unwrap_or(checker.protocol),
            args: args.map(str::to_owned).collect(),
            ..checker
        })
    }
}

/// Adds to `program` the headers that the file at `path` includes from its own directory, such as
/// `testlib.h`.
fn add_headers(program: &mut Program, path: &Path) -> CliResult<()> {
    let (directory, _) = paths::locate_file(path)?;
    let language = program.language.get_definition();
    let list_includes = |source: &[u8]| {
        Vec::from_iter(
            language
                .list_included_files(source)
                .into_iter()
                .map(str::to_owned),
        )
    };
    let mut pending_names = list_includes(&program.source);
    while let Some(name) = pending_names
        .pop()
        .filter(|_| program.files.len() < MAX_HEADER_COUNT)
    {
        let is_new = name != program.name && program.files.iter().all(|file| file.0 != name);
        if is_new
            && directory.is_file(&name)
            && let Ok(file) = directory.open(&name)
        {
            let header = paths::read_stream(file, name.as_ref(), Limits::MAX_SOURCE_SIZE)?;
            pending_names.extend(list_includes(&header));
            program.files.push((name, header));
        }
    }
    Ok(())
}
