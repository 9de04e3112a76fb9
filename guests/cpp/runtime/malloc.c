// The allocator. Its chunks have the sizes of glibc's, so a program needs as much memory as on Linux.
//
// A chunk is a size word and a payload. A free chunk is in a list by size, and its size is repeated
// in its last word so that the next chunk can merge with it. A small chunk is first cached, unmerged.
#include <errno.h>
#include <malloc.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "wasi.h"

#define WORD_BYTES 8ul
#define ALIGNMENT 16ul
#define MIN_CHUNK_BYTES 32ul
#define MAX_CACHED_CHUNK_BYTES 1040ul
#define MAX_ALLOCATION_BYTES (1ul << 32)
#define MAX_GROWTH_STEP_BYTES (2ul << 20)
// As glibc's threshold for `mmap`, the size from which a freed chunk is returned to the host rises
// to that of each such chunk, up to a maximum.
#define MIN_RELEASE_THRESHOLD_BYTES (256ul << 10)
#define MAX_RELEASE_THRESHOLD_BYTES (32ul << 20)
enum { IS_FREE = 1, IS_PREVIOUS_FREE = 2, BIN_COUNT = 64, MAX_SEARCHED_CHUNKS = 16 };

typedef struct Chunk {
  size_t size_and_flags;
  // In a cached chunk `previous` is `&cache`, which detects a double free.
  struct Chunk *next, *previous;
} Chunk;

extern char __heap_base[];
static Chunk *cache[MAX_CACHED_CHUNK_BYTES / ALIGNMENT + 1], *bins[BIN_COUNT];
static uint64_t occupied_bins;
static size_t cached_bytes, release_threshold = MIN_RELEASE_THRESHOLD_BYTES;
// The memory from `top` on has no chunks, and that from `max_top` on is still zero.
static char *top = __heap_base + WORD_BYTES, *max_top = __heap_base + WORD_BYTES, *memory_end;

static size_t get_size(const Chunk *chunk) { return chunk->size_and_flags & -ALIGNMENT; }
static Chunk *add_offset(void *start, ptrdiff_t bytes) { return (Chunk *)((char *)start + bytes); }
static Chunk *get_chunk(void *payload) { return add_offset(payload, -WORD_BYTES); }
static bool is_top(const Chunk *chunk) { return (char *)chunk == top; }

static size_t to_chunk_size(size_t payload_size) {
  if (payload_size > MAX_ALLOCATION_BYTES) payload_size = MAX_ALLOCATION_BYTES;
  size_t size = __builtin_align_up(payload_size + WORD_BYTES, ALIGNMENT);
  return size < MIN_CHUNK_BYTES ? MIN_CHUNK_BYTES : size;
}

// There are two bins for each power of two.
static int get_bin_index(size_t size) {
  int exponent = 63 - __builtin_clzl(size);
  return 2 * (exponent - 5) + (size >> (exponent - 1) & 1);
}

static void unlink_chunk(Chunk *chunk) {
  int index = get_bin_index(get_size(chunk));
  if (chunk->next) chunk->next->previous = chunk->previous;
  if (chunk->previous) chunk->previous->next = chunk->next;
  else if (!(bins[index] = chunk->next)) occupied_bins &= ~(1ul << index);
}

// Merges the allocated `chunk` with its free neighbours, and puts it in a bin or back into the top.
static void merge_chunk(Chunk *chunk) {
  Chunk *end = add_offset(chunk, get_size(chunk));
  bool is_previous_free = chunk->size_and_flags & IS_PREVIOUS_FREE;
  chunk->size_and_flags |= IS_FREE;
  if (is_previous_free) unlink_chunk(chunk = add_offset(chunk, -((size_t *)chunk)[-1]));
  if (is_top(end)) {
    top = (char *)chunk;
    return;
  }
  if (end->size_and_flags & IS_FREE) unlink_chunk(end), end = add_offset(end, get_size(end));
  size_t size = (char *)end - (char *)chunk;
  int index = get_bin_index(size);
  *chunk = (Chunk){size | IS_FREE, bins[index]};
  if (chunk->next) chunk->next->previous = chunk;
  bins[index] = chunk, occupied_bins |= 1ul << index;
  ((size_t *)end)[-1] = size, end->size_and_flags |= IS_PREVIOUS_FREE;
}

