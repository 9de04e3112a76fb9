//! A C or C++ program in machine code.

use std::sync::Arc;

use super::build::{BuildResult, build_program};
use super::fuel_prices::FUEL_RATE;
use super::test_program::{TestProgram, find_failed_assertion};
use super::toolchain::STACK_SIZE;
use crate::language::executable::{CompileResult, Executable, create_compile_error};
use crate::language::test_linker::TestLinker;
use crate::model::{Fault, LanguageId, Limits, Problem, Program};
use crate::sandbox::{Guest, GuestSpec, Worker};

pub struct CompiledProgram {
    guest: Guest,
    /// The offset in the memory at which the initialised data ends.
    data_end: u64,
    program: Program,
    is_cpp: bool,
    /// The test code that is linked in place of the program's `main`, if any.
    test_code: Option<String>,
}

impl CompiledProgram {
    /// Compiles `program`, as C++ if `is_cpp` and otherwise as C. `test` is a problem and one of
    /// its tests' code.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the host fails or the toolchain is not installed.
    pub fn compile(
        worker: &Worker<'_>,
        program: &Program,
        is_cpp: bool,
        test: Option<(&Problem, &str)>,
    ) -> Result<CompileResult, Fault> {
        let test_program = test.map(|(problem, code)| TestProgram::new(program, problem, code));
        let test_program = match test_program.transpose() {
            Ok(test_program) => test_program,
            Err(error) => return Ok(Err(create_compile_error(format!("error: {error}\n")))),
        };
        let module = match build_program(worker, program, is_cpp, test_program.as_ref())? {
            Ok(module) => module,
            Err(result) => return Ok(Err(result)),
        };
        let compiled =
            worker.compile_command(&program.name, &module.wasm, FUEL_RATE, STACK_SIZE.0)?;
        Ok(compiled.map(|guest| {
            Arc::new(Self {
                guest,
                data_end: module.data_end,
                program: program.clone(),
                is_cpp,
                test_code: test.map(|(_, code)| code.to_owned()),
            }) as _
        }))
    }
}

impl Executable for CompiledProgram {
    fn create_command(&self, args: &[String], limits: Limits) -> GuestSpec {
        let args = [&self.program.name].into_iter().chain(args).cloned();
        let mut spec = GuestSpec::new(self.guest.clone(), args.collect(), limits);
        spec.lazy_memory_start = Some(self.data_end.max(STACK_SIZE.0));
        spec
    }

    fn get_test_linker(&self) -> Option<&dyn TestLinker> {
        self.is_cpp.then_some(self)
    }

    fn get_size_bytes(&self) -> usize {
        self.guest.get_private_bytes() + self.program.get_size_bytes()
    }
}

impl TestLinker for CompiledProgram {
    fn get_test_language(&self) -> LanguageId {
        self.program.language
    }

    fn create_test_command(
        &self,
        worker: &Worker<'_>,
        problem: &Problem,
        code: &str,
        limits: Limits,
    ) -> Result<BuildResult<GuestSpec>, Fault> {
        if self.test_code.as_deref() == Some(code) {
            return Ok(Ok(self.create_command(&[], limits)));
        }
        let compiled = Self::compile(worker, &self.program, self.is_cpp, Some((problem, code)))?;
        Ok(compiled.map(|executable| executable.create_command(&[], limits)))
    }

    fn find_failed_check(&self, stderr: &[u8]) -> Option<String> {
        find_failed_assertion(stderr)
    }
}
