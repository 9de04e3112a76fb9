//! The wasmtime configuration.

use rustix::process::{Resource, getrlimit};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmFeatures};

use super::fuel_costs;
use super::jit_budget::MAX_JIT_REQUESTS;
use crate::model::Fault;
use crate::native;

const MIB: usize = 1 << 20;

/// The native stack that a guest may use: enough for a million nested calls.
pub const MAX_WASM_STACK_BYTES: usize = 512 * MIB;
/// The stack space below the guest's frames for the host calls that it makes.
const HOST_STACK_BYTES: usize = 2 * MIB;
/// The maximum number of elements in a guest's function table.
pub const MAX_TABLE_ELEMENTS: usize = 50_000;
/// How much a memory outside the pool can grow before it is copied to another address.
pub const MAX_IN_PLACE_GROWTH_BYTES: usize = 64 * MIB;
/// A guest has its linear memory, and a garbage-collected heap if it uses exceptions.
const MEMORIES_PER_GUEST: u32 = 2;
/// The address space of one pooled guest: its memories, their guard pages and its stack.
const SLOT_BYTES: u64 = (MEMORIES_PER_GUEST as u64 * (4096 + 64) + 514) * MIB as u64;
/// Cranelift's flags for the processor features that only some current servers have. Without them,
/// all those servers can run one precompiled module.
const UNCOMMON_PROCESSOR_FEATURES: &[&str] = cfg_select! {
    target_arch = "x86_64" => {
        &["has_avx_vnni", "has_avx512bitalg", "has_avx512dq", "has_avx512f", "has_avx512vbmi",
          "has_avx512vl", "has_avx512vnni"]
    }
    all(target_arch = "aarch64", target_os = "linux") => { &["has_i8mm", "has_pauth"] }
    target_arch = "aarch64" => { &["has_i8mm"] }
    _ => { &[] }
};

/// Creates an engine for `guest_count` concurrent guests.
///
/// The pooling allocator is faster, and reserves their address space in advance. If the system
/// denies that much, the engine maps memory on demand and checks bounds in code. Results are
/// identical.
pub fn create_engine(guest_count: usize) -> wasmtime::Result<Engine> {
    let address_space_bytes = getrlimit(Resource::As).current.unwrap_or(u64::MAX);
    if address_space_bytes / 2 >= SLOT_BYTES * guest_count as u64
        && let Ok(engine) = Engine::new(&create_pooled_config(guest_count))
    {
        return Ok(engine);
    }
    let max_stack_bytes =
        usize::try_from(address_space_bytes / 4 / guest_count as u64).unwrap_or(usize::MAX);
    Engine::new(&create_on_demand_config(
        MAX_WASM_STACK_BYTES
            .min(max_stack_bytes / MIB * MIB)
            .max(MIB),
    ))
}

/// Creates an engine that only compiles untrusted modules. `is_pooled` is whether the engine that
/// runs them uses the pooling allocator.
pub fn create_compiler_engine(is_pooled: bool) -> wasmtime::Result<Engine> {
    let mut config = match is_pooled {
        true => create_base_config(MAX_WASM_STACK_BYTES),
        false => create_on_demand_config(MAX_WASM_STACK_BYTES),
    };
    // Otherwise two bytes of data at distant addresses would make an image of their distance.
    Engine::new(config.memory_guaranteed_dense_image_size(MIB as u64))
}

/// Starts threads for Cranelift. rayon's global pool would have no threads in a forked child.
pub fn start_compiler_threads(thread_count: usize) -> Result<rayon::ThreadPool, Fault> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
    let pool = builder.stack_size(16 * MIB).build();
    pool.map_err(|error| Fault::from_host_error("start the compiler's threads", error))
}

fn create_base_config(stack_bytes: usize) -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .operator_cost(fuel_costs::get_operator_costs())
        .epoch_interruption(true)
        .cranelift_nan_canonicalization(true)
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(get_allowed_features(), true)
        .wasm_branch_hinting(true)
        .max_wasm_stack(stack_bytes)
        .async_stack_size(stack_bytes + HOST_STACK_BYTES)
        // Filling the interpreter's table for each instance would cost more than most tests do.
        .table_lazy_init(true)
        .memory_guaranteed_dense_image_size(1024 * MIB as u64)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
        // Mach ports do not survive a fork.
        .macos_use_mach_ports(false);
    for flag in UNCOMMON_PROCESSOR_FEATURES {
        native::disable_processor_feature(&mut config, flag);
    }
    config
}

/// Returns the WebAssembly proposals that a guest may use. Each is deterministic.
fn get_allowed_features() -> WasmFeatures {
    WasmFeatures::WASM2
        | WasmFeatures::EXCEPTIONS
        | WasmFeatures::TAIL_CALL
        | WasmFeatures::EXTENDED_CONST
        | WasmFeatures::WIDE_ARITHMETIC
}

fn create_pooled_config(guest_count: usize) -> Config {
    let slot_count = u32::try_from(guest_count).unwrap_or(u32::MAX);
    let mut pool = PoolingAllocationConfig::new();
    // A module from the JIT compiler is an instance without a memory, a table or a stack.
    pool.total_core_instances(slot_count.saturating_mul(1 + MAX_JIT_REQUESTS))
        .total_memories(slot_count.saturating_mul(MEMORIES_PER_GUEST))
        .total_gc_heaps(slot_count)
        .total_tables(slot_count)
        .total_stacks(slot_count)
        .max_unused_warm_slots(slot_count)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_core_instance_size(16 * MIB)
        // Copying back the pages that a test dirtied is far cheaper than faulting them in again.
        .linear_memory_keep_resident(8 * MIB)
        .table_keep_resident(MIB)
        .async_stack_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    let mut config = create_base_config(MAX_WASM_STACK_BYTES);
    // Zeroing releases the stack pages of a deep recursion to the system.
    config.async_stack_zeroing(true).allocation_strategy(pool);
    config
}

fn create_on_demand_config(stack_bytes: usize) -> Config {
    let mut config = create_base_config(stack_bytes);
    config
        .memory_reservation(0)
        .memory_reservation_for_growth(MAX_IN_PLACE_GROWTH_BYTES as u64)
        .memory_guard_size(64 << 10);
    config
}
