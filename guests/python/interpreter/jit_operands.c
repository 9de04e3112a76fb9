// Describes an instruction's operands for the profile, as they are just before it runs.
#include "jit_objects.h"
#include "tables.h"

#include <float.h>

// Compiled code counts no references to an immortal object. Never use this on a code object, a
// function, a class or a module: the harness trusts the immortal ones as the snapshot's.
static PyObject *make_immortal(PyObject *object) {
    object->ob_refcnt = _Py_IMMORTAL_REFCNT;
    return object;
}

uint32_t jit_get_kind(PyObject *value) {
    int64_t number;
    if (!value) {
        return KIND_ABSENT;
    }
    if (_PyFast_ReadInt(value, &number) && llabs(number) < 1LL << DBL_MANT_DIG) {
        return number < 0             ? KIND_NEGATIVE_INT
               : number > PyLong_MASK ? KIND_WIDE_INT
                                      : KIND_SMALL_INT;
    }
    if (PyLong_CheckExact(value)) {
        return _PyLong_NumBits(value) < 64 ? KIND_HUGE_INT : KIND_OTHER;
    }
    PyTypeObject *type = Py_TYPE(value);
    const unsigned long native_flags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DICT_SUBCLASS;
    return type == &PyFloat_Type                                          ? KIND_FLOAT
           : type == &PyBool_Type                                         ? KIND_BOOL
           : value == Py_None                                             ? KIND_NONE
           : type == &PyUnicode_Type && PyUnicode_IS_COMPACT_ASCII(value) ? KIND_ASCII_STRING
           : type == &PyList_Type                                         ? KIND_LIST
           : type == &PyTuple_Type                                        ? KIND_TUPLE
           : type == &PyRangeIter_Type                                    ? KIND_RANGE_ITERATOR
           : type == &PyListIter_Type                                     ? KIND_LIST_ITERATOR
           : type == &PyTupleIter_Type                                    ? KIND_TUPLE_ITERATOR
           : type == &_PyUnicodeASCIIIter_Type                            ? KIND_STRING_ITERATOR
           : type == &PyGen_Type                                          ? KIND_GENERATOR
           : type == &PyDict_Type                                         ? KIND_DICT
           : type == &PySet_Type                                          ? KIND_SET
           : type->tp_flags & native_flags                                ? KIND_OTHER
                                                                          : KIND_INSTANCE;
}

// Sets `operands` to {the version of the globals' keys, the offset of the value from the keys that
// hold it, the version of the builtins' keys if they hold it}.
static void read_global(PyObject *name, int is_store, uint32_t *operands) {
    PyObject *scopes[] = {FRAME->f_globals, FRAME->f_builtins}, **value_slot;
    uint32_t versions[2] = {0};
    for (int i = 0; i < 2 - is_store && PyDict_CheckExact(scopes[i]); i++) {
        PyDictKeysObject *keys = ((PyDictObject *)scopes[i])->ma_keys;
        if (keys->dk_kind != DICT_KEYS_UNICODE ||
            !(versions[i] = _PyDictKeys_GetVersionForCurrentState(INTERPRETER, keys))) {
            return;
        }
        int found = find_in_keys(keys, name, &value_slot);
        if (found == FOUND) {
            operands[0] = versions[0];
            operands[1] = (char *)value_slot - (char *)keys;
            operands[2] = versions[1];
        }
        if (found != MISSING) {
            return;
        }
    }
}

static int are_ints(PyObject **values, int count) {
    int64_t unused;
    while (count && _PyFast_ReadInt(values[count - 1], &unused)) {
        count--;
    }
    return !count;
}

// Returns the code of a string of one ASCII character, and otherwise -1.
static int get_character(PyObject *value) {
    int is_character = jit_get_kind(value) == KIND_ASCII_STRING && PyUnicode_GET_LENGTH(value) == 1;
    return is_character ? *PyUnicode_1BYTE_DATA(value) : -1;
}

static uint32_t get_lookup_kind(PyObject *table, PyObject *key) {
    uintptr_t slot = jit_find_key(table, key);
    return slot == LOOKUP_UNKNOWN ? KIND_UNKNOWN
                                  : jit_get_kind(slot == LOOKUP_MISSING ? NULL : *(PyObject **)slot);
}

// Returns the name of a function or a type of the module `builtins`, and otherwise "".
static const char *get_builtin_name(PyObject *callable) {
    PyObject *builtins = PyCFunction_GET_SELF(INTERPRETER->callable_cache.len);
    if (PyCFunction_CheckExact(callable) && PyCFunction_GET_SELF(callable) == builtins) {
        return ((PyCFunctionObject *)callable)->m_ml->ml_name;
    }
    int is_static_type = PyType_Check(callable) &&
                         ((PyTypeObject *)callable)->tp_flags & _Py_TPFLAGS_STATIC_BUILTIN;
    return is_static_type ? ((PyTypeObject *)callable)->tp_name : "";
}

