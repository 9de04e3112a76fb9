// Replaces _PyEval_Step once a program has threads or timers. It preempts running code, and
// performs the calls in which threads usually block without a C frame, so that fibers.c can detach
// them.
#include "harness.h"
#include "preemption.h"

#include <internal/pycore_ceval.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_opcode_utils.h>
#include <opcode.h>

// CPython's default switch interval, in nanoseconds.
#define TIME_SLICE_NS 5000000
#define SWITCH_POINTS_PER_CLOCK_READ 256
// An eval-breaker bit that CPython neither handles nor clears. It sends loops and calls to the
// general path.
#define INTERRUPT_BIT (1U << 7)
#define HARNESS_DIRECTORY "/usr/lib/python3.13/_gradebox/"

// The code of the shim frame that CPython pushes below `__init__`. In an interrupt's shim,
// `Ellipsis` replaces the instance.
extern const struct _PyCode_DEF(8) _Py_InitCleanup;
#define SHIM ((PyCodeObject *)&_Py_InitCleanup)

int is_preemption_enabled;
static PyObject *interrupt_handler;
static PyTime_t slice_end;
static int switch_point_count;

void begin_time_slice(void) {
    PyTime_MonotonicRaw(&slice_end);
    slice_end += TIME_SLICE_NS;
}

void set_interrupt_handler(PyObject *function) {
    PyThreadState *thread = _PyThreadState_GET();
    is_preemption_enabled = 1;
    if (function && !interrupt_handler) {
        begin_time_slice();
    }
    Py_XSETREF(interrupt_handler, Py_XNewRef(function));
    thread->eval_breaker &= ~INTERRUPT_BIT;
    thread->eval_breaker |= function ? INTERRUPT_BIT : 0;
}

static _Py_CODEUNIT *resume_frame(PyThreadState *thread, _PyInterpreterFrame *frame) {
    thread->current_frame = frame;
    _PyEval_StackPointer = _PyFrame_GetStackPointer(frame);
    return frame->instr_ptr;
}

static _Py_CODEUNIT *enter_frame(PyThreadState *thread, _PyInterpreterFrame *callee,
                           _PyInterpreterFrame *caller) {
    callee->previous = caller;
    thread->py_recursion_remaining--;
    return resume_frame(thread, callee);
}

// Whether the instruction is one at which CPython would switch threads.
static int is_switch_point(PyThreadState *thread, _Py_CODEUNIT *ip, int opcode) {
    if (opcode == INSTRUMENTED_LINE) {
        PyCodeObject *code = _PyFrame_GetCode(thread->current_frame);
        opcode = _Py_GetBaseOpcode(code, ip - _PyCode_CODE(code));
    }
    while (opcode == EXTENDED_ARG) {
        opcode = (++ip)->op.code;
    }
    return opcode == JUMP_BACKWARD || opcode == INSTRUMENTED_JUMP_BACKWARD ||
           (opcode == RESUME_CHECK && (ip->op.arg & RESUME_OPARG_LOCATION_MASK) == 0);
}

static int should_preempt(PyThreadState *thread) {
    if (++switch_point_count < SWITCH_POINTS_PER_CLOCK_READ) {
        return 0;
    }
    PyTime_t now;
    PyTime_MonotonicRaw(&now);
    if (now < slice_end) {
        switch_point_count = 0;
        return 0;
    }
    // Harness code is never preempted, which makes scheduler and lock operations atomic.
    PyObject *path = _PyFrame_GetCode(thread->current_frame)->co_filename;
    int is_harness_code =
        PyUnicode_IS_ASCII(path) &&
        !strncmp(PyUnicode_DATA(path), HARNESS_DIRECTORY, strlen(HARNESS_DIRECTORY));
    return !is_harness_code && !thread->tracing && thread->py_recursion_remaining > 20;
}

int __real_PyErr_CheckSignals(void);

// A long call to C, such as a regular expression match, polls for signals with this function.
int __wrap_PyErr_CheckSignals(void) {
    if (interrupt_handler) {
        PyThreadState *thread = _PyThreadState_GET();
        _PyInterpreterFrame *frame = thread->current_frame;
        if (frame && frame->owner != FRAME_OWNED_BY_CSTACK && !PyErr_Occurred() &&
            should_preempt(thread)) {
            switch_point_count = 0;
            PyObject *scheduler = PyImport_ImportModule("_gradebox.linux.scheduler");
            PyObject *result =
                scheduler ? PyObject_CallMethod(scheduler, "deliver_signals", NULL) : NULL;
            Py_XDECREF(scheduler);
            if (!result) {
                return -1;
            }
            Py_DECREF(result);
        }
    }
    return __real_PyErr_CheckSignals();
}

