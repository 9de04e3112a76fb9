// clang implements only `setjmp` and `longjmp`. No signal is ever delivered, so no mask is saved.
#pragma once
#include_next <setjmp.h>

#define sigsetjmp(buffer, saves_mask) setjmp(buffer)
#define siglongjmp longjmp
#define _setjmp setjmp
#define _longjmp longjmp
