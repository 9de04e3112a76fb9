// WASI calls that the C library implements incorrectly or that CPython does not expose.
#include "harness.h"

#include <unistd.h>
#include <wasi/api.h>

// The C library's version reads the monotonic clock, which includes sleep.
clock_t __clock(void) {
    __wasi_timestamp_t cpu_time = 0;
    (void)__wasi_clock_time_get(__WASI_CLOCKID_PROCESS_CPUTIME_ID, 1, &cpu_time);
    return cpu_time;
}

clock_t clock(void) { return __clock(); }

PyObject *system_get_heap_size(PyObject *module, PyObject *unused) {
    extern char __global_base;
    return PyLong_FromSize_t((char *)sbrk(0) - &__global_base);
}

PyObject *system_renumber_fd(PyObject *module, PyObject *args) {
    int fd, target_fd;
    if (!PyArg_ParseTuple(args, "ii", &fd, &target_fd)) {
        return NULL;
    }
    errno = __wasi_fd_renumber(fd, target_fd);
    return errno ? PyErr_SetFromErrno(PyExc_OSError) : Py_NewRef(Py_None);
}
