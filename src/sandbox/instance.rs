//! Runs one guest instance, and converts its final state into a result.

use std::sync::Arc;
use std::time::Duration;

use wasmtime::{Instance, Store, ThrownException, Trap, UpdateDeadline};

use super::cause::{CAUSE_DEVICE, MAX_CAUSE_BYTES, apply_causes};
use super::cpu_account::{BACKSTOP_FACTOR, BACKSTOP_SLACK};
use super::engine;
use super::guest_spec::{GuestOutput, GuestSpec};
use super::halt::Halt;
use super::jit_budget::JitBudget;
use super::lazy_memory::LazyMemory;
use super::limiter::{GuestGroup, Limiter};
use super::memory_budget::MemoryAccount;
use super::module::Guest;
use super::pages::{self, HugePages};
use super::scheduler::DeadlockFlag;
use super::state::GuestState;
use super::wasi::{Capture, Clock, FileSelector, FileTree, Host, HostConfig, Stream};
use crate::model::{ByteSize, Fault, Limits, RunResult, StoppedBy, Termination};

/// A guest that has terminated, with its memory still allocated.
pub struct Execution {
    pub store: Store<GuestState>,
    /// The instance, if all entry points returned.
    pub entry_result: wasmtime::Result<Instance>,
    guest: Guest,
    limits: Limits,
    fetch: Vec<String>,
    fetch_selector: Option<FileSelector>,
}

impl Execution {
    /// Runs a guest until it terminates. The future is pending only while the guest blocks on a pipe.
    pub async fn run(
        mut spec: GuestSpec,
        group: GuestGroup,
        deadlock: DeadlockFlag,
    ) -> Result<Self, Fault> {
        let (guest, limits) = (spec.guest.clone(), spec.limits);
        let fetch = std::mem::take(&mut spec.fetch);
        let fetch_selector = spec.fetch_selector.take();
        if guest.has_runtime() {
            let cause = Capture::with_head_and_tail(ByteSize(MAX_CAUSE_BYTES as u64));
            spec.devices.push((CAUSE_DEVICE, Stream::Capture(cause)));
        }
        let engine = guest.0.instance.module().engine();
        let mut limiter = Limiter::new(
            group,
            &limits,
            spec.repeated_time_limit,
            guest.0.idle_memory_bytes,
            engine.get_max_wasm_stack(),
        );
        // Outside the pool, a memory that grows is copied, which touches every page.
        if cfg!(target_os = "linux") && engine.get_pooling_config().is_some() {
            limiter.lazy_memory = spec.lazy_memory_start.map(LazyMemory::new);
        }
        let state = GuestState {
            host: create_host(spec, limiter.group.memory.clone())?,
            memory: None,
            deadlock,
            limiter,
            jit_budget: JitBudget::default(),
        };
        let mut store = Store::new(engine, state);
        store.limiter(|state| &mut state.limiter);
        store.set_epoch_deadline(0);
        store.epoch_deadline_callback(|mut store| {
            let GuestState { host, limiter, .. } = store.data_mut();
            limiter.extend_time_limit(host.clock.get_limit());
            limiter.on_epoch()?;
            Ok(UpdateDeadline::Continue(1))
        });
        let entry_result = call_entry_points(&mut store, &guest).await;
        Ok(Self {
            store,
            entry_result,
            guest,
            limits,
            fetch,
            fetch_selector,
        })
    }

