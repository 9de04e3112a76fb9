// Fast paths for programs that use an array like a list: one int64, float64 or bool at a time.
// numpy's general code makes about a dozen calls for each operation, and calls are expensive in the
// guest. Any case that could warn, fail or run user code falls back to numpy.
#define Py_BUILD_CORE 1
#define NPY_NO_DEPRECATED_API NPY_API_VERSION
#include <numpy/ndarraytypes.h>

#include <internal/gradebox_fast.h>

typedef struct {
    PyObject base;
    union {
        int64_t integer;
        double real;
    };
} Scalar;

extern PyTypeObject PyArray_Type, PyLongArrType_Type, PyDoubleArrType_Type;
PyArray_Descr *PyArray_DescrFromType(int type);
extern struct {
    PyObject base;
    npy_bool value;
} _PyArrayScalar_BoolValues[2];

#define INT64 (&PyLongArrType_Type)
#define FLOAT64 (&PyDoubleArrType_Type)
#define BOOL(truth) Py_NewRef(&_PyArrayScalar_BoolValues[(truth) != 0].base)
#define WARNS_ON_WRITE (1u << 31)

// Nearly every array of these types shares one descriptor, which has the native byte order.
static PyArray_Descr *int64_descr, *float64_descr, *bool_descr;
static PyMappingMethods original_array;
static PyNumberMethods original_int64, original_float64;
static richcmpfunc original_int64_compare, original_float64_compare;

_Py_FAST int read_integer(PyObject *object, int64_t *value) {
    if (Py_IS_TYPE(object, INT64)) {
        *value = ((Scalar *)object)->integer;
        return 1;
    }
    return _PyFast_ReadInt(object, value);
}

_Py_FAST int read_real(PyObject *object, double *value) {
    int64_t integer;
    if (Py_IS_TYPE(object, FLOAT64) || PyFloat_CheckExact(object)) {
        *value = ((Scalar *)object)->real;
        return 1;
    }
    return read_integer(object, &integer) ? (*value = integer, 1) : 0;
}

_Py_FAST PyObject *create_scalar(PyTypeObject *type, Scalar value) {
    Scalar *scalar = _PyBlock_Pop(sizeof(Scalar) / 8);
    if (_Py_UNLIKELY(!scalar) && !(scalar = PyObject_Malloc(sizeof(Scalar)))) {
        return PyErr_NoMemory();
    }
    scalar->base.ob_refcnt = 1, scalar->base.ob_type = type, scalar->integer = value.integer;
    return &scalar->base;
}

_Py_FAST char *index_axis(PyArrayObject *array, int axis, char *base, PyObject *key) {
    int64_t index, length = PyArray_DIM(array, axis);
    if (!read_integer(key, &index) || (uint64_t)(index += index < 0 ? length : 0) >= length) {
        return NULL;
    }
    return base + index * PyArray_STRIDE(array, axis);
}

// Returns the address of the item at `key`, or NULL.
_Py_FAST char *find_item(PyArrayObject *array, PyObject *key) {
    if (!Py_IS_TYPE(array, &PyArray_Type)) {
        return NULL;
    }
    char *item = PyArray_BYTES(array);
    if (!PyTuple_CheckExact(key)) {
        return PyArray_NDIM(array) == 1 ? index_axis(array, 0, item, key) : NULL;
    }
    if (PyTuple_GET_SIZE(key) != PyArray_NDIM(array)) {
        return NULL;
    }
    for (int axis = 0; item && axis < PyArray_NDIM(array); axis++) {
        item = index_axis(array, axis, item, PyTuple_GET_ITEM(key, axis));
    }
    return item;
}

static PyObject *get_item(PyObject *array, PyObject *key) {
    PyArray_Descr *type = PyArray_DESCR((PyArrayObject *)array);
    char *item = find_item((PyArrayObject *)array, key);
    if (item && type == int64_descr) {
        return create_scalar(INT64, (Scalar){.integer = *(int64_t *)item});
    }
    if (item && type == float64_descr) {
        return create_scalar(FLOAT64, (Scalar){.integer = *(int64_t *)item});
    }
    return item && type == bool_descr ? BOOL(*item) : original_array.mp_subscript(array, key);
}

static int set_item(PyObject *object, PyObject *key, PyObject *value) {
    PyArrayObject *array = (PyArrayObject *)object;
    PyArray_Descr *type = PyArray_DESCR(array);
    unsigned access = PyArray_FLAGS(array) & (NPY_ARRAY_WRITEABLE | WARNS_ON_WRITE);
    char *item = value && access == NPY_ARRAY_WRITEABLE ? find_item(array, key) : NULL;
    int is_set =
        item && (type == int64_descr                         ? read_integer(value, (int64_t *)item)
                 : type == float64_descr                     ? read_real(value, (double *)item)
                 : type == bool_descr && PyBool_Check(value) ? (*item = value == Py_True, 1)
                                                             : 0);
    return is_set ? 0 : original_array.mp_ass_subscript(object, key, value);
}

