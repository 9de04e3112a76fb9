// Definitions that the bytecode loop's files share: its registers, and the macros for dispatch.
#pragma once

#define Py_BUILD_CORE 1
#include <Python.h>
#include <gradebox_fast.h>
#include <opcode.h>
#include <pycore_call.h>
#include <pycore_ceval.h>
#include <pycore_dict.h>
#include <pycore_frame.h>
#include <pycore_list.h>
#include <pycore_moduleobject.h>
#include <pycore_object.h>
#include <pycore_opcode_utils.h>
#include <pycore_pyerrors.h>
#include <pycore_range.h>
#include <pycore_runtime.h>
#include <pycore_setobject.h>
#include <pycore_sliceobject.h>
#include <pycore_tuple.h>

#define LIKELY _Py_LIKELY
#define UNLIKELY _Py_UNLIKELY
#define OUT_OF_LINE __attribute__((noinline))

// A guest has one thread, so its state has a fixed address.
#define INTERPRETER (&_PyRuntime._main_interpreter)
#define THREAD (&INTERPRETER->_initial_thread.base)
// A local variable for the frame would be spilled at the start of most handlers.
#define FRAME (*(_PyInterpreterFrame *volatile *)&THREAD->current_frame)

// WebAssembly folds only positive offsets into a load, so `sp` points SP_BIAS slots below the top.
#define SP_BIAS 4
#define STACK(i) (sp[SP_BIAS + (i)])
#define TOP STACK(-1)
#define SECOND STACK(-2)
#define THIRD STACK(-3)
#define PUSH(value) (STACK(0) = (value), sp++)

// Volatile, so that consecutive comparisons are not compiled to a jump table.
#define OPCODE_AT(i) (*(volatile uint8_t *)&ip[i].op.code)
#define OPCODE OPCODE_AT(0)
#define CODE ((PyCodeObject *)FRAME->f_executable)
#define NAME(frame, i) PyTuple_GET_ITEM(((PyCodeObject *)(frame)->f_executable)->co_names, i)
#define LOCAL(i) (FRAME->localsplus[i])

// Every call from the loop uses this macro, and no variable except the result may be live after it.
// Cranelift spills a variable for the whole function if it is live across any call with no free
// callee-saved register. The frame's instruction pointer is updated only here.
#define CALL_EXTERNAL(statement)                                                                   \
    do {                                                                                           \
        FRAME->instr_ptr = ip;                                                                     \
        entry.sp = sp;                                                                             \
        [[clang::noinline]] statement;                                                             \
        ip = *(_Py_CODEUNIT *volatile *)&FRAME->instr_ptr;                                         \
        sp = entry.sp;                                                                             \
    } while (0)

// Assigns the result of `call` to `value`, and raises if it is NULL.
#define CALL_FOR_VALUE(call)                                                                       \
    do {                                                                                           \
        CALL_EXTERNAL(value = call);                                                               \
        if (UNLIKELY(!value)) {                                                                    \
            goto raise;                                                                            \
        }                                                                                          \
    } while (0)

// Assigns the result of `call` to `truth`, and raises if it is negative.
#define CALL_FOR_TRUTH(call)                                                                       \
    do {                                                                                           \
        CALL_EXTERNAL(truth = call);                                                               \
        if (UNLIKELY(truth < 0)) {                                                                 \
            goto raise;                                                                            \
        }                                                                                          \
    } while (0)

// `length` counts an instruction and its inline cache.
#define NEXT(length)                                                                               \
    {                                                                                              \
        ip += (length);                                                                            \
        continue;                                                                                  \
    }

// Jumps directly to `label` if the instruction at `ip` is `opcode`. Each iteration of the loop
// costs a fuel check and an indirect jump, and a forward jump costs neither. Every such jump must
// be forward: a cycle would make the compiler wrap the handlers in a second dispatch.
#define FUSE(opcode, label)                                                                        \
    if (OPCODE == (opcode)) {                                                                      \
        arg = ip->op.arg;                                                                          \
        goto label;                                                                                \
    }

// Prevents the compiler from converting a branch into arithmetic on `ip`. The processor can predict
// a branch, but stalls on a data dependency.
#define KEEP_BRANCH() __asm__ volatile("")

// Falls back to CPython's handler unless `condition` holds. No state may have changed yet.
#define REQUIRE(condition)                                                                         \
    if (UNLIKELY(!(condition))) {                                                                  \
        goto general;                                                                              \
    }

// Py_DECREF, for a value that is often a number.
#define RELEASE(value)                                                                             \
    do {                                                                                           \
        PyObject *released = (value);                                                              \
        if (UNLIKELY(_PyFast_DecrefNeedsDealloc(released))) {                                      \
            CALL_EXTERNAL(_Py_Dealloc(released));                                                  \
        }                                                                                          \
    } while (0)

// Py_DECREF, for a value that is rarely deallocated here.
#define DROP(value)                                                                                \
    do {                                                                                           \
        PyObject *dropped = (PyObject *)(value);                                                   \
        if (!_Py_IsImmortal(dropped) && UNLIKELY(--dropped->ob_refcnt == 0)) {                     \
            CALL_EXTERNAL(_Py_Dealloc(dropped));                                                   \
        }                                                                                          \
    } while (0)

// Steals the reference to `item`.
#define APPEND(list, item)                                                                         \
    do {                                                                                           \
        PyListObject *target = (PyListObject *)(list);                                             \
        if (LIKELY(Py_SIZE(target) < target->allocated)) {                                         \
            target->ob_item[target->ob_base.ob_size++] = (item);                                   \
        } else {                                                                                   \
            CALL_FOR_TRUTH(_PyList_AppendTakeRefListResize(target, (item)));                       \
        }                                                                                          \
    } while (0)

