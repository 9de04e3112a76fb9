// The built-in module `_ipc`: frames, validates and inspects the messages between the test runner
// and a candidate. `_gradebox.function` implements the protocol.
//
// A message is a big-endian 32-bit length, then a value in version 2 of the marshal format.
#include "harness.h"

#include <marshal.h>
#include <sys/uio.h>
#include <unistd.h>

#define MARSHAL_VERSION 2
#define HEADER_BYTES 4
#define FIRST_READ_BYTES 1024
// Well below marshal's own nesting limit.
#define MAX_NESTING_DEPTH 500

static int check_argument_count(Py_ssize_t actual, Py_ssize_t expected) {
    if (actual != expected) {
        PyErr_Format(PyExc_TypeError, "expected %zd arguments", expected);
    }
    return actual == expected;
}

// send(fd, message) returns False if the peer has closed the pipe.
static PyObject *send_message(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    int fd = check_argument_count(count, 2) ? PyLong_AsInt(args[0]) : -1;
    PyObject *body =
        PyErr_Occurred() ? NULL : PyMarshal_WriteObjectToString(args[1], MARSHAL_VERSION);
    if (!body) {
        return NULL;
    }
    uint32_t header = __builtin_bswap32(PyBytes_GET_SIZE(body));
    struct iovec parts[] = {{&header, HEADER_BYTES},
                            {PyBytes_AS_STRING(body), PyBytes_GET_SIZE(body)}};
    // The host's pipes never perform a partial write.
    int error = writev(fd, parts, 2) < 0 ? errno : 0;
    Py_DECREF(body);
    errno = error;
    return error && error != EPIPE ? PyErr_SetFromErrno(PyExc_OSError) : PyBool_FromLong(!error);
}

// receive(fd) returns the body of the next message, or None once the peer has exited.
static PyObject *receive_message(PyObject *module, PyObject *descriptor) {
    int fd = PyLong_AsInt(descriptor);
    if (PyErr_Occurred()) {
        return NULL;
    }
    char prefix[FIRST_READ_BYTES];
    ssize_t count = read(fd, prefix, sizeof prefix);
    if (count < HEADER_BYTES) {
        Py_RETURN_NONE;
    }
    uint32_t length;
    memcpy(&length, prefix, HEADER_BYTES);
    length = __builtin_bswap32(length);
    size_t received = count - HEADER_BYTES;
    // Bytes after the end of a message violate the protocol, so the body is returned empty.
    PyObject *body =
        PyBytes_FromStringAndSize(prefix + HEADER_BYTES, received > length ? 0 : received);
    while (body && received < length) {
        // `length` is untrusted, so the buffer grows in proportion to the bytes received.
        size_t capacity = Py_MIN(length, 4 * (uint64_t)received + FIRST_READ_BYTES);
        if (_PyBytes_Resize(&body, capacity) < 0) {
            return NULL;
        }
        count = read(fd, PyBytes_AS_STRING(body) + received, capacity - received);
        if (count <= 0) {
            Py_DECREF(body);
            Py_RETURN_NONE;
        }
        received += count;
    }
    return body;
}

// Returns the length of `token` in bytes, or 0 if its type is not plain data.
static uint64_t get_token_length(const char *token, size_t remaining_bytes) {
    int32_t count = 0;
    switch (*token) {
    case 'N': case 'T': case 'F': case '{': case '0':
        return 1;
    case 'i': case '(': case '[':
        return 5;
    case 'g':
        return 9;
    case 'y':
        return 17;
    case 'u': case 's': case 'l':
        if (remaining_bytes >= 5) {
            memcpy(&count, token + 1, 4);
        }
        return 5 + (*token == 'l' ? 2 * (uint64_t)llabs(count) : (uint32_t)count);
    }
    return 0;
}

// marshal trusts its input. Allowing only the tokens of plain data excludes code objects and
// back-references, through which a partially constructed object can be reached. A token's length
// never depends on its context, so marshal tokenises the bytes as this function does.
static PyObject *load_plain_data(PyObject *module, PyObject *body) {
    char *bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(body, &bytes, &size) < 0) {
        return NULL;
    }
    for (size_t offset = 0, remaining_bytes; (remaining_bytes = size - offset) > 0;) {
        uint64_t length = get_token_length(bytes + offset, remaining_bytes);
        if (length == 0 || length > remaining_bytes) {
            return PyErr_Format(PyExc_ValueError, length ? "the message is truncated"
                                                         : "the message is not plain data");
        }
        offset += length;
    }
    PyObject *value = PyMarshal_ReadObjectFromString(bytes, size);
    return value || PyErr_Occurred()
               ? value
               : PyErr_Format(PyExc_ValueError, "the message contains no value");
}

static inline int is_scalar(PyObject *value) {
    PyTypeObject *type = Py_TYPE(value);
    return type == &PyLong_Type || type == &PyUnicode_Type || type == &PyFloat_Type ||
           type == &PyBool_Type || value == Py_None || type == &PyBytes_Type ||
           type == &PyComplex_Type;
}

typedef struct {
    // The containers collected so far, and the addresses of those that must not be visited again.
    PyObject *table;
    PyObject *seen;
} Traversal;