static int get_method_kind(PyObject **slots, int count) {
    if (slots[0] == INTERPRETER->callable_cache.list_append && count == 1) {
        return CALL_KIND_APPEND;
    }
    int is_get = PyDict_CheckExact(slots[1]) && (count == 1 || count == 2) &&
                 !strcmp(((PyMethodDescrObject *)slots[0])->d_method->ml_name, "get");
    return is_get && get_lookup_kind(slots[1], slots[2]) != KIND_UNKNOWN ? CALL_KIND_DICT_GET
                                                                         : CALL_KIND_DIRECT;
}

// Returns the CALL_KIND of an immortal callable, and sets `replacement` if it has one.
static int get_builtin_kind(Site *site, PyObject **slots, void **replacement) {
    PyObject **args = slots + 2;
    int count = site->arg;
    if (slots[1]) {
        return get_method_kind(slots, count);
    }
    const char *name = get_builtin_name(slots[0]);
    if (count == 1 && !strcmp(name, "int")) {
        int character = get_character(args[0]);
        return character >= '0' && character <= '9'               ? CALL_KIND_INT_OF_DIGIT
               : are_ints(args, 1) || PyFloat_CheckExact(args[0]) ? CALL_KIND_INT_OF_NUMBER
                                                                  : CALL_KIND_DIRECT;
    }
    if (count == 1 && !strcmp(name, "str") && are_ints(args, 1)) {
        return CALL_KIND_STR_OF_INT;
    }
    if (count >= 1 && count <= 3 && !strcmp(name, "range") && are_ints(args, count) &&
        site->next->op.code == GET_ITER) {
        return CALL_KIND_ITERATED_RANGE;
    }
    if (count == 1 && !strcmp(name, "ord") && get_character(args[0]) >= 0) {
        return CALL_KIND_ORD;
    }
    return count == 1 && !strcmp(name, "len")   ? CALL_KIND_LEN
           : count == 1 && !strcmp(name, "abs") ? CALL_KIND_ABS
           : count == 2 && !strcmp(name, "min") ? CALL_KIND_MIN
           : count == 2 && !strcmp(name, "max")
               ? CALL_KIND_MAX
               : jit_select_replacement(name, args, count, replacement);
}

// Returns the PARAMETERS of `method` for `count` arguments, or -1 if it has none of those.
static int get_parameters(PyMethodDef *method, int count) {
    int flags = method->ml_flags & ~METH_COEXIST;
    return flags == METH_FASTCALL                                 ? PARAMETERS_ARRAY
           : flags == (METH_FASTCALL | METH_KEYWORDS)             ? PARAMETERS_ARRAY_AND_KEYWORDS
           : count < 2 && flags == (count ? METH_O : METH_NOARGS) ? PARAMETERS_OBJECT
                                                                  : -1;
}

// Sets `operands` to {a CALL_KIND, what identifies the callable, its C function or 0, a CALLEE << 8
// | its PARAMETERS}, or only to CALL_KIND_NATIVE if the site may call anything that is written in C.
static void read_native_call(Site *site, PyObject **slots, uint32_t *operands) {
    PyObject *callable = slots[0];
    void *identity = callable, *function = NULL, *replacement = NULL;
    PyMethodDef *method = NULL;
    int callee = -1, parameters = PARAMETERS_ARRAY_AND_KEYWORDS;
    if (!slots[1] && PyCFunction_CheckExact(callable)) {
        method = ((PyCFunctionObject *)callable)->m_ml;
        callee = _Py_IsImmortal(callable) ? CALLEE_FUNCTION : CALLEE_BOUND;
        identity = callee == CALLEE_BOUND ? (void *)method : callable;
    } else if (slots[1] && Py_IS_TYPE(callable, &PyMethodDescr_Type) &&
               Py_IS_TYPE(slots[1], PyDescr_TYPE(callable))) {
        method = ((PyMethodDescrObject *)make_immortal(callable))->d_method;
        callee = CALLEE_DESCRIPTOR;
    } else if (!slots[1] && PyType_CheckExact(callable) && _Py_IsImmortal(callable)) {
        function = ((PyTypeObject *)callable)->tp_vectorcall;
        callee = CALLEE_OBJECT;
    }
    uint32_t previous_kind = site->operands[0];
    int was_native = previous_kind > CALL_KIND_FUNCTION;
    if (callee < 0 || (was_native && site->operands[1] != (uintptr_t)identity)) {
        operands[0] = CALL_KIND_NATIVE;
        return;
    }
    if (method && (parameters = get_parameters(method, site->arg)) >= 0) {
        function = method->ml_meth;
    }
    int kind =
        callee == CALLEE_BOUND ? CALL_KIND_DIRECT : get_builtin_kind(site, slots, &replacement);
    if (was_native && previous_kind != kind) {
        kind = CALL_KIND_DIRECT;
    } else if (replacement) {
        function = replacement, callee = CALLEE_OBJECT, parameters = PARAMETERS_ARRAY;
    }
    operands[0] = kind;
    operands[1] = (uintptr_t)identity;
    operands[2] = (uintptr_t)function;
    operands[3] = function ? callee << 8 | parameters : 0;
}

