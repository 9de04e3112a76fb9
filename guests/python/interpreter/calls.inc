// Calls, returns and yields.

// A new frame is filled in fixed-size batches that may write past its end, because a loop would
// contain a fuel check, which is a call.
#define MAX_INLINE_ARGUMENTS 8
#define CLEAR_BATCH_SIZE 16

#define ENTER(next) sp = _PyFrame_GetStackPointer(THREAD->current_frame = (next)) - SP_BIAS

case CALL_PY_EXACT_ARGS: {
    PyObject **slots = &STACK(-2 - arg);
    PyFunctionObject *function = (PyFunctionObject *)slots[0];
    REQUIRE(PyFunction_Check(function) && function->func_version == read_u32(&ip[2].cache));
    PyCodeObject *code = (PyCodeObject *)function->func_code;
    PyObject **args = slots + 1 + !slots[1];
    int count = arg + !!slots[1];
    REQUIRE(code->co_argcount == count && THREAD->py_recursion_remaining > 1);
    REQUIRE(count <= MAX_INLINE_ARGUMENTS && code->co_nlocalsplus - count <= 2 * CLEAR_BATCH_SIZE);
    REQUIRE(code->co_framesize + MAX_INLINE_ARGUMENTS + CLEAR_BATCH_SIZE <
            THREAD->datastack_limit - THREAD->datastack_top);

    _PyInterpreterFrame *frame = FRAME;
    frame->instr_ptr = ip;
    frame->return_offset = 4;
    _PyFrame_SetStackPointer(frame, slots);
    _PyInterpreterFrame *callee = (_PyInterpreterFrame *)THREAD->datastack_top;
    THREAD->datastack_top += code->co_framesize;
    THREAD->py_recursion_remaining--;
    _PyFrame_Initialize(callee, function, NULL, code, code->co_nlocalsplus);
    callee->previous = frame;
    PyObject *volatile *locals = callee->localsplus;
    locals[0] = args[0], locals[1] = args[1], locals[2] = args[2];
    if (count > 3) {
        locals[3] = args[3], locals[4] = args[4], locals[5] = args[5];
        locals[6] = args[6], locals[7] = args[7];
    }
    __builtin_memset_inline(callee->localsplus + count, 0, CLEAR_BATCH_SIZE * sizeof *locals);
    if (code->co_nlocalsplus - count > CLEAR_BATCH_SIZE) {
        __builtin_memset_inline(callee->localsplus + count + CLEAR_BATCH_SIZE, 0,
                                CLEAR_BATCH_SIZE * sizeof *locals);
    }
    ENTER(callee);
    ip = _PyCode_CODE(code);
    FUSE(RESUME_CHECK, resume);
    continue;
}

case FOR_ITER_GEN: {
    PyGenObject *generator = (PyGenObject *)TOP;
    REQUIRE(PyGen_CheckExact(generator) && generator->gi_frame_state < FRAME_EXECUTING);
    _PyInterpreterFrame *callee = (_PyInterpreterFrame *)generator->gi_iframe;
    generator->gi_frame_state = FRAME_EXECUTING;
    generator->gi_exc_state.previous_item = THREAD->exc_info;
    THREAD->exc_info = &generator->gi_exc_state;
    THREAD->py_recursion_remaining--;
    _PyInterpreterFrame *frame = FRAME;
    frame->instr_ptr = ip;
    frame->return_offset = 2 + arg;
    _PyFrame_SetStackPointer(frame, &STACK(0));
    callee->previous = frame;
    ENTER(callee);
    PUSH(Py_None);
    ip = callee->instr_ptr;
    FUSE(RESUME_CHECK, resume);
    continue;
}

case COPY_FREE_VARS:
    CALL_EXTERNAL(loop_copy_free_variables(FRAME, ip->op.arg));
    ip++;
    FUSE(RESUME_CHECK, resume);
    continue;

case RESUME_CHECK:
resume:
    REQUIRE(THREAD->eval_breaker == CODE->_co_instrumentation_version);
    // A resumed generator usually discards the value that was sent to it.
    if (OPCODE_AT(1) == POP_TOP && TOP == Py_None) {
        sp--;
        ip++;
        if (OPCODE_AT(1) == JUMP_BACKWARD) {
            arg = (++ip)->op.arg;
            goto checked_jump_backward;
        }
    }
    ip++;
    COUNT_TICK();
    continue;

case RETURN_CONST:
    PUSH(Py_NewRef(PyTuple_GET_ITEM(CODE->co_consts, arg)));
    // fall through
case RETURN_VALUE: {
    _PyInterpreterFrame *frame = FRAME;
    frame->instr_ptr = ip;
    value = TOP;
    _PyFrame_SetStackPointer(frame, &TOP);
    THREAD->py_recursion_remaining++;
    THREAD->current_frame = frame->previous;
    if (UNLIKELY(!try_pop_frame(frame))) {
        entry.result = value;
        loop_pop_frame(frame);
        value = entry.result;
    }
    frame = FRAME;
    sp = _PyFrame_GetStackPointer(frame) - SP_BIAS;
    ip = frame->instr_ptr + frame->return_offset;
    goto returned;
}

case YIELD_VALUE: {
    _PyInterpreterFrame *frame = FRAME;
    PyGenObject *generator = _PyFrame_GetGenerator(frame);
    _PyInterpreterFrame *caller = frame->previous;
    value = TOP;
    frame->instr_ptr = ip + 1;
    frame->previous = NULL;
    _PyFrame_SetStackPointer(frame, &TOP);
    generator->gi_frame_state = FRAME_SUSPENDED + arg;
    THREAD->exc_info = generator->gi_exc_state.previous_item;
    generator->gi_exc_state.previous_item = NULL;
    THREAD->py_recursion_remaining++;
    ENTER(caller);
    ip = caller->instr_ptr + 2;
}

