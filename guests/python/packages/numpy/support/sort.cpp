// A radix sort for long arrays, in place of the vector sorts that numpy has for x86.
#include <stdlib.h>
#include <string.h>

#include "hooks.h"

namespace {

constexpr int BITS = 11, BUCKETS = 1 << BITS;
// Below MIN_ITEMS a comparison sort is faster. Above MAX_BYTES the temporary buffer could exceed a
// memory limit that the program meets natively.
constexpr int64_t MIN_ITEMS = 1024, MAX_BYTES = 32 << 20;

// Maps a number's bits to an unsigned key with the same ordering.
template <typename U> struct Order {
    static constexpr U SIGN_BIT = U(1) << (8 * sizeof(U) - 1);
    U always, if_negative;
    U key(U bits) const { return bits ^ always ^ (bits & SIGN_BIT ? if_negative : 0); }
};

template <typename U> bool sort(U *items, size_t count, bool is_signed, bool is_real) {
    constexpr U SIGN_BIT = Order<U>::SIGN_BIT;
    constexpr U INFINITE = sizeof(U) == 8 ? U(0x7ff0000000000000) : U(0x7f800000);
    const Order<U> order{is_signed ? SIGN_BIT : U(0), is_real ? U(~SIGN_BIT) : U(0)};
    U min_key = ~U(0), max_key = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        U key = order.key(items[i]);
        if (is_real && (items[i] & ~SIGN_BIT) > INFINITE) {
            return false;
        }
        is_sorted &= key >= max_key;
        min_key = key < min_key ? key : min_key;
        max_key = key > max_key ? key : max_key;
    }
    if (is_sorted) {
        return true;
    }
    U *buffer = static_cast<U *>(malloc(count * sizeof(U)));
    if (!buffer) {
        return false;
    }
    U *from = items, *to = buffer;
    for (unsigned shift = 0; shift < 8 * sizeof(U) && (max_key - min_key) >> shift; shift += BITS) {
        auto digit = [&](U bits) { return size_t((order.key(bits) - min_key) >> shift) % BUCKETS; };
        size_t next[BUCKETS] = {};
        for (size_t i = 0; i < count; i++) {
            next[digit(from[i])]++;
        }
        for (size_t bucket = 0, start = 0; bucket < BUCKETS; bucket++) {
            start += next[bucket];
            next[bucket] = start - next[bucket];
        }
        for (size_t i = 0; i < count; i++) {
            to[next[digit(from[i])]++] = from[i];
        }
        U *written = to;
        to = from;
        from = written;
    }
    if (from != items) {
        memcpy(items, from, count * sizeof(U));
    }
    free(buffer);
    return true;
}

} // namespace

int sort_by_digits(void *items, int64_t count, int item_bytes, int is_signed, int is_real) {
    if (count < MIN_ITEMS || count * item_bytes > MAX_BYTES) {
        return 0;
    }
    switch (item_bytes) {
    case 4:
        return sort(static_cast<uint32_t *>(items), count, is_signed, is_real);
    case 8:
        return sort(static_cast<uint64_t *>(items), count, is_signed, is_real);
    default:
        return 0;
    }
}
