//! Builds a C or C++ program: compiles its files, links the objects and lowers the module.

use std::time::Duration;

use bytes::Bytes;

use super::dialect::Dialect;
use super::lowering::{LoweredModule, LoweringError, lower_module};
use super::syntax::CFamily;
use super::test_program::TestProgram;
use super::toolchain::{Files, ToolResult, Toolchain, split_flags};
use super::{evaluation_order, failure, repairs, tokens};
use crate::language::executable::create_compile_error;
use crate::model::{Fault, Program, RunResult};
use crate::sandbox::Worker;

/// The directory in which the compiler finds a program's files.
const SOURCE_DIRECTORY: &str = "src";
/// A generated header that tells the runtime of a difference from GCC that the source shows.
const DIFFERENCE_HEADER: &str = "gradebox/difference.h";
/// A program without any of these cannot observe unwinding, and is faster without the code for it.
const UNWINDING_WORDS: &[&str] = &["catch", "exception_ptr", "future", "promise", "setjmp"];
/// The compiler reports ten errors at a time, so each round repairs up to ten lines.
const MAX_REPAIR_ROUNDS: usize = 4;
/// The compiler is not started again once its runs for one program have used this much fuel time.
const MAX_BUILD_TIME: Duration = Duration::from_secs(60);
const INITIAL_CONSTEXPR_STEPS: u32 = 1 << 13;
/// GCC's limit.
const MAX_CONSTEXPR_STEPS: u32 = 1 << 25;

/// A value, or the result that a program gets when it does not build.
pub type BuildResult<T> = Result<T, Box<RunResult>>;

/// The state of one program's build.
struct Build<'a> {
    worker: &'a Worker<'a>,
    toolchain: &'a Toolchain,
    /// The program's files with their repairs so far, and then the generated ones.
    files: Files,
    /// The path of each file to compile, and whether it is C++. The main file is first.
    units: Vec<(String, bool)>,
    /// The compiler's arguments for all files, and its additional ones for the main file.
    common_args: Vec<String>,
    main_args: Vec<String>,
    entry_name: &'a str,
    used_time: Duration,
}

/// Builds `program`, as C++ if `is_cpp` and otherwise as C, with `test` in place of its `main`.
///
/// # Errors
///
/// A [`Fault`] if the host fails or the toolchain is not installed.
pub fn build_program(
    worker: &Worker<'_>,
    program: &Program,
    is_cpp: bool,
    test: Option<&TestProgram>,
) -> Result<BuildResult<LoweredModule>, Fault> {
    let toolchain = worker.get_or_load_pinned(&(), || Toolchain::load(worker))?;
    let get_path = |name: &str| format!("{SOURCE_DIRECTORY}/{name}");
    let mut build = Build {
        worker,
        toolchain: &toolchain,
        files: vec![(get_path(&program.name), program.source.clone())],
        units: vec![(get_path(&program.name), is_cpp)],
        common_args: vec![format!("-I{SOURCE_DIRECTORY}")],
        main_args: Vec::new(),
        entry_name: test.map_or("_start", |test| &test.entry_name),
        used_time: Duration::ZERO,
    };
    for (name, contents) in &program.files {
        build.files.push((get_path(name), contents.clone()));
        let language = CFamily::from_file_name(name);
        (build.units).extend(language.map(|language| (get_path(name), language.is_cpp)));
    }
    if evaluation_order::has_order_dependent_call(&tokens::mask_bytes(&program.source)) {
        let feature = evaluation_order::FEATURE;
        let definition = format!("char __gb_source_difference[] = \"{feature}\";\n");
        build
            .files
            .push((DIFFERENCE_HEADER.into(), definition.into()));
        build.include_first(DIFFERENCE_HEADER);
    }
    if let Some(test) = test {
        let [prefix, suffix] = &test.files;
        let candidate_path = std::mem::replace(&mut build.units[0].0, suffix.0.clone());
        build.include_first(&prefix.0);
        build.include_first(&candidate_path);
        build.files.extend(test.files.iter().cloned());
    }
    if !UNWINDING_WORDS.iter().any(|word| build.contains_text(word)) {
        build.common_args.push("-fignore-exceptions".into());
    }
    let linked = build.build_module()?;
    Ok(linked.and_then(|module| {
        lower_module(&module, build.entry_name).map_err(|error| match error {
            LoweringError::DataTooLarge => failure::create_data_too_large_result(),
            error => create_compile_error(format!("error: {error}\n")),
        })
    }))
}

