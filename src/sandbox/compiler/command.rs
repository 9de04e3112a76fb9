//! Compiles an untrusted WASI command under the compile limits, and links it.

use std::sync::Arc;

use rustix::process::{Resource, getrlimit};
use wasmtime::{ExternType, Module};

use super::limits::{CompileLimits, MEMORY_VARIABLE, TIME_VARIABLE};
use super::process;
use super::protocol::{ProcessSetup, Reply, Request};
use crate::model::{ByteSize, Fault, RunResult, StoppedBy, Termination};
use crate::native;
use crate::sandbox::fuel_costs::FuelRate;
use crate::sandbox::memory_budget::{Reservation, UNRESERVED_BYTES_PER_JOB};
use crate::sandbox::module::{Guest, LinkedModule};
use crate::sandbox::worker::Worker;

/// The compiler copies a module's data, so it gets this many times the source's size in addition.
const SOURCE_COPY_COUNT: u64 = 4;
/// A smaller source is first compiled on one thread, without a reservation, by a reused process.
const PARALLEL_THRESHOLD_BYTES: usize = 64 << 10;
const PARALLEL_MEMORY_BYTES: u64 = 256 << 20;
const MAX_THREAD_COUNT: usize = 8;
/// The address space that a compiler process needs beside its allocations.
const PROCESS_OVERHEAD_BYTES: u64 = 512 << 20;

impl Worker<'_> {
    /// Compiles a WASI command from `source`, in the binary or the text format. Its memory starts
    /// with a stack of `stack_size` bytes, of which only the pages in use count toward a limit.
    ///
    /// The inner error is the `compile_error` result of an invalid module.
    pub(crate) fn compile_command(
        &self,
        file_name: &str,
        source: &[u8],
        fuel_rate: FuelRate,
        stack_size: u64,
    ) -> Result<Result<Guest, Box<RunResult>>, Fault> {
        let CompileLimits { memory, cpu_time } = self.sandbox.compile_limits;
        let mut reservation = self.sandbox.budget.create_reservation();
        let (reply, artifact) = self.run_attempts(file_name, source, &mut reservation)?;
        let stopped_by = matches!(reply, Reply::OutOfTime).then_some(StoppedBy::Deadline);
        let linked = match reply {
            Reply::Compiled { has_start } => {
                let module = native::deserialize_module(&self.sandbox.engine, &artifact)
                    .map_err(|error| Fault::from_host_error("load a compiled module", error))?;
                self.link_command(&module, has_start, fuel_rate, stack_size)
            }
            Reply::Rejected(diagnostic) => Err(diagnostic),
            Reply::OutOfMemory => Err(format!(
                "compiling the module needs more memory than the limit of {memory} ({MEMORY_VARIABLE})"
            )),
            Reply::OutOfTime => Err(format!(
                "compiling the module needs more CPU time than the limit of {cpu_time:?} ({TIME_VARIABLE})"
            )),
        };
        Ok(linked.map_err(|diagnostic| {
            Box::new(RunResult {
                stderr: (diagnostic + "\n").into(),
                stopped_by,
                ..RunResult::from_termination(Termination::CompileError)
            })
        }))
    }

    /// Tries with a part of the memory limit, which suffices for nearly every module, and then with
    /// all of it on one thread. Only that attempt can end as [`Reply::OutOfMemory`], because the
    /// allocations of one thread in a new process depend neither on scheduling nor on other
    /// modules.
    fn run_attempts(
        &self,
        file_name: &str,
        source: &[u8],
        reservation: &mut Reservation,
    ) -> Result<(Reply, Vec<u8>), Fault> {
        let sandbox = self.sandbox;
        let budget_bytes = sandbox.budget.get_capacity_bytes();
        let mut run_attempt = |thread_count, memory_bytes: u64, reuses_process| {
            if memory_bytes > UNRESERVED_BYTES_PER_JOB {
                reservation.grow_to(memory_bytes, || self.cancel.check())?;
            }
            let request = Request {
                file_name: file_name.to_owned(),
                setup: ProcessSetup {
                    is_pooled: sandbox.engine.get_pooling_config().is_some(),
                    thread_count,
                    memory_bytes: memory_bytes.min(budget_bytes),
                },
                cpu_time: sandbox.compile_limits.cpu_time,
            };
            match reuses_process {
                true => sandbox.compilers.compile(&request, source, self.cancel),
                false => process::run_compiler(&request, source, self.cancel),
            }
        };
        let limit_bytes = sandbox.compile_limits.memory.0;
        let copy_bytes = SOURCE_COPY_COUNT * source.len() as u64;
        let first = if source.len() < PARALLEL_THRESHOLD_BYTES {
            run_attempt(1, UNRESERVED_BYTES_PER_JOB.min(limit_bytes / 2), true)?
        } else {
            let core_count = std::thread::available_parallelism().map_or(1, usize::from);
            let memory_bytes = PARALLEL_MEMORY_BYTES.min(limit_bytes / 2) + copy_bytes;
            run_attempt(core_count.min(MAX_THREAD_COUNT), memory_bytes, false)?
        };
        if !matches!(first.0, Reply::OutOfMemory) {
            return Ok(first);
        }
        let memory_bytes = limit_bytes + copy_bytes;
        let second = run_attempt(1, memory_bytes, false)?;
        let inherited_limits =
            [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
        let available_bytes = (inherited_limits.into_iter().flatten())
            .map(|limit| limit.saturating_sub(PROCESS_OVERHEAD_BYTES))
            .fold(budget_bytes, u64::min);
        if matches!(second.0, Reply::OutOfMemory) && available_bytes < memory_bytes {
            let reason = format!(
                "{} is available, which is less than its limit: lower {MEMORY_VARIABLE}",
                ByteSize(available_bytes)
            );
            return Err(Fault::from_host_error(
                "get memory for the compiler",
                reason,
            ));
        }
        Ok(second)
    }

    fn link_command(
        &self,
        module: &Module,
        has_start: bool,
        fuel_rate: FuelRate,
        stack_size: u64,
    ) -> Result<Guest, String> {
        let is_entry_point = |export| matches!(export, ExternType::Func(function) if function.params().len() + function.results().len() == 0);
        if !module.get_export("_start").is_some_and(is_entry_point) {
            return Err(
                "a WASI command must export `_start`, without parameters or results".into(),
            );
        }
        let instance = (self.sandbox.linker.instantiate_pre(module))
            .map_err(|error| format!("{error:#}; only WASI preview 1 can be imported"))?;
        let image = module.image_range();
        let image_bytes = image.end.addr() - image.start.addr();
        Ok(Guest(Arc::new(LinkedModule {
            instance,
            entry_points: &["_start"],
            has_start,
            idle_memory_bytes: stack_size,
            linear_stack_size: stack_size,
            // All but the code is held twice: data as a copy-on-write image, and metadata decoded.
            private_bytes: (2 * image_bytes - module.text().len()) as u64,
            fuel_rate,
            archive: None,
            working_directory: "",
        })))
    }
}
