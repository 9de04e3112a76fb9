// Copying, filling and comparing with vector instructions. WebAssembly's own `memory.copy` and
// `memory.fill` are calls to the host, which are slow for the short ranges that programs have.
#include <stdint.h>
#include <string.h>

typedef char Vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Word __attribute__((aligned(1), may_alias));
typedef uint32_t HalfWord __attribute__((aligned(1), may_alias));

#define AT(type, start, offset) (*(type *)((char *)(start) + (offset)))
// Copies from one to two units of `type` as two that may overlap. It reads before it writes.
#define COPY_ENDS(type)                                                            \
  do {                                                                             \
    type first = AT(type, source, 0), last = AT(type, source, size - sizeof(type)); \
    AT(type, destination, 0) = first, AT(type, destination, size - sizeof(type)) = last; \
  } while (0)

static inline void copy_block(char *destination, const char *source) {
  Vector a = AT(Vector, source, 0), b = AT(Vector, source, 16);
  Vector c = AT(Vector, source, 32), d = AT(Vector, source, 48);
  AT(Vector, destination, 0) = a, AT(Vector, destination, 16) = b;
  AT(Vector, destination, 32) = c, AT(Vector, destination, 48) = d;
}

static void *copy_memory(void *destination, const void *source, size_t size) {
  if (size <= 32) {
    if (size >= 16) COPY_ENDS(Vector);
    else if (size >= 8) COPY_ENDS(Word);
    else if (size >= 4) COPY_ENDS(HalfWord);
    else if (size) {
      char middle = AT(char, source, size / 2);
      COPY_ENDS(char);
      AT(char, destination, size / 2) = middle;
    }
    return destination;
  }
  Vector first = AT(Vector, source, 0), last = AT(Vector, source, size - 16);
  if ((uintptr_t)destination - (uintptr_t)source >= size) {
    size_t offset = 0;
    for (; offset + 64 < size; offset += 64) copy_block(destination + offset, source + offset);
#pragma clang loop unroll(disable)
    for (; offset + 16 < size; offset += 16) AT(Vector, destination, offset) = AT(Vector, source, offset);
  } else {
    size_t end = size;
    for (; end > 64; end -= 64) copy_block(destination + end - 64, source + end - 64);
#pragma clang loop unroll(disable)
    for (; end > 16; end -= 16) AT(Vector, destination, end - 16) = AT(Vector, source, end - 16);
  }
  AT(Vector, destination, 0) = first, AT(Vector, destination, size - 16) = last;
  return destination;
}

weak_alias(copy_memory, memcpy);
weak_alias(copy_memory, memmove);

weak void *memset(void *destination, int value, size_t size) {
  Vector bytes = (Vector){} + (char)value;
  Word word = 0x0101010101010101 * (unsigned char)value;
  if (size >= 16) {
    char *position = destination, *last = position + size - 16;
    for (; position + 48 < last; position += 64)
      AT(Vector, position, 0) = AT(Vector, position, 16) = AT(Vector, position, 32) = AT(Vector, position, 48) = bytes;
#pragma clang loop unroll(disable)
    for (; position < last; position += 16) AT(Vector, position, 0) = bytes;
    AT(Vector, last, 0) = bytes;
  } else if (size >= 8) AT(Word, destination, 0) = AT(Word, destination, size - 8) = word;
  else if (size >= 4) AT(HalfWord, destination, 0) = AT(HalfWord, destination, size - 4) = word;
  else if (size) AT(char, destination, 0) = AT(char, destination, size / 2) = AT(char, destination, size - 1) = value;
  return destination;
}

weak int memcmp(const void *left, const void *right, size_t size) {
  size_t offset = 0;
  while (offset + 16 <= size && !__builtin_wasm_any_true_v128(AT(Vector, left, offset) ^ AT(Vector, right, offset)))
    offset += 16;
  if (offset + 8 <= size && AT(Word, left, offset) == AT(Word, right, offset)) offset += 8;
  for (; offset < size; offset++) {
    int difference = AT(unsigned char, left, offset) - AT(unsigned char, right, offset);
    if (difference) return difference;
  }
  return 0;
}
