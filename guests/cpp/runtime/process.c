// The start and the abnormal end of a process, and what it cannot do.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cause.h"
#include "pthread_impl.h"
#include "wasi.h"

struct pthread __gb_main_thread = {
    .self = &__gb_main_thread, .prev = &__gb_main_thread, .next = &__gb_main_thread, .tid = 2,
    .robust_list.head = &__gb_main_thread.robust_list.head, .locale = &libc.global_locale,
};
volatile int __thread_list_lock;
// The feature that was found in the source and behaves differently under GCC, if any.
extern const char __gb_source_difference[] weak;

void __wasm_call_ctors(void);

void __gb_initialize(void) {
  static size_t empty_list[2];
  libc.page_size = 4096, libc.auxv = empty_list, __environ = (char **)empty_list;
  if (__gb_source_difference) __gb_report_cause(CAUSE_OUTPUT_MAY_DIFFER, __gb_source_difference);
  __wasm_call_ctors();
}

weak _Noreturn void abort(void) { __builtin_trap(); }

weak _Noreturn void __assert_fail(const char *condition, const char *file, int line, const char *function) {
  fprintf(stderr, "%s:%d: %s: Assertion `%s' failed.\n", file, line, function, condition);
  abort();
}

weak int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) {
  __gb_report_cause(CAUSE_OUTPUT_MAY_DIFFER, "threads");
  return EAGAIN;
}

// `system("pause")` finds no such command on Linux either.
weak int system(const char *command) {
  if (command && strcasecmp(command, "pause") && strcasecmp(command, "cls"))
    __gb_report_cause(CAUSE_OUTPUT_MAY_DIFFER, "a subprocess");
  return 127 << 8;
}
