// Charges for the cache misses of work on large arrays. Natively these take longer than the few
// instructions that each item costs. The linker redirects numpy's calls to the wrappers.
#define NPY_NO_DEPRECATED_API NPY_API_VERSION
#include <numpy/ndarraytypes.h>

#include "surcharge.h"

#define CACHE_LINE_BYTES 64
// The processor overlaps the misses of one loop, so each costs as much as streaming this many bytes.
#define BYTES_PER_STRIDED_ITEM 48
#define BYTES_PER_SCATTERED_ITEM 80
#define SAMPLED_INDICES 16

static uint64_t count_items(PyArrayObject *array) {
    uint64_t count = 1;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        count *= PyArray_DIM(array, axis);
    }
    return count;
}

// Returns the distance in bytes from the first item of `array` to the last.
static uint64_t get_span(PyArrayObject *array) {
    uint64_t span = 0;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        span += llabs(PyArray_STRIDE(array, axis)) * Py_MAX(PyArray_DIM(array, axis) - 1, 0);
    }
    return span;
}

// Charges for `count` accesses to `array` that each take as long as streaming `bytes`.
static void charge_misses(PyArrayObject *array, uint64_t count, uint64_t bytes) {
    uint64_t span = get_span(array);
    if (span >= L2_CACHE_BYTES) {
        charge_fuel(count * bytes * get_fuel_per_byte(span));
    }
}

// Returns the axis along which a copy to `array` proceeds, or -1 if it has at most one item.
static int find_innermost_axis(PyArrayObject *array) {
    int innermost = -1;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        if (PyArray_DIM(array, axis) > 1 &&
            (innermost < 0 ||
             llabs(PyArray_STRIDE(array, axis)) < llabs(PyArray_STRIDE(array, innermost)))) {
            innermost = axis;
        }
    }
    return innermost;
}

// Charges for those accesses to `array` whose index is not near the previous one, by a sample.
static void charge_indexing(PyArrayObject *array, PyArrayObject *indices) {
    uint64_t count = count_items(indices), distant_count = 0;
    if (count <= SAMPLED_INDICES || PyArray_NDIM(array) != 1 ||
        !PyArray_IS_C_CONTIGUOUS(indices) || !PyArray_ISINTEGER(indices)) {
        return;
    }
    size_t index_bytes = get_span(indices) / (count - 1);
    for (int i = 0; i < SAMPLED_INDICES && (index_bytes == 4 || index_bytes == 8); i++) {
        char *pair = PyArray_BYTES(indices) + (count - 1) * i / SAMPLED_INDICES * index_bytes;
        int64_t distance = *(int32_t *)pair;
        distance -= *(int32_t *)(pair + index_bytes);
        distant_count += llabs(distance * PyArray_STRIDE(array, 0)) >= L2_CACHE_BYTES / 16;
    }
    charge_misses(array, count * distant_count / SAMPLED_INDICES, BYTES_PER_SCATTERED_ITEM);
}

void *__real_PyDataMem_UserNEW(size_t bytes, PyObject *handler);
int __real_PyArray_AssignArray(PyArrayObject *, PyArrayObject *, PyArrayObject *, NPY_CASTING);
int __real_mapiter_trivial_get(PyArrayObject *, PyArrayObject *, PyArrayObject *, int, void *);
int __real_mapiter_trivial_set(PyArrayObject *, PyArrayObject *, PyArrayObject *, int, void *);
PyObject *__real_PyArray_TakeFrom(PyArrayObject *, PyObject *, int, PyArrayObject *, NPY_CLIPMODE);
extern PyTypeObject PyArray_Type;

// Nearly every new array is written once, from at least one operand of its size.
void *__wrap_PyDataMem_UserNEW(size_t bytes, PyObject *handler) {
    void *data = __real_PyDataMem_UserNEW(bytes, handler);
    if (data && bytes >= L2_CACHE_BYTES) {
        charge_fuel(2 * (uint64_t)bytes * get_fuel_per_byte(bytes));
    }
    return data;
}

int __wrap_PyArray_AssignArray(PyArrayObject *destination, PyArrayObject *source,
                               PyArrayObject *mask, NPY_CASTING casting) {
    int status = __real_PyArray_AssignArray(destination, source, mask, casting);
    int axis = find_innermost_axis(destination);
    int source_axis = axis + PyArray_NDIM(source) - PyArray_NDIM(destination);
    // A short innermost axis returns to the same cache lines while they are still cached.
    if (status == 0 && axis >= 0 && source_axis >= 0 &&
        PyArray_DIM(source, source_axis) * CACHE_LINE_BYTES > L1_CACHE_BYTES &&
        llabs(PyArray_STRIDE(source, source_axis)) >= CACHE_LINE_BYTES &&
        PyArray_NDIM(source) > 1) {
        charge_misses(source, count_items(source), BYTES_PER_STRIDED_ITEM);
    }
    return status;
}

int __wrap_mapiter_trivial_get(PyArrayObject *array, PyArrayObject *indices, PyArrayObject *result,
                               int is_aligned, void *cast) {
    charge_indexing(array, indices);
    return __real_mapiter_trivial_get(array, indices, result, is_aligned, cast);
}

int __wrap_mapiter_trivial_set(PyArrayObject *array, PyArrayObject *indices, PyArrayObject *values,
                               int is_aligned, void *cast) {
    charge_indexing(array, indices);
    return __real_mapiter_trivial_set(array, indices, values, is_aligned, cast);
}

PyObject *__wrap_PyArray_TakeFrom(PyArrayObject *array, PyObject *indices, int axis,
                                  PyArrayObject *result, NPY_CLIPMODE mode) {
    if (PyObject_TypeCheck(indices, &PyArray_Type)) {
        charge_indexing(array, (PyArrayObject *)indices);
    }
    return __real_PyArray_TakeFrom(array, indices, axis, result, mode);
}