// For a Python function, sets `operands` to {CALL_KIND_FUNCTION, its code, whether there is a
// `self`, its frame size << 16 | its number of variables}.
static void read_call(Site *site, PyObject **slots, uint32_t *operands) {
    PyObject *callable = slots[0];
    int has_self = slots[1] != NULL;
    if (PyFunction_Check(callable)) {
        PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(callable);
        if ((code->co_flags & (CO_OPTIMIZED | CO_VARARGS | CO_VARKEYWORDS)) == CO_OPTIMIZED &&
            !code->co_kwonlyargcount && code->co_argcount == site->arg + has_self &&
            code->co_framesize <= UINT16_MAX) {
            operands[0] = CALL_KIND_FUNCTION;
            operands[1] = (uintptr_t)code;
            if (site->operands[1] != operands[1]) {
                Py_INCREF(code);
            }
            operands[2] = has_self;
            operands[3] = code->co_framesize << 16 | code->co_nlocalsplus;
        }
    } else if (!PyMethod_Check(callable) &&
               (!PyType_Check(callable) ||
                PyType_HasFeature((PyTypeObject *)callable, Py_TPFLAGS_IMMUTABLETYPE))) {
        read_native_call(site, slots, operands);
    }
}

// Sets `operands` to {the type, its tp_iternext, the kinds of the two iterators of a `zip`, or 0
// and that of the one of an `enumerate`}.
static void read_iterator(Site *site, PyObject *iterator, uint32_t *operands) {
    PyTypeObject *type = Py_TYPE(iterator);
    if (!_Py_IsImmortal(type) || !PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) ||
        (site->kinds[0] != KIND_OTHER)) {
        return;
    }
    operands[0] = (uintptr_t)type;
    operands[1] = (uintptr_t)type->tp_iternext;
    if (type == &PyEnum_Type && !((Enumerate *)iterator)->long_index) {
        operands[3] = jit_get_kind(((Enumerate *)iterator)->iterator);
    } else if (type == &PyZip_Type && ((Zip *)iterator)->iterator_count == 2) {
        PyObject **iterators = _PyTuple_ITEMS(((Zip *)iterator)->iterators);
        operands[2] = iterators[0] == iterators[1] ? KIND_OTHER : jit_get_kind(iterators[0]);
        operands[3] = jit_get_kind(iterators[1]);
    }
}

// Sets `operands` to {the specialised opcode, the version of the type or of a module's keys, the
// offset of the value or the address of the method, the version of the type's cached keys}.
static void read_attribute(_Py_CODEUNIT *ip, PyObject *owner, uint32_t *operands) {
    uint32_t version = read_u32(&ip[2].cache), index = ip[4].cache, offset;
    int opcode = ip->op.code;
    if (opcode == LOAD_ATTR_MODULE) {
        PyObject *dict = PyModule_CheckExact(owner) ? ((PyModuleObject *)owner)->md_dict : NULL;
        PyDictKeysObject *keys = dict ? ((PyDictObject *)dict)->ma_keys : NULL;
        if (!keys || keys->dk_version != version) {
            return;
        }
        offset = (char *)&DK_UNICODE_ENTRIES(keys)[index].me_value - (char *)keys;
    } else if (Py_TYPE(owner)->tp_version_tag != version) {
        return;
    } else if (opcode == LOAD_ATTR_SLOT || opcode == STORE_ATTR_SLOT) {
        offset = index;
    } else if (opcode == LOAD_ATTR_INSTANCE_VALUE || opcode == STORE_ATTR_INSTANCE_VALUE) {
        PyDictValues *values = _PyObject_InlineValues(owner);
        if (!values->valid || !values->values[index] ||
            (opcode == STORE_ATTR_INSTANCE_VALUE && _PyObject_GetManagedDict(owner))) {
            return;
        }
        offset = (char *)&values->values[index] - (char *)owner;
    } else if (opcode == LOAD_ATTR_METHOD_NO_DICT ||
               (opcode == LOAD_ATTR_METHOD_WITH_VALUES && _PyObject_InlineValues(owner)->valid)) {
        offset = (uintptr_t)read_obj(&ip[6].cache);
        operands[3] = opcode == LOAD_ATTR_METHOD_WITH_VALUES ? read_u32(&ip[4].cache) : 0;
    } else {
        return;
    }
    operands[0] = opcode;
    operands[1] = version;
    operands[2] = offset;
}