// Py_DECREF for an exact int or float. It makes no call, so no register is clobbered.
_Py_FAST void release_number(PyObject *number) {
    Py_ssize_t count = number->ob_refcnt;
    if (count == 1) {
        _PyBlock_Push(number, _PyBlock_Class(number));
    } else if (count != _Py_IMMORTAL_REFCNT) {
        number->ob_refcnt = count - 1;
    }
}

// Whether popping `frame` only needs to release its locals, its function and its code.
_Py_FAST int is_plain_frame(_PyInterpreterFrame *frame) {
    return frame->owner == FRAME_OWNED_BY_THREAD && !frame->frame_obj && !frame->f_locals &&
           (PyObject **)frame != THREAD->datastack_chunk->data;
}

#define MAX_INLINE_LOCALS 6

// Pops a small frame if only numbers are deallocated. If it returns 0, call loop_pop_frame.
_Py_FAST int try_pop_frame(_PyInterpreterFrame *frame) {
    int count = frame->stacktop;
    if (!is_plain_frame(frame) || count > MAX_INLINE_LOCALS) {
        return 0;
    }
#pragma unroll
    for (int i = 0; i < MAX_INLINE_LOCALS; i++) {
        if (i == count) {
            break;
        }
        PyObject *local = frame->localsplus[i];
        if (local && UNLIKELY(_PyFast_DecrefNeedsDealloc(local))) {
            local->ob_refcnt = 1;
            return 0;
        }
        frame->localsplus[i] = NULL;
    }
    if (UNLIKELY(Py_REFCNT(frame->f_funcobj) == 1 || Py_REFCNT(frame->f_executable) == 1)) {
        return 0;
    }
    _Py_DECREF_NO_DEALLOC(frame->f_funcobj);
    _Py_DECREF_NO_DEALLOC(frame->f_executable);
    THREAD->datastack_top = (PyObject **)frame;
    return 1;
}

#define READ_FLOAT(object, number)                                                                 \
    (PyFloat_CheckExact(object)     ? (number = PyFloat_AS_DOUBLE(object), 1)                      \
     : _PyFast_IsCompactInt(object) ? (number = _PyFast_CompactValue(object), 1)                   \
                                    : 0)

// The layout of the string iterator, which is private to unicodeobject.c.
typedef struct {
    PyObject base;
    Py_ssize_t index;
    PyASCIIObject *seq;
} TextIterator;

// Tests of BINARY_OP's argument. The float operators are those that cannot fail.
#define BOTH_FORMS(name) (1 << NB_##name | 1 << NB_INPLACE_##name)
#define IS_OPERATOR(arg, name) (BOTH_FORMS(name) >> (arg) & 1)
#define IS_FLOAT_OPERATOR(arg)                                                                     \
    ((BOTH_FORMS(ADD) | BOTH_FORMS(SUBTRACT) | BOTH_FORMS(MULTIPLY)) >> (arg) & 1)

// operations.c. These functions steal the references to their operands.
PyObject *loop_binary_op(PyObject *left, PyObject *right, int operator);
PyObject *loop_compare(PyObject *left, PyObject *right, int arg);
PyObject *loop_get_item(PyObject *container, PyObject *key);
PyObject *loop_get_slice(PyObject *container, PyObject *start, PyObject *stop);
int loop_set_item(PyObject *container, PyObject *key, PyObject *value);
int loop_contains(PyObject *container, PyObject *item);
int loop_is_true(PyObject *value);
int loop_get_method(PyObject **slots, PyObject *name);
PyObject *loop_call(PyObject **callable, int count);
PyObject *loop_min_or_max(PyObject *first, PyObject *second, int op);
PyObject *loop_get_iterator(PyObject *iterable);
PyObject *loop_get_next(PyObject *iterator);
int loop_clear_stop_iteration(_PyInterpreterFrame *frame);
void loop_copy_free_variables(_PyInterpreterFrame *frame, int count);
void loop_pop_frame(_PyInterpreterFrame *frame);

// jit.c. A tick is a backward jump, the start of a function, or an entry from C.
extern int jit_countdown;
_Py_CODEUNIT *jit_run(_Py_CODEUNIT *ip, PyObject **sp);

// Counts a tick before the instruction at `ip`, and lets jit.c continue if the countdown has ended.
#define COUNT_TICK()                                                                               \
    if (UNLIKELY(--jit_countdown <= 0)) {                                                          \
        goto run_jit;                                                                              \
    }

// names.c. Maps a name's index in co_names to its likely entry index in the globals.
extern uint16_t loop_global_index_hints[256];
PyObject **loop_find_global(_PyInterpreterFrame *frame, int name_index);
PyObject *loop_find_name(_PyInterpreterFrame *frame, int name_index);

_Py_FAST PyObject **try_find_global(_PyInterpreterFrame *frame, int name_index) {
    PyDictKeysObject *keys = ((PyDictObject *)frame->f_globals)->ma_keys;
    Py_ssize_t hint = loop_global_index_hints[name_index];
    if (LIKELY(keys->dk_kind == DICT_KEYS_UNICODE && hint < keys->dk_nentries)) {
        PyDictUnicodeEntry *entry = DK_UNICODE_ENTRIES(keys) + hint;
        if (LIKELY(entry->me_key == NAME(frame, name_index))) {
            return &entry->me_value;
        }
    }
    return NULL;
}
