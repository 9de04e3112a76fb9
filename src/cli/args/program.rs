//! The arguments that specify one program.

use std::path::PathBuf;

use clap::Args;

use crate::cli::error::CliResult;
use crate::cli::paths;
use crate::model::{LanguageId, Program};

/// A program's source files and language.
#[derive(Args)]
pub struct ProgramArgs {
    /// The program's source file, or a directory of its files
    program: PathBuf,
    /// The program's language [default: detected from the file extension]
    #[arg(long)]
    language: Option<LanguageId>,
    /// An additional source file or header, in the same directory as the main file. May be repeated
    #[arg(long = "with", value_name = "FILE")]
    extra_files: Vec<PathBuf>,
}

impl ProgramArgs {
    /// Reads the program with its `--with` files.
    ///
    /// # Errors
    ///
    /// If a file is unreadable or too large, or the language is unknown.
    pub fn read_program(&self) -> CliResult<Program> {
        let mut program = paths::read_program(&self.program, self.language)?;
        for path in &self.extra_files {
            let extra = paths::read_program(path, Some(program.language))?;
            program.files.push((extra.name, extra.source));
        }
        Ok(program)
    }
}
