// Indexing, packing and unpacking.

case BINARY_SUBSCR:
case BINARY_SUBSCR_LIST_INT:
case BINARY_SUBSCR_TUPLE_INT:
case BINARY_SUBSCR_STR_INT:
case BINARY_SUBSCR_DICT:
subscript:
    if (_PyFast_IsCompactInt(TOP)) {
        Py_ssize_t index = _PyFast_CompactValue(TOP);
        PyObject *container = SECOND;
        if (PyList_CheckExact(container) || PyTuple_CheckExact(container)) {
            index += index < 0 ? Py_SIZE(container) : 0;
            REQUIRE((size_t)index < (size_t)Py_SIZE(container));
            value = PyList_CheckExact(container) ? PyList_GET_ITEM(container, index)
                                                 : PyTuple_GET_ITEM(container, index);
            release_number(TOP);
            sp--;
            goto item;
        }
        if (PyUnicode_CheckExact(container) && PyUnicode_IS_COMPACT_ASCII(container) &&
            (size_t)index < (size_t)PyUnicode_GET_LENGTH(container)) {
            value = _Py_LATIN1_CHR(((uint8_t *)((PyASCIIObject *)container + 1))[index] & 127);
            release_number(TOP);
            sp--;
            goto item;
        }
    }
    // CPython specialises a __getitem__ that is written in Python, and calls it without recursion.
    REQUIRE(Py_TYPE(SECOND)->tp_flags & (Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DICT_SUBCLASS));
    sp -= 2;
    CALL_FOR_VALUE(loop_get_item(STACK(0), STACK(1)));
    PUSH(value);
    ip += 2;
    goto produced;

// The list is on top of the stack, and `b` is a valid index.
list_item:
    value = PyList_GET_ITEM(TOP, (size_t)b);
item: {
    PyObject *container = TOP;
    TOP = Py_NewRef(value);
    DROP(container);
    ip += 2;
    FUSE(COMPARE_OP, compare);
    goto produced;
}

case BINARY_SLICE:
    sp -= 3;
    CALL_FOR_VALUE(loop_get_slice(STACK(0), STACK(1), STACK(2)));
    PUSH(value);
    NEXT(1);

case STORE_SUBSCR:
case STORE_SUBSCR_LIST_INT:
case STORE_SUBSCR_DICT:
    if (PyList_CheckExact(SECOND) && _PyFast_IsCompactInt(TOP)) {
        Py_ssize_t index = _PyFast_CompactValue(TOP);
        index += index < 0 ? Py_SIZE(SECOND) : 0;
        REQUIRE((size_t)index < (size_t)Py_SIZE(SECOND));
        value = PyList_GET_ITEM(SECOND, index);
        PyList_SET_ITEM(SECOND, index, THIRD);
        release_number(TOP);
        sp -= 3;
        RELEASE(value);
        DROP(STACK(1));
    } else {
        sp -= 3;
        CALL_FOR_TRUTH(loop_set_item(STACK(1), STACK(2), STACK(0)));
    }
    ip += 2;
    FUSE(JUMP_BACKWARD, checked_jump_backward);
    continue;

case BUILD_TUPLE:
    sp -= arg;
    CALL_FOR_VALUE(_PyTuple_FromArraySteal(&STACK(0), ip->op.arg));
    PUSH(value);
    NEXT(1);

case BUILD_LIST:
    sp -= arg;
    CALL_FOR_VALUE(_PyList_FromArraySteal(&STACK(0), ip->op.arg));
    PUSH(value);
    NEXT(1);

case LIST_APPEND:
    sp--;
    APPEND(STACK(-arg), STACK(0));
    ip++;
    FUSE(JUMP_BACKWARD, checked_jump_backward);
    continue;

case UNPACK_SEQUENCE:
case UNPACK_SEQUENCE_TWO_TUPLE:
case UNPACK_SEQUENCE_TUPLE:
case UNPACK_SEQUENCE_LIST: {
    value = TOP;
    REQUIRE((PyTuple_CheckExact(value) || PyList_CheckExact(value)) && Py_SIZE(value) == arg);
    PyObject **items = PyTuple_CheckExact(value) ? _PyTuple_ITEMS(value) : _PyList_ITEMS(value);
    REQUIRE(arg >= 2 && arg <= 4);
    sp--;
    if (arg > 2) {
        if (arg > 3) {
            PUSH(Py_NewRef(items[3]));
        }
        PUSH(Py_NewRef(items[2]));
    }
    PUSH(Py_NewRef(items[1]));
    PUSH(Py_NewRef(items[0]));
    DROP(value);
    ip += 2;
    FUSE(STORE_FAST_STORE_FAST, store_two);
    continue;
}
