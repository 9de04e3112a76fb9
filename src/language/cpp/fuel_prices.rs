//! What C and C++ programs are charged, so that their time approximates that of `g++ -O2`.
//!
//! The sandbox charges about the same for each instruction. A processor runs several arithmetic
//! instructions in a cycle, and spends most of its time on memory accesses and branches. So the
//! rate here is that of arithmetic, and the lowering pass adds a surcharge to the other instructions.

use wasm_encoder::{Function, HeapType};
use wasmparser::Operator;

use crate::sandbox::{FuelRate, INSTRUCTION_FUEL, SURCHARGE_FUEL};

pub const FUEL_RATE: FuelRate = FuelRate {
    fuel_per_microsecond: 95_000,
};

/// The surcharge for a load or a store, beyond the cost of converting its address.
pub const MEMORY_ACCESS_SURCHARGE: usize = 1;

/// Returns the surcharge for `operator`, in arithmetic instructions.
pub fn get_surcharge(operator: &Operator<'_>) -> usize {
    use Operator::*;
    match operator {
        F64Add | F64Sub | F64Mul | F32Add | F32Sub | F32Mul => 1,
        BrIf { .. } | If { .. } | BrTable { .. } => 3,
        Call { .. } | CallIndirect { .. } => 6,
        I32DivS | I32DivU | I32RemS | I32RemU | F64Div | F64Sqrt | F32Div | F32Sqrt => 10,
        I64DivS | I64DivU | I64RemS | I64RemU => 30,
        Throw { .. } => 10_000,
        _ => 0,
    }
}

/// Appends code that costs as much as `count` arithmetic instructions. Its result is unused, so
/// Cranelift emits no machine code for it.
pub fn append_surcharge(function: &mut Function, count: usize) {
    let (fuel, mut code) = (
        count * usize::from(INSTRUCTION_FUEL),
        function.instructions(),
    );
    for _ in 0..fuel / usize::from(SURCHARGE_FUEL) {
        code.ref_null(HeapType::FUNC).drop();
    }
    let remaining_count = fuel % usize::from(SURCHARGE_FUEL) / usize::from(INSTRUCTION_FUEL);
    if remaining_count > 0 {
        code.i32_const(0);
        for _ in 0..remaining_count {
            code.i32_eqz();
        }
        code.drop();
    }
}