returned:
    if (OPCODE != INTERPRETER_EXIT) {
        PUSH(value);
        goto produced;
    }
    goto to_caller;

case INTERPRETER_EXIT:
    value = TOP;
to_caller:
    THREAD->current_frame = FRAME->previous;
    return exit_loop(&entry, value);

case CALL_LEN:
    value = TOP;
    if (THIRD != INTERPRETER->callable_cache.len || SECOND || arg != 1 || Py_REFCNT(value) == 1) {
        goto call;
    }
    if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
        b = Py_SIZE(value);
    } else if (PyUnicode_CheckExact(value)) {
        b = PyUnicode_GET_LENGTH(value);
    } else {
        goto call;
    }
    if (UNLIKELY(!(THIRD = _PyFast_TryInt(b)))) {
        THIRD = INTERPRETER->callable_cache.len;
        goto call;
    }
    _Py_DECREF_NO_DEALLOC(value);
    _Py_DECREF_NO_DEALLOC(INTERPRETER->callable_cache.len);
    sp -= 2;
    NEXT(4);

// This instruction is always followed by POP_TOP, which the handler skips.
case CALL_LIST_APPEND:
    REQUIRE(THIRD == INTERPRETER->callable_cache.list_append && SECOND && PyList_Check(SECOND));
    sp--;
    APPEND(TOP, STACK(0));
    sp -= 2;
    _Py_DECREF_NO_DEALLOC(STACK(0));
    DROP(STACK(1));
    ip += 5;
    FUSE(JUMP_BACKWARD, checked_jump_backward);
    continue;

case CALL_BUILTIN_FAST_WITH_KEYWORDS:
    value = STACK(-4);
    if (arg == 2 && PyCFunction_CheckExact(value) && _Py_IsImmortal(value) && !THIRD) {
        void *function = ((PyCFunctionObject *)value)->m_ml->ml_meth;
        if (function == _PyBuiltin_Min || function == _PyBuiltin_Max) {
            int order = _PyFast_OrderNumbers(TOP, SECOND);
            if (!order) {
                sp -= 4;
                CALL_FOR_VALUE(loop_min_or_max(STACK(2), STACK(3),
                                               function == _PyBuiltin_Min ? Py_LT : Py_GT));
                PUSH(value);
                goto called;
            }
            int is_second = order == (function == _PyBuiltin_Min ? _PyFast_LESS : _PyFast_GREATER);
            STACK(-4) = is_second ? TOP : SECOND;
            release_number(is_second ? SECOND : TOP);
            sp -= 3;
            ip += 4;
            goto produced;
        }
    }
    goto call;

// A snapshot built-in with at most two arguments is called directly. After an error the arguments
// are still on the stack, and unwinding releases them.
case CALL_BUILTIN_FAST:
case CALL_BUILTIN_O:
case CALL_METHOD_DESCRIPTOR_FAST:
case CALL_METHOD_DESCRIPTOR_NOARGS:
case CALL_METHOD_DESCRIPTOR_O: {
    PyObject **slots = &STACK(-2 - arg), *self = slots[1];
    PyMethodDef *method;
    if (arg > 2 || !_Py_IsImmortal(slots[0])) {
        goto call;
    } else if (!self && PyCFunction_CheckExact(slots[0])) {
        method = ((PyCFunctionObject *)slots[0])->m_ml;
        self = ((PyCFunctionObject *)slots[0])->m_self;
    } else if (self && Py_IS_TYPE(slots[0], &PyMethodDescr_Type) &&
               Py_IS_TYPE(self, PyDescr_TYPE(slots[0]))) {
        method = ((PyMethodDescrObject *)slots[0])->d_method;
    } else {
        goto call;
    }
    if (method->ml_flags == METH_FASTCALL) {
        CALL_FOR_VALUE(((PyCFunctionFast)(void *)method->ml_meth)(self, slots + 2, arg));
    } else if (method->ml_flags == (arg ? METH_O : METH_NOARGS) && arg < 2) {
        CALL_FOR_VALUE(method->ml_meth(self, arg ? slots[2] : NULL));
    } else {
        goto call;
    }
    sp -= 1 + ip->op.arg;
    TOP = value;
    if (STACK(0)) {
        DROP(STACK(0));
    }
    if (ip->op.arg > 0) {
        RELEASE(STACK(1));
        if (ip->op.arg > 1) {
            RELEASE(STACK(2));
        }
    }
    goto called;
}

case CALL_BUILTIN_CLASS:
case CALL_METHOD_DESCRIPTOR_FAST_WITH_KEYWORDS:
case CALL_NON_PY_GENERAL:
case CALL_ISINSTANCE:
call:
    value = STACK(-2 - arg);
    REQUIRE(!PyFunction_Check(value) && !PyMethod_Check(value));
    sp -= 2 + arg;
    CALL_FOR_VALUE(loop_call(&STACK(0), ip->op.arg));
    PUSH(value);
called:
    if (UNLIKELY(THREAD->eval_breaker & _PY_EVAL_EVENTS_MASK)) {
        CALL_FOR_TRUTH(_Py_HandlePending(THREAD));
    }
    ip += 4;
    if (OPCODE == POP_TOP && TOP == Py_None) {
        sp--;
        NEXT(1);
    }
    FUSE(TO_BOOL, to_bool);
    goto produced;
