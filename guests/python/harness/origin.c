// Records who supplied each code object when it is created. A filename alone is no evidence, since
// `compile` and `code.replace` accept any.
#include "guard.h"

static Py_ssize_t origin_slot = -1;

int has_prefix(PyObject *text, const char *prefix) {
    size_t length = strlen(prefix);
    return text && PyUnicode_Check(text) && PyUnicode_KIND(text) == PyUnicode_1BYTE_KIND &&
           (size_t)PyUnicode_GET_LENGTH(text) >= length &&
           memcmp(PyUnicode_DATA(text), prefix, length) == 0;
}

int uses_name(PyCodeObject *code, const char *name) {
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(code->co_names); index++) {
        if (PyUnicode_EqualToUTF8(PyTuple_GET_ITEM(code->co_names, index), name)) {
            return 1;
        }
    }
    return 0;
}

_PyInterpreterFrame *skip_c_frames(_PyInterpreterFrame *frame) {
    while (frame && (frame->owner == FRAME_OWNED_BY_CSTACK || !PyCode_Check(frame->f_executable))) {
        frame = frame->previous;
    }
    return frame;
}

PyCodeObject *get_running_code(void) {
    _PyInterpreterFrame *frame = skip_c_frames(_PyThreadState_GET()->current_frame);
    return frame ? _PyFrame_GetCode(frame) : NULL;
}

Origin get_origin(PyCodeObject *code) {
    // Only the snapshot's code is immortal.
    if (_Py_IsImmortal(code)) {
        return ORIGIN_LIBRARY;
    }
    void *origin = NULL;
    if (origin_slot >= 0) {
        PyUnstable_Code_GetExtra((PyObject *)code, origin_slot, &origin);
    }
    return (Origin)(uintptr_t)origin;
}

int is_import_system(PyCodeObject *code) {
    return code && _Py_IsImmortal(code) && has_prefix(code->co_filename, "<frozen importlib");
}

// Whether importlib is unmarshalling a file of the read-only library.
static int is_loading_library(void) {
    enum { BYTECODE_PATH_ARGUMENT = 2 };
    _PyInterpreterFrame *frame = skip_c_frames(_PyThreadState_GET()->current_frame);
    PyCodeObject *code = frame ? _PyFrame_GetCode(frame) : NULL;
    return is_import_system(code) && PyUnicode_EqualToUTF8(code->co_name, "_compile_bytecode") &&
           has_prefix(frame->localsplus[BYTECODE_PATH_ARGUMENT], "/usr/");
}

static int on_code_event(PyCodeEvent event, PyCodeObject *code) {
    if (event != PY_CODE_EVENT_CREATE) {
        return 0;
    }
    Origin origin;
    if (is_loading_library()) {
        origin = ORIGIN_LIBRARY;
    } else if (!guard_is_armed && has_prefix(code->co_filename, "/tests/")) {
        origin = ORIGIN_TEST;
    } else {
        return 0;
    }
    return PyUnstable_Code_SetExtra((PyObject *)code, origin_slot, (void *)(uintptr_t)origin);
}

int track_origins(void) {
    origin_slot = PyUnstable_Eval_RequestCodeExtraIndex(NULL);
    return origin_slot < 0 || PyCode_AddWatcher(on_code_event) < 0 ? -1 : 0;
}
