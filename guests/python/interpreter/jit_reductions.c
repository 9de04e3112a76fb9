// `sum`, `any` and `all` of a generator. They tell compiled code what they do with each item, so
// that it can consume the item itself and continue the generator without a yield.
#include "harness.h"
#include "jit.h"

Reduction jit_reduction;

static PyMethodDef *sum_method, *any_method, *all_method;
static PyCFunctionFastWithKeywords original_sum;
static PyCFunction original_any, original_all;

// Returns the next item that compiled code does not consume, as PyIter_Next does.
_Py_FAST PyObject *resume_generator(PyObject *object, int kind, int64_t *total) {
    PyGenObject *generator = (PyGenObject *)object;
    if (generator->gi_frame_state >= FRAME_EXECUTING) {
        return PyIter_Next(object);
    }
    _PyInterpreterFrame *frame = (_PyInterpreterFrame *)generator->gi_iframe;
    Reduction outer = jit_reduction;
    jit_reduction = (Reduction){frame, kind, *total};
    _PyFrame_StackPush(frame, Py_None);
    generator->gi_exc_state.previous_item = THREAD->exc_info;
    THREAD->exc_info = &generator->gi_exc_state;
    generator->gi_frame_state = FRAME_EXECUTING;
    PyObject *item = _PyEval_EvalFrameDefault(THREAD, frame, 0);
    if (!FRAME_STATE_SUSPENDED(generator->gi_frame_state)) {
        Py_CLEAR(item);
    }
    *total = jit_reduction.total;
    jit_reduction = outer;
    return item;
}

// Adds `item` to `total`. Returns 0 if it is not an int or the result needs more than 64 bits.
_Py_FAST int try_add_item(PyObject *item, int64_t *total) {
    int64_t value = item == Py_True, result;
    if ((!_PyFast_ReadInt(item, &value) && !PyBool_Check(item)) ||
        __builtin_add_overflow(*total, value, &result)) {
        return 0;
    }
    *total = result;
    return 1;
}

int jit_try_reduce_item(PyObject *item) {
    int64_t value = item == Py_True;
    if (jit_reduction.kind == REDUCTION_SUM) {
        return try_add_item(item, &jit_reduction.total);
    }
    return (_PyFast_ReadInt(item, &value) || PyBool_Check(item)) &&
           (value != 0) == (jit_reduction.kind == REDUCTION_ALL);
}

// Steals the references to `left`, which may be NULL, and to `right`.
static PyObject *add_objects(PyObject *left, PyObject *right) {
    PyObject *result = left ? PyNumber_Add(left, right) : NULL;
    Py_XDECREF(left);
    Py_DECREF(right);
    return result;
}

static PyObject *compute_sum(PyObject *module, PyObject *const *args, Py_ssize_t count,
                             PyObject *keywords) {
    if (count != 1 || keywords || !PyGen_CheckExact(args[0])) {
        return original_sum(module, args, count, keywords);
    }
    PyObject *generator = args[0], *item;
    int64_t total = 0;
    while ((item = resume_generator(generator, REDUCTION_SUM, &total)) &&
           try_add_item(item, &total)) {
        _PyFast_Release(item);
    }
    if (!item) {
        return THREAD->current_exception ? NULL : PyLong_FromLongLong(total);
    }
    PyObject *result = add_objects(PyLong_FromLongLong(total), item);
    // CPython compensates the rounding errors of the floats that directly follow the ints.
    if (result && PyFloat_CheckExact(result)) {
        Py_SETREF(result, original_sum(module, (PyObject *[]){generator, result}, 2, NULL));
        return result;
    }
    while (result && (item = PyIter_Next(generator))) {
        result = add_objects(result, item);
    }
    if (THREAD->current_exception) {
        Py_CLEAR(result);
    }
    return result;
}

_Py_FAST PyObject *test_items(PyObject *generator, int kind) {
    int64_t unused = 0;
    for (PyObject *item; (item = resume_generator(generator, kind, &unused));) {
        int truth = PyBool_Check(item) ? item == Py_True : loop_is_true(item);
        if (truth != (kind == REDUCTION_ALL)) {
            return truth < 0 ? NULL : PyBool_FromLong(truth);
        }
    }
    return THREAD->current_exception ? NULL : PyBool_FromLong(kind == REDUCTION_ALL);
}

static PyObject *compute_any(PyObject *module, PyObject *items) {
    return PyGen_CheckExact(items) ? test_items(items, REDUCTION_ANY) : original_any(module, items);
}

static PyObject *compute_all(PyObject *module, PyObject *items) {
    return PyGen_CheckExact(items) ? test_items(items, REDUCTION_ALL) : original_all(module, items);
}

void jit_find_reductions(void) {
    PyModuleDef *builtins = PyModule_GetDef(PyCFunction_GET_SELF(INTERPRETER->callable_cache.len));
    sum_method = find_method(builtins, "sum");
    any_method = find_method(builtins, "any");
    all_method = find_method(builtins, "all");
    original_sum = (PyCFunctionFastWithKeywords)(void *)sum_method->ml_meth;
    original_any = any_method->ml_meth;
    original_all = all_method->ml_meth;
}

void jit_install_reductions(void) {
    sum_method->ml_meth = _PyCFunction_CAST(compute_sum);
    any_method->ml_meth = compute_any;
    all_method->ml_meth = compute_all;
}
