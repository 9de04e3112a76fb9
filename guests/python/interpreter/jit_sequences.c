// Creates lists, tuples and ASCII strings for compiled code, which has checked the operands' types.
#include "jit_objects.h"

// A longer list is resized by CPython, which may extend it in place.
#define MAX_COPIED_LIST_ITEMS 64

_Py_FAST PyObject *move_items(void *sequence, PyObject **destination, PyObject **items, int count) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (int i = 0; i < count; i++) {
        if (LIKELY(sequence)) {
            destination[i] = items[i];
        } else {
            Py_DECREF(items[i]);
        }
    }
    return sequence;
}

PyObject *jit_build_tuple(PyObject **items, int count) {
    PyTupleObject *tuple = allocate_tuple(count);
    return move_items(tuple, tuple ? tuple->ob_item : NULL, items, count);
}

PyObject *jit_build_list(PyObject **items, int count) {
    PyListObject *list = allocate_list(count);
    return move_items(list, list ? list->ob_item : NULL, items, count);
}

// Appends to a full `list`, and steals `item`. The new capacity is that of list_resize.
int jit_append(PyListObject *list, PyObject *item) {
    size_t size = Py_SIZE(list), capacity = (size + 1 + (size + 1) / 8 + 6) & ~3;
    PyObject **items = size < MAX_COPIED_LIST_ITEMS ? allocate_block(capacity * sizeof item) : NULL;
    if (!items) {
        return _PyList_AppendTakeRef(list, item);
    }
    if (size) {
        memcpy(items, list->ob_item, size * sizeof item);
    }
    free_block(list->ob_item);
    items[size] = item;
    list->ob_item = items;
    list->ob_base.ob_size = size + 1;
    list->allocated = capacity;
    return 0;
}

// Clamps the bounds of a slice of `size` items. Updates `start`, and returns the slice's length.
_Py_FAST Py_ssize_t clamp_bounds(Py_ssize_t size, Py_ssize_t *start, Py_ssize_t stop) {
    *start = *start < 0 ? Py_MAX(*start + size, 0) : Py_MIN(*start, size);
    stop = stop < 0 ? stop + size : Py_MIN(stop, size);
    return stop > *start ? stop - *start : 0;
}

// `sequence[start:stop]` of a list or a tuple.
PyObject *jit_slice_items(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop) {
    Py_ssize_t length = clamp_bounds(Py_SIZE(sequence), &start, stop);
    if (PyList_CheckExact(sequence)) {
        PyListObject *list = allocate_list(length);
        if (LIKELY(list)) {
            copy_references(list->ob_item, _PyList_ITEMS(sequence) + start, length);
        }
        return (PyObject *)list;
    }
    if (length == Py_SIZE(sequence)) {
        return Py_NewRef(sequence);
    }
    PyTupleObject *tuple = allocate_tuple(length);
    if (LIKELY(tuple)) {
        copy_references(tuple->ob_item, _PyTuple_ITEMS(sequence) + start, length);
    }
    return (PyObject *)tuple;
}

PyObject *jit_concatenate_lists(PyListObject *left, PyListObject *right) {
    size_t size = Py_SIZE(left) + Py_SIZE(right);
    PyListObject *list = size > PY_SSIZE_T_MAX / sizeof left ? (void *)PyErr_NoMemory()
                                                             : allocate_list(size);
    if (LIKELY(list)) {
        copy_references(list->ob_item, left->ob_item, Py_SIZE(left));
        copy_references(list->ob_item + Py_SIZE(left), right->ob_item, Py_SIZE(right));
    }
    return (PyObject *)list;
}

_Py_FAST char *get_characters(PyObject *string) { return (char *)((PyASCIIObject *)string + 1); }

// Returns an ASCII string whose `length` characters the caller must set.
_Py_FAST PyObject *allocate_string(size_t length) {
    PyASCIIObject *string = allocate_block(sizeof *string + length + 1);
    if (UNLIKELY(!string)) {
        return PyErr_NoMemory();
    }
    *string = (PyASCIIObject){
        .ob_base = {.ob_refcnt = 1, .ob_type = &PyUnicode_Type},
        .length = length,
        .hash = -1,
        .state = {.kind = PyUnicode_1BYTE_KIND, .compact = 1, .ascii = 1},
    };
    get_characters((PyObject *)string)[length] = '\0';
    return (PyObject *)string;
}

_Py_FAST PyObject *create_string(const char *characters, size_t length) {
    if (length <= 1) {
        return length ? _Py_LATIN1_CHR(*characters & 127) : (PyObject *)&_Py_STR(empty);
    }
    PyObject *string = allocate_string(length);
    if (LIKELY(string)) {
        memcpy(get_characters(string), characters, length);
    }
    return string;
}

PyObject *jit_slice_string(PyObject *string, Py_ssize_t start, Py_ssize_t stop) {
    Py_ssize_t length = clamp_bounds(PyUnicode_GET_LENGTH(string), &start, stop);
    return length == PyUnicode_GET_LENGTH(string)
               ? Py_NewRef(string)
               : create_string(get_characters(string) + start, length);
}

PyObject *jit_concatenate_strings(PyObject *left, PyObject *right) {
    size_t left_length = PyUnicode_GET_LENGTH(left), right_length = PyUnicode_GET_LENGTH(right);
    if (!left_length || !right_length || left_length + right_length > SMALL_REQUEST_THRESHOLD) {
        return PyUnicode_Concat(left, right);
    }
    PyObject *string = allocate_string(left_length + right_length);
    if (LIKELY(string)) {
        memcpy(get_characters(string), get_characters(left), left_length);
        memcpy(get_characters(string) + left_length, get_characters(right), right_length);
    }
    return string;
}

PyObject *jit_format_int(int64_t value) {
    char buffer[20], *end = buffer + sizeof buffer, *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : value;
    do {
        *--start = '0' + rest % 10;
    } while (rest /= 10);
    if (value < 0) {
        *--start = '-';
    }
    return create_string(start, end - start);
}

// As loop_compare, for `==` or `!=` of two lists.
PyObject *jit_compare_lists(PyObject *left, PyObject *right, int arg) {
    int order = _PyFast_ORDER(Py_SIZE(left), Py_SIZE(right));
    for (Py_ssize_t i = 0; order == _PyFast_EQUAL && i < Py_SIZE(left); i++) {
        PyObject *a = PyList_GET_ITEM(left, i), *b = PyList_GET_ITEM(right, i);
        order = a == b ? _PyFast_EQUAL : _PyFast_OrderNumbers(a, b);
    }
    if (!order) {
        return loop_compare(left, right, arg);
    }
    release_object(left);
    release_object(right);
    return order & arg ? Py_True : Py_False;
}
