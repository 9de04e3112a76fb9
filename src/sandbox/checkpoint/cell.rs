//! Runs one cell: restores a checkpoint in a fresh instance, calls it, and captures the next one.
//!
//! No instance outlives a cell, so a result cannot depend on whether the checkpoint was forked,
//! decoded or captured a moment ago.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime::{Instance, Memory, Store};

use super::memory::{SEGMENT_BYTES, SnapshotHeap};
use super::state::{Checkpoint, WASM_PAGE_BYTES};
use crate::lazy_memory::LazyMemory;
use crate::model::Fault;
use crate::sandbox::guest_spec::{GuestOutput, GuestSpec};
use crate::sandbox::halt::Halt;
use crate::sandbox::instance::Execution;
use crate::sandbox::module::{Guest, LinkedModule};
use crate::sandbox::state::GuestState;
use crate::sandbox::wasi::{Capture, DISPLAY_DEVICE, Stream};
use crate::sandbox::worker::Worker;

/// The export that runs a cell, and returns its exit status.
const CELL_EXPORT: &str = "gradebox_cell";
/// A checkpoint with more pages or more growth than this is restored segment by segment as the
/// guest accesses it, so that a cell does not pay for memory that it leaves alone.
const MAX_EAGER_BYTES: usize = 1 << 20;

/// The output of a cell.
pub struct CellOutput {
    pub output: GuestOutput,
    /// The state after the cell, unless it met a limit, trapped or exited.
    pub checkpoint: Option<Checkpoint>,
}

/// Returns the offset in the linear memory of `guest` at which its heap starts.
fn get_heap_start(guest: &Guest) -> usize {
    guest.0.linear_stack_size as usize / WASM_PAGE_BYTES * WASM_PAGE_BYTES
}

fn get_memory(store: &Store<GuestState>) -> Result<Memory, Fault> {
    let memory = store.data().memory;
    memory.ok_or_else(|| Fault::from_host_error("instantiate the interpreter", "it has no memory"))
}

impl Worker<'_> {
    /// Runs `request` on `checkpoint`, in the guest of `spec`, which `guest_name` identifies.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if `checkpoint` is from another snapshot, and those of any run.
    pub(crate) fn run_cell(
        &self,
        mut spec: GuestSpec,
        guest_name: &str,
        checkpoint: &Checkpoint,
        request: &Bytes,
    ) -> Result<CellOutput, Fault> {
        spec.guest = Guest(Arc::new(LinkedModule {
            entry_points: &[],
            ..LinkedModule::clone(&spec.guest.0)
        }));
        let snapshot = self.get_or_load_pinned(&guest_name, || self.copy_snapshot_heap(&spec))?;
        if (checkpoint.snapshot_checksum).is_some_and(|checksum| checksum != snapshot.checksum) {
            let message = format!("the state is from another build of the guest {guest_name}");
            return Err(Fault::Invalid(message));
        }
        let display = Stream::Capture(Capture::with_limit(spec.limits.output));
        spec.devices.push((DISPLAY_DEVICE, display));
        spec.file_quota = Checkpoint::MAX_FILES_SIZE;
        let heap_start = get_heap_start(&spec.guest);
        let [output] = self.execute_guests([spec], async |mut execution: Execution| {
            let mut next_checkpoint = None;
            if let Ok(instance) = execution.entry_result {
                let store = &mut execution.store;
                store.data_mut().host.cell = Some(request.clone());
                match call_cell(store, instance, heap_start, checkpoint, &snapshot).await {
                    Ok((status, captured)) => {
                        execution.entry_result = Err(Halt::Exit(status).into());
                        next_checkpoint = captured;
                    }
                    Err(error) => execution.entry_result = Err(error),
                }
            }
            let output = self.finish_execution(execution)?;
            let checkpoint = next_checkpoint.filter(|_| output.result.exit_code.is_some());
            Ok(CellOutput { output, checkpoint })
        });
        output
    }

    fn copy_snapshot_heap(&self, spec: &GuestSpec) -> Result<SnapshotHeap, Fault> {
        let heap_start = get_heap_start(&spec.guest);
        let spec = GuestSpec::new(spec.guest.clone(), Vec::new(), Default::default());
        let [heap] = self.execute_guests([spec], async |execution: Execution| {
            let to_fault = |error| Fault::from_host_error("instantiate the interpreter", error);
            execution.entry_result.map_err(to_fault)?;
            let memory = get_memory(&execution.store)?.data(&execution.store);
            Ok(SnapshotHeap::new(&memory[heap_start..]))
        });
        heap
    }
}

