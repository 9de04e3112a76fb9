// The general implementations of the operations whose common cases the loop handles inline.
#include "loop.h"
#include "tables.h"

_Py_FAST PyObject *release_operands(PyObject *first, PyObject *second, PyObject *result) {
    _PyFast_Release(first);
    _PyFast_Release(second);
    return result;
}

OUT_OF_LINE PyObject *loop_binary_op(PyObject *left, PyObject *right, int operator) {
    if (PyUnicode_CheckExact(left) && PyUnicode_CheckExact(right) &&
        (operator == NB_ADD || operator == NB_INPLACE_ADD)) {
        return release_operands(left, right, PyUnicode_Concat(left, right));
    }
    // int returns NotImplemented for a built-in type that is not an int, such as numpy's, so the
    // right operand's slot is called directly.
    PyTypeObject *type = Py_TYPE(right);
    if (PyLong_CheckExact(left) && type->tp_as_number &&
        !(type->tp_flags & (Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_HEAPTYPE))) {
        binaryfunc reflected = IS_OPERATOR(operator, ADD)        ? type->tp_as_number->nb_add
                               : IS_OPERATOR(operator, SUBTRACT) ? type->tp_as_number->nb_subtract
                               : IS_OPERATOR(operator, MULTIPLY) ? type->tp_as_number->nb_multiply
                                                               : NULL;
        PyObject *result = reflected ? reflected(left, right) : Py_NotImplemented;
        if (result != Py_NotImplemented) {
            return release_operands(left, right, result);
        }
    }
    return release_operands(left, right, _PyEval_BinaryOps[operator](left, right));
}

_Py_FAST int is_true(PyObject *value) {
    PyNumberMethods *number = Py_TYPE(value)->tp_as_number;
    int truth = number && number->nb_bool ? number->nb_bool(value) : PyObject_IsTrue(value);
    _PyFast_Release(value);
    return truth;
}

OUT_OF_LINE int loop_is_true(PyObject *value) { return is_true(value); }

// `arg` has the operator from bit 5. Bit 4 requests conversion of the result to bool.
OUT_OF_LINE PyObject *loop_compare(PyObject *left, PyObject *right, int arg) {
    int op = arg >> 5;
    if (PyUnicode_CheckExact(left) && PyUnicode_CheckExact(right) && (op == Py_EQ || op == Py_NE)) {
        int is_satisfied = _PyUnicode_Equal(left, right) == (op == Py_EQ);
        return release_operands(left, right, is_satisfied ? Py_True : Py_False);
    }
    int order = _PyFast_Order(left, right);
    if (order) {
        return release_operands(left, right, order & arg ? Py_True : Py_False);
    }
    PyObject *result = release_operands(left, right, PyObject_RichCompare(left, right, op));
    if (result && arg & 16 && !PyBool_Check(result)) {
        int truth = loop_is_true(result);
        return truth < 0 ? NULL : truth ? Py_True : Py_False;
    }
    return result;
}

OUT_OF_LINE PyObject *loop_get_item(PyObject *container, PyObject *key) {
    PyObject **value_slot;
    if (is_plain_dict(container) && find_in_dict(container, key, &value_slot) == FOUND) {
        return release_operands(container, key, Py_NewRef(*value_slot));
    }
    if (!PyDict_CheckExact(container)) {
        return release_operands(container, key, PyObject_GetItem(container, key));
    }
    PyObject *value;
    if (PyDict_GetItemRef(container, key, &value) == 0) {
        _PyErr_SetKeyError(key);
    }
    return release_operands(container, key, value);
}

_Py_FAST int read_bound(PyObject *bound, Py_ssize_t length, Py_ssize_t *index) {
    if (_PyFast_IsCompactInt(bound)) {
        Py_ssize_t value = _PyFast_CompactValue(bound);
        *index = value < 0 ? Py_MAX(value + length, 0) : Py_MIN(value, length);
        return 1;
    }
    return bound == Py_None;
}