// Shrinks the allocated `chunk` to `size`, if the rest can be a chunk.
static void trim_chunk(Chunk *chunk, size_t size) {
  size_t rest_size = get_size(chunk) - size;
  if (rest_size < MIN_CHUNK_BYTES) return;
  chunk->size_and_flags -= rest_size;
  add_offset(chunk, size)->size_and_flags = rest_size;
  merge_chunk(add_offset(chunk, size));
}

// A free chunk is never the last one, so it has a successor.
static void claim_chunk(Chunk *chunk) {
  unlink_chunk(chunk);
  chunk->size_and_flags &= ~IS_FREE;
  add_offset(chunk, get_size(chunk))->size_and_flags &= ~IS_PREVIOUS_FREE;
}

static Chunk *take_from_bins(size_t size) {
  int index = get_bin_index(size);
  if (!(occupied_bins >> index)) return NULL;
  Chunk *chunk = bins[index];
  for (int count = 1; chunk && get_size(chunk) < size; count++)
    chunk = count < MAX_SEARCHED_CHUNKS ? chunk->next : NULL;
  uint64_t larger_bins = occupied_bins & -2ul << index;
  if (!chunk && !larger_bins) return NULL;
  if (!chunk) chunk = bins[__builtin_ctzl(larger_bins)];
  claim_chunk(chunk);
  trim_chunk(chunk, size);
  return chunk;
}

static void flush_cache(void) {
  for (size_t index = 0; index < sizeof cache / sizeof *cache; index++)
    for (Chunk *chunk; (chunk = cache[index]); merge_chunk(chunk)) cache[index] = chunk->next;
  cached_bytes = 0;
}

static bool raise_top(size_t size) {
  if (!memory_end) memory_end = (char *)(__builtin_wasm_memory_size(0) * WASM_PAGE_BYTES + NULL_REGION_BYTES);
  if (top + size > memory_end) {
    size_t step = (top - __heap_base) / 4;
    size_t bytes = top + size - memory_end + (step < MAX_GROWTH_STEP_BYTES ? step : MAX_GROWTH_STEP_BYTES);
    size_t page_count = bytes / WASM_PAGE_BYTES + 1;
    if ((long)__builtin_wasm_memory_grow(0, page_count) < 0) return errno = ENOMEM, false;
    memory_end += page_count * WASM_PAGE_BYTES;
  }
  top += size;
  if (top > max_top) max_top = top;
  return true;
}

__attribute__((noinline)) static void *allocate_uncached(size_t size) {
  Chunk *chunk = take_from_bins(size);
  // Merging takes time for each chunk, so it waits until it can save a part of the heap.
  if (!chunk && top + size > max_top && cached_bytes > (top - __heap_base) / 8 + WASM_PAGE_BYTES)
    flush_cache(), chunk = take_from_bins(size);
  if (!chunk) {
    chunk = (Chunk *)top;
    if (!raise_top(size)) return NULL;
    chunk->size_and_flags = size;
  }
  chunk->previous = NULL;
  return &chunk->next;
}

void *__libc_malloc(size_t payload_size) {
  size_t size = to_chunk_size(payload_size);
  Chunk *chunk = size <= MAX_CACHED_CHUNK_BYTES ? cache[size / ALIGNMENT] : NULL;
  if (!chunk) return allocate_uncached(size);
  cache[size / ALIGNMENT] = chunk->next, cached_bytes -= size;
  chunk->previous = NULL;
  return &chunk->next;
}

