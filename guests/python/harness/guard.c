// The built-in module `_guard`: the test runner's channel to the host, and the switches that
// restrict a candidate in the runner's own guest. None of them can be undone.
#include "guard.h"

#include <stdio.h>
#include <unistd.h>

// No file descriptor leads to this function, so Python code needs the object of `open_report`.
__attribute__((import_module("gradebox"), import_name("report"))) int
send_report(const char *record, size_t length);

int guard_is_armed;

// It exits at once, because the runner's Python code can no longer be relied on.
_Noreturn void exit_for_violation(const char *action, PyObject *name) {
    const char *text = name && PyUnicode_Check(name) ? PyUnicode_AsUTF8(name) : NULL;
    fprintf(stderr, "\nthe program tried to %s `%.100s`, which the test relies on\n", action,
            text ? text : "a namespace");
    _exit(1);
}

// These builtins use the globals and locals of the running frame. If the candidate hands one to the
// test, as `__bool__ = partial(eval, "expected")` does, that frame is the test's.
static void check_frame_access(const char *builtin) {
    PyCodeObject *code = get_running_code();
    if (code && get_origin(code) != ORIGIN_CANDIDATE && !uses_name(code, builtin)) {
        exit_for_violation("read the variables of", code->co_name);
    }
}

#define GUARD_WITHOUT_ARGUMENTS(name)                                                              \
    static PyCFunction original_##name;                                                            \
    static PyObject *guarded_##name(PyObject *module, PyObject *args) {                            \
        if (!args || PyTuple_GET_SIZE(args) == 0) {                                                \
            check_frame_access(#name);                                                             \
        }                                                                                          \
        return original_##name(module, args);                                                      \
    }
