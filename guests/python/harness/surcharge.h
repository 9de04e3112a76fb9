// Charges fuel for work that takes native CPython longer than its instructions here suggest.
#pragma once

#include <stdint.h>

// Fuel is charged in multiples of this, and the rest is carried over.
#define SURCHARGE_BATCH_FUEL (256 * 255)

extern uint64_t pending_surcharge_fuel;
void pay_pending_surcharge(void);

static inline void charge_fuel(uint64_t fuel) {
    if ((pending_surcharge_fuel += fuel) >= SURCHARGE_BATCH_FUEL) {
        pay_pending_surcharge();
    }
}

#define L1_CACHE_BYTES (32 << 10)
#define L2_CACHE_BYTES (1 << 20)
#define L3_CACHE_BYTES (16 << 20)

// A bulk instruction costs 1 fuel a byte, which is the speed of the L1 cache. Returns the further
// fuel for each byte that is read or written, at the speed of the level that holds `span` bytes.
static inline uint64_t get_fuel_per_byte(uint64_t span) {
    return span < L1_CACHE_BYTES ? 0 : span < L2_CACHE_BYTES ? 1 : span < L3_CACHE_BYTES ? 2 : 5;
}
