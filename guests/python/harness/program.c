// Compiles source to a prepared program (marshalled bytecode), and runs one as __main__.
#include "harness.h"

#include <fcntl.h>
#include <marshal.h>
#include <unistd.h>

static PyObject *read_file(int fd) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, 4096);
    for (Py_ssize_t offset = 0; bytes;) {
        ssize_t count =
            read(fd, PyBytes_AS_STRING(bytes) + offset, PyBytes_GET_SIZE(bytes) - offset);
        if (count < 0) {
            Py_DECREF(bytes);
            return PyErr_SetFromErrno(PyExc_OSError);
        }
        if (count == 0) {
            _PyBytes_Resize(&bytes, offset);
            break;
        }
        offset += count;
        if (offset == PyBytes_GET_SIZE(bytes)) {
            _PyBytes_Resize(&bytes, 2 * (size_t)offset);
        }
    }
    return bytes;
}

static int write_file(int fd, PyObject *bytes) {
    for (Py_ssize_t offset = 0; offset < PyBytes_GET_SIZE(bytes);) {
        ssize_t count =
            write(fd, PyBytes_AS_STRING(bytes) + offset, PyBytes_GET_SIZE(bytes) - offset);
        if (count <= 0) {
            PyErr_SetFromErrno(PyExc_OSError);
            return -1;
        }
        offset += count;
    }
    return 0;
}

static PyObject *make_source_path(const char *name) {
    return PyUnicode_FromFormat(WORK_DIRECTORY "/%s", name);
}

static PyObject *compile_source(PyObject *source, PyObject *path) {
    const char *text = PyBytes_AS_STRING(source);
    if (strlen(text) != (size_t)PyBytes_GET_SIZE(source)) {
        return PyErr_Format(PyExc_SyntaxError, "source code cannot contain null bytes");
    }
    return Py_CompileStringObject(text, path, Py_file_input, NULL, 0);
}

// The instance is discarded afterwards, so no reference is released.
int compile_program(const char *name) {
    PyGC_Disable();
    PyObject *source = read_file(STDIN_FILENO);
    PyObject *path = source ? make_source_path(name) : NULL;
    PyObject *code = path ? compile_source(source, path) : NULL;
    PyObject *prepared = code ? PyMarshal_WriteObjectToString(code, Py_MARSHAL_VERSION) : NULL;
    if (prepared && write_file(STDOUT_FILENO, prepared) == 0) {
        return 0;
    }
    return finalize_run(report_exception());
}

PyObject *load_program(void) {
    int fd = open(PROGRAM_PATH, O_RDONLY);
    PyObject *prepared = fd < 0 ? PyErr_SetFromErrno(PyExc_OSError) : read_file(fd);
    if (!prepared) {
        return NULL;
    }
    close(fd);
    PyObject *code =
        PyMarshal_ReadObjectFromString(PyBytes_AS_STRING(prepared), PyBytes_GET_SIZE(prepared));
    Py_DECREF(prepared);
    return code;
}

// No Python frame of the harness is below the program's, so its recursion depth and its stack are
// the same as under the `python` command.
PyObject *run_program(const char *name) {
    PyObject *code = load_program();
    PyObject *path = code ? make_source_path(name) : NULL;
    PyObject *module = path ? PyImport_AddModuleRef("__main__") : NULL;
    if (!module) {
        return NULL;
    }
    PyObject *globals = PyModule_GetDict(module);
    if (PyDict_SetItemString(globals, "__file__", path) < 0 ||
        PyDict_SetItemString(globals, "__cached__", Py_None) < 0) {
        return NULL;
    }
    return PyEval_EvalCode(code, globals, globals);
}
