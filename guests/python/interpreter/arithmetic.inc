// Binary and unary operators. Ints below 2**60 and floats are computed inline.

#define CASE_OPERATOR(name)                                                                        \
    case NB_##name:                                                                                \
    case NB_INPLACE_##name

case UNARY_NEGATIVE:
    REQUIRE(_PyFast_ReadInt(TOP, &a));
    b = -a;
    release_number(TOP);
    sp--;
    ip++;
    goto int_result;

case BINARY_OP:
case BINARY_OP_ADD_INT:
case BINARY_OP_SUBTRACT_INT:
case BINARY_OP_MULTIPLY_INT:
case BINARY_OP_ADD_FLOAT:
case BINARY_OP_SUBTRACT_FLOAT:
case BINARY_OP_MULTIPLY_FLOAT:
case BINARY_OP_ADD_UNICODE:
    if (!_PyFast_ReadInt(TOP, &b) || !_PyFast_ReadInt(SECOND, &a)) {
        goto other_operation;
    }
    release_number(TOP);
    sp--;

// The left operand `a` is on top of the stack, and the right one is only in `b`.
int_operation:
    if (IS_OPERATOR(arg, ADD)) {
        b = a + b;
    } else if (IS_OPERATOR(arg, SUBTRACT)) {
        b = a - b;
    } else {
        switch (arg) {
        CASE_OPERATOR(MULTIPLY):
            if (UNLIKELY(__builtin_clzll(llabs(a) | 1) + __builtin_clzll(llabs(b) | 1) < 65)) {
                goto slow_int_operation;
            }
            b = a * b;
            break;
        CASE_OPERATOR(REMAINDER):
            if (UNLIKELY(b <= 0)) {
                goto slow_int_operation;
            }
            b = LIKELY(a >= 0) ? (uint64_t)a % (uint64_t)b : b - 1 - (uint64_t)~a % (uint64_t)b;
            break;
        CASE_OPERATOR(FLOOR_DIVIDE):
            if (UNLIKELY(b <= 0)) {
                goto slow_int_operation;
            }
            b = LIKELY(a >= 0) ? (uint64_t)a / (uint64_t)b : ~((uint64_t)~a / (uint64_t)b);
            break;
        CASE_OPERATOR(AND):
            b = a & b;
            break;
        CASE_OPERATOR(OR):
            b = a | b;
            break;
        CASE_OPERATOR(XOR):
            b = a ^ b;
            break;
        CASE_OPERATOR(RSHIFT):
            if (UNLIKELY((uint64_t)b > 63)) {
                goto slow_int_operation;
            }
            b = a >> b;
            break;
        CASE_OPERATOR(LSHIFT):
            if (UNLIKELY((uint64_t)b >= (uint64_t)__builtin_clzll(llabs(a) | 1))) {
                goto slow_int_operation;
            }
            b = (uint64_t)a << b;
            break;
        CASE_OPERATOR(POWER):
            if (b != 2 || llabs(a) > INT32_MAX) {
                goto slow_int_operation;
            }
            b = a * a;
            break;
        default:
            goto slow_int_operation;
        }
    }
    release_number(TOP);
    sp--;
    ip += 2;

// `b` is the result of the instruction before `ip`. As an index it needs no object.
int_result:
    if (OPCODE == BINARY_SUBSCR && PyList_CheckExact(TOP) && (uint64_t)b < (size_t)Py_SIZE(TOP)) {
        goto list_item;
    }
    if (OPCODE == TO_BOOL) {
        truth = b != 0;
        ip += 4;
        goto tested;
    }
    if (UNLIKELY(!(value = _PyFast_TryInt(b)))) {
        ip--;
        CALL_FOR_VALUE(PyLong_FromLongLong(b));
        ip++;
    }
    PUSH(value);
    goto produced;

slow_int_operation:
    CALL_FOR_VALUE(PyLong_FromLongLong(b));
    PUSH(value);

// Two compact ints reach this label only for true division or an operator that CPython handles.
other_operation:
    arg = ip->op.arg;
    if (!READ_FLOAT(TOP, y) || !READ_FLOAT(SECOND, x) ||
        !(IS_FLOAT_OPERATOR(arg) || (IS_OPERATOR(arg, TRUE_DIVIDE) && y != 0))) {
        goto generic_operation;
    }
    release_number(TOP);
    sp--;

// The left operand `x` is on top of the stack, and the right one is only in `y`.
float_operation:
    if (IS_OPERATOR(arg, MULTIPLY)) {
        x *= y;
    } else if (IS_OPERATOR(arg, ADD)) {
        x += y;
    } else if (IS_OPERATOR(arg, SUBTRACT)) {
        x -= y;
    } else {
        x /= y;
    }
    if (Py_REFCNT(TOP) == 1 && PyFloat_CheckExact(TOP)) {
        ((PyFloatObject *)TOP)->ob_fval = x;
    } else {
        release_number(TOP);
        sp--;
        if (UNLIKELY(!(value = _PyFast_TryFloat(x)))) {
            CALL_FOR_VALUE(PyFloat_FromDouble(x));
        }
        PUSH(value);
    }
    ip += 2;
    goto produced;

generic_operation:
    // CPython appends to a local string in place, and programs depend on that for their speed.
    REQUIRE(!PyUnicode_CheckExact(SECOND) || ip[2].op.code != STORE_FAST ||
            LOCAL(ip[2].op.arg) != SECOND);
    sp -= 2;
    CALL_FOR_VALUE(loop_binary_op(STACK(0), STACK(1), ip->op.arg));
    PUSH(value);
    ip += 2;
    goto produced;