    /// Frees the guest's memory and returns its result and output.
    pub fn finish(self) -> Result<GuestOutput, Fault> {
        let Self {
            mut store,
            entry_result,
            guest,
            limits,
            fetch,
            fetch_selector,
        } = self;
        let remaining_fuel = store
            .get_fuel()
            .map_err(|error| Fault::from_host_error("read the fuel", error))?;
        let has_full_stack = store.engine().get_max_wasm_stack() == engine::MAX_WASM_STACK_BYTES;
        let has_returned = entry_result.is_ok();
        let has_touched_too_much = store.data_mut().limiter.record_memory_peak().is_err();
        let stack_overrun = store.data().limiter.find_stack_overrun();
        store.data().limiter.huge_pages.disable();
        if let Some(memory) = store.data().memory {
            pages::discard_pages_periodically(memory.data_mut(&mut store));
        }
        let GuestState {
            mut host, limiter, ..
        } = store.into_data();
        host.clock.set_remaining_fuel(remaining_fuel);

        // How far such a guest got depends on when the epochs passed, so none of that is reported.
        if has_touched_too_much {
            (limiter.group.cpu).credit_run(Duration::ZERO, limiter.cpu_time);
            return Ok(GuestOutput {
                result: RunResult {
                    memory: limits.memory.0,
                    ..convert_halt(&Halt::TouchedMemory, &limits)
                },
                captured: Vec::new(),
                needs_variant: false,
                has_returned,
            });
        }
        (limiter.group.cpu).credit_run(host.clock.get_elapsed_time(), limiter.cpu_time);

        let halt = (entry_result.as_ref().err()).and_then(|error| error.downcast_ref());
        if let Some(Halt::Fault(fault)) = halt {
            return Err(fault.clone());
        }
        // A run that the backstop stops is charged its whole limit, like any other timeout.
        let time = match halt {
            Some(Halt::CpuBackstop) => limits.time.max(host.clock.get_limit()),
            _ => host.clock.get_elapsed_time(),
        };
        let mut result = match entry_result {
            _ if stack_overrun.is_some() => convert_halt(&Halt::StackMemory, &limits),
            // Fuel is checked only at loops and calls, so a guest can finish after running out.
            _ if remaining_fuel == 0 => convert_halt(&Halt::OutOfFuel, &limits),
            Ok(_) => convert_halt(&Halt::Exit(0), &limits),
            Err(error) => match (error.downcast_ref(), error.downcast_ref()) {
                (Some(halt), _) => convert_halt(halt, &limits),
                (_, Some(Trap::StackOverflow)) if !has_full_stack => {
                    return Err(Fault::from_host_error(
                        "give a guest its stack",
                        "address space is limited",
                    ));
                }
                (_, Some(trap)) => convert_trap(*trap),
                _ if error.is::<ThrownException>() => RunResult {
                    message: Some("an exception was not caught".into()),
                    ..RunResult::from_termination(Termination::Trapped)
                },
                // The initial memory or the heap of exceptions exceeded the limit.
                _ if limiter.was_growth_denied => RunResult::from_termination(Termination::Trapped),
                _ => return Err(Fault::from_host_error("run a guest", error)),
            },
        };
        result.fuel = host.clock.get_consumed_fuel();
        result.time = time.as_secs_f64();
        result.memory = stack_overrun.unwrap_or(limiter.memory_bytes);
        let fetch_file = |name: String| {
            Some((
                host.read_file(&guest.resolve_in_working_directory(&name))?,
                name,
            ))
        };
        result.files = fetch
            .into_iter()
            .filter_map(fetch_file)
            .map(|(data, name)| (name, data))
            .collect();
        if let Some(selector) = fetch_selector {
            selector.add_selected_files(&mut result.files, host.list_files());
        }
        let captured;
        (result.stdout, result.stderr, captured) = host.into_output();

        let records = captured.iter().find(|(name, _)| *name == CAUSE_DEVICE);
        let records = records.map_or(&[][..], |(_, records)| records);
        let needs_variant = apply_causes(&mut result, records, limiter.was_growth_denied, &limits);
        Ok(GuestOutput {
            result,
            captured,
            needs_variant,
            has_returned,
        })
    }
}

fn create_host(spec: GuestSpec, memory: Arc<MemoryAccount>) -> Result<Host, Fault> {
    let module = &spec.guest.0;
    let mut tree = FileTree::new(
        module.archive.clone(),
        module.working_directory,
        spec.file_quota,
        memory.clone(),
    );
    tree.add_initial_entries(spec.files, spec.mounts)?;
    Ok(Host::new(HostConfig {
        clock: Clock::new(module.fuel_rate, spec.limits.time, spec.shared_clock),
        tree,
        memory,
        args: spec.args,
        seed: spec.seed,
        stdin: spec.stdin,
        stdout: spec.stdout,
        devices: spec.devices,
        report_listener: spec.report_listener,
        call_handler: spec.call_handler,
    }))
}

