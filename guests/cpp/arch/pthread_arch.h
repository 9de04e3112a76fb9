// musl's thread pointer. runtime/process.c defines the only thread.
extern struct __pthread __gb_main_thread;

static inline uintptr_t __get_tp(void) { return (uintptr_t)&__gb_main_thread; }

#define MC_PC __gregs[0]
