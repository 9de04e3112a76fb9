// Linux's system calls for files, in terms of WASI. Each returns a negative errno on failure.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "syscall.h"
#include "system_calls.h"
#include "wasi.h"

enum { MAX_DESCRIPTORS = 256, MAX_BUFFERS = 16, ROOT_FD = 3 };
enum { WASI_DIRECTORY = 3, WASI_REGULAR_FILE = 4, WASI_RIGHT_READ = 1 << 1, WASI_RIGHT_WRITE = 1 << 6 };

// WASI cannot duplicate a descriptor, so several entries may name one of the host's.
static struct Descriptor {
  bool is_open;
  int host_fd;
  uint64_t directory_cookie;
} descriptors[MAX_DESCRIPTORS] = {{true, 0}, {true, 1}, {true, 2}};

static long convert_error(int wasi_errno) {
  static const unsigned char linux_errno[] = {
      [2] = EACCES,  [8] = EBADF,   [20] = EEXIST,  [22] = EFBIG,        [28] = EINVAL,
      [31] = EISDIR, [33] = EMFILE, [44] = ENOENT,  [37] = ENAMETOOLONG, [51] = ENOSPC,
      [54] = ENOTDIR, [55] = ENOTEMPTY, [63] = EPERM, [64] = EPIPE, [69] = EROFS, [70] = ESPIPE,
  };
  if (!wasi_errno) return 0;
  return wasi_errno < sizeof linux_errno && linux_errno[wasi_errno] ? -linux_errno[wasi_errno] : -EIO;
}

// Returns -1, which the host rejects, if `fd` is not open.
static int get_host_fd(unsigned fd) {
  return fd < MAX_DESCRIPTORS && descriptors[fd].is_open ? descriptors[fd].host_fd : -1;
}

static long allocate_descriptor(int host_fd) {
  for (int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
    if (descriptors[fd].is_open) continue;
    descriptors[fd] = (struct Descriptor){true, host_fd};
    return fd;
  }
  return -EMFILE;
}

static long close_descriptor(int fd) {
  int host_fd = get_host_fd(fd);
  if (host_fd < 0) return -EBADF;
  descriptors[fd].is_open = false;
  for (int other = 0; other < MAX_DESCRIPTORS; other++)
    if (get_host_fd(other) == host_fd) return 0;
  return convert_error(__wasi_fd_close(host_fd));
}

static long duplicate_descriptor(int fd, unsigned new_fd) {
  if (get_host_fd(fd) < 0 || new_fd >= MAX_DESCRIPTORS) return -EBADF;
  close_descriptor(new_fd);
  descriptors[new_fd] = descriptors[fd];
  return new_fd;
}

// The working directory is the root, and WASI takes only relative paths.
static const char *make_relative(const char *path) {
  const char *rest = path;
  while (*rest == '/') rest++;
  return *rest || rest == path ? rest : ".";
}

// Together these expand to the three arguments by which WASI names `path` in `directory_fd`.
#define HOST_DIRECTORY(directory_fd, path) \
  ((int)(directory_fd) == AT_FDCWD || *(char *)(path) == '/' ? ROOT_FD : get_host_fd(directory_fd))
#define HOST_PATH(path) to_offset(make_relative((char *)(path))), strlen(make_relative((char *)(path)))

static long open_file(int directory_fd, const char *path, int flags) {
  int open_flags = !!(flags & O_CREAT) | !!(flags & O_DIRECTORY) << 1 | !!(flags & O_EXCL) << 2 |
                   !!(flags & O_TRUNC) << 3;
  uint64_t rights = (flags & O_WRONLY ? 0 : WASI_RIGHT_READ) |
                    (flags & (O_WRONLY | O_RDWR) ? WASI_RIGHT_WRITE : 0);
  int host_fd;
  int error = __wasi_path_open(HOST_DIRECTORY(directory_fd, path), 1, HOST_PATH(path), open_flags,
                               rights, rights, !!(flags & O_APPEND), to_offset(&host_fd));
  if (error) return convert_error(error);
  long fd = allocate_descriptor(host_fd);
  if (fd < 0) __wasi_fd_close(host_fd);
  return fd;
}

// `position` is negative for the descriptor's own.
static long transfer(bool is_write, int fd, const struct iovec *buffers, int count, long position) {
  struct { Offset start; uint32_t size; } host_buffers[MAX_BUFFERS];
  uint32_t host_count = 0, byte_count;
  for (; count > 0 && host_count < MAX_BUFFERS; buffers++, count--) {
    if (!buffers->iov_len) continue;
    // A size may exceed its buffer if the input does not, but the host checks the whole range.
    uintptr_t end = __builtin_wasm_memory_size(0) * WASM_PAGE_BYTES + NULL_REGION_BYTES;
    size_t max_size = end - (uintptr_t)buffers->iov_base;
    host_buffers[host_count].start = to_offset(buffers->iov_base);
    host_buffers[host_count++].size = buffers->iov_len < max_size ? buffers->iov_len : max_size;
  }
  Offset list = to_offset(host_buffers), result = to_offset(&byte_count);
  int host_fd = get_host_fd(fd), error;
  if (position < 0 && is_write) error = __wasi_fd_write(host_fd, list, host_count, result);
  else if (position < 0) error = __wasi_fd_read(host_fd, list, host_count, result);
  else if (is_write) error = __wasi_fd_pwrite(host_fd, list, host_count, position, result);
  else error = __wasi_fd_pread(host_fd, list, host_count, position, result);
  return error ? convert_error(error) : byte_count;
}