// Sets `operands` to {the address, the kind or 0 if it is mortal, both halves of a number}.
static void read_constant(PyObject *value, uint32_t *operands) {
    int64_t number = 0;
    if (PyFloat_CheckExact(value)) {
        memcpy(&number, &((PyFloatObject *)value)->ob_fval, sizeof number);
    }
    if (PyLong_CheckExact(value) || PyFloat_CheckExact(value) || PyUnicode_CheckExact(value)) {
        make_immortal(value);
    }
    operands[0] = (uintptr_t)value;
    operands[1] = _Py_IsImmortal(value) ? jit_get_kind(value) : 0;
    if (PyLong_CheckExact(value) && operands[1] != KIND_OTHER) {
        number = PyLong_AsLongLong(value);
    }
    memcpy(&operands[2], &number, sizeof number);
}

void jit_read_operands(Site *site, PyObject **sp, uint32_t *operands) {
    switch (site->opcode) {
    case LOAD_CONST:
    case RETURN_CONST:
        return read_constant(PyTuple_GET_ITEM(site->code->co_consts, site->arg), operands);
    case LOAD_NAME:
    case STORE_NAME:
        if (FRAME->f_locals == FRAME->f_globals) {
            read_global(NAME(FRAME, site->arg), site->opcode == STORE_NAME, operands);
        }
        return;
    case LOAD_GLOBAL:
        return read_global(NAME(FRAME, site->arg >> 1), 0, operands);
    case STORE_GLOBAL:
        return read_global(NAME(FRAME, site->arg), 1, operands);
    case CALL:
        return read_call(site, sp - 2 - site->arg, operands);
    case LOAD_ATTR:
    case STORE_ATTR:
        return read_attribute(site->instruction, sp[-1], operands);
    case BINARY_OP:
        // CPython appends to a local string in place, and programs depend on that for their speed.
        operands[0] = site->operands[0] ||
                      (PyUnicode_CheckExact(sp[-2]) && site->next->op.code == STORE_FAST &&
                       LOCAL(site->next->op.arg) == sp[-2]);
        return;
    case FOR_ITER:
        return read_iterator(site, sp[-1], operands);
    case RETURN_GENERATOR:
        operands[0] = (site->code->co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) == 0;
        return;
    case YIELD_VALUE:
        operands[0] = jit_reduction.generator_frame == FRAME ? jit_reduction.kind : REDUCTION_NONE;
    }
}

static uint32_t get_stored_item_kind(PyObject *container, PyObject *key) {
    int64_t index;
    if (!PyList_CheckExact(container) || !_PyFast_ReadInt(key, &index)) {
        return PyDict_Check(container) ? get_lookup_kind(container, key) : KIND_UNKNOWN;
    }
    index += index < 0 ? Py_SIZE(container) : 0;
    int is_valid = index >= 0 && index < Py_SIZE(container);
    return is_valid ? jit_get_kind(PyList_GET_ITEM(container, index)) : KIND_UNKNOWN;
}

// Returns the kinds of the values that a store replaces, of what a lookup finds, or of the
// container of a slice. The profile adds those of a BINARY_OP's result after it has run.
uint32_t jit_get_third_kinds(Site *site, PyObject **sp) {
    PyObject **slot;
    switch (site->opcode) {
    case STORE_FAST:
        return jit_get_kind(LOCAL(site->arg));
    case STORE_FAST_LOAD_FAST:
        return jit_get_kind(LOCAL(site->arg >> 4));
    case STORE_FAST_STORE_FAST:
        return jit_get_kind(LOCAL(site->arg >> 4)) | jit_get_kind(LOCAL(site->arg & 15));
    case STORE_DEREF:
        return jit_get_kind(PyCell_GET(LOCAL(site->arg)));
    case STORE_NAME:
    case STORE_GLOBAL:
        return find_in_dict(FRAME->f_globals, NAME(FRAME, site->arg), &slot) == FOUND
                   ? jit_get_kind(*slot)
                   : 0;
    case STORE_SUBSCR:
        return get_stored_item_kind(sp[-2], sp[-1]);
    case BINARY_SUBSCR:
        return PyDict_Check(sp[-2]) ? get_lookup_kind(sp[-2], sp[-1]) : KIND_UNKNOWN;
    case CONTAINS_OP:
        // A subclass may override `__contains__`.
        return PyType_HasFeature(Py_TYPE(sp[-1]), Py_TPFLAGS_IMMUTABLETYPE)
                   ? get_lookup_kind(sp[-1], sp[-2])
                   : KIND_UNKNOWN;
    case BINARY_SLICE:
        return jit_get_kind(sp[-3]);
    }
    return 0;
}
