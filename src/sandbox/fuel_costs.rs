//! The fuel costs of instructions and host calls, and the conversion between fuel and time.

use std::time::Duration;

use wasmtime::OperatorCost;

/// Nanoseconds charged for any call to the host.
pub const HOST_CALL_NANOS: u64 = 50;
/// Nanoseconds charged for each path that is resolved and each directory entry that is visited.
pub const DIRECTORY_ENTRY_NANOS: u64 = 500;
/// The number of bytes that the host copies for a charge of one nanosecond.
pub const BYTES_PER_NANOSECOND: u64 = 4;
/// For a charge of one nanosecond: the bytes of memory whose residency is measured, and the bytes
/// that are released and later faulted in again.
pub const SCANNED_BYTES_PER_NANOSECOND: u64 = 8 << 10;
pub const RELEASED_BYTES_PER_NANOSECOND: u64 = 8;
/// Nanoseconds charged for each buffer of a read or write and each subscription of a poll.
pub const ARRAY_ITEM_NANOS: u64 = 10;

/// Fuel for one simple machine instruction. A byte of a bulk copy or fill costs 1.
pub const INSTRUCTION_FUEL: u8 = 10;

/// The cost of `ref.null`, for which Cranelift emits no code if its result is dropped. A JIT compiler
/// uses it to charge for the work that compiled code saves.
pub const SURCHARGE_FUEL: u8 = u8::MAX;

/// Returns the fuel cost of each WebAssembly instruction.
pub fn get_operator_costs() -> OperatorCost {
    let mut costs = OperatorCost::new();
    macro_rules! set_each_cost {
        ($(@$proposal:ident $name:ident $({ $($field:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
            $(costs.$name = get_operator_cost(stringify!($name));)*
        };
    }
    wasmparser::for_each_operator!(set_each_cost);
    costs
}

/// Approximates the cost of `operator` in native code. Every branch has a cost, so no loop is free.
fn get_operator_cost(operator: &str) -> u8 {
    let contains_any = |parts: &[&str]| parts.iter().any(|part| operator.contains(part));
    match operator {
        "Block" | "Loop" | "Else" | "End" | "Return" | "Unreachable" | "Drop" | "Nop" => 0,
        _ if contains_any(&["Local", "Const"]) => 0,
        "Br" | "BrIf" | "If" | "I32WrapI64" | "I64ExtendI32U" => INSTRUCTION_FUEL / 2,
        "RefNull" => SURCHARGE_FUEL,
        "Call" | "ReturnCall" => 3 * INSTRUCTION_FUEL,
        "BrTable" | "CallIndirect" | "ReturnCallIndirect" => 4 * INSTRUCTION_FUEL,
        _ if contains_any(&["Div", "Rem", "Sqrt"]) => 8 * INSTRUCTION_FUEL,
        _ => INSTRUCTION_FUEL,
    }
}

/// Returns text that changes whenever a cost does.
pub fn format_fingerprint() -> String {
    format!(
        "{HOST_CALL_NANOS} {DIRECTORY_ENTRY_NANOS} {BYTES_PER_NANOSECOND} {ARRAY_ITEM_NANOS} {:?}",
        get_operator_costs()
    )
}

/// The rate at which a language's fuel corresponds to native execution time.
#[derive(Clone, Copy, Debug)]
pub struct FuelRate {
    /// The fuel that corresponds to one microsecond.
    pub fuel_per_microsecond: u64,
}

impl FuelRate {
    /// Converts `nanoseconds` to fuel, rounded up so that a sleep is never shortened.
    pub fn to_fuel(self, nanoseconds: u64) -> u64 {
        nanoseconds
            .saturating_mul(self.fuel_per_microsecond)
            .div_ceil(1000)
    }

    /// Converts `fuel` to time, rounded down.
    pub fn to_duration(self, fuel: u64) -> Duration {
        Duration::from_nanos(fuel.saturating_mul(1000) / self.fuel_per_microsecond)
    }
}