// Calls `interrupt_handler` before the instruction at `ip`, above a shim frame that discards its
// result.
static _Py_CODEUNIT *call_interrupt_handler(PyThreadState *thread, _Py_CODEUNIT *ip,
                                            PyObject **sp) {
    _PyInterpreterFrame *frame = thread->current_frame;
    switch_point_count = 0;
    begin_time_slice();
    // This call reserves stack space, which _PyFrame_PushTrampolineUnchecked then uses.
    _PyInterpreterFrame *shim = _PyThreadState_PushFrame(thread, SHIM->co_framesize);
    if (!shim) {
        PyErr_NoMemory();
        return _PyEval_Step(ip, sp, _PyEval_RAISE, 0);
    }
    thread->datastack_top = (PyObject **)shim;
    _PyFrame_PushTrampolineUnchecked(thread, SHIM, 1);
    shim->localsplus[0] = Py_Ellipsis;
    PyFunctionObject *function = (PyFunctionObject *)Py_NewRef(interrupt_handler);
    _PyInterpreterFrame *callee = _PyEvalFramePushAndInit(thread, function, NULL, NULL, 0, NULL);
    if (!callee) {
        _PyEval_FrameClearAndPop(thread, shim);
        return _PyEval_Step(ip, sp, _PyEval_RAISE, 0);
    }
    frame->instr_ptr = ip;
    _PyFrame_SetStackPointer(frame, sp);
    shim->previous = frame;
    thread->py_recursion_remaining--;
    return enter_frame(thread, callee, shim);
}

static _Py_CODEUNIT *return_from_interrupt(PyThreadState *thread, PyObject **sp) {
    _PyInterpreterFrame *shim = thread->current_frame;
    _PyInterpreterFrame *frame = thread->current_frame = shim->previous;
    _PyFrame_SetStackPointer(shim, sp);
    _PyEval_FrameClearAndPop(thread, shim);
    thread->py_recursion_remaining++;
    return resume_frame(thread, frame);
}

// BEFORE_WITH, where both methods are Python functions.
static _Py_CODEUNIT *begin_with(PyThreadState *thread, _Py_CODEUNIT *ip, PyObject **sp) {
    PyObject *manager = sp[-1];
    PyObject *on_enter = _PyType_Lookup(Py_TYPE(manager), &_Py_ID(__enter__));
    PyObject *on_exit = _PyType_Lookup(Py_TYPE(manager), &_Py_ID(__exit__));
    if (!on_enter || !on_exit || !PyFunction_Check(on_enter) || !PyFunction_Check(on_exit) ||
        thread->py_recursion_remaining <= 1) {
        return _PyEval_Step(ip, sp, BEFORE_WITH, 0);
    }
    PyObject *bound = PyMethod_New(on_exit, manager);
    if (!bound) {
        return _PyEval_Step(ip, sp, _PyEval_RAISE, 0);
    }
    sp[-1] = bound;
    _PyInterpreterFrame *frame = thread->current_frame;
    frame->instr_ptr = ip;
    PyFunctionObject *function = (PyFunctionObject *)Py_NewRef(on_enter);
    _PyInterpreterFrame *callee =
        _PyEvalFramePushAndInit(thread, function, NULL, &manager, 1, NULL);
    if (!callee) {
        return _PyEval_Step(ip, sp, _PyEval_RAISE, 0);
    }
    frame->return_offset = 1;
    _PyFrame_SetStackPointer(frame, sp);
    return enter_frame(thread, callee, frame);
}

// Before CALL_FUNCTION_EX, turns `method(*args)` into `function(self, *args)`.
static int unbind_method(PyObject **callable, PyObject **args) {
    if (!PyMethod_Check(*callable) || !(PyTuple_CheckExact(*args) || PyList_CheckExact(*args))) {
        return 0;
    }
    PyObject *all_args = PyTuple_New(Py_SIZE(*args) + 1);
    if (!all_args) {
        return -1;
    }
    PyTuple_SET_ITEM(all_args, 0, Py_NewRef(PyMethod_GET_SELF(*callable)));
    for (Py_ssize_t i = 0; i < Py_SIZE(*args); i++) {
        PyTuple_SET_ITEM(all_args, i + 1, Py_NewRef(PySequence_Fast_GET_ITEM(*args, i)));
    }
    Py_SETREF(*args, all_args);
    Py_SETREF(*callable, Py_NewRef(PyMethod_GET_FUNCTION(*callable)));
    return 0;
}

__attribute__((noinline)) _Py_CODEUNIT *run_preemptible_step(_Py_CODEUNIT *ip, PyObject **sp,
                                                             int opcode) {
    PyThreadState *thread = _PyThreadState_GET();
    if (opcode == BEFORE_WITH) {
        return begin_with(thread, ip, sp);
    }
    if (opcode == EXIT_INIT_CHECK && sp[-2] == Py_Ellipsis) {
        return return_from_interrupt(thread, sp);
    }
    if (opcode == CALL_FUNCTION_EX) {
        PyObject **args = sp - 1 - (ip->op.arg & 1);
        opcode = unbind_method(args - 2, args) < 0 ? _PyEval_RAISE : opcode;
    } else if (interrupt_handler && is_switch_point(thread, ip, opcode) && should_preempt(thread)) {
        return call_interrupt_handler(thread, ip, sp);
    }
    return _PyEval_Step(ip, sp, opcode, ip->op.arg);
}
