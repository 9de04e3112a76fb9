// The guest's two exports: `gradebox_init` starts the interpreter for the snapshot, and
// `gradebox_main` runs one mode on a copy of the snapshot.
#include "guard.h"
#include "harness.h"

#include <unistd.h>
#include <wasi/api.h>

#define RESERVED_HEAP_BYTES (4 << 20)

extern int _PyRandom_DeferSeeding;

static void exit_on_error(PyStatus status) {
    if (PyStatus_Exception(status)) {
        Py_ExitStatusException(status);
    }
}

static void start_interpreter(void) {
    PyPreConfig preconfig;
    PyPreConfig_InitIsolatedConfig(&preconfig);
    preconfig.utf8_mode = 1;
    exit_on_error(Py_PreInitialize(&preconfig));
    PyImport_AppendInittab("_harness", init_harness_module);
    PyImport_AppendInittab("_ipc", init_ipc_module);
    PyImport_AppendInittab("_fibers", init_fibers_module);
    PyImport_AppendInittab("_guard", init_guard_module);
    add_package_modules();

    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.parse_argv = 0;
    config.use_environment = 0;
    config.user_site_directory = 0;
    config.write_bytecode = 0;
    config.use_hash_seed = 1;
    config.hash_seed = 0;
    config.int_max_str_digits = 0;
    // Frozen modules would hide our changes to the standard library.
    config.use_frozen_modules = 0;
    config.module_search_paths_set = 1;
    exit_on_error(PyWideStringList_Append(&config.module_search_paths, L"/usr/lib/python3.13"));
    exit_on_error(PyConfig_SetString(&config, &config.home, L"/usr"));
    exit_on_error(PyConfig_SetString(&config, &config.executable, L"/usr/bin/python3"));
    exit_on_error(Py_InitializeFromConfig(&config));
    PyConfig_Clear(&config);
}

static PyObject *call_main(const char *module_name) {
    PyObject *module = PyImport_ImportModule(module_name);
    return module ? PyObject_CallMethod(module, "main", NULL) : NULL;
}

__attribute__((export_name("gradebox_init"))) void gradebox_init(void) {
    _PyRandom_DeferSeeding = 1;
    start_interpreter();
    if (!call_main("_gradebox.snapshot")) {
        PyErr_Print();
        _exit(1);
    }
    _PyRandom_DeferSeeding = 0;
    finish_package_modules();
    install_native_prices();
    prepare_jit();
    warm_method_cache();
    freeze_objects();
    fill_heap_holes();
    reserve_heap(RESERVED_HEAP_BYTES);
}

static char **read_arguments(size_t *count) {
    size_t bytes;
    if (__wasi_args_sizes_get(count, &bytes) != 0) {
        return NULL;
    }
    char **pointers = PyMem_Malloc(*count * sizeof(char *) + bytes);
    if (!pointers || __wasi_args_get((uint8_t **)pointers, (uint8_t *)(pointers + *count)) != 0) {
        return NULL;
    }
    return pointers;
}

static int set_argv(char **arguments, size_t count) {
    PyObject *argv = PySys_GetObject("argv");
    for (size_t i = 0; i < count; i++) {
        PyObject *argument = PyUnicode_DecodeFSDefault(arguments[i]);
        if (!argument || PyList_Append(argv, argument) < 0) {
            return -1;
        }
        Py_DECREF(argument);
    }
    return 0;
}

static PyObject *run_mode(char **arguments, size_t count) {
    if (set_argv(arguments + 1, count - 1) < 0) {
        return NULL;
    }
    if (count >= 2 && strcmp(arguments[0], "run") == 0) {
        return run_program(arguments[1]);
    }
    char module[64];
    snprintf(module, sizeof module, "_gradebox.%s", arguments[0]);
    return call_main(module);
}

__attribute__((export_name("gradebox_main"))) void gradebox_main(void) {
    size_t count;
    char **arguments = read_arguments(&count);
    if (!arguments || count == 0) {
        Py_FatalError("the host passed no mode argument");
    }
    start_jit();
    int status;
    if (count == 2 && strcmp(arguments[0], "compile") == 0) {
        status = compile_program(arguments[1]);
    } else {
        status =
            finalize_run(run_pending_threads(run_mode(arguments, count)) ? 0 : report_exception());
    }
    // Returning is cheaper for the host than the unwinding that an exit needs.
    if (status != 0) {
        _exit(status);
    }
}