async fn call_entry_points(
    store: &mut Store<GuestState>,
    guest: &Guest,
) -> wasmtime::Result<Instance> {
    (store.data().limiter.group.memory).charge(guest.0.private_bytes)?;
    let fuel = store.data().host.clock.get_remaining_fuel();
    // Initialising memory costs fuel on systems that copy it, which must not affect results.
    store.set_fuel(if guest.0.has_start { fuel } else { u64::MAX })?;
    let instance = guest.0.instance.instantiate_async(&mut *store).await?;
    if !guest.0.has_start {
        store.set_fuel(fuel)?;
    }
    if let Some(memory) = instance.get_memory(&mut *store, "memory") {
        store.data_mut().memory = Some(memory);
        let is_pooled = store.engine().get_pooling_config().is_some();
        let address = memory.data_ptr(&*store).addr();
        let max_size_in_place = match is_pooled {
            true => usize::MAX,
            false => memory.data_size(&*store) + engine::MAX_IN_PLACE_GROWTH_BYTES,
        };
        let stacks = &mut store.data_mut().limiter.stacks;
        stacks.locate_linear_stack(address, guest.0.linear_stack_size, max_size_in_place);
        if let Some(lazy_memory) = &mut store.data_mut().limiter.lazy_memory {
            lazy_memory.locate_memory(address);
        } else if is_pooled {
            let pages = HugePages::for_slot(memory.data_ptr(&*store), guest.0.idle_memory_bytes);
            store.data_mut().limiter.huge_pages = pages;
        }
    }
    for entry_point in guest.0.entry_points {
        let function = instance.get_typed_func::<(), ()>(&mut *store, entry_point)?;
        function.call_async(&mut *store, ()).await?;
    }
    Ok(instance)
}

fn convert_halt(halt: &Halt, limits: &Limits) -> RunResult {
    let (termination, message) = match halt {
        Halt::Exit(status) => {
            let exit_code = Some(*status);
            return RunResult {
                exit_code,
                ..RunResult::from_termination(Termination::Exited)
            };
        }
        Halt::OutOfFuel => (
            Termination::TimeLimit,
            format!("{halt} of {:?}", limits.time),
        ),
        Halt::CpuBackstop => (
            Termination::TimeLimit,
            format!(
                "{halt}: the backstop is {BACKSTOP_FACTOR} times --time-limit ({:?}) for a run and \
                 --sample-time-limit ({:?}) for a sample, plus {BACKSTOP_SLACK:?}",
                limits.time, limits.sample_time
            ),
        ),
        Halt::TouchedMemory => (
            Termination::MemoryLimit,
            format!("{halt} of {}", limits.memory),
        ),
        Halt::StackMemory => (
            Termination::MemoryLimit,
            format!("{halt} of {} (--memory-limit)", limits.memory),
        ),
        Halt::Deadline | Halt::Deadlock => (Termination::TimeLimit, halt.to_string()),
        Halt::OutputLimit => (
            Termination::OutputLimit,
            format!("{halt} of {}", limits.output),
        ),
        Halt::InvalidPointer | Halt::Fault(_) => (Termination::Trapped, halt.to_string()),
    };
    RunResult {
        message: Some(message),
        stopped_by: match halt {
            Halt::Deadline | Halt::CpuBackstop => Some(StoppedBy::Deadline),
            Halt::StackMemory => Some(StoppedBy::NativeStack),
            _ => None,
        },
        ..RunResult::from_termination(termination)
    }
}

fn convert_trap(trap: Trap) -> RunResult {
    RunResult {
        message: Some(trap.to_string()),
        stopped_by: (trap == Trap::StackOverflow).then_some(StoppedBy::NativeStack),
        ..RunResult::from_termination(Termination::Trapped)
    }
}
