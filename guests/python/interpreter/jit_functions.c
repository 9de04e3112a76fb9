// Creates the functions, cells and generators of compiled code. Each evaluation of a generator
// expression or a lambda needs them.
#include "jit_objects.h"
#include "tables.h"

#include <pycore_function.h>

// MAKE_FUNCTION. Borrows `code`.
PyObject *jit_create_function(PyCodeObject *code) {
    PyObject *globals = FRAME->f_globals, **module_name, **builtins;
    PyFunctionObject *function;
    if (INTERPRETER->active_func_watchers ||
        find_in_dict(globals, &_Py_ID(__name__), &module_name) != FOUND ||
        find_in_dict(globals, &_Py_ID(__builtins__), &builtins) != FOUND) {
        function = (PyFunctionObject *)PyFunction_New((PyObject *)code, globals);
    } else if ((function = allocate_container(&PyFunction_Type, sizeof *function))) {
        PyObject *first = Py_SIZE(code->co_consts) ? PyTuple_GET_ITEM(code->co_consts, 0) : Py_None;
        *function = (PyFunctionObject){
            .ob_base = function->ob_base,
            .func_globals = Py_NewRef(globals),
            .func_builtins =
                Py_NewRef(PyModule_Check(*builtins) ? _PyModule_GetDict(*builtins) : *builtins),
            .func_name = Py_NewRef(code->co_name),
            .func_qualname = Py_NewRef(code->co_qualname),
            .func_code = Py_NewRef(code),
            .func_doc = PyUnicode_Check(first) ? Py_NewRef(first) : Py_None,
            .func_module = Py_NewRef(*module_name),
            .vectorcall = _PyFunction_Vectorcall,
        };
    }
    if (function) {
        function->func_version = code->co_version;
    }
    return (PyObject *)function;
}

// Steals `value`, which may be NULL, unless it fails.
PyObject *jit_create_cell(PyObject *value) {
    PyCellObject *cell = allocate_container(&PyCell_Type, sizeof *cell);
    if (LIKELY(cell)) {
        cell->ob_ref = value;
    }
    return (PyObject *)cell;
}

// RETURN_GENERATOR, up to the return itself: moves the contents of `frame`, whose instruction
// pointer and stack top are current, to a new generator, and pops it.
PyObject *jit_create_generator(_PyInterpreterFrame *frame) {
    PyFunctionObject *function = (PyFunctionObject *)frame->f_funcobj;
    size_t slot_count = _PyFrame_NumSlotsForCodeObject(_PyFrame_GetCode(frame));
    size_t bytes = offsetof(PyGenObject, gi_iframe) + sizeof *frame + slot_count * sizeof function;
    PyGenObject *generator = allocate_container(&PyGen_Type, bytes);
    if (UNLIKELY(!generator)) {
        frame->stacktop = -1;
        return NULL;
    }
    generator->gi_weakreflist = NULL;
    generator->gi_exc_state = (_PyErr_StackItem){0};
    generator->gi_name = Py_NewRef(function->func_name);
    generator->gi_qualname = Py_NewRef(function->func_qualname);
    generator->gi_frame_state = FRAME_CREATED;
    _PyInterpreterFrame *copy = (_PyInterpreterFrame *)generator->gi_iframe;
    _PyFrame_Copy(frame, copy);
    copy->instr_ptr++;
    copy->owner = FRAME_OWNED_BY_GENERATOR;
    if (LIKELY((PyObject **)frame != THREAD->datastack_chunk->data)) {
        THREAD->datastack_top = (PyObject **)frame;
    } else {
        _PyThreadState_PopFrame(THREAD, frame);
    }
    return (PyObject *)generator;
}
