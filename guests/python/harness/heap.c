// Implements sbrk for malloc. Each memory.grow costs the host system calls, so memory grows in
// increasing steps, and the snapshot includes a reserve.
#include "harness.h"
#include "surcharge.h"

#include <gradebox_fast.h>
#include <malloc.h>

#define PAGE_BYTES 65536
// The functions in libc.c read whole vectors, and so may read past the end of a block.
#define OVERREAD_BYTES 16
#define MAX_HOLE_BYTES (1 << 20)
// The free lists are not flushed until this many more arenas exist, which a small test never needs.
#define EXTRA_ARENA_COUNT 4

// Linux takes a page fault, and clears the page, for each 4 KiB that a heap grows.
#define FUEL_PER_HEAP_BYTE 20

static uint64_t heap_start, heap_break, snapshot_heap_break;

static uint64_t get_memory_end(void) {
    return (uint64_t)__builtin_wasm_memory_size(0) * PAGE_BYTES;
}

static int grow_memory(uint64_t bytes) {
    return __builtin_wasm_memory_grow(0, (bytes + PAGE_BYTES - 1) / PAGE_BYTES) != SIZE_MAX;
}

static size_t count_free_blocks(size_t class) {
    size_t count = 0;
    for (void **block = _PyBlock_Lists[class]; block; block = *block) {
        count++;
    }
    return count;
}

// Leaks the free space between the snapshot's objects, so that a test's allocations are contiguous
// and dirty few pages. Each size class keeps one empty pool.
void fill_heap_holes(void) {
    for (size_t class = 1; class < _PyBlock_CLASSES; class++) {
        size_t blocks_per_pool = (POOL_SIZE - POOL_OVERHEAD) / (8 * class);
        void *block;
        do {
            _PyBlock_Lists[class] = NULL;
            block = PyObject_Malloc(8 * class);
        } while (block && count_free_blocks(class) + 1 < blocks_per_pool);
        PyObject_Free(block);
    }
    _PyBlock_UntidiedArenas =
        _PyInterpreterState_GET()->obmalloc->mgmt.narenas_currently_allocated + EXTRA_ARENA_COUNT;
    void *top = malloc(MAX_HOLE_BYTES);
    for (size_t size = MAX_HOLE_BYTES / 2; size > SMALL_REQUEST_THRESHOLD; size /= 2) {
        void *volatile block;
        while ((block = malloc(size)) && block < top) {
        }
        free(block);
    }
    free(top);
}

size_t get_heap_growth(void) { return heap_break - snapshot_heap_break; }

void reserve_heap(size_t bytes) {
    snapshot_heap_break = heap_break;
    uint64_t available = get_memory_end() - heap_break;
    if (available < bytes) {
        grow_memory(bytes - available);
    }
}

void *sbrk(intptr_t increment) {
    if (!heap_start) {
        heap_start = heap_break = get_memory_end();
    }
    uint64_t start = heap_break, end = start + (size_t)increment;
    if (end + OVERREAD_BYTES > get_memory_end()) {
        uint64_t needed = end + OVERREAD_BYTES - get_memory_end();
        // Near the memory limit the larger step fails, but the exact amount may still fit.
        if (!grow_memory(Py_MAX(needed, (start - heap_start) / 16)) && !grow_memory(needed)) {
            errno = ENOMEM;
            return (void *)-1;
        }
    }
    charge_fuel((end - start) * FUEL_PER_HEAP_BYTE);
    heap_break = end;
    return (void *)(uintptr_t)start;
}

// Allocates until a new block follows `block`, then frees every allocation, which leaves free space
// at the top of the heap.
static void extend_heap_after(void *block, size_t bytes) {
    void **allocations = NULL, **last;
    while ((void *)allocations < block && (last = malloc(bytes))) {
        *(void *volatile *)last = allocations;
        allocations = last;
    }
    while ((last = allocations)) {
        allocations = *last;
        free(last);
    }
}

void *__real_realloc(void *block, size_t size);

// The C library's realloc never grows the heap to extend its last block: it copies the block. A
// list or a string could then reach only half of the memory limit, whereas on Linux it grows in
// place.
void *__wrap_realloc(void *block, size_t size) {
    if (size > MAX_HOLE_BYTES && block &&
        (uint64_t)(uintptr_t)block + size + PAGE_BYTES > heap_break) {
        size_t usable_size = malloc_usable_size(block);
        if (usable_size < size && usable_size > size / 2) {
            extend_heap_after(block, Py_MAX(size - usable_size + PAGE_BYTES, size / 16));
        }
    }
    return __real_realloc(block, size);
}