OUT_OF_LINE PyObject *loop_get_slice(PyObject *container, PyObject *start, PyObject *stop) {
    int is_text = PyUnicode_CheckExact(container);
    if (is_text || PyList_CheckExact(container)) {
        Py_ssize_t length = is_text ? PyUnicode_GET_LENGTH(container) : Py_SIZE(container);
        Py_ssize_t from = 0, to = length;
        if (read_bound(start, length, &from) && read_bound(stop, length, &to)) {
            PyObject *part = is_text ? PyUnicode_Substring(container, from, to)
                                     : PyList_GetSlice(container, from, to);
            _PyFast_Release(container);
            return release_operands(start, stop, part);
        }
    }
    PyObject *slice = _PyBuildSlice_ConsumeRefs(start, stop);
    if (!slice) {
        Py_DECREF(container);
        return NULL;
    }
    return release_operands(slice, container, PyObject_GetItem(container, slice));
}

OUT_OF_LINE int loop_set_item(PyObject *container, PyObject *key, PyObject *value) {
    PyObject **value_slot;
    // An untracked dictionary must become tracked when `value` could be part of a cycle.
    if (is_plain_dict(container) &&
        (!_PyType_IS_GC(Py_TYPE(value)) || _PyObject_GC_IS_TRACKED(container)) &&
        (find_in_dict(container, key, &value_slot) == FOUND) & !has_watchers(container)) {
        PyObject *old = *value_slot;
        *value_slot = value;
        _PyFast_Release(old);
        release_operands(container, key, NULL);
        return 0;
    }
    int status;
    if (PyDict_CheckExact(container)) {
        status = _PyDict_SetItem_Take2((PyDictObject *)container, key, value);
        Py_DECREF(container);
        return status;
    }
    status = PyObject_SetItem(container, key, value);
    _PyFast_Release(value);
    release_operands(container, key, NULL);
    return status;
}

OUT_OF_LINE int loop_contains(PyObject *container, PyObject *item) {
    PyObject **value_slot;
    int found = PyDict_CheckExact(container)     ? find_in_dict(container, item, &value_slot)
                : PyAnySet_CheckExact(container) ? find_in_set(container, item)
                                                 : UNKNOWN;
    if (found == UNKNOWN) {
        found = PyAnySet_CheckExact(container) ? _PySet_Contains((PySetObject *)container, item)
                                               : PySequence_Contains(container, item);
    }
    release_operands(item, container, NULL);
    return found;
}

// Replaces the object in `slots[0]` with its method `name`, and sets `slots[1]` to `self` or NULL.
OUT_OF_LINE int loop_get_method(PyObject **slots, PyObject *name) {
    PyObject *owner = slots[0], *callable = NULL;
    int is_unbound = _PyObject_GetMethod(owner, name, &callable);
    if (!callable) {
        return -1;
    }
    slots[0] = callable;
    slots[1] = is_unbound ? owner : NULL;
    if (!is_unbound) {
        Py_DECREF(owner);
    }
    return 0;
}

_Py_FAST PyObject *call_method(PyMethodDef *method, PyObject *self, PyObject **args, int count,
                               int *called) {
    void (*function)(void) = (void (*)(void))method->ml_meth;
    switch (method->ml_flags & ~METH_COEXIST) {
    case METH_FASTCALL:
        return ((PyCFunctionFast)function)(self, args, count);
    case METH_FASTCALL | METH_KEYWORDS:
        return ((PyCFunctionFastWithKeywords)function)(self, args, count, NULL);
    case METH_O:
        if (count == 1) {
            return method->ml_meth(self, args[0]);
        }
        break;
    case METH_NOARGS:
        if (count == 0) {
            return method->ml_meth(self, NULL);
        }
        break;
    }
    *called = 0;
    return NULL;
}