// `integer_case` is true if `c` is the result for the integers `a` and `b`, and `real_case` if `z`
// is the result for the floats `x` and `y`.
#define OPERATION(slot, type, integer_case, real_case)                                             \
    static PyObject *slot##_##type(PyObject *left, PyObject *right) {                              \
        int64_t a, b, c = 0;                                                                       \
        double x, y, z = 0;                                                                        \
        if (read_integer(left, &a) && read_integer(right, &b)) {                                   \
            if (integer_case) {                                                                    \
                return create_scalar(INT64, (Scalar){.integer = c});                               \
            }                                                                                      \
        } else if (read_real(left, &x) && read_real(right, &y) && (real_case)) {                   \
            return create_scalar(FLOAT64, (Scalar){.real = z});                                    \
        }                                                                                          \
        return original_##type.slot(left, right);                                                  \
    }

#define FITS_INT32(n) ((n) == (int32_t)(n))
#define OF_BOTH_TYPES(X, type)                                                                     \
    X(nb_add, type, !__builtin_add_overflow(a, b, &c), (z = x + y, isnormal(z) || z == 0))         \
    X(nb_subtract, type, !__builtin_sub_overflow(a, b, &c), (z = x - y, isnormal(z) || z == 0))    \
    X(nb_multiply, type, (c = a * b, FITS_INT32(a) && FITS_INT32(b)), (z = x * y, isnormal(z)))    \
    X(nb_true_divide, type, 0, (z = x / y, isnormal(z)))
#define OPERATIONS(X)                                                                              \
    OF_BOTH_TYPES(X, int64)                                                                        \
    OF_BOTH_TYPES(X, float64)                                                                      \
    X(nb_remainder, int64, a >= 0 && b > 0 && (c = a % b, 1), 0)                                   \
    X(nb_floor_divide, int64, a >= 0 && b > 0 && (c = a / b, 1), 0)                                \
    X(nb_and, int64, (c = a & b, 1), 0)                                                            \
    X(nb_or, int64, (c = a | b, 1), 0)                                                             \
    X(nb_xor, int64, (c = a ^ b, 1), 0)
OPERATIONS(OPERATION)

_Py_FAST PyObject *compare(PyObject *left, PyObject *right, int op, richcmpfunc original) {
    int64_t a, b;
    double x, y;
    if (read_integer(left, &a) && read_integer(right, &b)) {
        return BOOL(_PyFast_Satisfies(_PyFast_ORDER(a, b), op));
    }
    if (read_real(left, &x) && read_real(right, &y) && !isunordered(x, y)) {
        return BOOL(_PyFast_Satisfies(_PyFast_ORDER(x, y), op));
    }
    return original(left, right, op);
}

static PyObject *compare_int64(PyObject *left, PyObject *right, int op) {
    return compare(left, right, op, original_int64_compare);
}

static PyObject *compare_float64(PyObject *left, PyObject *right, int op) {
    return compare(left, right, op, original_float64_compare);
}

// An instance of a subclass may be preceded by a GC header.
static void dealloc_scalar(PyObject *scalar) {
    if (Py_IS_TYPE(scalar, INT64) || Py_IS_TYPE(scalar, FLOAT64)) {
        _PyBlock_Push(scalar, _PyBlock_Class(scalar));
    } else {
        Py_TYPE(scalar)->tp_free(scalar);
    }
}

void install_scalar_fast_paths(void) {
    PyTypeObject *int64 = INT64, *float64 = FLOAT64;
    int64_descr = PyArray_DescrFromType(NPY_LONG);
    float64_descr = PyArray_DescrFromType(NPY_DOUBLE);
    bool_descr = PyArray_DescrFromType(NPY_BOOL);
    original_array = *PyArray_Type.tp_as_mapping;
    PyArray_Type.tp_as_mapping->mp_subscript = get_item;
    PyArray_Type.tp_as_mapping->mp_ass_subscript = set_item;
    original_int64 = *int64->tp_as_number, original_float64 = *float64->tp_as_number;
#define INSTALL(slot, type, ...) type->tp_as_number->slot = slot##_##type;
    OPERATIONS(INSTALL)
    original_int64_compare = int64->tp_richcompare,
    original_float64_compare = float64->tp_richcompare;
    int64->tp_richcompare = compare_int64, float64->tp_richcompare = compare_float64;
    int64->tp_dealloc = float64->tp_dealloc = dealloc_scalar;
}
