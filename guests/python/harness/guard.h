// Declarations that the files of the `_guard` module share. The module hardens a guest in which
// test code and the candidate run together.
#pragma once

#include "harness.h"

#include <internal/pycore_frame.h>

// Who supplied a code object. `_gradebox.function.shared.origin` has the same values.
typedef enum { ORIGIN_CANDIDATE, ORIGIN_LIBRARY, ORIGIN_TEST } Origin;

// guard.c
extern int guard_is_armed;
PyObject *init_guard_module(void);
_Noreturn void exit_for_violation(const char *action, PyObject *name);

// origin.c
int track_origins(void);
Origin get_origin(PyCodeObject *code);
// The first frame at or below `frame` that runs Python code, or NULL.
_PyInterpreterFrame *skip_c_frames(_PyInterpreterFrame *frame);
// The code that is running, or NULL.
PyCodeObject *get_running_code(void);
int has_prefix(PyObject *text, const char *prefix);
int uses_name(PyCodeObject *code, const char *name);
int is_import_system(PyCodeObject *code);

// tampering.c
typedef struct {
    // Names that any code may rebind, such as `stdout`.
    PyObject *exempt_names;
    // Attribute names that the test code reads, and those that it may patch.
    PyObject *read_names, *patched_names;
    // Top-level names in sys.modules that only the import system may bind.
    PyObject *protected_modules;
} TamperingRules;

extern TamperingRules tampering_rules;
int watch_namespace(PyObject *owner, int is_framework);
int watch_new_code(void);
int is_library_class(PyTypeObject *type);
void check_special_attribute(PyObject *owner, PyObject *name);
