// The export that runs one cell of a persistent interpreter, and the message exchange with the host
// that cells and host functions use.
#include "harness.h"

#include <internal/pycore_import.h>
#include <internal/pycore_obmalloc.h>
#include <unistd.h>

#define CELLS_PER_FLUSH 8

#define HOST_IMPORT(name) __attribute__((import_module("gradebox"), import_name(#name)))
// Both return an error number. `read_reply` copies the reply to the latest message.
HOST_IMPORT(send_message)
int host_send_message(int kind, const char *message, size_t bytes, size_t *reply_bytes);
HOST_IMPORT(read_reply) int host_read_reply(char *reply);

// No descriptor is involved, so a program that closes or exhausts them cannot break the exchange.
PyObject *exchange_message(PyObject *module, PyObject *args) {
    int kind;
    const char *message;
    Py_ssize_t bytes;
    size_t reply_bytes;
    if (!PyArg_ParseTuple(args, "iy#", &kind, &message, &bytes)) {
        return NULL;
    }
    if (host_send_message(kind, message, bytes, &reply_bytes) != 0) {
        return PyErr_Format(PyExc_RuntimeError, "the host accepts no message of kind %d", kind);
    }
    PyObject *reply = PyBytes_FromStringAndSize(NULL, reply_bytes);
    if (reply) {
        host_read_reply(PyBytes_AS_STRING(reply));
    }
    return reply;
}

// calloc and realloc bypass the free lists to which their blocks return, so the lists, and with them
// the checkpoint, would grow with each cell. An allocation of an arena's size flushes them.
static void flush_free_lists_periodically(void) {
    static unsigned cell_count;
    if (++cell_count % CELLS_PER_FLUSH == 0) {
        void *volatile block = PyObject_Malloc(ARENA_SIZE);
        PyObject_Free(block);
    }
}

// Returns the cell's exit status. Unlike `gradebox_main`, it finalises nothing, and leaves the
// interpreter ready for another call. Exiting instead makes the host roll the cell back.
__attribute__((export_name("gradebox_cell"))) int gradebox_cell(void) {
    static PyObject *function;
    if (!function) {
        // No thread exists yet, so this only keeps the main thread from ever being suspended.
        run_pending_threads(NULL);
        function = _PyImport_GetModuleAttrString("_gradebox.cell", "run_cell");
    }
    PyObject *status = function ? PyObject_CallNoArgs(function) : NULL;
    if (!status) {
        _exit(report_exception());
    }
    flush_free_lists_periodically();
    // A status is a small int, which is immortal.
    return PyLong_AsInt(status);
}