/// Restores `checkpoint` in `instance` and calls it. Returns the cell's exit status, and the next
/// checkpoint unless the cell failed after it was denied memory.
async fn call_cell(
    store: &mut Store<GuestState>,
    instance: Instance,
    heap_start: usize,
    checkpoint: &Checkpoint,
    snapshot: &SnapshotHeap,
) -> wasmtime::Result<(i32, Option<Checkpoint>)> {
    let memory = get_memory(store).map_err(Halt::from)?;
    let function = instance.get_typed_func::<(), i32>(&mut *store, CELL_EXPORT)?;
    store.data_mut().host.restore_checkpoint(&checkpoint.host);
    let grown_bytes = checkpoint.heap_bytes.saturating_sub(snapshot.bytes.len());
    if grown_bytes > 0 {
        memory.grow(&mut *store, (grown_bytes / WASM_PAGE_BYTES) as u64)?;
    }
    let initial_heap_bytes = snapshot.bytes.len() + grown_bytes;

    // Only a pooled memory stays at its address when it grows.
    let is_lazy = store.engine().get_pooling_config().is_some()
        && checkpoint.heap.get_size_bytes().max(grown_bytes) > MAX_EAGER_BYTES;
    let lazy_memory = if is_lazy {
        let heap = checkpoint.heap.clone();
        let fill = Box::new(move |index, segment: &mut [u8]| heap.restore_segment(index, segment));
        let to_halt = |error| Halt::from(Fault::from_host_error("restore a guest's memory", error));
        Some(LazyMemory::protect(store, memory, heap_start, SEGMENT_BYTES, fill).map_err(to_halt)?)
    } else {
        (checkpoint.heap).restore_heap(&mut memory.data_mut(&mut *store)[heap_start..]);
        None
    };
    let status = function.call_async(&mut *store, ()).await?;
    let filled_ranges = lazy_memory.map(LazyMemory::finish);
    if status != 0 && store.data().limiter.was_growth_denied {
        return Ok((status, None));
    }

    let remaining_fuel = store.get_fuel()?;
    let (bytes, GuestState { host, limiter, .. }) = memory.data_and_store_mut(store);
    let heap = &mut bytes[heap_start..];
    let mut changed_start = 0;
    let mut ranges = Vec::new();
    if let Some(filled_ranges) = filled_ranges {
        // Growth may have extended the last segment, which is captured as a whole.
        changed_start = initial_heap_bytes / SEGMENT_BYTES * SEGMENT_BYTES;
        if (filled_ranges.last()).is_none_or(|range| range.end <= changed_start) {
            let index = changed_start / SEGMENT_BYTES;
            (checkpoint.heap).restore_segment(index, &mut heap[changed_start..]);
        }
        let clipped = (filled_ranges.into_iter()).map(|it| it.start..it.end.min(changed_start));
        ranges.extend(clipped.filter(|range| !range.is_empty()));
    }
    ranges.push(changed_start..heap.len());
    host.clock.set_remaining_fuel(remaining_fuel);
    let next = Checkpoint {
        host: host.create_checkpoint(checkpoint.host.seed),
        snapshot_checksum: Some(snapshot.checksum),
        heap_bytes: heap.len(),
        heap: (checkpoint.heap).capture_changes(heap, &ranges, snapshot, &limiter.group.memory)?,
    };
    Ok((status, Some(next)))
}