static long get_status(int directory_fd, const char *path, struct stat *status) {
  struct { uint64_t device, inode; uint8_t type; uint64_t link_count, size, times[3]; } host;
  int error = *path ? __wasi_path_filestat_get(HOST_DIRECTORY(directory_fd, path), 1, HOST_PATH(path),
                                               to_offset(&host))
                    : __wasi_fd_filestat_get(get_host_fd(directory_fd), to_offset(&host));
  if (error) return convert_error(error);
  struct timespec time = {host.times[1] / NANOSECONDS_PER_SECOND};
  *status = (struct stat){
      .st_mode = host.type == WASI_DIRECTORY      ? S_IFDIR | 0755
                 : host.type == WASI_REGULAR_FILE ? S_IFREG | 0644
                                                  : S_IFIFO | 0600,
      .st_ino = host.inode, .st_nlink = 1, .st_size = host.size, .st_blksize = 4096,
      .st_atim = time, .st_mtim = time, .st_ctim = time,
  };
  return 0;
}

// Reads one entry. musl's buffer has room for any.
static long read_directory(int fd, struct dirent *entry) {
  struct { uint64_t next, inode; uint32_t name_size; uint8_t type, padding[3]; char name[255]; } host;
  uint32_t byte_count;
  if (get_host_fd(fd) < 0) return -EBADF;
  uint64_t *cookie = &descriptors[fd].directory_cookie;
  int error = __wasi_fd_readdir(get_host_fd(fd), to_offset(&host), sizeof host, *cookie,
                                to_offset(&byte_count));
  if (error || !byte_count) return convert_error(error);
  *cookie = host.next;
  *entry = (struct dirent){host.inode, host.next, sizeof *entry, host.type == WASI_DIRECTORY ? DT_DIR : DT_REG};
  memcpy(entry->d_name, host.name, host.name_size < sizeof host.name ? host.name_size : sizeof host.name);
  return sizeof *entry;
}

static long seek_file(int fd, long delta, int whence) {
  long position;
  int error = __wasi_fd_seek(get_host_fd(fd), delta, whence, to_offset(&position));
  return error ? convert_error(error) : position;
}

long __gb_call_file_system(long number, long a, long b, long c, long d) {
  struct iovec buffer = {(void *)b, c};
  switch (number) {
  case SYS_read: case SYS_write: return transfer(number == SYS_write, a, &buffer, 1, -1);
  case SYS_readv: case SYS_writev: return transfer(number == SYS_writev, a, (void *)b, c, -1);
  case SYS_pread64: case SYS_pwrite64: return transfer(number == SYS_pwrite64, a, &buffer, 1, d);
  case SYS_openat: return open_file(a, (char *)b, c);
  case SYS_close: return close_descriptor(a);
  case SYS_dup: return get_host_fd(a) < 0 ? -EBADF : allocate_descriptor(get_host_fd(a));
  case SYS_dup3: return duplicate_descriptor(a, b);
  case SYS_lseek: return seek_file(a, b, c);
  case SYS_fstat: return get_status(a, "", (void *)b);
  case SYS_newfstatat: return get_status(a, (char *)b, (void *)c);
  case SYS_faccessat: return get_status(a, (char *)b, &(struct stat){});
  case SYS_getdents64: return read_directory(a, (void *)b);
  case SYS_ftruncate: return convert_error(__wasi_fd_filestat_set_size(get_host_fd(a), b));
  case SYS_mkdirat: return convert_error(__wasi_path_create_directory(HOST_DIRECTORY(a, b), HOST_PATH(b)));
  case SYS_unlinkat:
    if (c & AT_REMOVEDIR) return convert_error(__wasi_path_remove_directory(HOST_DIRECTORY(a, b), HOST_PATH(b)));
    return convert_error(__wasi_path_unlink_file(HOST_DIRECTORY(a, b), HOST_PATH(b)));
  case SYS_renameat2:
    return convert_error(__wasi_path_rename(HOST_DIRECTORY(a, b), HOST_PATH(b), HOST_DIRECTORY(c, d), HOST_PATH(d)));
  case SYS_getcwd: return b < 2 ? -ERANGE : (memcpy((char *)a, "/", 2), 2);
  case SYS_readlinkat: return get_status(a, (char *)b, &(struct stat){}) ?: -EINVAL;
  case SYS_ioctl: return -ENOTTY;
  case SYS_fcntl: if (b == F_DUPFD) return -ENOSYS; [[fallthrough]];
  case SYS_fsync: case SYS_fdatasync: return get_host_fd(a) < 0 ? -EBADF : 0;
  default: return -ENOSYS;
  }
}
