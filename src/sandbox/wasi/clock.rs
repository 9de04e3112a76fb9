//! A guest's virtual time: the fuel that it has consumed, plus the time that it has slept.

use std::time::Duration;

use crate::model::{Fuel, Limits};
use crate::sandbox::fuel_costs::{self, FuelRate};
use crate::sandbox::halt::Halt;
use crate::sandbox::shared_clock::{ClockReading, SharedClock};

/// A copy of the store's fuel, which the host updates around each call.
pub struct Clock {
    fuel_rate: FuelRate,
    fuel_limit: u64,
    remaining_fuel: u64,
    sleep_fuel: u64,
    shared: Option<SharedClock>,
}

impl Clock {
    pub fn new(fuel_rate: FuelRate, limit: Duration, shared: Option<SharedClock>) -> Self {
        let fuel_limit = fuel_rate.to_fuel(to_nanos(limit.min(Limits::MAX_TIME)));
        Self {
            fuel_rate,
            fuel_limit,
            remaining_fuel: fuel_limit,
            sleep_fuel: 0,
            shared,
        }
    }

    pub fn get_remaining_fuel(&self) -> u64 {
        self.remaining_fuel
    }

    pub fn set_remaining_fuel(&mut self, remaining_fuel: u64) {
        self.remaining_fuel = remaining_fuel.min(self.fuel_limit);
    }

    /// Returns the fuel consumed by execution, excluding sleep.
    pub fn get_consumed_fuel(&self) -> Fuel {
        Fuel(self.fuel_limit - self.remaining_fuel - self.sleep_fuel)
    }

    /// Returns the execution time plus the sleep time.
    pub fn get_elapsed_time(&self) -> Duration {
        self.fuel_rate
            .to_duration(self.fuel_limit - self.remaining_fuel)
    }

    pub(super) fn convert_to_time(&self, fuel: u64) -> Duration {
        self.fuel_rate.to_duration(fuel)
    }

    /// Returns the execution time.
    pub fn get_cpu_time(&self) -> Duration {
        self.fuel_rate.to_duration(self.get_consumed_fuel().0)
    }

    /// Returns the elapsed time at which the guest runs out of fuel.
    pub fn get_limit(&self) -> Duration {
        self.fuel_rate.to_duration(self.fuel_limit)
    }

    /// Returns the reading of the guest that shares this clock, or zero if there is none.
    pub(super) fn get_peer_reading(&self) -> ClockReading {
        (self.shared.as_ref()).map_or_else(ClockReading::default, SharedClock::get_peer_reading)
    }

    /// Publishes this guest's reading to its shared clock, and applies any new limit from it.
    pub fn sync_shared_clock(&mut self) {
        let Some(shared) = &self.shared else {
            return;
        };
        let reading = ClockReading {
            elapsed: self.get_elapsed_time(),
            cpu_time: self.get_cpu_time(),
            fuel: self.get_consumed_fuel(),
        };
        if let Some(limit) = shared.publish_reading(reading) {
            let used_fuel = self.fuel_limit - self.remaining_fuel;
            self.fuel_limit = self.fuel_rate.to_fuel(to_nanos(limit)).max(used_fuel);
            self.remaining_fuel = self.fuel_limit - used_fuel;
        }
    }

    /// Charges `nanoseconds` for work that the host is about to do.
    pub(super) fn charge_nanos(&mut self, nanoseconds: u64) -> Result<(), Halt> {
        self.remaining_fuel = self
            .remaining_fuel
            .saturating_sub(self.fuel_rate.to_fuel(nanoseconds));
        if self.remaining_fuel == 0 {
            Err(Halt::OutOfFuel)
        } else {
            Ok(())
        }
    }

    /// Charges for copying `byte_count` bytes.
    pub(super) fn charge_bytes(&mut self, byte_count: u64) -> Result<(), Halt> {
        self.charge_nanos(byte_count / fuel_costs::BYTES_PER_NANOSECOND)
    }

    /// Advances the clock by `nanoseconds`, without blocking.
    pub(super) fn sleep(&mut self, nanoseconds: u64) -> Result<(), Halt> {
        let previous_fuel = self.remaining_fuel;
        let result = self.charge_nanos(nanoseconds);
        self.sleep_fuel += previous_fuel - self.remaining_fuel;
        result
    }
}

pub(super) fn to_nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}
