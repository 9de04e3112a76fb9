// musl's atomic operations, for a process that has one thread.
#define a_barrier a_barrier
static inline void a_barrier(void) {}

#define a_cas a_cas
static inline int a_cas(volatile int *target, int expected, int desired) {
  int previous = *target;
  if (previous == expected) *target = desired;
  return previous;
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *target, void *expected, void *desired) {
  void *previous = *(void *volatile *)target;
  if (previous == expected) *(void *volatile *)target = desired;
  return previous;
}

#define a_crash __builtin_trap
#define a_clz_64 __builtin_clzl
#define a_ctz_64 __builtin_ctzl
