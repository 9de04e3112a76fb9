// The built-in module `_fibers`: suspends and resumes the Python frames of a thread.
//
// WebAssembly cannot switch native stacks. But a call from Python to Python uses no native stack,
// so frames with no C call between them can be unlinked from one invocation of the bytecode loop
// and linked to another. _gradebox/linux/scheduler.py implements threads with this module.
#include "harness.h"
#include "preemption.h"

#include <internal/pycore_frame.h>
#include <internal/pycore_obmalloc.h>
#include <internal/pycore_tstate.h>
#include <unistd.h>

// The fields of the interpreter's single thread state that are saved for each fiber.
#define PER_FIBER_FIELDS(X)                                                                        \
    X(current_frame) X(datastack_chunk) X(datastack_top) X(datastack_limit) X(exc_info) X(tracing) \
    X(what_event) X(dict) X(context) X(async_gen_firstiter) X(async_gen_finalizer)                 \
    X(threading_local_key) X(threading_local_sentinel)

typedef struct {
    // The fiber's state while it is suspended, and its caller's state while it runs.
#define DECLARE(field) __typeof__(((PyThreadState *)0)->field) field;
    PER_FIBER_FIELDS(DECLARE)
    PyObject *running_loop;
    int recursion_depth;

    _PyErr_StackItem exception_state;
    // The suspended frames, or NULL.
    _PyInterpreterFrame *top, *bottom;
} Fiber;

static Fiber main_fiber = {.exc_info = &main_fiber.exception_state};
// NULL once the frames at the bottom of the native stack are no longer the program's.
static Fiber *running_fiber = &main_fiber;

#define SWAP(a, b)                                                                                 \
    {                                                                                              \
        __typeof__(a) temporary = a;                                                               \
        a = b;                                                                                     \
        b = temporary;                                                                             \
    }

static void swap_thread_state(Fiber *fiber) {
    PyThreadState *thread = _PyThreadState_GET();
#define EXCHANGE(field) SWAP(thread->field, fiber->field)
    PER_FIBER_FIELDS(EXCHANGE)
    SWAP(((_PyThreadStateImpl *)thread)->asyncio_running_loop, fiber->running_loop)
    int recursion_depth = thread->py_recursion_limit - thread->py_recursion_remaining;
    thread->py_recursion_remaining = thread->py_recursion_limit - fiber->recursion_depth;
    fiber->recursion_depth = recursion_depth;
    thread->context_ver++;
}

static void destroy_fiber(PyObject *capsule) {
    Fiber *fiber = PyCapsule_GetPointer(capsule, NULL);
    // Other objects may still point to frames that never finished.
    if (fiber->top) {
        return;
    }
    Py_XDECREF(fiber->threading_local_sentinel);
    Py_XDECREF(fiber->threading_local_key);
    Py_XDECREF(fiber->dict);
    Py_XDECREF(fiber->context);
    if (fiber->datastack_chunk) {
        _PyObject_VirtualFree(fiber->datastack_chunk, fiber->datastack_chunk->size);
    }
    PyMem_Free(fiber);
}

static PyObject *create_fiber(PyObject *module, PyObject *unused) {
    Fiber *fiber = PyMem_Calloc(1, sizeof *fiber);
    if (!fiber) {
        return PyErr_NoMemory();
    }
    fiber->exc_info = &fiber->exception_state;
    return PyCapsule_New(fiber, NULL, destroy_fiber);
}

static PyObject *run_fiber(PyObject *module, PyObject *args) {
    PyObject *capsule, *function;
    if (!PyArg_ParseTuple(args, "OO", &capsule, &function)) {
        return NULL;
    }
    Fiber *fiber = capsule == Py_None ? &main_fiber : PyCapsule_GetPointer(capsule, NULL);
    if (!fiber) {
        return NULL;
    }
    Fiber *parent = running_fiber;
    running_fiber = fiber;
    swap_thread_state(fiber);
    begin_time_slice();
    Py_XDECREF(PyObject_CallNoArgs(function));
    PyObject *error = PyErr_GetRaisedException();
    swap_thread_state(fiber);
    running_fiber = parent;
    return error ? error : PyBool_FromLong(!fiber->top);
}

static PyObject *detach_frames(PyObject *module, PyObject *unused) {
    _PyInterpreterFrame *caller = _PyThreadState_GET()->current_frame, *bottom = caller;
    while (bottom->previous->owner != FRAME_OWNED_BY_CSTACK) {
        bottom = bottom->previous;
    }
    _PyInterpreterFrame *entry = bottom->previous;
    if (!running_fiber || bottom == caller || entry->previous) {
        Py_RETURN_FALSE;
    }
    running_fiber->top = caller->previous;
    running_fiber->bottom = bottom;
    bottom->previous = NULL;
    caller->previous = entry;
    Py_RETURN_TRUE;
}

static PyObject *attach_frames(PyObject *module, PyObject *unused) {
    _PyInterpreterFrame *caller = _PyThreadState_GET()->current_frame;
    if (!running_fiber || !running_fiber->top) {
        return PyErr_Format(PyExc_RuntimeError, "the current fiber has no detached frames");
    }
    running_fiber->bottom->previous = caller->previous;
    caller->previous = running_fiber->top;
    running_fiber->top = NULL;
    Py_RETURN_TRUE;
}

PyObject *run_pending_threads(PyObject *result) {
    running_fiber = NULL;
    if (!main_fiber.top) {
        return result;
    }
    swap_thread_state(&main_fiber);
    PyObject *scheduler = PyImport_ImportModule("_gradebox.linux.scheduler");
    return scheduler ? PyObject_CallMethod(scheduler, "run_pending_threads", NULL) : NULL;
}

static PyObject *fibers_set_interrupt_handler(PyObject *module, PyObject *function) {
    set_interrupt_handler(PyFunction_Check(function) ? function : NULL);
    Py_RETURN_NONE;
}

static PyObject *fibers_report_exception(PyObject *module, PyObject *error) {
    PyErr_SetRaisedException(Py_NewRef(error));
    return PyLong_FromLong(report_exception());
}

static PyObject *finalize_and_exit(PyObject *module, PyObject *status) {
    _exit(finalize_run(PyLong_AsLong(status)));
}

static PyMethodDef methods[] = {
    {"create_fiber", create_fiber, METH_NOARGS},
    {"run_fiber", run_fiber, METH_VARARGS},
    {"detach_frames", detach_frames, METH_NOARGS},
    {"attach_frames", attach_frames, METH_NOARGS},
    {"set_interrupt_handler", fibers_set_interrupt_handler, METH_O},
    {"report_exception", fibers_report_exception, METH_O},
    {"finalize_and_exit", finalize_and_exit, METH_O},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_fibers", .m_methods = methods};

PyObject *init_fibers_module(void) { return PyModuleDef_Init(&definition); }
