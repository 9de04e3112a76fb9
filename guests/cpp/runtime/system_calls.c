// Linux's system calls, except those for files. Each returns a negative errno on failure. A call
// that the sandbox lacks is reported, so that a failure is `unsupported`.
#include "system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>

#include "cause.h"
#include "syscall.h"
#include "wasi.h"

enum { PAGE_BYTES = 4096, MAX_MAPPINGS = 256, PROCESS_ID = 2, USER_ID = 1000 };
enum { WASI_REALTIME, WASI_MONOTONIC, WASI_CPU_TIME };

static struct { void *start, *allocation; } mappings[MAX_MAPPINGS];

static uint64_t read_clock(clockid_t clock) {
  int host_clock = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? WASI_REALTIME
                   : clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID ? WASI_CPU_TIME
                   : WASI_MONOTONIC;
  uint64_t nanoseconds;
  __wasi_clock_time_get(host_clock, 1, to_offset(&nanoseconds));
  return nanoseconds;
}

static struct timespec to_timespec(uint64_t nanoseconds) {
  return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND};
}

static long sleep_on_clock(clockid_t clock, int flags, const struct timespec *time) {
  int64_t delay = time->tv_sec * NANOSECONDS_PER_SECOND + time->tv_nsec;
  if (flags & TIMER_ABSTIME) delay -= read_clock(clock);
  uint64_t subscription[6] = {[2] = WASI_MONOTONIC, [3] = delay > 0 ? delay : 0}, event[4];
  uint32_t event_count;
  __wasi_poll_oneoff(to_offset(subscription), to_offset(event), 1, to_offset(&event_count));
  return 0;
}

// A mapping is an allocation, into which a file's contents are copied.
static long map_memory(size_t size, int flags, int fd, long position) {
  if (flags & MAP_FIXED || (flags & MAP_SHARED && !(flags & MAP_ANONYMOUS) && fd > 0)) return -ENOSYS;
  if (!size) return -EINVAL;
  int index = 0;
  while (mappings[index].start)
    if (++index == MAX_MAPPINGS) return -ENOSYS;
  char *allocation = __libc_calloc(size / PAGE_BYTES + 2, PAGE_BYTES);
  if (!allocation) return -ENOMEM;
  char *start = __builtin_align_up(allocation, PAGE_BYTES);
  if (!(flags & MAP_ANONYMOUS) && __syscall(SYS_pread64, fd, start, size, position) < 0)
    return __libc_free(allocation), -ENODEV;
  mappings[index].start = start, mappings[index].allocation = allocation;
  return (long)start;
}

static long unmap_memory(void *start) {
  for (int index = 0; index < MAX_MAPPINGS; index++)
    if (start && mappings[index].start == start)
      __libc_free(mappings[index].allocation), mappings[index].start = NULL;
  return 0;
}

static long read_random_bytes(void *buffer, size_t size) {
  long device = __sys_open("/dev/urandom", O_RDONLY);
  long byte_count = __syscall(SYS_read, device, buffer, size);
  __syscall(SYS_close, device);
  return byte_count;
}

static long dispatch_call(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
  case SYS_exit: case SYS_exit_group: __wasi_proc_exit(a);
  case SYS_clock_gettime: return *(struct timespec *)b = to_timespec(read_clock(a)), 0;
  case SYS_clock_getres: return b ? *(struct timespec *)b = to_timespec(1), 0 : 0;
  case SYS_nanosleep: return sleep_on_clock(CLOCK_MONOTONIC, 0, (void *)a);
  case SYS_clock_nanosleep: return sleep_on_clock(a, b, (void *)c);
  case SYS_getrusage: {
    struct timespec time = to_timespec(read_clock(CLOCK_PROCESS_CPUTIME_ID));
    memset((void *)b, 0, __builtin_offsetof(struct rusage, __reserved));
    ((struct rusage *)b)->ru_utime = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return 0;
  }
  case SYS_times: {
    long tick_count = read_clock(CLOCK_PROCESS_CPUTIME_ID) / (NANOSECONDS_PER_SECOND / 100);
    if (a) *(struct tms *)a = (struct tms){tick_count};
    return tick_count;
  }
  case SYS_prlimit64: return d ? *(struct rlimit *)d = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, 0 : 0;
  case SYS_mmap: return map_memory(b, d, e, f);
  case SYS_munmap: return unmap_memory((void *)a);
  case SYS_getrandom: return read_random_bytes((void *)a, b);
  case SYS_getpid: case SYS_gettid: return PROCESS_ID;
  case SYS_getuid: case SYS_geteuid: case SYS_getgid: case SYS_getegid: return USER_ID;
  case SYS_sched_getaffinity: return *(char *)c = 1;
  // Nothing sends a signal, and there is no other thread.
  case SYS_rt_sigaction: case SYS_rt_sigprocmask: case SYS_sigaltstack: case SYS_futex:
  case SYS_sched_yield: case SYS_madvise: return 0;
  default: return __gb_call_file_system(number, a, b, c, d);
  }
}

static const char *get_feature_name(long number) {
  switch (number) {
  case SYS_clone: case SYS_execve: case SYS_pipe2: case SYS_wait4: return "a subprocess";
  case SYS_kill: case SYS_tkill: case SYS_setitimer: case SYS_timer_create: return "signals";
  case SYS_socket: case SYS_socketpair: return "sockets";
  default: return "a Linux system call that WASI lacks";
  }
}

long __gb_system_call(long number, long a, long b, long c, long d, long e, long f) {
  long result = dispatch_call(number, a, b, c, d, e, f);
  if (result == -ENOSYS) __gb_report_cause(CAUSE_OUTPUT_MAY_DIFFER, get_feature_name(number));
  return result;
}
