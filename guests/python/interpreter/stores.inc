// Instructions that write a variable or an attribute.

// The top of the stack is a new result, which the next instruction often stores.
produced:
    FUSE(STORE_FAST, store_fast);
    FUSE(STORE_NAME, store_name);
    continue;

case STORE_FAST_STORE_FAST:
store_two:
    value = LOCAL(arg >> 4);
    sp--;
    LOCAL(arg >> 4) = STACK(0);
    if (value) {
        RELEASE(value);
    }
    arg = ip->op.arg & 15;
    // fall through
case STORE_FAST:
store_fast:
    value = LOCAL(arg);
    LOCAL(arg) = TOP;
    goto stored;

case STORE_DEREF:
    value = PyCell_GET(LOCAL(arg));
    PyCell_SET(LOCAL(arg), TOP);
    goto stored;

case STORE_NAME:
store_name:
    REQUIRE(FRAME->f_locals == FRAME->f_globals && PyDict_CheckExact(FRAME->f_globals));
    // fall through
case STORE_GLOBAL: {
    PyObject **value_slot = try_find_global(FRAME, arg);
    if (UNLIKELY(!value_slot)) {
        CALL_EXTERNAL(value_slot = loop_find_global(FRAME, ip->op.arg));
        REQUIRE(value_slot);
    }
    value = *value_slot;
    *value_slot = TOP;
}

// `value` is the variable's previous value.
stored:
    sp--;
    if (LIKELY(value)) {
        RELEASE(value);
    }
    NEXT(1);

case STORE_ATTR_SLOT: {
    REQUIRE(HAS_CACHED_TYPE(TOP));
    PyObject **slot = (PyObject **)((char *)TOP + ip[4].cache);
    value = *slot;
    *slot = SECOND;
    sp -= 2;
    if (value) {
        RELEASE(value);
    }
    DROP(STACK(1));
    NEXT(5);
}

case STORE_ATTR_INSTANCE_VALUE: {
    REQUIRE(HAS_CACHED_TYPE(TOP) && !_PyObject_GetManagedDict(TOP));
    PyDictValues *values = _PyObject_InlineValues(TOP);
    REQUIRE(values->valid);
    value = values->values[ip[4].cache];
    values->values[ip[4].cache] = SECOND;
    sp -= 2;
    if (value) {
        RELEASE(value);
    } else {
        _PyDictValues_AddToInsertionOrder(values, ip[4].cache);
    }
    DROP(STACK(1));
    NEXT(5);
}
