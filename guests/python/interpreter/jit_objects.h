// Allocates and frees the most common objects without the calls that CPython's own functions make.
// Only compiled code uses these: its prices include what they save.
#pragma once

#include "jit.h"

#include <wasm_simd128.h>

// The layouts of these iterators are private to CPython's source files.
typedef struct {
    PyObject base;
    Py_ssize_t index;
    PyObject *sequence;
} SequenceIterator;

typedef struct {
    PyObject base;
    Py_ssize_t index;
    PyObject *iterator, *result, *long_index, *one;
} Enumerate;

typedef struct {
    PyObject base;
    Py_ssize_t iterator_count;
    PyObject *iterators, *result;
    int is_strict;
} Zip;

typedef struct {
    PyObject base;
    PyObject *iterators, *function;
} Map;

typedef struct {
    PyObject base;
    PyObject *dict;
    Py_ssize_t expected_size, position;
    PyObject *result;
    Py_ssize_t remaining_count;
} DictIterator;

#define YOUNG_GENERATION (&INTERPRETER->gc.generations[0])

_Py_FAST int is_ascii_string(PyObject *object) {
    return PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object);
}

// `bytes` is not 0. Sets no exception on failure.
_Py_FAST void *allocate_block(size_t bytes) {
    void *block = LIKELY(bytes <= SMALL_REQUEST_THRESHOLD) ? _PyBlock_Pop((bytes + 7) / 8) : NULL;
    return LIKELY(block) ? block : PyObject_Malloc(bytes);
}

_Py_FAST void free_block(void *block) {
    size_t class = _PyBlock_Class(block);
    if (LIKELY(class)) {
        _PyBlock_Push(block, class);
    } else if (block) {
        PyObject_Free(block);
    }
}

// As _PyUnicode_Equal. harness/heap.c allows reading a whole vector at the end of any block.
_Py_FAST int are_equal_strings(PyObject *left, PyObject *right) {
    PyASCIIObject *a = (PyASCIIObject *)left, *b = (PyASCIIObject *)right;
    if (a->length != b->length) {
        return 0;
    }
    if (a->length > 16 || !PyUnicode_IS_COMPACT_ASCII(a) || !PyUnicode_IS_COMPACT_ASCII(b)) {
        return _PyUnicode_Equal(left, right);
    }
    v128_t are_equal = wasm_i8x16_eq(wasm_v128_load(a + 1), wasm_v128_load(b + 1));
    return __builtin_ctz(~wasm_i8x16_bitmask(are_equal)) >= a->length;
}

// Returns an object that the garbage collector tracks. A collection starts only between
// instructions, so the caller can fill the object afterwards.
_Py_FAST void *allocate_container(PyTypeObject *type, size_t bytes) {
    PyGC_Head *head = allocate_block(sizeof(PyGC_Head) + bytes);
    if (UNLIKELY(!head)) {
        return PyErr_NoMemory();
    }
    PyObject *object = (PyObject *)(head + 1);
    if (UNLIKELY(YOUNG_GENERATION->count >= YOUNG_GENERATION->threshold)) {
        _PyObject_GC_Link(object);
    } else {
        YOUNG_GENERATION->count++;
    }
    object->ob_refcnt = 1;
    object->ob_type = type;
    PyGC_Head *young = &YOUNG_GENERATION->head, *last = (PyGC_Head *)young->_gc_prev;
    *head = (PyGC_Head){._gc_next = (uintptr_t)young, ._gc_prev = (uintptr_t)last};
    last->_gc_next = young->_gc_prev = (uintptr_t)head;
    return object;
}

// Returns a list whose `size` items the caller must set.
_Py_FAST PyListObject *allocate_list(size_t size) {
    PyObject **items = size ? allocate_block(size * sizeof *items) : NULL;
    PyListObject *list = UNLIKELY(size && !items) ? (void *)PyErr_NoMemory()
                                                  : allocate_container(&PyList_Type, sizeof *list);
    if (UNLIKELY(!list)) {
        PyObject_Free(items);
        return NULL;
    }
    list->ob_item = items;
    list->ob_base.ob_size = list->allocated = size;
    return list;
}

// Returns a tuple whose `size` items the caller must set.
_Py_FAST PyTupleObject *allocate_tuple(size_t size) {
    if (UNLIKELY(!size)) {
        return &_Py_SINGLETON(tuple_empty);
    }
    size_t bytes = offsetof(PyTupleObject, ob_item) + size * sizeof(PyObject *);
    PyTupleObject *tuple = allocate_container(&PyTuple_Type, bytes);
    if (LIKELY(tuple)) {
        tuple->ob_base.ob_size = size;
    }
    return tuple;
}

_Py_FAST void copy_references(PyObject **destination, PyObject **source, size_t count) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < count; i++) {
        destination[i] = Py_NewRef(source[i]);
    }
}

// As PyObject_GetIter.
_Py_FAST PyObject *create_iterator(PyObject *iterable) {
    PyTypeObject *type = PyList_CheckExact(iterable)    ? &PyListIter_Type
                         : PyTuple_CheckExact(iterable) ? &PyTupleIter_Type
                         : is_ascii_string(iterable)    ? &_PyUnicodeASCIIIter_Type
                                                        : NULL;
    if (!type && PyDict_CheckExact(iterable)) {
        DictIterator *keys = allocate_container(&PyDictIterKey_Type, sizeof *keys);
        if (LIKELY(keys)) {
            Py_ssize_t size = PyDict_GET_SIZE(iterable);
            *keys = (DictIterator){keys->base, Py_NewRef(iterable), size, .remaining_count = size};
        }
        return (PyObject *)keys;
    }
    if (!type) {
        int is_iterator = Py_TYPE(iterable)->tp_iter == PyObject_SelfIter;
        return is_iterator && !PyType_HasFeature(Py_TYPE(iterable), Py_TPFLAGS_HEAPTYPE)
                   ? Py_NewRef(iterable)
                   : PyObject_GetIter(iterable);
    }
    SequenceIterator *iterator = allocate_container(type, sizeof *iterator);
    if (LIKELY(iterator)) {
        iterator->index = 0;
        iterator->sequence = Py_NewRef(iterable);
    }
    return (PyObject *)iterator;
}

// jit_deallocation.c
void jit_deallocate(PyObject *object, int depth);
void jit_pop_frame(_PyInterpreterFrame *frame);

_Py_FAST void release_object(PyObject *object) {
    if (_PyFast_DecrefNeedsDealloc(object)) {
        jit_deallocate(object, 0);
    }
}

// jit_sequences.c. The functions that build steal their items, and the others borrow.
PyObject *jit_build_tuple(PyObject **items, int count);
PyObject *jit_build_list(PyObject **items, int count);
int jit_append(PyListObject *list, PyObject *item);
PyObject *jit_slice_items(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop);
PyObject *jit_slice_string(PyObject *string, Py_ssize_t start, Py_ssize_t stop);
PyObject *jit_concatenate_lists(PyListObject *left, PyListObject *right);
PyObject *jit_concatenate_strings(PyObject *left, PyObject *right);
PyObject *jit_format_int(int64_t value);
PyObject *jit_compare_lists(PyObject *left, PyObject *right, int arg);

// jit_functions.c
PyObject *jit_create_function(PyCodeObject *code);
PyObject *jit_create_cell(PyObject *value);
PyObject *jit_create_generator(_PyInterpreterFrame *frame);
