// Inline fast paths for the most common objects, shared by the patches and the bytecode loop. A
// call costs far more in metered WebAssembly than natively, so these functions avoid calls.
#pragma once

#include "pycore_list.h"
#include "pycore_long.h"
#include "pycore_range.h"

#define _Py_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define _Py_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define _Py_FAST static inline __attribute__((always_inline))

// One free list for each size class, in front of pymalloc. A block of class N has 8*N bytes. Class
// 0 is for blocks from malloc, which are never reused and only wait to be freed.
#define _PyBlock_CLASSES 65
#define _PyBlock_POOL_BITS 12
extern void *_PyBlock_Lists[_PyBlock_CLASSES];
// The free lists are flushed before the heap grows, but only once it has more arenas than this.
extern size_t _PyBlock_UntidiedArenas;
extern uint8_t _PyBlock_ClassOfPool[1 << (32 - _PyBlock_POOL_BITS)];

_Py_FAST size_t _PyBlock_Class(void *block) {
    return _PyBlock_ClassOfPool[(uintptr_t)block >> _PyBlock_POOL_BITS];
}

_Py_FAST void _PyBlock_Push(void *block, size_t class) {
    *(void **)block = _PyBlock_Lists[class];
    _PyBlock_Lists[class] = block;
}

_Py_FAST void *_PyBlock_Pop(size_t class) {
    void *block = _PyBlock_Lists[class];
    if (_Py_LIKELY(block)) {
        _PyBlock_Lists[class] = *(void **)block;
    }
    return block;
}

_Py_FAST uintptr_t _PyFast_Tag(PyObject *integer) {
    return ((PyLongObject *)integer)->long_value.lv_tag;
}

_Py_FAST int _PyFast_IsCompactInt(PyObject *object) {
    return PyLong_CheckExact(object) && _PyLong_IsCompact((PyLongObject *)object);
}

_Py_FAST Py_ssize_t _PyFast_CompactValue(PyObject *integer) {
    return _PyLong_CompactValue((PyLongObject *)integer);
}

// Whether an int is zero or one positive digit. Its first digit is then its value: _PyLong_New
// clears that digit, and an int is normalised to no digits only if all are zero.
_Py_FAST int _PyFast_IsOneDigit(PyObject *integer) {
    return _PyFast_Tag(integer) < (1 << NON_SIZE_BITS | SIGN_NEGATIVE);
}

_Py_FAST digit _PyFast_FirstDigit(PyObject *integer) {
    return ((PyLongObject *)integer)->long_value.ob_digit[0];
}

// Reads an exact int of at most two digits, so of magnitude below 2**60.
_Py_FAST int _PyFast_ReadInt(PyObject *object, int64_t *value) {
    if (_Py_UNLIKELY(!PyLong_CheckExact(object))) {
        return 0;
    }
    uintptr_t tag = _PyFast_Tag(object);
    digit *digits = ((PyLongObject *)object)->long_value.ob_digit;
    if (_Py_LIKELY(_PyFast_IsOneDigit(object))) {
        *value = digits[0];
        return 1;
    }
    if (tag < 3 << NON_SIZE_BITS) {
        int64_t high = tag < 2 << NON_SIZE_BITS ? 0 : digits[1];
        int64_t magnitude = digits[0] | high << PyLong_SHIFT;
        *value = tag & SIGN_NEGATIVE ? -magnitude : magnitude;
        return 1;
    }
    return 0;
}

// Creates an int, or returns NULL without an exception if the free list is empty.
_Py_FAST PyObject *_PyFast_TryInt(int64_t value) {
    if ((uint64_t)value + _PY_NSMALLNEGINTS < _PY_NSMALLNEGINTS + _PY_NSMALLPOSINTS) {
        return (PyObject *)&_PyLong_SMALL_INTS[_PY_NSMALLNEGINTS + (int)value];
    }
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uintptr_t sign = value < 0 ? SIGN_NEGATIVE : 0;
    PyLongObject *result;
    if (_Py_LIKELY(magnitude <= PyLong_MASK)) {
        if (_Py_UNLIKELY(!(result = _PyBlock_Pop(2)))) {
            return NULL;
        }
        result->long_value.lv_tag = 1 << NON_SIZE_BITS | sign;
        result->long_value.ob_digit[0] = (digit)magnitude;
    } else {
        if (_Py_UNLIKELY(!(result = _PyBlock_Pop(3)))) {
            return NULL;
        }
        digit *digits = result->long_value.ob_digit;
        digits[0] = magnitude & PyLong_MASK;
        digits[1] = magnitude >> PyLong_SHIFT & PyLong_MASK;
        digits[2] = magnitude >> 2 * PyLong_SHIFT;
        result->long_value.lv_tag = (2 + (digits[2] != 0)) << NON_SIZE_BITS | sign;
    }
    result->ob_base.ob_refcnt = 1;
    result->ob_base.ob_type = &PyLong_Type;
    return (PyObject *)result;
}

_Py_FAST PyObject *_PyFast_TryFloat(double value) {
    PyFloatObject *result = _PyBlock_Pop(2);
    if (_Py_LIKELY(result)) {
        result->ob_base.ob_refcnt = 1;
        result->ob_base.ob_type = &PyFloat_Type;
        result->ob_fval = value;
    }
    return (PyObject *)result;
}

