// The entry point. It is compiled once as C and once as C++.
#include <stdlib.h>

#ifdef __cplusplus
#include <exception>
extern "C" {
#endif

void __gb_initialize(void);
int __main_void(void);

static void run_program(void) {
  __gb_initialize();
  exit(__main_void());
}

void _start(void) {
#ifdef __cplusplus
  try {
    run_program();
  } catch (...) {
    std::terminate();
  }
#else
  run_program();
#endif
}

#ifdef __cplusplus
}
#endif
