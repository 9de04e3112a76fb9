// Prepares the snapshot's objects so that reading them writes no memory, because every page that a
// test dirties must be restored afterwards.
#include "harness.h"

#include <internal/pycore_gc.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_typeobject.h>

static int make_immortal(PyObject *object, void *unused);

static void visit_code(PyCodeObject *code) {
    PyObject *parts[] = {
        code->co_consts,   code->co_names, code->co_exceptiontable, code->co_localsplusnames,
        code->co_filename, code->co_name,  code->co_qualname,       code->co_linetable,
    };
    for (size_t i = 0; i < Py_ARRAY_LENGTH(parts); i++) {
        make_immortal(parts[i], NULL);
    }
}

static int make_immortal(PyObject *object, void *unused) {
    if (_Py_IsImmortal(object)) {
        return 0;
    }
    object->ob_refcnt = _Py_IMMORTAL_REFCNT;
    if (PyCode_Check(object)) {
        visit_code((PyCodeObject *)object);
    } else if (PyDict_Check(object)) {
        // A dictionary's tp_traverse skips string keys.
        PyObject *key;
        for (Py_ssize_t position = 0; PyDict_Next(object, &position, &key, NULL);) {
            make_immortal(key, NULL);
        }
    }
    if (PyObject_IS_GC(object)) {
        Py_TYPE(object)->tp_traverse(object, make_immortal, NULL);
    }
    return 0;
}

void freeze_objects(void) {
    PyInterpreterState *interpreter = _PyInterpreterState_GET();
    PyGC_Collect();
    _PyGC_Freeze(interpreter);
    PyGC_Head *head = &interpreter->gc.permanent_generation.head;
    for (PyGC_Head *node = _PyGCHead_NEXT(head); node != head; node = _PyGCHead_NEXT(node)) {
        make_immortal(_Py_FROM_GC(node), NULL);
    }
}

// Fills the type attribute cache, whose pages a test would otherwise dirty.
static void look_up_methods(PyTypeObject *type) {
    for (PyTypeObject *base = type; base; base = base->tp_base) {
        PyObject *name;
        for (Py_ssize_t position = 0; PyDict_Next(_PyType_GetDict(base), &position, &name, NULL);) {
            _PyType_Lookup(type, name);
        }
    }
}

void warm_method_cache(void) {
    PyObject *text = PySys_GetObject("stdin");
    PyObject *reader = PyObject_GetAttrString(text, "buffer");
    PyObject *writer = PyObject_GetAttrString(PySys_GetObject("stdout"), "buffer");
    PyObject *raw = PyObject_GetAttrString(reader, "raw");
    PyTypeObject *types[] = {
        &PyLong_Type,    &PyFloat_Type,   &PyBytes_Type, &PyTuple_Type,
        &PySet_Type,     &PyDict_Type,    &PyList_Type,  &PyUnicode_Type,
        Py_TYPE(reader), Py_TYPE(writer), Py_TYPE(raw),  Py_TYPE(text),
    };
    for (size_t i = 0; i < Py_ARRAY_LENGTH(types); i++) {
        look_up_methods(types[i]);
    }
}
