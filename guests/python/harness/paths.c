// Resolves paths and opens files as Linux does, and prevents the program from opening the cause
// device. The linker's --wrap redirects the C library's functions to these.
#include "harness.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINUX_ACCMODE 3
#define WASI_FLAGS (O_ACCMODE | O_APPEND | O_CREAT | O_DIRECTORY | O_EXCL | O_TRUNC | O_NOFOLLOW)

int __real___wasilibc_find_relpath_alloc(const char *, const char **, char **, size_t *, int);
int __real___wasilibc_nocwd_openat_nomode(int, const char *, int);

static int is_writing_cause;

// The C library resolves the empty path to the current directory.
int __wrap___wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **relative,
                                         size_t *capacity, int can_realloc) {
    if (!*path) {
        errno = ENOENT;
        return -1;
    }
    return __real___wasilibc_find_relpath_alloc(path, prefix, relative, capacity, can_realloc);
}

// Python code passes Linux's flags, and C code passes WASI's, whose access mode is never 0. An
// `opener` may add Linux's flags to WASI's: those in the table have no meaning in WASI.
static int to_wasi_flags(int flags) {
    static const int access_modes[] = {O_RDONLY, O_WRONLY, O_RDWR, O_RDWR};
    static const struct {
        int linux_flag, wasi_flag;
    } table[] = {
        {0100, O_CREAT},     {0200, O_EXCL},         {01000, O_TRUNC},      {02000, O_APPEND},
        {04000, O_NONBLOCK}, {0200000, O_DIRECTORY}, {0400000, O_NOFOLLOW},
    };
    int result = flags & O_ACCMODE ? flags & WASI_FLAGS : access_modes[flags & LINUX_ACCMODE];
    for (size_t i = 0; i < Py_ARRAY_LENGTH(table); i++) {
        result |= flags & table[i].linux_flag ? table[i].wasi_flag : 0;
    }
    return result;
}

// There are no links, so every path to the cause device contains its name.
static int is_cause_device(const char *path, int fd) {
    struct stat status;
    return strstr(path, strrchr(CAUSE_PATH, '/') + 1) && fstat(fd, &status) == 0 &&
           !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

int __wrap___wasilibc_nocwd_openat_nomode(int directory, const char *path, int flags) {
    int fd = __real___wasilibc_nocwd_openat_nomode(directory, path, to_wasi_flags(flags));
    if (fd >= 0 && !is_writing_cause && is_cause_device(path, fd)) {
        close(fd);
        errno = EACCES;
        return -1;
    }
    return fd;
}

void write_cause(const char *record) {
    is_writing_cause = 1;
    int fd = open(CAUSE_PATH, O_WRONLY);
    is_writing_cause = 0;
    if (fd >= 0) {
        write(fd, record, strlen(record));
        write(fd, "\n", 1);
        close(fd);
    }
}
