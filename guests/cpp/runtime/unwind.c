// Connects libstdc++'s exceptions to WebAssembly's. The engine unwinds the stack, and each landing
// pad asks the personality routine which of its handlers applies. clang's tables have the format
// that GCC uses for setjmp-based exceptions, so libstdc++ is built for those.
#include <stdint.h>

enum { SEARCH_PHASE = 1, CLEANUP_PHASE = 2, HANDLER_FRAME = 4 };
enum { FOREIGN_EXCEPTION_CAUGHT = 1, HANDLER_FOUND = 6, CPP_EXCEPTION_TAG = 0 };

typedef struct Exception {
  uint64_t class;
  void (*cleanup)(int reason, struct Exception *);
} Exception;

// A landing pad writes the first two fields, and reads the third.
typedef struct {
  int32_t landing_pad_index;
  void *table;
  int32_t selector;
} Context;

Context __wasm_lpad_context;

int __gxx_personality_sj0(int version, int actions, uint64_t class, Exception *, Context *);

int _Unwind_CallPersonality(Exception *exception) {
  Context *context = &__wasm_lpad_context;
  context->selector = 0;
  int result = __gxx_personality_sj0(1, SEARCH_PHASE, exception->class, exception, context);
  if (result == HANDLER_FOUND)
    __gxx_personality_sj0(1, CLEANUP_PHASE | HANDLER_FRAME, exception->class, exception, context);
  return result;
}

int _Unwind_SjLj_RaiseException(Exception *exception) { __builtin_wasm_throw(CPP_EXCEPTION_TAG, exception); }
int _Unwind_SjLj_Resume_or_Rethrow(Exception *exception) { __builtin_wasm_throw(CPP_EXCEPTION_TAG, exception); }

void _Unwind_DeleteException(Exception *exception) {
  if (exception->cleanup) exception->cleanup(FOREIGN_EXCEPTION_CAUGHT, exception);
}

// Call sites are numbered from 1, and the personality routine subtracts 1 from a return address.
uintptr_t _Unwind_GetIPInfo(Context *context, int *is_before_instruction) {
  *is_before_instruction = 0;
  return context->landing_pad_index + 2;
}

void _Unwind_SetGR(Context *context, int register_index, uintptr_t value) {
  if (register_index == 1) context->selector = value;
}

void *_Unwind_GetLanguageSpecificData(Context *context) { return context->table; }
void _Unwind_SetIP(Context *, uintptr_t) {}
uintptr_t _Unwind_GetRegionStart(Context *) { return 0; }
uintptr_t _Unwind_GetDataRelBase(Context *) { return 0; }
uintptr_t _Unwind_GetTextRelBase(Context *) { return 0; }
