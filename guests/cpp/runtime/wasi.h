// The host's functions. They take offsets in a 32-bit memory, where a program has 64-bit pointers.
#pragma once
#include <stdint.h>

// NULL_REGION_BYTES of src/language/cpp/lowering.rs: the addresses below it have no memory.
#define NULL_REGION_BYTES (64ul << 20)
#define WASM_PAGE_BYTES (64ul << 10)

typedef uint32_t Offset;

static inline Offset to_offset(const void *pointer) { return (uintptr_t)pointer - NULL_REGION_BYTES; }

#define WASI(name, ...)                                                          \
  __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) int \
      __wasi_##name(__VA_ARGS__)

WASI(args_get, Offset pointers, Offset text);
WASI(args_sizes_get, Offset count, Offset size);
WASI(clock_time_get, int clock, uint64_t precision, Offset result);
WASI(poll_oneoff, Offset subscriptions, Offset events, uint32_t count, Offset result);
WASI(fd_close, int fd);
WASI(fd_filestat_get, int fd, Offset result);
WASI(fd_filestat_set_size, int fd, uint64_t size);
WASI(fd_pread, int fd, Offset buffers, uint32_t count, uint64_t position, Offset result);
WASI(fd_pwrite, int fd, Offset buffers, uint32_t count, uint64_t position, Offset result);
WASI(fd_read, int fd, Offset buffers, uint32_t count, Offset result);
WASI(fd_readdir, int fd, Offset buffer, uint32_t size, uint64_t cookie, Offset result);
WASI(fd_seek, int fd, int64_t delta, int whence, Offset result);
WASI(fd_write, int fd, Offset buffers, uint32_t count, Offset result);
WASI(path_create_directory, int fd, Offset path, uint32_t length);
WASI(path_filestat_get, int fd, int flags, Offset path, uint32_t length, Offset result);
WASI(path_open, int fd, int lookup_flags, Offset path, uint32_t length, int open_flags,
     uint64_t rights, uint64_t inherited_rights, int fd_flags, Offset result);
WASI(path_remove_directory, int fd, Offset path, uint32_t length);
WASI(path_rename, int fd, Offset path, uint32_t length, int new_fd, Offset new_path, uint32_t new_length);
WASI(path_unlink_file, int fd, Offset path, uint32_t length);

__attribute__((import_module("wasi_snapshot_preview1"), import_name("proc_exit"))) _Noreturn void
__wasi_proc_exit(int status);

// Frees whole WebAssembly pages, so that they stop counting toward the memory limit.
__attribute__((import_module("gradebox"), import_name("release_memory"))) int
__gb_release_memory(Offset start, uint32_t size);