// The bits of a comparison's outcome, as COMPARE_OP's argument has them.
#define _PyFast_LESS 2
#define _PyFast_GREATER 4
#define _PyFast_EQUAL 8
#define _PyFast_ORDER(a, b) ((a) < (b) ? _PyFast_LESS : (a) > (b) ? _PyFast_GREATER : _PyFast_EQUAL)

// Whether an outcome satisfies Py_LT, Py_LE, Py_EQ, Py_NE, Py_GT or Py_GE: four bits for each.
_Py_FAST int _PyFast_Satisfies(int order, int op) { return (0xc478a2 >> 4 * op & order) != 0; }

// Compares two ints or two floats. Returns 0 if the general comparison is required.
_Py_FAST int _PyFast_OrderNumbers(PyObject *v, PyObject *w) {
    int64_t a, b;
    if (_PyFast_ReadInt(v, &a)) {
        return _PyFast_ReadInt(w, &b) ? _PyFast_ORDER(a, b) : 0;
    }
    if (PyFloat_CheckExact(v) && PyFloat_CheckExact(w)) {
        double x = ((PyFloatObject *)v)->ob_fval, y = ((PyFloatObject *)w)->ob_fval;
        return x < y ? _PyFast_LESS : x > y ? _PyFast_GREATER : x == y ? _PyFast_EQUAL : 0;
    }
    return 0;
}

// As above, and also two tuples that differ first in a number, or not at all.
_Py_FAST int _PyFast_Order(PyObject *v, PyObject *w) {
    if (!PyTuple_CheckExact(v) || !PyTuple_CheckExact(w)) {
        return _PyFast_OrderNumbers(v, w);
    }
    Py_ssize_t shared = Py_MIN(Py_SIZE(v), Py_SIZE(w));
    for (Py_ssize_t i = 0; i < shared; i++) {
        PyObject *a = PyTuple_GET_ITEM(v, i), *b = PyTuple_GET_ITEM(w, i);
        int order = a == b ? _PyFast_EQUAL : _PyFast_OrderNumbers(a, b);
        if (order != _PyFast_EQUAL) {
            return order;
        }
    }
    return _PyFast_ORDER(Py_SIZE(v), Py_SIZE(w));
}

_Py_FAST int _PyFast_CompareBool(PyObject *v, PyObject *w, int op) {
    int order = _PyFast_Order(v, w);
    return order ? _PyFast_Satisfies(order, op) : PyObject_RichCompareBool(v, w, op);
}

// The hash of an int, or of a string that has been hashed before, and otherwise -1.
_Py_FAST Py_hash_t _PyFast_KnownHash(PyObject *object) {
    int64_t value;
    if (_PyFast_ReadInt(object, &value)) {
        return value == -1 ? -2 : value;
    }
    return PyUnicode_CheckExact(object) ? ((PyASCIIObject *)object)->hash : -1;
}

_Py_FAST Py_hash_t _PyFast_Hash(PyObject *object) {
    Py_hash_t hash = _PyFast_KnownHash(object);
    return hash != -1 ? hash : PyObject_Hash(object);
}

// The next item of a list or range iterator, or NULL if tp_iternext must be called.
_Py_FAST PyObject *_PyFast_TryNext(PyObject *iterator) {
    PyObject *item;
    if (Py_IS_TYPE(iterator, &PyRangeIter_Type)) {
        _PyRangeIterObject *range = (_PyRangeIterObject *)iterator;
        if (_Py_LIKELY(range->len > 0 && (item = _PyFast_TryInt(range->start)))) {
            range->start += range->step;
            range->len--;
            return item;
        }
    } else if (Py_IS_TYPE(iterator, &PyListIter_Type)) {
        _PyListIterObject *list = (_PyListIterObject *)iterator;
        if (_Py_LIKELY(list->it_seq && (size_t)list->it_index < (size_t)Py_SIZE(list->it_seq))) {
            item = Py_NewRef(PyList_GET_ITEM(list->it_seq, list->it_index++));
            __builtin_assume(item != NULL);
            return item;
        }
    }
    return NULL;
}

// As tp_iternext.
_Py_FAST PyObject *_PyFast_Next(PyObject *iterator) {
    PyObject *item = _PyFast_TryNext(iterator);
    return item ? item : Py_TYPE(iterator)->tp_iternext(iterator);
}

// As PyIter_Next.
_Py_FAST PyObject *_PyFast_NextOrEnd(PyObject *iterator) {
    PyObject *item = _PyFast_TryNext(iterator);
    return item ? item : PyIter_Next(iterator);
}

// Releases a reference, and frees a number inline. Returns whether the caller must deallocate.
_Py_FAST int _PyFast_DecrefNeedsDealloc(PyObject *object) {
    Py_ssize_t count = object->ob_refcnt;
    if (count == 1 && (PyLong_CheckExact(object) || PyFloat_CheckExact(object))) {
        _PyBlock_Push(object, _PyBlock_Class(object));
        return 0;
    }
    return count != _Py_IMMORTAL_REFCNT && (object->ob_refcnt = count - 1) == 0;
}

_Py_FAST void _PyFast_Release(PyObject *object) {
    if (_PyFast_DecrefNeedsDealloc(object)) {
        _Py_Dealloc(object);
    }
}
