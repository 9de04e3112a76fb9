// Instructions that only move values or the instruction pointer.

case NOP:
    NEXT(1);

case POP_TOP:
    sp--;
    RELEASE(STACK(0));
    NEXT(1);

case PUSH_NULL:
    PUSH(NULL);
    NEXT(1);

case LOAD_FAST_AND_CLEAR:
    PUSH(LOCAL(arg));
    LOCAL(arg) = NULL;
    NEXT(1);

case COPY:
    value = Py_NewRef(STACK(-arg));
    PUSH(value);
    NEXT(1);

case SWAP:
    value = TOP;
    TOP = STACK(-arg);
    STACK(-arg) = value;
    NEXT(1);

case JUMP_FORWARD:
    NEXT(1 + arg);

// The jumps of a long loop need a second argument byte. Once `ip` has advanced, the handler must
// not fall back to CPython, which would see only the low byte.
case EXTENDED_ARG:
    arg = arg << 8 | ip[1].op.arg;
    switch (ip[1].op.code) {
    case JUMP_BACKWARD:
        REQUIRE(!(THREAD->eval_breaker & _PY_EVAL_EVENTS_MASK));
        ip++;
        goto jump_backward;
    case FOR_ITER:
        REQUIRE(!PyGen_CheckExact(TOP));
        ip++;
        goto for_iter;
    case POP_JUMP_IF_FALSE:
        sp--;
        NEXT(STACK(0) == Py_False ? 3 + arg : 3);
    case POP_JUMP_IF_TRUE:
        sp--;
        NEXT(STACK(0) == Py_True ? 3 + arg : 3);
    }
    goto general;
