//! Compiles a Python program to bytecode, and creates the commands that run it.

use bytes::Bytes;

use super::interpreter::{get_interpreter, references_numpy};
use crate::language::executable::create_compile_error;
use crate::model::{Fault, Limits, Program, RunResult, Termination};
use crate::sandbox::{Guest, GuestSpec, Stream, Worker};

/// A Python program with its bytecode and the interpreter that it needs.
pub struct Script {
    pub guest: Guest,
    pub program: Program,
    pub bytecode: Bytes,
}

impl Script {
    /// Compiles `program`, which starts with the names that `preamble` binds. The compiler has the
    /// default limits, so that the program's own limits apply to its execution only.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the host fails. A syntax error is the inner `Err`.
    pub fn compile(
        worker: &Worker<'_>,
        program: &Program,
        preamble: &str,
    ) -> Result<Result<Self, Box<RunResult>>, Fault> {
        let guest = get_interpreter(worker, false)?;
        let name = program.name.clone();
        let args = match preamble {
            "" => vec!["compile".to_owned(), name],
            _ => vec!["preamble".to_owned(), name, preamble.to_owned()],
        };
        let mut spec = GuestSpec::new(guest.clone(), args, Limits::default());
        spec.stdin = Stream::Input(program.source.clone());
        let result = worker.run_guest(spec)?.result;
        Ok(match result.termination {
            _ if result.succeeded() => Ok(Self {
                guest: match references_numpy(&result.stdout) {
                    true => get_interpreter(worker, true)?,
                    false => guest,
                },
                program: program.clone(),
                bytecode: result.stdout.into(),
            }),
            Termination::Exited => Err(create_compile_error(result.stderr)),
            _ => Err(create_compile_error(format!(
                "the compiler failed: {}",
                result.message.unwrap_or_default()
            ))),
        })
    }

    /// Returns a run of the guest's harness in `mode`, with this program's files and bytecode.
    pub fn create_harness_command(&self, mode: &str, args: &[String], limits: Limits) -> GuestSpec {
        let Program { name, source, .. } = &self.program;
        let args = [&[mode.to_owned(), name.clone()], args].concat();
        let mut spec = GuestSpec::new(self.guest.clone(), args, limits);
        let other_files = self.program.files.iter().map(|(name, it)| (name, it));
        for (name, contents) in [(name, source)].into_iter().chain(other_files) {
            let path = self.guest.resolve_in_working_directory(name);
            spec.files.push((path, contents.clone()));
        }
        (spec.devices).push(("program", Stream::Input(self.bytecode.clone())));
        spec
    }
}
