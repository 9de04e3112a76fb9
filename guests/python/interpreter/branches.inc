// Comparisons, jumps and iteration.

case COMPARE_OP:
case COMPARE_OP_INT:
case COMPARE_OP_FLOAT:
case COMPARE_OP_STR:
compare:
    if (!_PyFast_ReadInt(TOP, &b) || !_PyFast_ReadInt(SECOND, &a)) {
        goto other_comparison;
    }
    release_number(TOP);
    sp--;

// The left operand `a` is on top of the stack, and the right one is only in `b`.
int_comparison:
    truth = COMPARISON_BIT(a, b) & ip->op.arg;
    release_number(TOP);
    sp--;
    ip += 2;
    goto tested;

other_comparison:
    arg = ip->op.arg;
    if (READ_FLOAT(TOP, y) && READ_FLOAT(SECOND, x)) {
        truth = COMPARISON_BIT(x, y) & arg;
        release_number(TOP);
        release_number(SECOND);
        sp -= 2;
        ip += 2;
        goto tested;
    }
    // Interned strings are equal only if identical, and all single-character strings are interned.
    if (PyUnicode_CheckExact(TOP) && PyUnicode_CheckExact(SECOND) && _Py_IsImmortal(TOP) &&
        _Py_IsImmortal(SECOND) && PyUnicode_CHECK_INTERNED(TOP) &&
        PyUnicode_CHECK_INTERNED(SECOND) && (arg >> 5 == Py_EQ || arg >> 5 == Py_NE)) {
        truth = (TOP == SECOND) == (arg >> 5 == Py_EQ);
        sp -= 2;
        ip += 2;
        goto tested;
    }
    sp -= 2;
    CALL_FOR_VALUE(loop_compare(STACK(0), STACK(1), ip->op.arg));
    ip += 2;
    if (UNLIKELY(!PyBool_Check(value))) {
        PUSH(value);
        continue;
    }
    truth = value == Py_True;
    goto tested;

case CONTAINS_OP:
case CONTAINS_OP_DICT:
case CONTAINS_OP_SET:
    sp -= 2;
    CALL_FOR_TRUTH(loop_contains(STACK(1), STACK(0)));
    truth ^= ip->op.arg;
    ip += 2;
    goto tested;

case IS_OP:
    sp -= 2;
    DROP(STACK(0));
    DROP(STACK(1));
    truth = (STACK(0) == STACK(1)) ^ ip->op.arg;
    ip++;
    goto tested;

case UNARY_NOT:
    sp--;
    truth = STACK(0) == Py_False;
    ip++;
    goto tested;

case TO_BOOL:
case TO_BOOL_BOOL:
case TO_BOOL_INT:
case TO_BOOL_LIST:
case TO_BOOL_NONE:
case TO_BOOL_STR:
to_bool:
    value = TOP;
    sp--;
    if (PyBool_Check(value) || value == Py_None) {
        truth = value == Py_True;
    } else if (PyLong_CheckExact(value)) {
        truth = !_PyLong_IsZero((PyLongObject *)value);
        release_number(value);
    } else if (PyList_CheckExact(value) && Py_REFCNT(value) > 1) {
        truth = Py_SIZE(value);
        _Py_DECREF_NO_DEALLOC(value);
    } else {
        CALL_FOR_TRUTH(loop_is_true(STACK(0)));
    }
    ip += 4;
    goto tested;

case POP_JUMP_IF_NONE:
case POP_JUMP_IF_NOT_NONE:
    sp--;
    DROP(STACK(0));
    NEXT((STACK(0) == Py_None) == (OPCODE == POP_JUMP_IF_NONE) ? 2 + ip->op.arg : 2);

case POP_JUMP_IF_FALSE:
case POP_JUMP_IF_TRUE:
    sp--;
    truth = STACK(0) == Py_True;

// `truth` is the result of the instruction before `ip`.
tested:
    if (OPCODE == POP_JUMP_IF_FALSE) {
        if (!truth) {
            ip += ip->op.arg;
            KEEP_BRANCH();
        }
    } else if (OPCODE == POP_JUMP_IF_TRUE) {
        if (truth) {
            ip += ip->op.arg;
            KEEP_BRANCH();
        }
    } else {
        PUSH(truth ? Py_True : Py_False);
        continue;
    }
    ip += 2;
    FUSE(JUMP_BACKWARD, checked_jump_backward);
    continue;

case JUMP_BACKWARD:
checked_jump_backward:
    REQUIRE(!(THREAD->eval_breaker & _PY_EVAL_EVENTS_MASK));
jump_backward:
    ip += 2 - arg;
    COUNT_TICK();
    FUSE(FOR_ITER, checked_for_iter);
    continue;

case GET_ITER:
    sp--;
    CALL_FOR_VALUE(loop_get_iterator(STACK(0)));
    PUSH(value);
    ip++;
    FUSE(FOR_ITER, checked_for_iter);
    continue;

case FOR_ITER:
case FOR_ITER_LIST:
case FOR_ITER_RANGE:
case FOR_ITER_TUPLE:
checked_for_iter:
    // CPython specialises a loop over a generator, and resumes it without recursion.
    REQUIRE(!PyGen_CheckExact(TOP));
for_iter:
    if (LIKELY(value = _PyFast_TryNext(TOP))) {
        goto iterated;
    }
    if (Py_IS_TYPE(TOP, &PyTupleIter_Type)) {
        _PyTupleIterObject *tuple = (_PyTupleIterObject *)TOP;
        if (tuple->it_seq && tuple->it_index < Py_SIZE(tuple->it_seq)) {
            value = Py_NewRef(PyTuple_GET_ITEM(tuple->it_seq, tuple->it_index++));
            goto iterated;
        }
    } else if (Py_IS_TYPE(TOP, &_PyUnicodeASCIIIter_Type)) {
        TextIterator *text = (TextIterator *)TOP;
        if (text->seq && text->index < text->seq->length) {
            value = _Py_LATIN1_CHR(((uint8_t *)(text->seq + 1))[text->index] & 127);
            text->index++;
            goto iterated;
        }
    }
    entry.arg = arg;
    CALL_EXTERNAL(value = loop_get_next(TOP));
    if (!value) {
        if (UNLIKELY(THREAD->current_exception)) {
            CALL_FOR_TRUTH(loop_clear_stop_iteration(FRAME));
        }
        sp--;
        DROP(STACK(0));
        // The jump also skips the END_FOR and POP_TOP at its target.
        NEXT(2 + entry.arg + 2);
    }
iterated:
    PUSH(value);
    ip += 2;
    goto produced;
