// Consumes fuel without doing work. `ref.null` costs 255 fuel (SURCHARGE_FUEL in
// src/sandbox/fuel_costs.rs), and Cranelift emits no code for it if its result is dropped.
#include "surcharge.h"

uint64_t pending_surcharge_fuel;

__attribute__((noinline)) void pay_pending_surcharge(void) {
#pragma clang loop unroll(disable)
    for (; pending_surcharge_fuel >= SURCHARGE_BATCH_FUEL;
         pending_surcharge_fuel -= SURCHARGE_BATCH_FUEL) {
        __asm__ volatile(".rept 256\nref.null_func\ndrop\n.endr");
    }
}
