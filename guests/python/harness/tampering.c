// Ends the guest when the candidate is about to change the test framework, builtins or a library
// module. The check runs before each change, so a patch that later removes itself is seen too.
#include "guard.h"

#include <internal/pycore_code.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_typeobject.h>
#include <opcode.h>

TamperingRules tampering_rules;

// The framework's namespaces have stricter rules than the rest of the library.
static int library_watcher = -1, framework_watcher = -1;
static int is_tracking_imports;

static int is_watched(PyObject *dict) {
    if (!dict || !PyDict_Check(dict) || library_watcher < 0) {
        return 0;
    }
    uint64_t tag = ((PyDictObject *)dict)->ma_version_tag;
    return (tag & (1u << library_watcher | 1u << framework_watcher)) != 0;
}

static int is_mutable_class(PyTypeObject *type) {
    return PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) &&
           !PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE);
}

int is_library_class(PyTypeObject *type) {
    return !is_mutable_class(type) || is_watched(type->tp_dict);
}

static int contains_name(PyObject *names, PyObject *key) {
    return PyUnicode_CheckExact(key) && PySet_Contains(names, key) > 0;
}

static int is_module_body(PyCodeObject *code) {
    return get_origin(code) == ORIGIN_LIBRARY && PyUnicode_EqualToUTF8(code->co_name, "<module>");
}

// The nearest code on the stack that is not a library function: the test, the candidate, or the
// body of a library module that is being imported. NULL if there is none.
static PyCodeObject *find_responsible_code(void) {
    _PyInterpreterFrame *frame = skip_c_frames(_PyThreadState_GET()->current_frame);
    for (; frame; frame = skip_c_frames(frame->previous)) {
        PyCodeObject *code = _PyFrame_GetCode(frame);
        if (get_origin(code) != ORIGIN_LIBRARY || is_module_body(code)) {
            return code;
        }
    }
    return NULL;
}

// Whether a change of `key` is a library's own work, or a patch that the test code asks for.
static int is_permitted(PyObject *dict, PyObject *key, int is_framework) {
    _PyInterpreterFrame *frame = skip_c_frames(_PyThreadState_GET()->current_frame);
    PyCodeObject *running = frame ? _PyFrame_GetCode(frame) : NULL;
    if (running && get_origin(running) == ORIGIN_LIBRARY && key && PyUnicode_CheckExact(key) &&
        (frame->f_globals == dict || PySequence_Contains(running->co_names, key) > 0)) {
        return 1;
    }
    PyCodeObject *responsible = find_responsible_code();
    if (responsible && is_module_body(responsible)) {
        return 1;
    }
    if (responsible && get_origin(responsible) == ORIGIN_CANDIDATE) {
        return 0;
    }
    // Only a statement of the test's own, such as `TestCase.maxDiff = None`, changes the framework.
    if (is_framework && (!running || get_origin(running) != ORIGIN_TEST)) {
        return 0;
    }
    // The test also calls whatever the candidate gives it, such as `partial(setattr, ...)`, with no
    // frame of the candidate's on the stack. So the test must name what it patches, unless one of
    // the user's packages does the patching.
    if (running && get_origin(running) == ORIGIN_LIBRARY &&
        has_prefix(running->co_filename, "/usr/local/")) {
        return 1;
    }
    if (dict == _PyInterpreterState_GET()->imports.modules) {
        key = &_Py_ID(modules);
    }
    return key && contains_name(tampering_rules.patched_names, key);
}

static int is_behavior(PyObject *value) {
    return value &&
           (PyCallable_Check(value) || PyModule_Check(value) || Py_TYPE(value)->tp_descr_get);
}

static int is_protected_module(PyObject *name) {
    Py_ssize_t length = PyUnicode_GET_LENGTH(name);
    Py_ssize_t dot = PyUnicode_FindChar(name, '.', 0, length, 1);
    PyObject *package = PyUnicode_Substring(name, 0, dot < 0 ? length : dot);
    int is_protected = !package || contains_name(tampering_rules.protected_modules, package);
    Py_XDECREF(package);
    return is_protected;
}

// Whether a change in a library's namespace could alter what a test computes.
static int is_significant(PyObject *dict, PyObject *key, PyObject *old, PyObject *new,
                          int is_framework) {
    PyInterpreterState *interpreter = _PyInterpreterState_GET();
    if (dict == interpreter->imports.modules) {
        return !is_import_system(get_running_code()) && is_protected_module(key);
    }
    if (contains_name(tampering_rules.exempt_names, key)) {
        return 0;
    }
    if (new && PyModule_Check(new) && is_import_system(get_running_code())) {
        return 0;
    }
    if (is_framework) {
        return 1;
    }
    if (old) {
        return is_behavior(old) || contains_name(tampering_rules.read_names, key);
    }
    if (PyDict_GetItem(dict, &_Py_ID(__spec__))) {
        // A new global of a module matters only where it hides a builtin.
        return PyDict_GetItem(interpreter->builtins, key) && !is_import_system(get_running_code());
    }
    // So does a new method of a class, where it hides an inherited one. The class is not known
    // here.
    return is_behavior(new) && (has_prefix(key, "_") || _PyType_Lookup(&PyDict_Type, key) ||
                                contains_name(tampering_rules.read_names, key));
}

// Extends the watch to the built-in modules and the classes that an import creates.
static void watch_imported(PyObject *value) {
    PyCodeObject *running = get_running_code();
    if (!running || !is_tracking_imports) {
        return;
    }
    int is_builtin_module = PyModule_Check(value) && PyModule_GetDef(value);
    int is_new_class = PyType_Check(value) && !is_library_class((PyTypeObject *)value);
    if (is_builtin_module ? is_import_system(running) : is_new_class && is_module_body(running)) {
        watch_namespace(value, 0);
    }
}

