// The functions that clang calls for `setjmp` and `longjmp`, which it implements with exceptions.
#include <stdint.h>

enum { LONGJMP_TAG = 1 };

typedef struct {
  void *frame;
  uint32_t label;
  // What a handler receives.
  struct { void *buffer; int value; } payload;
} JumpBuffer;

void __wasm_setjmp(JumpBuffer *buffer, uint32_t label, void *frame) {
  buffer->frame = frame, buffer->label = label;
}

uint32_t __wasm_setjmp_test(JumpBuffer *buffer, void *frame) {
  return buffer->frame == frame ? buffer->label : 0;
}

void __wasm_longjmp(JumpBuffer *buffer, int value) {
  buffer->payload.buffer = buffer, buffer->payload.value = value ?: 1;
  __builtin_wasm_throw(LONGJMP_TAG, &buffer->payload);
}
