// Replaces the functions of the C library that are slow in the guest. A bulk memory instruction is
// a call to the host, which is faster only for long ranges, and the library's own loops process one
// byte at a time.
//
// The compiler generates calls to these functions, so this file is excluded from link-time
// optimisation.
#include "surcharge.h"

#include <stddef.h>
#include <stdint.h>
#include <wasm_simd128.h>

#define MAX_INLINE_BYTES 256
#define NO_BUILTIN __attribute__((no_builtin))

typedef uint32_t u32 __attribute__((aligned(1), may_alias));
typedef uint64_t u64 __attribute__((aligned(1), may_alias));

// Both ends are read before either is written, so the ranges may overlap.
#define MOVE_ENDS(type)                                                                            \
    do {                                                                                           \
        type head = *(type *)from, tail = *(type *)(from + count - sizeof(type));                  \
        *(type *)to = head;                                                                        \
        *(type *)(to + count - sizeof(type)) = tail;                                               \
    } while (0)

typedef v128_t u128 __attribute__((aligned(1), may_alias));

NO_BUILTIN void *memmove(void *destination, const void *source, size_t count) {
    char *to = destination;
    const char *from = source;
    if (count < 8) {
        if (count >= 4) {
            MOVE_ENDS(u32);
        } else if (count) {
            char first = from[0], middle = from[count / 2], last = from[count - 1];
            to[0] = first, to[count / 2] = middle, to[count - 1] = last;
        }
    } else if (count <= 16) {
        MOVE_ENDS(u64);
    } else if (count <= 32) {
        MOVE_ENDS(u128);
    } else if (count <= MAX_INLINE_BYTES && (size_t)(to - from) >= count) {
        u128 tail = *(u128 *)(from + count - 16);
        for (size_t i = 0; i < count - 16; i += 16) {
            *(u128 *)(to + i) = *(u128 *)(from + i);
        }
        *(u128 *)(to + count - 16) = tail;
    } else {
        // A shift within one block, as by `list.insert`, reads and writes the same cache lines.
        int is_overlapping = (size_t)(to - from) < count || (size_t)(from - to) < count;
        charge_fuel(count * get_fuel_per_byte(count) * (is_overlapping ? 1 : 2));
        __asm__ volatile("local.get %0\nlocal.get %1\nlocal.get %2\nmemory.copy 0, 0"
                         :
                         : "r"(to), "r"(from), "r"(count)
                         : "memory");
    }
    return destination;
}

void *memcpy(void *, const void *, size_t) __attribute__((alias("memmove")));

NO_BUILTIN void *memset(void *destination, int byte, size_t count) {
    char *to = destination;
    uint64_t pattern = (uint8_t)byte * 0x0101010101010101ull;
    if (count < 4) {
        if (count) {
            to[0] = to[count / 2] = to[count - 1] = byte;
        }
    } else if (count < 8) {
        *(u32 *)to = *(u32 *)(to + count - 4) = pattern;
    } else if (count <= 16) {
        *(u64 *)to = *(u64 *)(to + count - 8) = pattern;
    } else if (count <= MAX_INLINE_BYTES) {
        for (size_t i = 0; i < count - 16; i += 16) {
            *(u128 *)(to + i) = wasm_u64x2_splat(pattern);
        }
        *(u128 *)(to + count - 16) = wasm_u64x2_splat(pattern);
    } else {
        charge_fuel(count * get_fuel_per_byte(count));
        __asm__ volatile("local.get %0\nlocal.get %1\nlocal.get %2\nmemory.fill 0"
                         :
                         : "r"(to), "r"(byte), "r"(count)
                         : "memory");
    }
    return destination;
}

// Returns a mask of the 16 bytes at `address` that equal those of `other`. Callers read up to 15
// bytes past their range, which is in bounds because heap.c never allocates the last bytes of
// memory.
static inline uint32_t match_bytes(const void *address, v128_t other) {
    return wasm_i8x16_bitmask(wasm_i8x16_eq(wasm_v128_load(address), other));
}

NO_BUILTIN int memcmp(const void *left, const void *right, size_t count) {
    const uint8_t *a = left, *b = right;
    for (size_t i = 0; i < count; i += 16) {
        uint32_t different = match_bytes(a + i, wasm_v128_load(b + i)) ^ 0xffff;
        if (different) {
            i += __builtin_ctz(different);
            return i < count ? a[i] - b[i] : 0;
        }
    }
    return 0;
}

NO_BUILTIN void *memchr(const void *start, int byte, size_t count) {
    for (size_t i = 0; i < count; i += 16) {
        uint32_t matches = match_bytes((const char *)start + i, wasm_u8x16_splat(byte));
        if (matches) {
            i += __builtin_ctz(matches);
            return i < count ? (char *)start + i : NULL;
        }
    }
    return NULL;
}

NO_BUILTIN size_t strlen(const char *text) {
    for (size_t i = 0;; i += 16) {
        uint32_t matches = match_bytes(text + i, wasm_u8x16_splat(0));
        if (matches) {
            return i + __builtin_ctz(matches);
        }
    }
}