static int check_change(PyObject *dict, PyObject *key, PyObject *new, int is_framework) {
    if (new && key) {
        watch_imported(new);
    }
    if (!guard_is_armed) {
        return 0;
    }
    if (key && PyUnicode_CheckExact(key)) {
        PyObject *old = PyDict_GetItem(dict, key);
        if (old == new || !is_significant(dict, key, old, new, is_framework)) {
            return 0;
        }
    }
    if (!is_permitted(dict, key, is_framework)) {
        exit_for_violation("change", key);
    }
    return 0;
}

static int on_library_event(PyDict_WatchEvent event, PyObject *dict, PyObject *key, PyObject *new) {
    return event == PyDict_EVENT_DEALLOCATED ? 0 : check_change(dict, key, new, 0);
}

static int on_framework_event(PyDict_WatchEvent event, PyObject *dict, PyObject *key,
                              PyObject *new) {
    return event == PyDict_EVENT_DEALLOCATED ? 0 : check_change(dict, key, new, 1);
}

// `owner` is a module, a class or a dictionary.
int watch_namespace(PyObject *owner, int is_framework) {
    if (library_watcher < 0) {
        library_watcher = PyDict_AddWatcher(on_library_event);
        framework_watcher = PyDict_AddWatcher(on_framework_event);
    }
    PyObject *dict = owner;
    if (PyModule_Check(owner)) {
        dict = PyModule_GetDict(owner);
    } else if (PyType_Check(owner)) {
        // Comparing `vars(int)` with another object hands that object the dictionary itself.
        dict = _PyType_GetDict((PyTypeObject *)owner);
    }
    return PyDict_Watch(is_framework ? framework_watcher : library_watcher, dict);
}

// The bytecode loop stores to an existing global without notifying the dictionary's watchers.
static void check_global_stores(PyCodeObject *code, PyObject *globals) {
    PyObject *bytecode = PyCode_GetCode(code);
    if (!bytecode) {
        exit_for_violation("change", NULL);
    }
    const uint8_t *bytes = (const uint8_t *)PyBytes_AS_STRING(bytecode);
    size_t argument = 0;
    for (Py_ssize_t offset = 0; offset < PyBytes_GET_SIZE(bytecode); offset += 2) {
        argument |= bytes[offset + 1];
        int is_module_level = !(code->co_flags & CO_NEWLOCALS);
        int is_store =
            bytes[offset] == STORE_GLOBAL || (bytes[offset] == STORE_NAME && is_module_level);
        if (is_store && argument < (size_t)PyTuple_GET_SIZE(code->co_names)) {
            PyObject *name = PyTuple_GET_ITEM(code->co_names, argument);
            if (PyDict_GetItem(globals, name)) {
                exit_for_violation("change", name);
            }
        }
        argument = bytes[offset] == EXTENDED_ARG ? argument << 8 : 0;
    }
    Py_DECREF(bytecode);
}

// Whether a library module is being imported, and no code of the candidate's has been called since.
static int is_importing_library(void) {
    PyCodeObject *responsible = find_responsible_code();
    return responsible && is_module_body(responsible);
}

static int may_modify(PyFunctionObject *function, PyFunction_WatchEvent event) {
    if (get_origin((PyCodeObject *)function->func_code) == ORIGIN_CANDIDATE ||
        is_importing_library()) {
        return 1;
    }
    // A library's decorator, or `mock.create_autospec`, may adjust a function outside the snapshot.
    PyCodeObject *running = get_running_code();
    return !_Py_IsImmortal(function) && running && get_origin(running) != ORIGIN_CANDIDATE &&
           (event != PyFunction_EVENT_MODIFY_CODE || uses_name(running, "__code__"));
}

static int on_function_event(PyFunction_WatchEvent event, PyFunctionObject *function,
                             PyObject *new) {
    if (event == PyFunction_EVENT_DESTROY) {
        return 0;
    }
    PyCodeObject *code = (PyCodeObject *)function->func_code;
    if (event == PyFunction_EVENT_CREATE && is_module_body(code)) {
        return is_watched(function->func_globals) ? 0 : watch_namespace(function->func_globals, 0);
    }
    if (!guard_is_armed) {
        return 0;
    }
    if (event == PyFunction_EVENT_MODIFY_CODE && new && PyCode_Check(new)) {
        code = (PyCodeObject *)new;
    }
    if (is_watched(function->func_globals) && get_origin(code) != ORIGIN_LIBRARY &&
        !is_importing_library()) {
        check_global_stores(code, function->func_globals);
    }
    if (event != PyFunction_EVENT_CREATE && !may_modify(function, event)) {
        exit_for_violation("change", function->func_qualname);
    }
    return 0;
}

int watch_new_code(void) {
    is_tracking_imports = 1;
    return PyFunction_AddWatcher(on_function_event) < 0 ? -1 : 0;
}

// `__class__` and `__bases__` are not stored in a dictionary.
void check_special_attribute(PyObject *owner, PyObject *name) {
    if (!PyUnicode_EqualToUTF8(name, "__class__") && !PyUnicode_EqualToUTF8(name, "__bases__")) {
        return;
    }
    int is_library = _Py_IsImmortal(owner) ||
                     (PyType_Check(owner) && is_library_class((PyTypeObject *)owner)) ||
                     (PyModule_Check(owner) && is_watched(PyModule_GetDict(owner)));
    if (is_library && !is_importing_library()) {
        exit_for_violation("change", name);
    }
}
