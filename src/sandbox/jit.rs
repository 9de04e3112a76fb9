//! Compiles modules at an interpreter's request, and links them into its running instance.
//!
//! A linked module shares the guest's store, and so its memory, fuel and limits. Compilation is
//! synchronous and free of fuel, so results do not depend on whether a module was cached.

use std::sync::Arc;

use wasmtime::{Caller, Engine, Extern, ExternType, Instance, Linker, Module, Ref, Table};

use super::engine;
use super::halt::Halt;
use super::jit_mode::JitMode;
use super::state::GuestState;
use crate::cache::{MemoryCache, Retention};
use crate::model::{ContentHash, Fault};

const TABLE_EXPORT: &str = "__indirect_function_table";
const MAX_CACHED_BYTES: usize = 64 << 20;

/// The output of a language's JIT compiler.
pub struct JitModule {
    /// A module that imports the guest's memory and then functions, and exports one function.
    pub wasm: Vec<u8>,
    /// The index in the guest's function table of each imported function.
    pub imported_table_indices: Vec<u32>,
}

/// Translates a guest's untrusted request. Returns `None` if the request is malformed.
pub type JitCompiler = fn(&[u8]) -> Option<JitModule>;

/// The state that all instances of one interpreter share.
struct JitHost {
    compiler: JitCompiler,
    mode: JitMode,
    /// By the hash of the WebAssembly. `None` stands for an invalid module.
    modules: MemoryCache<ContentHash, Option<Module>>,
}

/// Defines the imports `gradebox.get_jit_mode` and `gradebox.jit_compile` in `linker`.
pub(super) fn define_jit_imports(
    linker: &mut Linker<GuestState>,
    compiler: JitCompiler,
    mode: JitMode,
) -> wasmtime::Result<()> {
    let host = Arc::new(JitHost {
        compiler,
        mode,
        modules: MemoryCache::new(MAX_CACHED_BYTES),
    });
    linker.func_wrap("gradebox", "get_jit_mode", move || mode as u32)?;
    linker.func_wrap_async(
        "gradebox",
        "jit_compile",
        move |mut caller, (address, length, table_index): (u32, u32, u32)| {
            let host = host.clone();
            Box::new(async move {
                let Some(module) = host.translate_request(&mut caller, address, length)? else {
                    return Ok(0);
                };
                let is_linked = host.link_module(&mut caller, &module, table_index).await?;
                wasmtime::Result::Ok(u32::from(is_linked))
            })
        },
    )?;
    Ok(())
}

impl JitHost {
    /// Translates the `length` bytes at `address`. Returns `None` if they are malformed, or if the
    /// run's budget does not allow the module.
    fn translate_request(
        &self,
        caller: &mut Caller<'_, GuestState>,
        address: u32,
        length: u32,
    ) -> wasmtime::Result<Option<JitModule>> {
        let fuel = caller.get_fuel()?;
        let memory = caller.data().memory.ok_or(Halt::InvalidPointer)?;
        let (bytes, state) = memory.data_and_store_mut(caller);
        let request = bytes.get(address as usize..);
        let request = request.and_then(|rest| rest.get(..length as usize));
        let request = request.ok_or(Halt::InvalidPointer)?;
        state.host.clock.set_remaining_fuel(fuel);
        let (time, budget) = (state.host.clock.get_cpu_time(), &mut state.jit_budget);
        if !budget.try_count_request(self.mode, time) {
            return Ok(None);
        }
        let module = (self.compiler)(request);
        let module =
            module.filter(|module| budget.try_count_module(self.mode, time, module.wasm.len()));
        if let Some(module) = &module {
            budget.charge_memory(&state.limiter.group.memory, module.wasm.len())?;
        }
        Ok(module)
    }

    /// Puts the function of `source` at `table_index` in the guest's table. Returns `false` if the
    /// module is invalid or does not match the table, which only a corrupted guest can cause.
    async fn link_module(
        &self,
        caller: &mut Caller<'_, GuestState>,
        source: &JitModule,
        table_index: u32,
    ) -> wasmtime::Result<bool> {
        let group = &caller.data().limiter.group;
        let module = group.cpu.run_uncharged(|| {
            self.modules.get_or_compute(
                &ContentHash::from_value(&source.wasm),
                || group.cancel.check(),
                || compile_module(caller.engine(), &source.wasm),
            )
        });
        let table = caller.get_export(TABLE_EXPORT).and_then(Extern::into_table);
        let (Some(module), Some(table)) = (module.map_err(Halt::from)?, table) else {
            return Ok(false);
        };
        let Some(imports) = resolve_imports(caller, table, &module, source) else {
            return Ok(false);
        };
        let fuel = caller.get_fuel()?;
        let instance = Instance::new_async(&mut *caller, &module, &imports).await;
        let instance = instance
            .map_err(|error| Halt::from(Fault::from_host_error("link compiled code", error)))?;
        caller.set_fuel(fuel)?;
        let export = instance.exports(&mut *caller).next();
        let function = Ref::Func(export.and_then(|export| export.into_func()));
        Ok(table.set(caller, table_index.into(), function).is_ok())
    }
}

/// Compiles `wasm` on another thread, because the guest's stack counts toward its memory limit.
fn compile_module(engine: &Engine, wasm: &[u8]) -> Result<(Option<Module>, Retention), Fault> {
    let compile = || match Module::validate(engine, wasm) {
        Ok(()) => Module::from_binary(engine, wasm).map(Some),
        Err(_) => Ok(None),
    };
    let module = engine::start_compiler_threads(1)?.install(compile);
    let module = module.map_err(|error| Fault::from_host_error("compile hot code", error))?;
    let size_bytes = module.as_ref().map_or(0, |module| {
        let image = module.image_range();
        image.end.addr() - image.start.addr()
    });
    Ok((module, Retention::Evictable { size_bytes }))
}

/// Returns the imports of `module`, or `None` if `table` lacks a function of the required type.
fn resolve_imports(
    caller: &mut Caller<'_, GuestState>,
    table: Table,
    module: &Module,
    source: &JitModule,
) -> Option<Vec<Extern>> {
    let mut indices = source.imported_table_indices.iter();
    let imports = module.imports().map(|import| match import.ty() {
        ExternType::Func(expected_type) => {
            let function = *(table.get(&mut *caller, (*indices.next()?).into())?).as_func()??;
            (function.ty(&*caller).matches(&expected_type)).then_some(function.into())
        }
        _ => caller.data().memory.map(Extern::from),
    });
    imports.collect()
}
