// The bytecode loop. It executes the common cases of the common instructions, and delegates every
// other instruction to CPython's interpreter (_PyEval_Step). Cranelift keeps this function's state
// in registers, which it cannot do for a function as large as CPython's.
//
// The bytecode is CPython's own, with its inline caches, so tracing and introspection are
// unchanged. The handlers are in the .inc files, ordered so that every jump between them is
// forward.
#include "loop.h"
#include "preemption.h"

// Recursion within C has Linux's limit. Recursion through Python code, as with functools.cache, may
// continue until all levels together have used MAX_RECURSION_UNITS of the C recursion count. The
// host's 512 MiB native stack provides over 400 bytes for each unit.
#define MAX_RECURSION_UNITS 1250000
#define UNITS_PER_ENTRY 3
// The C stack is at the bottom of memory. This much is reserved for recursion within C.
#define STACK_RESERVE_BYTES (16 << 20)

static int recursion_units_used;

typedef struct {
    _PyInterpreterFrame frame;
    int c_recursion_remaining, recursion_units_used;
    PyObject **volatile sp;
    PyObject *volatile result;
    volatile int arg;
    void *volatile copied;
} Entry;

// Cranelift constrains a call's argument or result to a register that the call clobbers. A copy
// through memory has no such constraint. The second store prevents the copy from being optimised
// out.
#define COPY_VIA_MEMORY(pointer) (entry.copied = (pointer), entry.arg = 0, entry.copied)

_Py_FAST PyObject *exit_loop(volatile Entry *entry, PyObject *result) {
    THREAD->c_recursion_remaining = entry->c_recursion_remaining;
    recursion_units_used = entry->recursion_units_used;
    return result;
}

// The code of the entry frame, which represents the C caller. A return reaches the first exit, and
// a yield the second.
static const _Py_CODEUNIT exit_instructions[] = {
    {.op = {NOP, 0}},
    {.op = {INTERPRETER_EXIT, 0}},
    {.op = {NOP, 0}},
    {.op = {INTERPRETER_EXIT, 0}},
    {.op = {RESUME, RESUME_OPARG_DEPTH1_MASK | RESUME_AT_FUNC_START}},
};

extern PyObject *_PyBuiltin_Min(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);
extern PyObject *_PyBuiltin_Max(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);

PyObject *_PyEval_EvalFrameDefault(PyThreadState *unused, _PyInterpreterFrame *first, int throw) {
    Entry entry;
    entry.frame.f_executable = Py_None;
    entry.frame.instr_ptr = (_Py_CODEUNIT *)exit_instructions + 1;
    entry.frame.stacktop = 0;
    entry.frame.owner = FRAME_OWNED_BY_CSTACK;
    entry.frame.return_offset = 0;
    entry.frame.previous = THREAD->current_frame;
    first->previous = &entry.frame;
    THREAD->current_frame = first;

    entry.c_recursion_remaining = THREAD->c_recursion_remaining;
    entry.recursion_units_used = recursion_units_used;
    recursion_units_used += UNITS_PER_ENTRY + Py_C_RECURSION_LIMIT - THREAD->c_recursion_remaining;
    THREAD->c_recursion_remaining = Py_C_RECURSION_LIMIT;

    _Py_CODEUNIT *ip;
    PyObject **sp;
    int too_deep =
        (uintptr_t)&entry < STACK_RESERVE_BYTES || recursion_units_used > MAX_RECURSION_UNITS;
    if (UNLIKELY(too_deep || throw || THREAD->py_recursion_remaining <= 0)) {
        int pseudo_opcode = too_deep ? _PyEval_TOO_DEEP : throw ? _PyEval_THROW : _PyEval_START;
        if (!(ip = COPY_VIA_MEMORY(_PyEval_Step(NULL, NULL, pseudo_opcode, 0)))) {
            return exit_loop(&entry, NULL);
        }
        sp = _PyEval_StackPointer - SP_BIAS;
    } else {
        THREAD->py_recursion_remaining--;
        ip = first->instr_ptr;
        sp = _PyFrame_GetStackPointer(first) - SP_BIAS;
        if (UNLIKELY(--jit_countdown <= 0)) {
            ip = COPY_VIA_MEMORY(ip);
            if (!(ip = COPY_VIA_MEMORY(jit_run(ip, sp + SP_BIAS)))) {
                return exit_loop(&entry, NULL);
            }
            if (FRAME == &entry.frame) {
                THREAD->current_frame = entry.frame.previous;
                return exit_loop(&entry, entry.frame.localsplus[0]);
            }
            sp = _PyEval_StackPointer - SP_BIAS;
        }
    }

    for (;;) {
        int arg = ip->op.arg, opcode, truth;
        PyObject *value;
        int64_t a, b;
        double x, y;
        switch (OPCODE) {
#include "stack.inc"
#include "attributes.inc"
#include "loads.inc"
#include "arithmetic.inc"
#include "containers.inc"
#include "calls.inc"
#include "branches.inc"
#include "stores.inc"
        default:
            goto general;
        }
    run_jit:
        ip = COPY_VIA_MEMORY(ip);
        ip = COPY_VIA_MEMORY(jit_run(ip, sp + SP_BIAS));
        goto stepped;
    raise:
        opcode = _PyEval_RAISE;
        goto step;
    general:
        opcode = OPCODE;
    step:
        ip = COPY_VIA_MEMORY(ip);
        ip = COPY_VIA_MEMORY(UNLIKELY(is_preemption_enabled)
                                 ? run_preemptible_step(ip, sp + SP_BIAS, opcode)
                                 : _PyEval_Step(ip, sp + SP_BIAS, opcode, ip->op.arg));
    stepped:
        if (!ip) {
            return exit_loop(&entry, NULL);
        }
        sp = _PyEval_StackPointer - SP_BIAS;
    }
}
