// Instructions that read a variable or a constant.

#define READ_NAME()                                                                                \
    do {                                                                                           \
        PyObject **value_slot = try_find_global(FRAME, arg);                                       \
        if (value_slot) {                                                                          \
            value = *value_slot;                                                                   \
        } else {                                                                                   \
            CALL_EXTERNAL(value = loop_find_name(FRAME, ip->op.arg));                              \
            REQUIRE(value);                                                                        \
        }                                                                                          \
    } while (0)

case LOAD_GLOBAL_BUILTIN: {
    PyDictObject *globals = (PyDictObject *)FRAME->f_globals;
    PyDictObject *builtins = (PyDictObject *)FRAME->f_builtins;
    REQUIRE(PyDict_CheckExact(globals) && globals->ma_keys->dk_version == ip[2].cache);
    REQUIRE(PyDict_CheckExact(builtins) && builtins->ma_keys->dk_version == ip[3].cache);
    REQUIRE(value = DK_UNICODE_ENTRIES(builtins->ma_keys)[ip[4].cache].me_value);
    goto global;
}

case LOAD_GLOBAL_MODULE: {
    PyDictObject *globals = (PyDictObject *)FRAME->f_globals;
    REQUIRE(PyDict_CheckExact(globals) && globals->ma_keys->dk_version == ip[2].cache);
    REQUIRE(value = DK_UNICODE_ENTRIES(globals->ma_keys)[ip[4].cache].me_value);
}
global:
    ip += 4;
    if (!(arg & 1)) {
        goto first_loaded;
    }
    PUSH(Py_NewRef(value));
    PUSH(NULL);
    ip++;

before_operand:
    FUSE(LOAD_FAST, load_fast);
    continue;

case LOAD_DEREF:
    REQUIRE(value = PyCell_GET(LOCAL(arg)));
    goto first_loaded;

case LOAD_NAME:
    REQUIRE(FRAME->f_locals == FRAME->f_globals && PyDict_CheckExact(FRAME->f_globals));
    READ_NAME();
    if (OPCODE_AT(1) == LOAD_NAME) {
        PUSH(Py_NewRef(value));
        arg = (++ip)->op.arg;
        READ_NAME();
    } else if (OPCODE_AT(1) == PUSH_NULL) {
        PUSH(Py_NewRef(value));
        PUSH(NULL);
        NEXT(2);
    }
    goto second_loaded;

case STORE_FAST_LOAD_FAST:
    value = LOCAL(arg >> 4);
    sp--;
    LOCAL(arg >> 4) = STACK(0);
    if (value) {
        RELEASE(value);
    }
    value = LOCAL(ip->op.arg & 15);
    goto second_loaded;

case LOAD_FAST_LOAD_FAST:
    PUSH(Py_NewRef(LOCAL(arg >> 4)));
    value = LOCAL(arg & 15);
    goto second_loaded;

case LOAD_FAST_CHECK:
    REQUIRE(value = LOCAL(arg));
    goto second_loaded;

// At these labels `value` is borrowed, and the next instruction is at `ip + 1`.
first_loaded:
    if (OPCODE_AT(1) != LOAD_FAST) {
        goto second_loaded;
    }
    PUSH(Py_NewRef(value));
    arg = (++ip)->op.arg;
    // fall through
case LOAD_FAST:
load_fast:
    value = LOCAL(arg);
second_loaded:
    if (OPCODE_AT(1) != LOAD_CONST) {
        goto loaded;
    }
    PUSH(Py_NewRef(value));
    arg = (++ip)->op.arg;
    // fall through
case LOAD_CONST:
    value = PyTuple_GET_ITEM(CODE->co_consts, arg);

// A number that the next instruction consumes is never pushed.
loaded:
    ip++;
    if (OPCODE == BINARY_SUBSCR) {
        if (LIKELY(PyList_CheckExact(TOP) && PyLong_CheckExact(value) &&
                   _PyFast_IsOneDigit(value))) {
            b = _PyFast_FirstDigit(value);
            if (LIKELY((size_t)b < (size_t)Py_SIZE(TOP))) {
                goto list_item;
            }
        }
        PUSH(Py_NewRef(value));
        goto subscript;
    }
    if (OPCODE == BINARY_OP) {
        arg = ip->op.arg;
        if (LIKELY(_PyFast_ReadInt(value, &b) && _PyFast_ReadInt(TOP, &a))) {
            goto int_operation;
        }
        if (PyFloat_CheckExact(value) && READ_FLOAT(TOP, x) && IS_FLOAT_OPERATOR(arg)) {
            y = PyFloat_AS_DOUBLE(value);
            goto float_operation;
        }
        PUSH(Py_NewRef(value));
        goto other_operation;
    }
    if (OPCODE == COMPARE_OP) {
        if (LIKELY(_PyFast_ReadInt(value, &b) && _PyFast_ReadInt(TOP, &a))) {
            goto int_comparison;
        }
        PUSH(Py_NewRef(value));
        goto other_comparison;
    }
    PUSH(Py_NewRef(value));
    continue;
