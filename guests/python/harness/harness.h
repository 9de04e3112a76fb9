// Declarations that the files of the harness share.
#pragma once

#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_pystate.h>

#include "cause.h"

#define WORK_DIRECTORY "/work"
#define PROGRAM_PATH "/dev/gradebox/program"
#define CAUSE_PATH "/dev/gradebox/cause"

// heap.c
void fill_heap_holes(void);
void reserve_heap(size_t bytes);
size_t get_heap_growth(void);

// freeze.c
void warm_method_cache(void);
void freeze_objects(void);

// interpreter/jit.c
void prepare_jit(void);
void start_jit(void);
void finish_jit(void);

// native_prices.c
PyMethodDef *find_method(PyModuleDef *module, const char *name);
void install_native_prices(void);

// program.c
int compile_program(const char *name);
PyObject *load_program(void);
PyObject *run_program(const char *name);

// shutdown.c
int report_exception(void);
int finalize_run(int status);

// fibers.c
PyObject *run_pending_threads(PyObject *result);
PyObject *init_fibers_module(void);

// system.c
PyObject *system_get_heap_size(PyObject *module, PyObject *unused);
PyObject *system_renumber_fd(PyObject *module, PyObject *args);

// line_counter.c
PyObject *create_line_counter(PyObject *module, PyObject *args);

// cell.c
PyObject *exchange_message(PyObject *module, PyObject *args);

// ipc.c
PyObject *init_ipc_module(void);

// packages/numpy/support/modules.c
void add_package_modules(void);
void finish_package_modules(void);

// module.c
PyObject *init_harness_module(void);
