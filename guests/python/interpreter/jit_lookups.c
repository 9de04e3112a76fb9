// Dictionary and set lookups for compiled code. They borrow their operands and run no Python code.
#include "jit_objects.h"
#include "tables.h"

// The constants of CPython's tuple hash, which is a variant of xxHash.
#define XXHASH_PRIME_1 11400714785074694791ULL
#define XXHASH_PRIME_2 14029467366897019727ULL
#define XXHASH_PRIME_5 2870177450012600261ULL
#define TUPLE_LENGTH_SALT (XXHASH_PRIME_5 ^ 3527539)

// Returns the hash of an int or a string, and otherwise -1.
_Py_FAST Py_hash_t hash_scalar(PyObject *key) {
    Py_hash_t hash = _PyFast_KnownHash(key);
    return hash == -1 && PyUnicode_CheckExact(key) ? PyUnicode_Type.tp_hash(key) : hash;
}

// As hash_scalar, and also for a tuple of such values.
_Py_FAST Py_hash_t hash_key(PyObject *key) {
    if (!PyTuple_CheckExact(key)) {
        return hash_scalar(key);
    }
    uint64_t hash = XXHASH_PRIME_5;
    for (Py_ssize_t i = 0; i < Py_SIZE(key); i++) {
        Py_hash_t lane = hash_scalar(PyTuple_GET_ITEM(key, i));
        if (lane == -1) {
            return -1;
        }
        hash = __builtin_rotateleft64(hash + lane * XXHASH_PRIME_2, 31) * XXHASH_PRIME_1;
    }
    return hash + (Py_SIZE(key) ^ TUPLE_LENGTH_SALT);
}

_Py_FAST int compare_with_object(PyObject *stored, PyObject *key, Py_hash_t hash) {
    if (stored != key && PyUnicode_CheckExact(key) && PyUnicode_CheckExact(stored)) {
        return are_equal_strings(stored, key) ? FOUND : MISSING;
    }
    if (stored == key || !PyTuple_CheckExact(key)) {
        return compare_keys(stored, key, hash);
    }
    int found = PyTuple_CheckExact(stored) && Py_SIZE(stored) == Py_SIZE(key) ? FOUND : UNKNOWN;
    for (Py_ssize_t i = 0; found == FOUND && i < Py_SIZE(key); i++) {
        found = compare_keys(PyTuple_GET_ITEM(stored, i), PyTuple_GET_ITEM(key, i), hash);
    }
    return found;
}

// These two compare `stored` with an unboxed int. Only -1 differs from its own hash.
_Py_FAST int compare_with_hash(PyObject *stored, PyObject *unused, Py_hash_t hash) {
    int64_t value;
    return _PyFast_ReadInt(stored, &value) ? value == hash : UNKNOWN;
}

_Py_FAST int compare_with_minus_one(PyObject *stored, PyObject *unused, Py_hash_t hash) {
    return compare_with_hash(stored, unused, -1);
}

_Py_FAST uintptr_t find_hashed_key(PyObject *table, PyObject *key, Py_hash_t hash,
                                   KeyComparison compare) {
    PyObject **slot = NULL;
    int found = UNKNOWN;
    if (PyAnySet_CheckExact(table)) {
        found = probe_set(table, key, hash, compare, &slot);
    } else if (is_plain_dict(table) && !has_watchers(table)) {
        found = probe_keys(((PyDictObject *)table)->ma_keys, key, hash, compare, &slot);
    }
    return found == FOUND ? (uintptr_t)slot : found == MISSING ? LOOKUP_MISSING : LOOKUP_UNKNOWN;
}

uintptr_t jit_find_key(PyObject *table, PyObject *key) {
    return find_hashed_key(table, key, hash_key(key), compare_with_object);
}

uintptr_t jit_find_int(PyObject *table, int64_t key) {
    if (UNLIKELY(key == -1)) {
        return find_hashed_key(table, NULL, -2, compare_with_minus_one);
    }
    int is_own_hash = (uint64_t)key + (1LL << 60) < 1LL << 61;
    return is_own_hash ? find_hashed_key(table, NULL, key, compare_with_hash) : LOOKUP_UNKNOWN;
}
