// Replacements for builtins, which compiled code calls with the builtin itself as `callable`. Each
// handles the common arguments without a call for each item, and passes any others on.
#include "jit_objects.h"

uint32_t jit_item_count;

// Calls `callable`. No item is charged, since CPython's function does all the work.
static OUT_OF_LINE PyObject *call_original(PyObject *callable, PyObject **args, Py_ssize_t count) {
    PyObject *result = PyObject_Vectorcall(callable, args, count, NULL);
    jit_item_count = 0;
    return result;
}

_Py_FAST PyObject *create_int(int64_t value) {
    PyObject *result = _PyFast_TryInt(value);
    return LIKELY(result) ? result : PyLong_FromLongLong(value);
}

_Py_FAST int has_item_array(PyObject *object) {
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

static PyObject *sum_items(PyObject *callable, PyObject **args, Py_ssize_t count) {
    if (!has_item_array(args[0])) {
        return call_original(callable, args, count);
    }
    PyObject **items = PySequence_Fast_ITEMS(args[0]);
    int64_t total = 0, value;
    for (Py_ssize_t i = 0; i < Py_SIZE(args[0]); i++) {
        if (!_PyFast_ReadInt(items[i], &value) || __builtin_add_overflow(total, value, &total)) {
            return call_original(callable, args, count);
        }
    }
    jit_item_count = Py_SIZE(args[0]);
    return create_int(total);
}

// Returns the iterator of `string` if `object` is `map(int, string)`, and otherwise NULL.
_Py_FAST SequenceIterator *get_mapped_characters(PyObject *object) {
    Map *map = (Map *)object;
    if (!Py_IS_TYPE(object, &PyMap_Type) || map->function != (PyObject *)&PyLong_Type ||
        Py_SIZE(map->iterators) != 1) {
        return NULL;
    }
    PyObject *iterator = PyTuple_GET_ITEM(map->iterators, 0);
    return Py_IS_TYPE(iterator, &_PyUnicodeASCIIIter_Type) ? (SequenceIterator *)iterator : NULL;
}

static PyObject *sum_digits(PyObject *callable, PyObject **args, Py_ssize_t count) {
    SequenceIterator *iterator = get_mapped_characters(args[0]);
    if (!iterator || !iterator->sequence) {
        return call_original(callable, args, count);
    }
    Py_ssize_t length = PyUnicode_GET_LENGTH(iterator->sequence);
    const uint8_t *characters = (uint8_t *)((PyASCIIObject *)iterator->sequence + 1);
    int64_t total = 0;
    for (Py_ssize_t i = iterator->index; i < length; i++) {
        unsigned digit = characters[i] - '0';
        if (digit > 9) {
            return call_original(callable, args, count);
        }
        total += digit;
    }
    jit_item_count = length - iterator->index;
    iterator->index = length;
    return create_int(total);
}

// Returns the first item that no other precedes, where `order` is that of a preceding item.
_Py_FAST PyObject *find_extreme(PyObject *callable, PyObject **args, Py_ssize_t count, int order) {
    Py_ssize_t size = count > 1 ? count : has_item_array(args[0]) ? Py_SIZE(args[0]) : 0;
    if (!size) {
        return call_original(callable, args, count);
    }
    PyObject **items = count > 1 ? args : PySequence_Fast_ITEMS(args[0]), *best = items[0];
    for (Py_ssize_t i = 1; i < size; i++) {
        int actual = _PyFast_OrderNumbers(items[i], best);
        if (!actual) {
            return call_original(callable, args, count);
        }
        best = actual == order ? items[i] : best;
    }
    jit_item_count = size;
    return Py_NewRef(best);
}

static PyObject *find_min(PyObject *callable, PyObject **args, Py_ssize_t count) {
    return find_extreme(callable, args, count, _PyFast_LESS);
}

static PyObject *find_max(PyObject *callable, PyObject **args, Py_ssize_t count) {
    return find_extreme(callable, args, count, _PyFast_GREATER);
}

#define MAX_INSERTION_SORT_ITEMS 8

static PyObject *sort_few_numbers(PyObject *callable, PyObject **args, Py_ssize_t count) {
    if (!has_item_array(args[0]) || Py_SIZE(args[0]) > MAX_INSERTION_SORT_ITEMS) {
        return call_original(callable, args, count);
    }
    PyObject **items = PySequence_Fast_ITEMS(args[0]), *sorted[MAX_INSERTION_SORT_ITEMS];
    Py_ssize_t size = Py_SIZE(args[0]);
    for (Py_ssize_t i = 0; i < size; i++) {
        int index = i, order = _PyFast_LESS;
        for (; index && (order = _PyFast_OrderNumbers(items[i], sorted[index - 1])) == _PyFast_LESS;
             index--) {
            sorted[index] = sorted[index - 1];
        }
        if (!order) {
            return call_original(callable, args, count);
        }
        sorted[index] = items[i];
    }
    PyListObject *list = allocate_list(size);
    if (LIKELY(list)) {
        copy_references(list->ob_item, sorted, size);
    }
    jit_item_count = size;
    return (PyObject *)list;
}

// Whether create_iterator runs no Python code for `object`, and can fail only for lack of memory.
_Py_FAST int is_sequence(PyObject *object) {
    return has_item_array(object) || is_ascii_string(object);
}

// Returns a tuple of an iterator for each of `count` sequences.
_Py_FAST PyObject *create_iterators(PyObject **sequences, int count) {
    PyTupleObject *tuple = allocate_tuple(count);
    int is_complete = tuple != NULL;
    for (int i = 0; tuple && i < count; i++) {
        is_complete &= (tuple->ob_item[i] = create_iterator(sequences[i])) != NULL;
    }
    if (UNLIKELY(!is_complete)) {
        Py_CLEAR(tuple);
    }
    return (PyObject *)tuple;
}

// Returns a container of `type` for two new references. Releases them if any of the three is NULL.
_Py_FAST void *allocate_owner(PyTypeObject *type, size_t bytes, PyObject *first, PyObject *second) {
    void *owner = first && second ? allocate_container(type, bytes) : NULL;
    if (UNLIKELY(!owner)) {
        Py_XDECREF(first);
        Py_XDECREF(second);
    }
    return owner;
}

// Returns the tuple that `zip` and `enumerate` reuse for their items.
_Py_FAST PyObject *create_result_pair(void) {
    PyTupleObject *pair = allocate_tuple(2);
    if (LIKELY(pair)) {
        pair->ob_item[0] = _PyTuple_ITEMS(pair)[1] = Py_None;
    }
    return (PyObject *)pair;
}

static PyObject *create_zip(PyObject *callable, PyObject **args, Py_ssize_t count) {
    if (!is_sequence(args[0]) || !is_sequence(args[1])) {
        return call_original(callable, args, count);
    }
    PyObject *iterators = create_iterators(args, 2), *result = create_result_pair();
    Zip *zip = allocate_owner(&PyZip_Type, sizeof *zip, iterators, result);
    if (LIKELY(zip)) {
        *zip = (Zip){zip->base, .iterator_count = 2, .iterators = iterators, .result = result};
    }
    return (PyObject *)zip;
}

static PyObject *create_enumerate(PyObject *callable, PyObject **args, Py_ssize_t count) {
    if (!is_sequence(args[0])) {
        return call_original(callable, args, count);
    }
    PyObject *iterator = create_iterator(args[0]), *result = create_result_pair();
    Enumerate *pairs = allocate_owner(&PyEnum_Type, sizeof *pairs, iterator, result);
    if (LIKELY(pairs)) {
        *pairs = (Enumerate){pairs->base, 0, iterator, result, .one = _PyLong_GetOne()};
    }
    return (PyObject *)pairs;
}

static PyObject *create_map(PyObject *callable, PyObject **args, Py_ssize_t count) {
    if (!is_sequence(args[1])) {
        return call_original(callable, args, count);
    }
    PyObject *iterators = create_iterators(args + 1, 1), *function = Py_NewRef(args[0]);
    Map *map = allocate_owner(&PyMap_Type, sizeof *map, iterators, function);
    if (LIKELY(map)) {
        *map = (Map){map->base, iterators, function};
    }
    return (PyObject *)map;
}

int jit_select_replacement(const char *name, PyObject **args, int count, void **function) {
    int has_items = count == 1 && has_item_array(args[0]);
    int has_several = has_items || count > 2;
    const struct {
        const char *name;
        int is_applicable, kind;
        void *function;
    } replacements[] = {
        {"sum", has_items, CALL_KIND_SUM_OF_ITEMS, sum_items},
        {"sum", count == 1 && get_mapped_characters(args[0]), CALL_KIND_SUM_OF_DIGITS, sum_digits},
        {"min", has_several, CALL_KIND_EXTREME_OF_ITEMS, find_min},
        {"max", has_several, CALL_KIND_EXTREME_OF_ITEMS, find_max},
        {"sorted", has_items && Py_SIZE(args[0]) <= MAX_INSERTION_SORT_ITEMS, CALL_KIND_SORTED,
         sort_few_numbers},
        {"zip", count == 2 && is_sequence(args[0]) && is_sequence(args[1]), CALL_KIND_ZIP,
         create_zip},
        {"enumerate", count == 1 && is_sequence(args[0]), CALL_KIND_ENUMERATE, create_enumerate},
        {"map", count == 2 && is_sequence(args[1]), CALL_KIND_MAP, create_map},
    };
    for (size_t i = 0; i < Py_ARRAY_LENGTH(replacements); i++) {
        if (replacements[i].is_applicable && !strcmp(replacements[i].name, name)) {
            *function = replacements[i].function;
            return replacements[i].kind;
        }
    }
    return CALL_KIND_DIRECT;
}
