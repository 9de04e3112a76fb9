// Charges for common operations that take native CPython much longer than they take here: system
// calls, and work that has a fast path in patches/07-hot-paths.patch.
#include "harness.h"
#include "surcharge.h"

#include <gradebox_fast.h>

// FUEL_RATE in src/language/python/interpreter.rs.
#define FUEL_PER_NANOSECOND 140
#define WRITE_NANOSECONDS 500
#define IOCTL_NANOSECONDS 200
#define MODULAR_POWER_NANOSECONDS_PER_BIT 40
#define HEAP_LEVEL_NANOSECONDS 5

ssize_t __real_write(int fd, const void *buffer, size_t bytes);
PyObject *__real_PyNumber_Power(PyObject *base, PyObject *exponent, PyObject *modulus);
PyObject *PyInit__heapq(void);

static PyCFunction original_heappop;

static int count_bits(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

// No descriptor is a terminal. input() calls this function every time, and then flushes stdout.
int isatty(int fd) {
    charge_fuel(IOCTL_NANOSECONDS * FUEL_PER_NANOSECOND);
    return 0;
}

ssize_t __wrap_write(int fd, const void *buffer, size_t bytes) {
    charge_fuel(WRITE_NANOSECONDS * FUEL_PER_NANOSECOND);
    return __real_write(fd, buffer, bytes);
}

PyObject *__wrap_PyNumber_Power(PyObject *base, PyObject *exponent, PyObject *modulus) {
    int64_t base_value, exponent_value, modulus_value;
    if (_PyFast_ReadInt(modulus, &modulus_value) && modulus_value > 1 &&
        modulus_value <= UINT32_MAX && _PyFast_ReadInt(base, &base_value) && base_value >= 0 &&
        _PyFast_ReadInt(exponent, &exponent_value) && exponent_value >= 0) {
        // Below this modulus, every product has one digit, which CPython computes faster.
        int divisor = modulus_value < 1 << PyLong_SHIFT / 2 ? 2 : 1;
        int nanoseconds = count_bits(exponent_value) * MODULAR_POWER_NANOSECONDS_PER_BIT / divisor;
        charge_fuel(nanoseconds * FUEL_PER_NANOSECOND);
    }
    return __real_PyNumber_Power(base, exponent, modulus);
}

static PyObject *pop_from_heap(PyObject *module, PyObject *heap) {
    int level_count = PyList_Check(heap) ? count_bits(Py_SIZE(heap) / 2) : 0;
    charge_fuel(level_count * HEAP_LEVEL_NANOSECONDS * FUEL_PER_NANOSECOND);
    return original_heappop(module, heap);
}

PyMethodDef *find_method(PyModuleDef *module, const char *name) {
    PyMethodDef *method = module->m_methods;
    while (strcmp(method->ml_name, name)) {
        method++;
    }
    return method;
}

void install_native_prices(void) {
    PyMethodDef *heappop = find_method((PyModuleDef *)PyInit__heapq(), "heappop");
    original_heappop = heappop->ml_meth;
    heappop->ml_meth = pop_from_heap;
}
