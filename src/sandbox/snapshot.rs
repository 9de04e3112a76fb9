//! Initialises an interpreter once, snapshots it with wizer, and caches its machine code.

use std::sync::Arc;
use std::time::Duration;

use wasmparser::{Operator, Parser, Payload};
use wasmtime::{Instance, Module, Store, Val};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};

use super::fuel_costs::{self, FuelRate};
use super::guest_spec::GuestSpec;
use super::instance::Execution;
use super::jit::{JitCompiler, define_jit_imports};
use super::module::{Guest, LinkedModule};
use super::state::GuestState;
use super::wasi::Archive;
use super::worker::Worker;
use crate::model::{Fault, Limits, text};

const INIT_EXPORT: &str = "gradebox_init";
const MAIN_EXPORT: &str = "gradebox_main";
const WASM_PAGE_BYTES: u64 = 64 << 10;
const INIT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// A trusted reactor module that exports `gradebox_init` and `gradebox_main`, and is linked with
/// `--stack-first`.
pub struct InterpreterSpec {
    pub name: &'static str,
    /// A hash of `wasm` and `library`.
    pub id: &'static str,
    pub wasm: &'static [u8],
    /// Tar archives that are mounted read-only at the root.
    pub library: &'static [&'static [u8]],
    /// The initial working directory, without the leading slash.
    pub working_directory: &'static str,
    pub fuel_rate: FuelRate,
    /// Set if the module imports `gradebox.get_jit_mode` and `gradebox.jit_compile`.
    pub jit_compiler: Option<JitCompiler>,
}

impl Worker<'_> {
    /// Returns the initialised `interpreter`, from memory or the disk cache, or else builds it.
    /// `configure` is applied once, and its result stays in memory.
    pub(crate) fn load_interpreter(
        &self,
        interpreter: &InterpreterSpec,
        configure: impl FnOnce(&Guest) -> Result<Guest, Fault>,
    ) -> Result<Guest, Fault> {
        self.get_or_load_pinned(&interpreter.name, || {
            let archive = Arc::new(Archive::new(interpreter.library));
            // Initialisation reads the clock, so the snapshot depends on the fuel rate and costs.
            let InterpreterSpec {
                name,
                id,
                fuel_rate,
                ..
            } = interpreter;
            let inputs = format!(
                "{id} {} {}",
                fuel_rate.fuel_per_microsecond,
                fuel_costs::format_fingerprint()
            );
            let key = format!("{name}-{:.16}", blake3::hash(inputs.as_bytes()).to_hex());
            let description =
                format!("compiling the {name} interpreter (first use only, under a minute)");
            let build = || self.compile_trusted(&self.take_snapshot(interpreter, &archive)?);
            let module = (self.get_storage().cache).get_or_compile(
                &self.sandbox.engine,
                &key,
                &description,
                build,
            )?;
            configure(&self.link_interpreter(&module, &[MAIN_EXPORT], interpreter, &archive)?)
        })
        .map(Arc::unwrap_or_clone)
    }

    /// Initialises `interpreter`, and returns a module whose initial state is the resulting one.
    fn take_snapshot(
        &self,
        interpreter: &InterpreterSpec,
        archive: &Arc<Archive>,
    ) -> Result<Vec<u8>, Fault> {
        let to_fault = |error| Fault::from_host_error("take the interpreter's snapshot", error);
        let mut wizer = Wizer::new();
        wizer.init_func(INIT_EXPORT);
        let (context, instrumented) = wizer.instrument(interpreter.wasm).map_err(to_fault)?;
        let module = self.compile_trusted(&instrumented)?;
        let guest =
            self.link_interpreter(&module, &["_initialize", INIT_EXPORT], interpreter, archive)?;
        let limits = Limits {
            time: INIT_TIME_LIMIT,
            ..Limits::default()
        };
        let spec = GuestSpec::new(guest, vec![interpreter.name.to_owned()], limits);
        let [snapshot] = self.execute_guests([spec], async |mut execution: Execution| {
            let Ok(instance) = execution.entry_result else {
                let result = execution.finish()?.result;
                let (message, stderr) = (
                    result.message.unwrap_or_default(),
                    text::truncate_middle(&result.stderr, 2048),
                );
                return Err(Fault::from_host_error(
                    "start the interpreter",
                    format!("{message}\n{stderr}"),
                ));
            };
            let store = &mut execution.store;
            wizer
                .snapshot(&context, &mut InitializedInstance { store, instance })
                .await
                .map_err(to_fault)
        });
        snapshot
    }

    fn compile_trusted(&self, wasm: &[u8]) -> Result<Module, Fault> {
        self.sandbox
            .compile_in_process(wasm)?
            .map_err(|error| Fault::from_host_error("compile the interpreter", error))
    }

    fn link_interpreter(
        &self,
        module: &Module,
        entry_points: &'static [&'static str],
        interpreter: &InterpreterSpec,
        archive: &Arc<Archive>,
    ) -> Result<Guest, Fault> {
        let to_fault = |error| Fault::from_host_error("link the interpreter", error);
        let mut linker = self.sandbox.linker.clone();
        if let Some(compiler) = interpreter.jit_compiler {
            define_jit_imports(&mut linker, compiler, self.sandbox.jit_mode).map_err(to_fault)?;
        }
        Ok(Guest(Arc::new(LinkedModule {
            instance: linker.instantiate_pre(module).map_err(to_fault)?,
            entry_points,
            has_start: false,
            idle_memory_bytes: module
                .resources_required()
                .max_initial_memory_size
                .unwrap_or(0)
                * WASM_PAGE_BYTES,
            linear_stack_size: read_stack_pointer(interpreter.wasm).ok_or_else(|| {
                Fault::from_host_error("link the interpreter", "it has no stack pointer")
            })?,
            private_bytes: 0,
            fuel_rate: interpreter.fuel_rate,
            archive: Some(archive.clone()),
            working_directory: interpreter.working_directory,
        })))
    }
}

/// Returns the initial value of the first global, in which the linker puts the stack pointer.
fn read_stack_pointer(wasm: &[u8]) -> Option<u64> {
    let globals = Parser::new(0)
        .parse_all(wasm)
        .find_map(|payload| match payload {
            Ok(Payload::GlobalSection(globals)) => Some(globals),
            _ => None,
        })?;
    let global = globals.into_iter().next()?.ok()?;
    match global.init_expr.get_operators_reader().read().ok()? {
        Operator::I32Const { value } => Some(value.cast_unsigned().into()),
        _ => None,
    }
}

/// Exposes the state of an instance to wizer, which requests only exports that it added itself.
struct InitializedInstance<'a> {
    store: &'a mut Store<GuestState>,
    instance: Instance,
}

impl InstanceState for InitializedInstance<'_> {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        let global = self.instance.get_global(&mut *self.store, name);
        match global.map(|global| global.get(&mut *self.store)) {
            Some(Val::I32(value)) => SnapshotVal::I32(value),
            Some(Val::I64(value)) => SnapshotVal::I64(value),
            other => unreachable!("C has only integer globals, and {name} is {other:?}"),
        }
    }

    async fn memory_contents(&mut self, name: &str, contents: impl FnOnce(&[u8]) + Send) {
        let memory = self.instance.get_memory(&mut *self.store, name);
        contents(
            memory
                .expect("wizer exports every memory")
                .data(&*self.store),
        );
    }
}