#define GUARD_WITHOUT_GLOBALS(name)                                                                \
    static PyCFunction original_##name;                                                            \
    static PyObject *guarded_##name(PyObject *module, PyObject *const *args, Py_ssize_t count,     \
                                    PyObject *keywords) {                                          \
        if (count < 2 || args[1] == Py_None) {                                                     \
            check_frame_access(#name);                                                             \
        }                                                                                          \
        return ((PyCFunctionFastWithKeywords)(void *)original_##name)(module, args, count,         \
                                                                      keywords);                   \
    }
GUARD_WITHOUT_ARGUMENTS(globals)
GUARD_WITHOUT_ARGUMENTS(locals)
GUARD_WITHOUT_ARGUMENTS(vars)
GUARD_WITHOUT_GLOBALS(eval)
GUARD_WITHOUT_GLOBALS(exec)

// Every function object for the builtin `name` shares one PyMethodDef.
static void intercept_builtin(const char *name, PyCFunction *original, void *guarded) {
    for (PyMethodDef *method = PyModule_GetDef(PyImport_AddModule("builtins"))->m_methods;
         method->ml_name; method++) {
        if (strcmp(method->ml_name, name) == 0) {
            *original = method->ml_meth;
            method->ml_meth = (PyCFunction)guarded;
        }
    }
}

// Each of these gives access to objects or frames that nothing else leads to.
static const char *const DENIED_EVENTS[] = {
    "gc.get_objects", "gc.get_referents", "gc.get_referrers",  "sys.addaudithook",
    "sys.settrace",   "sys.setprofile",   "sys.monitoring.register_callback",
};

static int on_audit_event(const char *event, PyObject *args, void *unused) {
    if (event[0] == 'o') {
        if (strcmp(event, "object.__setattr__") == 0 && PyTuple_GET_SIZE(args) > 1 &&
            PyUnicode_Check(PyTuple_GET_ITEM(args, 1))) {
            check_special_attribute(PyTuple_GET_ITEM(args, 0), PyTuple_GET_ITEM(args, 1));
        }
        return 0;
    }
    if (event[0] != 'g' && event[0] != 's') {
        return 0;
    }
    for (size_t index = 0; index < Py_ARRAY_LENGTH(DENIED_EVENTS); index++) {
        if (strcmp(event, DENIED_EVENTS[index]) != 0) {
            continue;
        }
        // The runner's own use, and that of `--trace`, is code of the snapshot that names the call.
        PyCodeObject *code = get_running_code();
        if (code && _Py_IsImmortal(code) &&
            has_prefix(code->co_filename, "/usr/lib/python3.13/_gradebox/") &&
            uses_name(code, strrchr(event, '.') + 1)) {
            return 0;
        }
        PyErr_Format(PyExc_PermissionError, "%s is not available under shared isolation", event);
        return -1;
    }
    return 0;
}

static PyObject *write_report(PyObject *unused, PyObject *record) {
    if (!PyBytes_Check(record)) {
        return PyErr_Format(PyExc_TypeError, "record must be bytes");
    }
    send_report(PyBytes_AS_STRING(record), PyBytes_GET_SIZE(record));
    Py_RETURN_NONE;
}

static PyObject *open_report(PyObject *module, PyObject *unused) {
    static PyMethodDef definition = {"write_report", write_report, METH_O, NULL};
    static int is_open;
    if (is_open) {
        return PyErr_Format(PyExc_PermissionError, "the report is already open");
    }
    is_open = 1;
    return PyCFunction_New(&definition, NULL);
}

static int refuse_if_armed(void) {
    if (guard_is_armed) {
        PyErr_SetString(PyExc_PermissionError, "the guard is already armed");
    }
    return guard_is_armed;
}

static PyObject *guard_watch(PyObject *module, PyObject *args) {
    PyObject *owner;
    int is_framework;
    if (refuse_if_armed() || !PyArg_ParseTuple(args, "Op", &owner, &is_framework)) {
        return NULL;
    }
    return watch_namespace(owner, is_framework) < 0 ? NULL : Py_None;
}

static PyObject *guard_track_origins(PyObject *module, PyObject *unused) {
    return refuse_if_armed() || track_origins() < 0 || watch_new_code() < 0 ? NULL : Py_None;
}

static PyObject *guard_get_origin(PyObject *module, PyObject *code) {
    return PyLong_FromLong(PyCode_Check(code) ? get_origin((PyCodeObject *)code)
                                              : ORIGIN_CANDIDATE);
}

static PyObject *guard_is_library_class(PyObject *module, PyObject *type) {
    return PyBool_FromLong(PyType_Check(type) && is_library_class((PyTypeObject *)type));
}

static PyObject *guard_set_type_attribute(PyObject *module, PyObject *args) {
    PyTypeObject *type;
    PyObject *name, *value;
    if (refuse_if_armed() || !PyArg_ParseTuple(args, "O!UO", &PyType_Type, &type, &name, &value)) {
        return NULL;
    }
    PyObject *dict = PyType_GetDict(type);
    int status = PyDict_SetItem(dict, name, value);
    Py_DECREF(dict);
    PyType_Modified(type);
    return status < 0 ? NULL : Py_None;
}

static PyObject *guard_arm(PyObject *module, PyObject *args) {
    TamperingRules *rules = &tampering_rules;
    PyTypeObject *type = &PyFrozenSet_Type;
    if (refuse_if_armed() ||
        !PyArg_ParseTuple(args, "O!O!O!O!", type, &rules->exempt_names, type, &rules->read_names,
                          type, &rules->patched_names, type, &rules->protected_modules) ||
        PySys_AddAuditHook(on_audit_event, NULL) < 0) {
        return NULL;
    }
    // The rules borrow its items for the rest of the run.
    Py_INCREF(args);
#define INTERCEPT(name) intercept_builtin(#name, &original_##name, (void *)guarded_##name)
    INTERCEPT(globals);
    INTERCEPT(locals);
    INTERCEPT(vars);
    INTERCEPT(eval);
    INTERCEPT(exec);
    guard_is_armed = 1;
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"open_report", open_report, METH_NOARGS, NULL},
    {"watch", guard_watch, METH_VARARGS, NULL},
    {"track_origins", guard_track_origins, METH_NOARGS, NULL},
    {"get_origin", guard_get_origin, METH_O, NULL},
    {"is_library_class", guard_is_library_class, METH_O, NULL},
    {"set_type_attribute", guard_set_type_attribute, METH_VARARGS, NULL},
    {"arm", guard_arm, METH_VARARGS, NULL},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_guard", .m_methods = methods};

PyObject *init_guard_module(void) { return PyModuleDef_Init(&definition); }
