// Looks up an int or a string in a dictionary or a set, with CPython's probe sequence. A lookup
// that could run a user-defined __eq__ or __hash__ returns UNKNOWN.
#pragma once

#include "loop.h"

enum { MISSING, FOUND, UNKNOWN };

// Whether a change of `dict` must notify a watcher, as those of harness/tampering.c.
_Py_FAST int has_watchers(PyObject *dict) {
    return ((PyDictObject *)dict)->ma_version_tag & DICT_WATCHER_MASK;
}

// Includes a subclass in C, such as defaultdict, that inherits dict's subscript slots.
_Py_FAST int is_plain_dict(PyObject *object) {
    PyMappingMethods *actual = Py_TYPE(object)->tp_as_mapping, *base = PyDict_Type.tp_as_mapping;
    return PyDict_CheckExact(object) ||
           (PyDict_Check(object) && actual->mp_subscript == base->mp_subscript &&
            actual->mp_ass_subscript == base->mp_ass_subscript);
}

// Compares two keys that both have `hash`.
typedef int (*KeyComparison)(PyObject *stored, PyObject *key, Py_hash_t hash);

_Py_FAST int compare_keys(PyObject *stored, PyObject *key, Py_hash_t hash) {
    int64_t a, b;
    if (stored == key) {
        return FOUND;
    }
    if (PyUnicode_CheckExact(key)) {
        return PyUnicode_CheckExact(stored) ? _PyUnicode_Equal(stored, key) : UNKNOWN;
    }
    return _PyFast_ReadInt(stored, &a) && _PyFast_ReadInt(key, &b) ? a == b : UNKNOWN;
}

_Py_FAST Py_ssize_t get_dict_index(PyDictKeysObject *keys, size_t i) {
    return keys->dk_log2_size < 8    ? ((int8_t *)keys->dk_indices)[i]
           : keys->dk_log2_size < 16 ? ((int16_t *)keys->dk_indices)[i]
                                     : ((int32_t *)keys->dk_indices)[i];
}

// If the result is FOUND, `value_slot` receives the address of the key's value.
_Py_FAST int probe_keys(PyDictKeysObject *keys, PyObject *key, Py_hash_t hash,
                        KeyComparison compare, PyObject ***value_slot) {
    if (hash == -1 || keys->dk_kind == DICT_KEYS_SPLIT) {
        return UNKNOWN;
    }
    size_t mask = DK_SIZE(keys) - 1;
    for (size_t perturb = hash, i = hash & mask;; perturb >>= 5, i = (i * 5 + perturb + 1) & mask) {
        Py_ssize_t index = get_dict_index(keys, i);
        if (index == DKIX_EMPTY) {
            return MISSING;
        }
        if (index < 0) {
            continue;
        }
        int found = MISSING;
        if (keys->dk_kind == DICT_KEYS_GENERAL) {
            PyDictKeyEntry *entry = DK_ENTRIES(keys) + index;
            found = entry->me_hash == hash ? compare(entry->me_key, key, hash) : MISSING;
            *value_slot = &entry->me_value;
        } else {
            PyDictUnicodeEntry *entry = DK_UNICODE_ENTRIES(keys) + index;
            if (entry->me_key == key) {
                found = FOUND;
            } else if (((PyASCIIObject *)entry->me_key)->hash == hash) {
                found = compare(entry->me_key, key, hash);
            }
            *value_slot = &entry->me_value;
        }
        if (found != MISSING) {
            return found;
        }
    }
}

_Py_FAST int find_in_keys(PyDictKeysObject *keys, PyObject *key, PyObject ***value_slot) {
    return probe_keys(keys, key, _PyFast_KnownHash(key), compare_keys, value_slot);
}

_Py_FAST int find_in_dict(PyObject *dict, PyObject *key, PyObject ***value_slot) {
    return find_in_keys(((PyDictObject *)dict)->ma_keys, key, value_slot);
}

#define LINEAR_PROBES 9

// If the result is FOUND, `key_slot` receives the address of the stored key.
_Py_FAST int probe_set(PyObject *set, PyObject *key, Py_hash_t hash, KeyComparison compare,
                       PyObject ***key_slot) {
    if (hash == -1) {
        return UNKNOWN;
    }
    size_t mask = ((PySetObject *)set)->mask, start = hash & mask;
    Py_uhash_t perturb = hash;
    for (size_t probe = 0;;) {
        setentry *entry = ((PySetObject *)set)->table + start + probe;
        if (!entry->key) {
            return MISSING;
        }
        int found = entry->hash == hash ? compare(entry->key, key, hash) : MISSING;
        *key_slot = &entry->key;
        if (found != MISSING) {
            return found;
        }
        if (++probe > LINEAR_PROBES || start + LINEAR_PROBES > mask) {
            perturb >>= 5;
            start = (start * 5 + 1 + perturb) & mask;
            probe = 0;
        }
    }
}

_Py_FAST int find_in_set(PyObject *set, PyObject *key) {
    PyObject **unused;
    return probe_set(set, key, _PyFast_KnownHash(key), compare_keys, &unused);
}