__attribute__((noinline)) static void free_uncached(Chunk *chunk, size_t size) {
  if (size >= release_threshold) {
    if (size < MAX_RELEASE_THRESHOLD_BYTES) release_threshold = size + 1;
    char *start = __builtin_align_up((char *)(chunk + 1), WASM_PAGE_BYTES);
    __gb_release_memory(to_offset(start), __builtin_align_down((char *)chunk + size - start, WASM_PAGE_BYTES));
  }
  merge_chunk(chunk);
}

void __libc_free(void *payload) {
  if (!payload) return;
  Chunk *chunk = get_chunk(payload);
  size_t size = get_size(chunk);
  // glibc also aborts on these signs of an invalid pointer, a double free or an overwritten size.
  if ((char *)chunk < __heap_base || (char *)chunk >= top || size > top - (char *)chunk ||
      size < MIN_CHUNK_BYTES || chunk->size_and_flags & IS_FREE || chunk->previous == (Chunk *)&cache)
    abort();
  if (size > MAX_CACHED_CHUNK_BYTES) return free_uncached(chunk, size);
  chunk->next = cache[size / ALIGNMENT], chunk->previous = (Chunk *)&cache;
  cache[size / ALIGNMENT] = chunk, cached_bytes += size;
}

void *__libc_calloc(size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size)) return errno = ENOMEM, NULL;
  // Memory that has never been used stays untouched.
  char *zero_start = max_top, *payload = __libc_malloc(size);
  if (payload && payload < zero_start) memset(payload, 0, size < zero_start - payload ? size : zero_start - payload);
  return payload;
}

void *__libc_realloc(void *payload, size_t payload_size) {
  if (!payload) return __libc_malloc(payload_size);
  if (!payload_size) return __libc_free(payload), NULL;
  Chunk *chunk = get_chunk(payload), *end = add_offset(chunk, get_size(chunk));
  size_t old_size = get_size(chunk), size = to_chunk_size(payload_size);
  if (size > old_size && is_top(end)) {
    if (!raise_top(size - old_size)) return NULL;
    chunk->size_and_flags += size - old_size;
  } else if (size > old_size && end->size_and_flags & IS_FREE && old_size + get_size(end) >= size) {
    claim_chunk(end);
    chunk->size_and_flags += get_size(end);
  } else if (size > old_size) {
    void *copy = __libc_malloc(payload_size);
    if (copy) memcpy(copy, payload, old_size - WORD_BYTES), __libc_free(payload);
    return copy;
  }
  trim_chunk(chunk, size);
  return payload;
}

weak void *aligned_alloc(size_t alignment, size_t size) {
  if (alignment <= ALIGNMENT) return __libc_malloc(size);
  if (alignment & (alignment - 1) || alignment > MAX_ALLOCATION_BYTES) return errno = EINVAL, NULL;
  char *payload = __libc_malloc(to_chunk_size(size) + alignment + MIN_CHUNK_BYTES);
  if (!payload) return NULL;
  char *aligned = __builtin_align_up(payload + MIN_CHUNK_BYTES, alignment);
  Chunk *padding = get_chunk(payload), *chunk = get_chunk(aligned);
  *chunk = (Chunk){get_size(padding) - (aligned - payload)};
  padding->size_and_flags -= get_size(chunk);
  merge_chunk(padding);
  return aligned;
}

weak int posix_memalign(void **result, size_t alignment, size_t size) {
  void *payload = aligned_alloc(alignment, size);
  return payload ? *result = payload, 0 : errno;
}

weak size_t malloc_usable_size(void *payload) { return payload ? get_size(get_chunk(payload)) - WORD_BYTES : 0; }

weak_alias(aligned_alloc, memalign);
weak_alias(__libc_malloc, malloc);
weak_alias(__libc_free, free);
weak_alias(__libc_calloc, calloc);
weak_alias(__libc_realloc, realloc);
