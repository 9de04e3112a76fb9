//! The WASI calls for arguments, clocks, sleep and random bytes, and the host's own calls.

use std::time::Duration;

use rand_chacha::rand_core::Rng;
use wasmtime_wasi::p1::types::{
    Clockid, Errno, Event, EventFdReadwrite, Eventrwflags, Eventtype, Subclockflags, Subscription,
    SubscriptionU,
};

use super::call::Call;
use super::clock::to_nanos;
use super::error::WasiResult;
use crate::native;
use crate::sandbox::fuel_costs;
use crate::sandbox::lazy_memory::WASM_PAGE_BYTES;

/// The start time of every run, and the timestamp of every file: 2025-01-01 00:00 UTC.
pub const START_TIME: Duration = Duration::from_secs(1_735_689_600);
/// The initial value of the monotonic clock. It is later than any reading in a snapshot.
const INITIAL_UPTIME: Duration = Duration::from_secs(1000);
/// The maximum number of subscriptions in one poll.
const MAX_SUBSCRIPTIONS: u32 = 4096;

impl Call<'_> {
    pub fn args_sizes_get(&mut self, count: u32, size: u32) -> WasiResult {
        let args = &self.host.args;
        self.memory.write(count, args.len() as u32)?;
        self.memory.write(
            size,
            args.iter().map(|arg| arg.len() as u32 + 1).sum::<u32>(),
        )
    }

    pub fn args_get(&mut self, pointers: u32, mut buffer: u32) -> WasiResult {
        for (index, arg) in (0..).zip(&self.host.args) {
            self.memory.write_element(pointers, index, buffer)?;
            let length = arg.len() as u32 + 1;
            let bytes = self
                .memory
                .get_charged_slice(buffer, length, &mut self.host.clock)?;
            bytes[..arg.len()].copy_from_slice(arg.as_bytes());
            bytes[arg.len()] = 0;
            buffer = buffer.wrapping_add(length);
        }
        Ok(())
    }

    pub fn environ_sizes_get(&mut self, count: u32, size: u32) -> WasiResult {
        self.memory.write(count, 0u32)?;
        self.memory.write(size, 0u32)
    }

    fn read_clock(&self, id: Clockid) -> u64 {
        let clock = &self.host.clock;
        let (peer, earlier) = (clock.get_peer_reading(), self.host.earlier_time);
        let elapsed = clock.get_elapsed_time() + peer.elapsed + earlier.elapsed;
        to_nanos(match id {
            Clockid::Realtime => START_TIME + elapsed,
            Clockid::Monotonic => INITIAL_UPTIME + elapsed,
            Clockid::ProcessCputimeId | Clockid::ThreadCputimeId => {
                clock.get_cpu_time() + peer.cpu_time + earlier.cpu_time
            }
        })
    }

    pub fn clock_res_get(&mut self, id: u32, result_address: u32) -> WasiResult {
        Clockid::try_from(id as i32)?;
        self.memory.write(result_address, 1u64)
    }

    pub fn clock_time_get(&mut self, id: u32, result_address: u32) -> WasiResult {
        self.memory.write(
            result_address,
            self.read_clock(Clockid::try_from(id as i32)?),
        )
    }

    /// Passes a test runner's record to the guest's report listener.
    pub fn send_report(&mut self, record: u32, length: u32) -> WasiResult {
        let host = &mut *self.host;
        let listener = host.report_listener.as_ref().ok_or(Errno::Nosys)?;
        listener(
            self.memory
                .get_charged_slice(record, length, &mut host.clock)?,
        );
        Ok(())
    }

    /// Frees the `length` bytes at `address`, which are whole WebAssembly pages. Their contents are
    /// then unspecified.
    pub fn release_memory(&mut self, address: u32, length: u32) -> WasiResult {
        let scan_nanos = self.memory.0.len() as u64 / fuel_costs::SCANNED_BYTES_PER_NANOSECOND;
        let fault_nanos = u64::from(length) / fuel_costs::RELEASED_BYTES_PER_NANOSECOND;
        self.host.clock.charge_nanos(scan_nanos + fault_nanos)?;
        if !(address | length).is_multiple_of(WASM_PAGE_BYTES as u32) {
            return Err(Errno::Inval.into());
        }
        native::discard_pages(self.memory.get_slice(address, length)?);
        Ok(())
    }

    pub fn random_get(&mut self, buffer: u32, length: u32) -> WasiResult {
        let bytes = self
            .memory
            .get_charged_slice(buffer, length, &mut self.host.clock)?;
        self.host.random.fill_bytes(bytes);
        Ok(())
    }

    /// Every descriptor is always ready, so this sleeps only if all subscriptions are to clocks.
    pub fn poll_oneoff(
        &mut self,
        subscriptions: u32,
        events: u32,
        count: u32,
        result_address: u32,
    ) -> WasiResult {
        if !(1..=MAX_SUBSCRIPTIONS).contains(&count) {
            return Err(Errno::Inval.into());
        }
        self.host
            .clock
            .charge_nanos(fuel_costs::ARRAY_ITEM_NANOS * u64::from(count))?;
        let mut pending_events = Vec::new();
        for index in 0..count {
            let Subscription { userdata, u } = self.memory.read_element(subscriptions, index)?;
            let (type_, delay) = match &u {
                SubscriptionU::Clock(clock) => {
                    let is_absolute = clock
                        .flags
                        .contains(Subclockflags::SUBSCRIPTION_CLOCK_ABSTIME);
                    let start_nanos = if is_absolute {
                        self.read_clock(clock.id)
                    } else {
                        0
                    };
                    (Eventtype::Clock, clock.timeout.saturating_sub(start_nanos))
                }
                SubscriptionU::FdRead(_) => (Eventtype::FdRead, 0),
                SubscriptionU::FdWrite(_) => (Eventtype::FdWrite, 0),
            };
            if let SubscriptionU::FdRead(file) | SubscriptionU::FdWrite(file) = u {
                self.check_open(file.file_descriptor.into())?;
            }
            let nbytes = u64::from(type_ != Eventtype::Clock);
            let fd_readwrite = EventFdReadwrite {
                nbytes,
                flags: Eventrwflags::empty(),
            };
            pending_events.push((
                delay,
                Event {
                    userdata,
                    error: Errno::Success,
                    type_,
                    fd_readwrite,
                },
            ));
        }
        let min_delay = pending_events
            .iter()
            .map(|(delay, _)| *delay)
            .min()
            .unwrap_or(0);
        self.host.clock.sleep(min_delay)?;
        let mut ready_count = 0;
        for (_, event) in pending_events
            .into_iter()
            .filter(|(delay, _)| *delay == min_delay)
        {
            self.memory.write_element(events, ready_count, event)?;
            ready_count += 1;
        }
        self.memory.write(result_address, ready_count)
    }
}
