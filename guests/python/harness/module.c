// The built-in module `_harness`: the C functions that the harness's Python code calls.
#include "harness.h"

static PyObject *harness_load_program(PyObject *module, PyObject *unused) { return load_program(); }

// Whether the caller is snapshot code (every snapshot object is immortal) that refers to
// `write_cause` by name. Other snapshot code may have received the function as a callback.
static int may_write_cause(void) {
    PyFrameObject *frame = PyEval_GetFrame();
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    int is_named = 0;
    for (Py_ssize_t i = 0; code && _Py_IsImmortal(code) && i < Py_SIZE(code->co_names); i++) {
        is_named |= PyUnicode_EqualToUTF8(PyTuple_GET_ITEM(code->co_names, i), "write_cause");
    }
    Py_XDECREF(code);
    return is_named;
}

static PyObject *harness_write_cause(PyObject *module, PyObject *record) {
    if (!may_write_cause()) {
        return PyErr_Format(PyExc_PermissionError, "only the harness can call write_cause");
    }
    const char *text = PyUnicode_AsUTF8(record);
    if (!text) {
        return NULL;
    }
    write_cause(text);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"load_program", harness_load_program, METH_NOARGS, "Returns the program's code object."},
    {"write_cause", harness_write_cause, METH_O, "Reports a failure's cause to the host."},
    {"exchange_message", exchange_message, METH_VARARGS, "Returns the host's reply to a message."},
    {"renumber_fd", system_renumber_fd, METH_VARARGS, "Moves a descriptor to another number."},
    {"get_heap_size", system_get_heap_size, METH_NOARGS, "Returns the bytes above the C stack."},
    {"create_line_counter", create_line_counter, METH_VARARGS, "Returns a LINE event callback."},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_harness", .m_methods = methods};

PyObject *init_harness_module(void) { return PyModuleDef_Init(&definition); }
