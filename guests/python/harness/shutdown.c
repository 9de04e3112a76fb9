// Finalises a run as CPython does, but only the steps that the program can observe: no memory is
// freed.
#include "harness.h"

#include <internal/pycore_interp.h>
#include <internal/pycore_pylifecycle.h>
#include <internal/pycore_runtime.h>
#include <unistd.h>
#include <wasi/api.h>

#define EXIT_FLUSH_FAILED 120
#define EXIT_INTERRUPTED 130

// As on Linux, only the low byte of `status` is reported. os._exit also calls this function.
_Noreturn void _Exit(int status) { __wasi_proc_exit(status & 0xff); }
_Noreturn void _exit(int status) { _Exit(status); }

// Reports and clears the pending exception, and returns the corresponding exit status.
int report_exception(void) {
    int status;
    if (_Py_HandleSystemExit(&status)) {
        return status;
    }
    status = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) ? EXIT_INTERRUPTED : 1;
    // The cause is written from C, because Python code may be unable to allocate.
    if (PyErr_ExceptionMatches(PyExc_MemoryError)) {
        write_cause(CAUSE_OUT_OF_MEMORY);
    }
    PyObject *exception = PyErr_GetRaisedException();
    PyObject *module = PyImport_ImportModule("_gradebox.uncaught");
    if (!module || !PyObject_CallMethod(module, "report_exception", "(O)", exception)) {
        if (!_Py_HandleSystemExit(&status)) {
            PyErr_Clear();
            PyErr_DisplayException(exception);
        }
    }
    return status;
}

static void join_threads(void) {
    PyObject *threading = PyDict_GetItemWithError(PyImport_GetModuleDict(), &_Py_ID(threading));
    if (threading && !PyObject_CallMethodNoArgs(threading, &_Py_ID(_shutdown))) {
        PyErr_FormatUnraisable("Exception ignored on threading shutdown");
    }
}

static int flush_file(PyObject *file) {
    if (!file || file == Py_None) {
        return 0;
    }
    PyObject *closed = PyObject_GetAttr(file, &_Py_ID(closed));
    int is_closed = closed && PyObject_IsTrue(closed) > 0;
    PyErr_Clear();
    return is_closed || PyObject_CallMethodNoArgs(file, &_Py_ID(flush)) ? 0 : -1;
}

static void flush_ignoring_errors(PyObject *file) {
    if (flush_file(file) < 0) {
        PyErr_Clear();
    }
}

static PyObject *get_sys_attribute(PyObject *name) {
    return Py_XNewRef(PyDict_GetItem(_PyInterpreterState_GET()->sysdict, name));
}

static int flush_standard_streams(void) {
    int result = flush_file(get_sys_attribute(&_Py_ID(stdout)));
    if (result < 0) {
        PyErr_FormatUnraisable("Exception ignored on flushing sys.stdout");
    }
    if (flush_file(get_sys_attribute(&_Py_ID(stderr))) < 0) {
        PyErr_Clear();
        result = -1;
    }
    return result;
}

// The snapshot's objects are frozen, so the collector's generations contain only the program's.
static PyObject *list_objects_with_finalizers(void) {
    PyObject *objects = PyList_New(0);
    for (int i = NUM_GENERATIONS - 1; objects && i >= 0; i--) {
        PyGC_Head *head = &_PyInterpreterState_GET()->gc.generations[i].head;
        for (PyGC_Head *node = _PyGCHead_NEXT(head); node != head; node = _PyGCHead_NEXT(node)) {
            PyObject *object = _Py_FROM_GC(node);
            if (Py_TYPE(object)->tp_finalize && PyList_Append(objects, object) < 0) {
                return NULL;
            }
        }
    }
    return objects;
}

// A `class` statement cannot produce a name with a dot, so only built-in file types match.
static int is_builtin_file(PyObject *object) {
    return strncmp(Py_TYPE(object)->tp_name, "_io.", 4) == 0;
}

static void flush_files(PyObject *objects) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(objects); i++) {
        if (is_builtin_file(PyList_GET_ITEM(objects, i))) {
            flush_ignoring_errors(PyList_GET_ITEM(objects, i));
        }
    }
}

// Files are flushed but never closed: closing one on fd 1 would lose another file's buffered data.
static void run_finalizers(PyObject *objects) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(objects); i++) {
        PyObject *object = PyList_GET_ITEM(objects, i);
        if (is_builtin_file(object)) {
            flush_ignoring_errors(object);
        } else {
            PyObject_CallFinalizer(object);
        }
    }
    flush_files(objects);
}

// Returns whether the program had replaced the stream.
static int restore_stream(PyObject *name, const char *original_name) {
    PyObject *original = PySys_GetObject(original_name);
    if (!original || original == get_sys_attribute(name)) {
        return 0;
    }
    PyDict_SetItem(_PyInterpreterState_GET()->sysdict, name, original);
    return 1;
}

int finalize_run(int status) {
    join_threads();
    _PyAtExit_Call(_PyInterpreterState_GET());
    if (flush_standard_streams() < 0) {
        status = EXIT_FLUSH_FAILED;
    }
    int was_replaced = restore_stream(&_Py_ID(stdout), "__stdout__");
    was_replaced |= restore_stream(&_Py_ID(stderr), "__stderr__");
    PyObject *objects = list_objects_with_finalizers();
    PyErr_Clear();
    int has_finalizers = objects && PyList_GET_SIZE(objects) > 0;
    if (has_finalizers) {
        run_finalizers(objects);
    }
    if (was_replaced || has_finalizers) {
        flush_ignoring_errors(get_sys_attribute(&_Py_ID(stdout)));
        flush_ignoring_errors(get_sys_attribute(&_Py_ID(stderr)));
    }
    finish_jit();
    return status & 0xff;
}
