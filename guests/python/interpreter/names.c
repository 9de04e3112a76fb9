// Looks up global and built-in names when the cached dictionary index misses.
#include "loop.h"
#include "tables.h"

uint16_t loop_global_index_hints[256];

_Py_FAST int find_global(_PyInterpreterFrame *frame, int name_index, PyObject ***value_slot) {
    PyDictKeysObject *keys = ((PyDictObject *)frame->f_globals)->ma_keys;
    if (keys->dk_kind != DICT_KEYS_UNICODE) {
        return UNKNOWN;
    }
    int found = find_in_keys(keys, NAME(frame, name_index), value_slot);
    if (found == FOUND) {
        loop_global_index_hints[name_index] =
            (PyDictUnicodeEntry *)(*value_slot - 1) - DK_UNICODE_ENTRIES(keys);
    }
    return found;
}

// Returns the address of an existing global's value, or NULL.
OUT_OF_LINE PyObject **loop_find_global(_PyInterpreterFrame *frame, int name_index) {
    PyObject **value_slot;
    return find_global(frame, name_index, &value_slot) == FOUND ? value_slot : NULL;
}

// Returns a borrowed reference to a global or a built-in, or NULL if CPython must do the lookup.
OUT_OF_LINE PyObject *loop_find_name(_PyInterpreterFrame *frame, int name_index) {
    PyObject **value_slot;
    int found = find_global(frame, name_index, &value_slot);
    if (found == MISSING && PyDict_CheckExact(frame->f_builtins)) {
        found = find_in_dict(frame->f_builtins, NAME(frame, name_index), &value_slot);
    }
    return found == FOUND ? *value_slot : NULL;
}
