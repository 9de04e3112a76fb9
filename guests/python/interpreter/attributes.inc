// Instructions that read an attribute.

#define HAS_CACHED_TYPE(object) (Py_TYPE(object)->tp_version_tag == read_u32(&ip[2].cache))

case LOAD_ATTR_INSTANCE_VALUE:
    REQUIRE(HAS_CACHED_TYPE(TOP) && _PyObject_InlineValues(TOP)->valid);
    REQUIRE(value = _PyObject_InlineValues(TOP)->values[ip[4].cache]);
    goto attribute;

case LOAD_ATTR_SLOT:
    REQUIRE(HAS_CACHED_TYPE(TOP));
    REQUIRE(value = *(PyObject **)((char *)TOP + ip[4].cache));
    goto attribute;

case LOAD_ATTR_MODULE: {
    REQUIRE(PyModule_CheckExact(TOP));
    PyDictKeysObject *keys = ((PyDictObject *)((PyModuleObject *)TOP)->md_dict)->ma_keys;
    REQUIRE(keys->dk_version == read_u32(&ip[2].cache));
    REQUIRE(value = DK_UNICODE_ENTRIES(keys)[ip[4].cache].me_value);
    goto attribute;
}

attribute: {
    PyObject *owner = TOP;
    TOP = Py_NewRef(value);
    if (arg & 1) {
        PUSH(NULL);
    }
    DROP(owner);
    ip += 10;
    goto before_operand;
}

// CPython cannot specialise the call of a method on an object with a dictionary, such as a file.
case LOAD_ATTR:
    REQUIRE(arg & 1 && !backoff_counter_triggers(ip[1].counter));
    ip[1].counter = advance_backoff_counter(ip[1].counter);
    CALL_FOR_TRUTH(loop_get_method(&TOP, NAME(FRAME, ip->op.arg >> 1)));
    sp++;
    ip += 10;
    goto before_operand;

case LOAD_ATTR_METHOD_WITH_VALUES:
    REQUIRE(HAS_CACHED_TYPE(TOP) && _PyObject_InlineValues(TOP)->valid);
    REQUIRE(((PyHeapTypeObject *)Py_TYPE(TOP))->ht_cached_keys->dk_version ==
            read_u32(&ip[4].cache));
    goto method;

case LOAD_ATTR_METHOD_NO_DICT:
    REQUIRE(HAS_CACHED_TYPE(TOP));
method:
    value = TOP;
    TOP = Py_NewRef(read_obj(&ip[6].cache));
    PUSH(value);
    ip += 10;
    goto before_operand;
