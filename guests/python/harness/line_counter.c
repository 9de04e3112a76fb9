// Counts the executed lines of a traced program while they are not recorded. A callback in Python
// would cost several times as much as a typical line.
#include "harness.h"

#include <pycore_modsupport.h>

#define CODE_CACHE_SIZE 61

static PyObject *filter_code, *on_period_end;
static int period, remaining_lines;
// A cache of the code objects for which `filter_code` returned None.
static PyObject *accepted_code[CODE_CACHE_SIZE];

static PyObject *count_line(PyObject *unused, PyObject *const *args, Py_ssize_t count) {
    if (!_PyArg_CheckPositional("count_line", count, 2, 2)) {
        return NULL;
    }
    PyObject *code = args[0], **slot = &accepted_code[(uintptr_t)code % CODE_CACHE_SIZE];
    // At the recursion limit this call fails, as the callback that records a line would.
    if (*slot != code || _PyThreadState_GET()->py_recursion_remaining <= 0) {
        PyObject *filter_result = PyObject_CallOneArg(filter_code, code);
        if (filter_result != Py_None) {
            return filter_result;
        }
        Py_XSETREF(*slot, Py_NewRef(code));
    }
    if (--remaining_lines) {
        Py_RETURN_NONE;
    }
    remaining_lines = period;
    return PyObject_CallNoArgs(on_period_end);
}

PyObject *create_line_counter(PyObject *module, PyObject *args) {
    static PyMethodDef method = {"count_line", _PyCFunction_CAST(count_line), METH_FASTCALL};
    if (!PyArg_ParseTuple(args, "OiO", &filter_code, &period, &on_period_end)) {
        return NULL;
    }
    Py_INCREF(filter_code);
    Py_INCREF(on_period_end);
    remaining_lines = period;
    return PyCFunction_New(&method, NULL);
}