impl Build<'_> {
    fn contains_text(&self, text: &str) -> bool {
        let finder = memchr::memmem::Finder::new(text);
        (self.files.iter()).any(|(_, contents)| finder.find(contents).is_some())
    }

    /// Includes the file at `path` before the main file.
    fn include_first(&mut self, path: &str) {
        self.main_args.extend(["-include".into(), path.into()]);
    }

    /// Returns the linked module of the first dialect that accepts the program. If none does, the
    /// result has the diagnostics of the first.
    fn build_module(&mut self) -> Result<ToolResult, Fault> {
        let mut first_failure: Option<Box<RunResult>> = None;
        for dialect in Dialect::list_candidates(self.units[0].1, |text| self.contains_text(text)) {
            if (first_failure.as_ref()).is_some_and(|failed| !dialect.may_resolve(&failed.stderr)) {
                continue;
            }
            let failed = match self.compile_objects(dialect, "-emit-obj")? {
                Ok(objects) => {
                    let linked = self.link_objects(objects, dialect)?;
                    return Ok(linked.map_err(|failed| failure::classify_failure(*failed)));
                }
                Err(failed) => failed,
            };
            // If the front end alone stays within the limits, static data exceeded them.
            if failure::exceeded_memory_or_disk(&failed)
                && self.compile_objects(dialect, "-emit-llvm-bc")?.is_ok()
            {
                return Ok(Err(failure::create_data_too_large_result()));
            }
            let has_diagnostics = failure::has_diagnostics(&failed);
            first_failure.get_or_insert(failed);
            if !has_diagnostics {
                break;
            }
        }
        let failed = first_failure.expect("the first dialect is always tried");
        Ok(Err(failure::classify_failure(*failed)))
    }

    /// Links `objects`. If their `main` has an unusual signature, compiles them again with an adapter.
    fn link_objects(&mut self, objects: Files, dialect: Dialect) -> Result<ToolResult, Fault> {
        let has_cpp = self.units.iter().any(|(_, is_cpp)| *is_cpp);
        let link = |build: &Self, objects| {
            (build.toolchain).link_objects(build.worker, objects, has_cpp, build.entry_name)
        };
        match link(self, objects)? {
            Err(failed) if failure::lacks_standard_main(&failed) => {
                (self.common_args).extend(split_flags("-include gradebox/main_adapter.h"));
                match self.compile_objects(dialect, "-emit-obj")? {
                    Ok(objects) => link(self, objects),
                    Err(failed) => Ok(Err(failed)),
                }
            }
            linked => Ok(linked),
        }
    }

    /// Returns the output of the compiler's `action` for each unit. `dialect` applies to those in
    /// the main file's language.
    fn compile_objects(
        &mut self,
        dialect: Dialect,
        action: &str,
    ) -> Result<BuildResult<Files>, Fault> {
        let mut objects = Files::new();
        for (path, is_cpp) in self.units.clone() {
            let unit_dialect = match is_cpp {
                _ if is_cpp == dialect.is_cpp => dialect,
                true => Dialect::PLAIN_CPP,
                false => Dialect::PLAIN_C,
            };
            let main_args = if objects.is_empty() {
                &self.main_args[..]
            } else {
                &[]
            };
            let args = [&self.common_args, main_args, &[action.into(), path.clone()]].concat();
            match self.compile_with_repairs(unit_dialect, &args)? {
                Ok(object) => objects.push((format!("{path}.o"), object)),
                Err(failed) => return Ok(Err(failed)),
            }
        }
        Ok(Ok(objects))
    }

    fn compile_with_repairs(
        &mut self,
        dialect: Dialect,
        args: &[String],
    ) -> Result<ToolResult, Fault> {
        let mut result = self.compile_with_step_retry(dialect, args)?;
        for _ in 0..MAX_REPAIR_ROUNDS {
            let Err(failed) = &result else { break };
            let repaired = self.files.iter_mut().find_map(|(path, source)| {
                *source = Bytes::from(repairs::repair_source(
                    source,
                    path,
                    &failed.stderr,
                    dialect.is_cpp,
                )?);
                Some(())
            });
            if repaired.is_none() {
                break;
            }
            result = self.compile_with_step_retry(dialect, args)?;
        }
        Ok(result)
    }

    /// clang constructs a global `vector<int> edges[1000000]` at compile time if its step
    /// limit allows, which takes minutes. So a file gets GCC's limit only if it exceeds a low one.
    fn compile_with_step_retry(
        &mut self,
        dialect: Dialect,
        args: &[String],
    ) -> Result<ToolResult, Fault> {
        let mut compile = |step_count: u32| -> Result<ToolResult, Fault> {
            if self.used_time > MAX_BUILD_TIME {
                let message = format!(
                    "error: compiling takes longer than the limit of {MAX_BUILD_TIME:?} for all files\n"
                );
                return Ok(Err(create_compile_error(message)));
            }
            let args = [&[format!("-fconstexpr-steps={step_count}")], args].concat();
            let (result, time) =
                (self.toolchain).compile_file(self.worker, self.files.clone(), dialect, args)?;
            self.used_time += time;
            Ok(result)
        };
        match compile(INITIAL_CONSTEXPR_STEPS)? {
            Err(failed) if failure::exceeded_constexpr_steps(&failed) => {
                compile(MAX_CONSTEXPR_STEPS)
            }
            result => Ok(result),
        }
    }
}
