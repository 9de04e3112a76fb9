// Makes numpy's extension modules built-in ones. Only the module that is linked with this file's
// `add_package_modules` keeps any of numpy's code.
#include <Python.h>

#define MODULES(X)                                                                                 \
    X(_core, _multiarray_umath)                                                                    \
    X(_core, _multiarray_tests)                                                                    \
    X(_core, _operand_flag_tests)                                                                  \
    X(_core, _rational_tests)                                                                      \
    X(_core, _struct_ufunc_tests)                                                                  \
    X(_core, _umath_tests)                                                                         \
    X(fft, _pocketfft_umath)                                                                       \
    X(linalg, _umath_linalg)                                                                       \
    X(linalg, lapack_lite)                                                                         \
    X(random, _bounded_integers)                                                                   \
    X(random, _common)                                                                             \
    X(random, _generator)                                                                          \
    X(random, _mt19937)                                                                            \
    X(random, _pcg64)                                                                              \
    X(random, _philox)                                                                             \
    X(random, _sfc64)                                                                              \
    X(random, bit_generator)                                                                       \
    X(random, mtrand)

const char *_PyImport_SwapPackageContext(const char *full_name);
void save_warning_filters(void);
void install_scalar_fast_paths(void);

// CPython passes a module its qualified name only when it loads the module from a file.
#define DEFINE_START(package, name)                                                                \
    PyObject *PyInit_##name(void);                                                                 \
    static PyObject *start_##name(void) {                                                          \
        _PyImport_SwapPackageContext("numpy." #package "." #name);                                 \
        return PyInit_##name();                                                                    \
    }
MODULES(DEFINE_START)

void add_package_modules(void) {
#define ADD(package, name) PyImport_AppendInittab("numpy." #package "." #name, start_##name);
    MODULES(ADD)
}

void finish_package_modules(void) {
    save_warning_filters();
    install_scalar_fast_paths();
}
