// Frees the objects and frames of compiled code. Each case releases the same references in the same
// order as the type's own tp_dealloc.
#include "jit_objects.h"

// Objects that are nested deeper go to CPython, which limits the recursion.
#define MAX_DEPTH 6

// `object` may be NULL.
_Py_FAST void release_field(PyObject *object, int depth) {
    if (object && _PyFast_DecrefNeedsDealloc(object)) {
        jit_deallocate(object, depth + 1);
    }
}

_Py_FAST void release_items(PyObject **items, Py_ssize_t count, int depth) {
    while (count-- > 0) {
        release_field(items[count], depth);
    }
}

_Py_FAST void release_frame_slots(_PyInterpreterFrame *frame, int depth) {
    int count = frame->stacktop;
    frame->stacktop = 0;
    for (int i = 0; i < count; i++) {
        release_field(frame->localsplus[i], depth);
    }
    release_field(frame->f_funcobj, depth);
}

_Py_FAST void untrack_object(PyObject *object) {
    if (_PyObject_GC_IS_TRACKED(object)) {
        _PyObject_GC_UNTRACK(object);
    }
}

_Py_FAST int is_plain_function(PyFunctionObject *function) {
    return !INTERPRETER->active_func_watchers && !function->func_weakreflist &&
           !function->func_kwdefaults && !function->func_dict && !function->func_annotations &&
           !function->func_typeparams;
}

_Py_FAST void clear_function(PyFunctionObject *function, int depth) {
    struct _func_version_cache_item *cached = INTERPRETER->func_state.func_version_cache +
                                              function->func_version % FUNC_VERSION_CACHE_SIZE;
    if (cached->func == function) {
        cached->func = NULL;
    }
    Py_XDECREF(function->func_globals);
    Py_XDECREF(function->func_builtins);
    Py_XDECREF(function->func_module);
    release_field(function->func_defaults, depth);
    Py_XDECREF(function->func_doc);
    release_field(function->func_closure, depth);
    Py_DECREF(function->func_name);
    Py_DECREF(function->func_qualname);
    Py_DECREF(function->func_code);
}

_Py_FAST int has_plain_frame(PyGenObject *generator) {
    _PyInterpreterFrame *frame = (_PyInterpreterFrame *)generator->gi_iframe;
    return !frame->frame_obj && !frame->f_locals && !generator->gi_exc_state.exc_value;
}

// Whether `generator` has finished, or is suspended outside any `try`, so that closing it runs none
// of its code.
_Py_FAST int is_plain_generator(PyGenObject *generator) {
    if (generator->gi_frame_state != FRAME_SUSPENDED) {
        return !generator->gi_weakreflist && generator->gi_frame_state == FRAME_CLEARED;
    }
    _Py_CODEUNIT next = *((_PyInterpreterFrame *)generator->gi_iframe)->instr_ptr;
    return !generator->gi_weakreflist && has_plain_frame(generator) &&
           (next.op.code == RESUME || next.op.code == RESUME_CHECK) &&
           next.op.arg & RESUME_OPARG_DEPTH1_MASK;
}

_Py_FAST void clear_generator(PyGenObject *generator, int depth) {
    _PyInterpreterFrame *frame = (_PyInterpreterFrame *)generator->gi_iframe;
    if (generator->gi_frame_state != FRAME_CLEARED) {
        release_frame_slots(frame, depth);
    }
    Py_DECREF(frame->f_executable);
    Py_DECREF(generator->gi_name);
    Py_DECREF(generator->gi_qualname);
}

// Untracks `object` and releases its fields. Returns 0 if CPython must do that.
_Py_FAST int try_clear_container(PyObject *object, int depth) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == &PyList_Type) {
        untrack_object(object);
        release_items(_PyList_ITEMS(object), Py_SIZE(object), depth);
        free_block(_PyList_ITEMS(object));
    } else if (type == &PyTuple_Type) {
        untrack_object(object);
        release_items(_PyTuple_ITEMS(object), Py_SIZE(object), depth);
    } else if (type == &PyListIter_Type || type == &PyTupleIter_Type ||
               type == &_PyUnicodeASCIIIter_Type) {
        untrack_object(object);
        release_field(((SequenceIterator *)object)->sequence, depth);
    } else if (type == &PyGen_Type && is_plain_generator((PyGenObject *)object)) {
        untrack_object(object);
        clear_generator((PyGenObject *)object, depth);
    } else if (type == &PyFunction_Type && is_plain_function((PyFunctionObject *)object)) {
        untrack_object(object);
        clear_function((PyFunctionObject *)object, depth);
    } else if (type == &PyCell_Type) {
        untrack_object(object);
        release_field(PyCell_GET(object), depth);
    } else if (type == &PyDictIterKey_Type) {
        untrack_object(object);
        release_field(((DictIterator *)object)->dict, depth);
    } else if (type == &PyZip_Type) {
        untrack_object(object);
        release_field(((Zip *)object)->iterators, depth);
        release_field(((Zip *)object)->result, depth);
    } else if (type == &PyEnum_Type) {
        untrack_object(object);
        release_field(((Enumerate *)object)->iterator, depth);
        release_field(((Enumerate *)object)->result, depth);
        Py_XDECREF(((Enumerate *)object)->long_index);
    } else if (type == &PyMap_Type) {
        untrack_object(object);
        release_field(((Map *)object)->iterators, depth);
        release_field(((Map *)object)->function, depth);
    } else {
        return 0;
    }
    return 1;
}

// Frees `object`, whose last reference has been released, unless it is NULL. `depth` counts the
// objects that contained it.
OUT_OF_LINE void jit_deallocate(PyObject *object, int depth) {
    if (!object) {
        return;
    }
    object->ob_refcnt = 0;
    if (PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
        Py_IS_TYPE(object, &PyRangeIter_Type) ||
        (is_ascii_string(object) && !PyUnicode_CHECK_INTERNED(object))) {
        free_block(object);
    } else if (depth < MAX_DEPTH && try_clear_container(object, depth)) {
        YOUNG_GENERATION->count -= YOUNG_GENERATION->count > 0;
        free_block(_Py_AS_GC(object));
    } else {
        _Py_Dealloc(object);
    }
}

// As _PyEval_FrameClearAndPop.
void jit_pop_frame(_PyInterpreterFrame *frame) {
    if (is_plain_frame(frame)) {
        release_frame_slots(frame, 0);
        Py_DECREF(frame->f_executable);
        THREAD->datastack_top = (PyObject **)frame;
    } else if (frame->owner == FRAME_OWNED_BY_GENERATOR &&
               has_plain_frame(_PyFrame_GetGenerator(frame))) {
        PyGenObject *generator = _PyFrame_GetGenerator(frame);
        generator->gi_frame_state = FRAME_CLEARED;
        THREAD->exc_info = generator->gi_exc_state.previous_item;
        generator->gi_exc_state.previous_item = NULL;
        release_frame_slots(frame, 0);
        frame->previous = NULL;
    } else {
        _PyEval_FrameClearAndPop(THREAD, frame);
    }
}