// The next four functions return 1 to continue, 0 if the value is not a tree of plain data, and -1
// on an error.
static int mark_seen(Traversal *traversal, PyObject *value) {
    if (!traversal->seen && !(traversal->seen = PySet_New(NULL))) {
        return -1;
    }
    Py_ssize_t previous_size = PySet_GET_SIZE(traversal->seen);
    PyObject *address = PyLong_FromVoidPtr(value);
    int failed = !address || PySet_Add(traversal->seen, address) < 0;
    Py_XDECREF(address);
    return failed ? -1 : PySet_GET_SIZE(traversal->seen) > previous_size;
}

static int append_container(Traversal *traversal, PyObject *value) {
    static PyObject *kinds[2];
    int is_list = PyList_CheckExact(value);
    if (!kinds[is_list]) {
        kinds[is_list] = PyUnicode_InternFromString(is_list ? "list" : "dict");
    }
    PyObject *entry = kinds[is_list] ? PyTuple_Pack(2, kinds[is_list], value) : NULL;
    int failed = !entry || PyList_Append(traversal->table, entry) < 0;
    Py_XDECREF(entry);
    return failed ? -1 : 1;
}

static int visit(Traversal *traversal, PyObject *value, int depth);

static int visit_all(Traversal *traversal, PyObject *const *items, Py_ssize_t count, int depth) {
    int state = 1;
    for (Py_ssize_t i = 0; state == 1 && i < count; i++) {
        state = is_scalar(items[i]) ? 1 : visit(traversal, items[i], depth + 1);
    }
    return state;
}

// Sets are excluded: marshal sorts them, and a test may depend on their iteration order.
static int visit(Traversal *traversal, PyObject *value, int depth) {
    int is_tuple = PyTuple_CheckExact(value), is_dict = PyDict_CheckExact(value);
    if (depth > MAX_NESTING_DEPTH || !(is_tuple || is_dict || PyList_CheckExact(value))) {
        return 0;
    }
    // An object with one reference is not aliased, and the empty tuple is a singleton in both
    // guests.
    int state = Py_REFCNT(value) == 1 || (is_tuple && Py_SIZE(value) == 0)
                    ? 1
                    : mark_seen(traversal, value);
    if (state == 1 && !is_tuple) {
        state = append_container(traversal, value);
    }
    if (state == 1 && !is_dict) {
        return visit_all(traversal, PySequence_Fast_ITEMS(value), Py_SIZE(value), depth);
    }
    PyObject *pair[2];
    for (Py_ssize_t offset = 0; state == 1 && PyDict_Next(value, &offset, &pair[0], &pair[1]);) {
        state = visit_all(traversal, pair, 2, depth);
    }
    return state;
}

// collect_containers(values, table) returns a table of the lists and dictionaries in `values`. It
// returns None unless `values` is a tree that marshal preserves exactly and that contains no entry
// of `table`.
static PyObject *collect_containers(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (!check_argument_count(count, 2)) {
        return NULL;
    }
    PyObject *values = args[0], *known = args[1];
    if (!(PyTuple_Check(values) || PyList_Check(values)) || !PyList_Check(known)) {
        return PyErr_Format(PyExc_TypeError, "expected a sequence and a table");
    }
    Traversal traversal = {PyList_New(0), NULL};
    int state = traversal.table ? 1 : -1;
    for (Py_ssize_t i = 0; state >= 0 && i < PyList_GET_SIZE(known); i++) {
        PyObject *value = PyTuple_GetItem(PyList_GET_ITEM(known, i), 1);
        state = value ? mark_seen(&traversal, value) : -1;
    }
    if (state >= 0) {
        // Garbage collection runs only between bytecodes, so the containers cannot change here.
        state = visit_all(&traversal, PySequence_Fast_ITEMS(values), Py_SIZE(values), 0);
    }
    Py_XDECREF(traversal.seen);
    if (state == 1) {
        return traversal.table;
    }
    Py_XDECREF(traversal.table);
    return state == 0 ? Py_NewRef(Py_None) : NULL;
}

// has_same_items(a, b) returns whether two lists contain identical objects in the same order.
static PyObject *has_same_items(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (!check_argument_count(count, 2)) {
        return NULL;
    }
    PyObject *a = args[0], *b = args[1];
    int same = PyList_Check(a) && PyList_Check(b) && Py_SIZE(a) == Py_SIZE(b);
    for (Py_ssize_t i = 0; same && i < Py_SIZE(a); i++) {
        same = PyList_GET_ITEM(a, i) == PyList_GET_ITEM(b, i);
    }
    return PyBool_FromLong(same);
}

static PyMethodDef methods[] = {
    {"send", _PyCFunction_CAST(send_message), METH_FASTCALL},
    {"receive", receive_message, METH_O},
    {"load_plain", load_plain_data, METH_O},
    {"collect_containers", _PyCFunction_CAST(collect_containers), METH_FASTCALL},
    {"has_same_items", _PyCFunction_CAST(has_same_items), METH_FASTCALL},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_ipc", .m_methods = methods};

PyObject *init_ipc_module(void) { return PyModuleDef_Init(&definition); }