// Calls any callable. `slots` contains the callable, `self` or NULL, and `count` arguments.
OUT_OF_LINE PyObject *loop_call(PyObject **slots, int count) {
    PyObject *callable = slots[0], **args = slots + 2, *result = NULL;
    if (slots[1]) {
        args--;
        count++;
    }
    PyMethodDef *method = NULL;
    PyObject *self = NULL;
    int skipped = 0;
    if (PyCFunction_CheckExact(callable)) {
        method = ((PyCFunctionObject *)callable)->m_ml;
        self = ((PyCFunctionObject *)callable)->m_self;
    } else if (Py_IS_TYPE(callable, &PyMethodDescr_Type) && count > 0 &&
               Py_IS_TYPE(args[0], PyDescr_TYPE(callable))) {
        method = ((PyMethodDescrObject *)callable)->d_method;
        self = args[0];
        skipped = 1;
    }
    int called = method != NULL;
    if (called) {
        result = call_method(method, self, args + skipped, count - skipped, &called);
    }
    if (!called) {
        result = PyObject_Vectorcall(callable, args, count | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
    }
    for (int i = 0; i < count; i++) {
        _PyFast_Release(args[i]);
    }
    Py_DECREF(callable);
    return result;
}

// `min` or `max` of two values.
OUT_OF_LINE PyObject *loop_min_or_max(PyObject *first, PyObject *second, int op) {
    // Two values of the same non-container built-in type need no reflected comparison.
    PyTypeObject *type = Py_TYPE(first);
    int is_simple = type == Py_TYPE(second) && type->tp_richcompare &&
                    !(type->tp_flags & (Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_HAVE_GC));
    PyObject *result = is_simple ? type->tp_richcompare(second, first, op) : Py_NotImplemented;
    int is_second = result == Py_NotImplemented ? PyObject_RichCompareBool(second, first, op)
                    : result                    ? is_true(result)
                                                : -1;
    if (is_second < 0) {
        return release_operands(first, second, NULL);
    }
    _PyFast_Release(is_second ? first : second);
    return is_second ? second : first;
}

OUT_OF_LINE PyObject *loop_get_iterator(PyObject *iterable) {
    PyObject *iterator = PyObject_GetIter(iterable);
    Py_DECREF(iterable);
    return iterator;
}

OUT_OF_LINE PyObject *loop_get_next(PyObject *iterator) {
    return Py_TYPE(iterator)->tp_iternext(iterator);
}

// Clears a pending StopIteration. Returns -1 for any other exception.
OUT_OF_LINE int loop_clear_stop_iteration(_PyInterpreterFrame *frame) {
    if (!PyErr_ExceptionMatches(PyExc_StopIteration)) {
        return -1;
    }
    _PyEval_MonitorRaise(THREAD, frame, frame->instr_ptr);
    PyErr_Clear();
    return 0;
}

OUT_OF_LINE void loop_pop_frame(_PyInterpreterFrame *frame) {
    if (UNLIKELY(!is_plain_frame(frame))) {
        _PyEval_FrameClearAndPop(THREAD, frame);
        return;
    }
    for (int i = 0, count = frame->stacktop; i < count; i++) {
        if (frame->localsplus[i]) {
            _PyFast_Release(frame->localsplus[i]);
        }
    }
    Py_DECREF(frame->f_funcobj);
    Py_DECREF(frame->f_executable);
    THREAD->datastack_top = (PyObject **)frame;
}

OUT_OF_LINE void loop_copy_free_variables(_PyInterpreterFrame *frame, int count) {
    PyObject *closure = ((PyFunctionObject *)frame->f_funcobj)->func_closure;
    PyObject **cells = frame->localsplus + _PyFrame_GetCode(frame)->co_nlocalsplus - count;
    for (int i = 0; i < count; i++) {
        cells[i] = Py_NewRef(PyTuple_GET_ITEM(closure, i));
    }
}
