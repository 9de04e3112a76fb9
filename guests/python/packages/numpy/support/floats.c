// Derives floating-point error flags from operands and results, because WebAssembly has none.
//
// For arrays this needs a second pass, which runs only if the program could observe more than a
// warning on stderr: after it has changed numpy's error modes or Python's warning filters.
#define NPY_NO_DEPRECATED_API NPY_API_VERSION
#define NO_IMPORT
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>

#include <float.h>

#include "hooks.h"

// In each of the four modes, any value but "ignore" and "warn", and a warning of underflow.
#define OBSERVABLE_MODES 06766
#define MAX_INPUTS 2

int float_errors, float_error_modes;
static PyObject *warnings, *filters_name, *default_filters, *default_first_filter;

// Called last before the snapshot.
void save_warning_filters(void) {
    warnings = PyModule_GetDict(PyImport_ImportModule("warnings"));
    filters_name = PyUnicode_InternFromString("filters");
    default_filters = Py_NewRef(PyDict_GetItem(warnings, filters_name));
    default_first_filter = Py_NewRef(PyList_GET_ITEM(default_filters, 0));
}

static int are_errors_observable(void) {
    return float_error_modes & OBSERVABLE_MODES ||
           (float_error_modes && warnings &&
            (PyDict_GetItem(warnings, filters_name) != default_filters ||
             PyList_GET_SIZE(default_filters) == 0 ||
             PyList_GET_ITEM(default_filters, 0) != default_first_filter));
}

// The classes of a number, or their union for several. A complex number is zero if both parts are.
enum { NOT_A_NUMBER = 1, INFINITE = 2, ZERO = 4, SUBNORMAL = 8 };

static int classify(double x, double smallest_normal) {
    return isnan(x)                    ? NOT_A_NUMBER
           : isinf(x)                  ? INFINITE
           : x == 0                    ? ZERO
           : fabs(x) < smallest_normal ? SUBNORMAL
                                       : 0;
}

static int classify_quad(long double x) {
    return isnan(x)      ? NOT_A_NUMBER
           : isinf(x)    ? INFINITE
           : x == 0      ? ZERO
           : isnormal(x) ? 0
                         : SUBNORMAL;
}

static int classify_at(int type, const char *address) {
    int real, imaginary;
    switch (type) {
    case NPY_HALF: {
        int size = *(npy_half *)address & 0x7fff;
        return size > 0x7c00 ? NOT_A_NUMBER : size == 0x7c00 ? INFINITE : size == 0 ? ZERO : 0;
    }
    case NPY_FLOAT:
        return classify(*(float *)address, FLT_MIN);
    case NPY_DOUBLE:
        return classify(*(double *)address, DBL_MIN);
    case NPY_LONGDOUBLE:
        return classify_quad(*(long double *)address);
    case NPY_CFLOAT:
    case NPY_CDOUBLE:
    case NPY_CLONGDOUBLE:
        type += NPY_FLOAT - NPY_CFLOAT;
        real = classify_at(type, address);
        imaginary = classify_at(type, address + (4 << (type - NPY_FLOAT)));
        return ((real | imaginary) & (NOT_A_NUMBER | INFINITE)) | (real & imaginary & ZERO);
    default:
        return 0;
    }
}

static int contains_name(const char *name, const char *names) {
    char needle[40];
    snprintf(needle, sizeof needle, " %s ", name);
    return strstr(names, needle) != NULL;
}

// The arguments for which an operation has a pole, and whether it can underflow.
typedef struct {
    enum { NEVER, ALWAYS, AT_LEFT_ZERO, AT_RIGHT_ZERO } pole;
    int can_underflow;
} Operation;

static Operation get_operation(const char *name) {
    return (Operation){
        contains_name(name, " log log2 log10 log1p arctanh ")             ? ALWAYS
        : contains_name(name, " power float_power reciprocal ")           ? AT_LEFT_ZERO
        : contains_name(name, " divide true_divide floor_divide divmod ") ? AT_RIGHT_ZERO
                                                                          : NEVER,
        contains_name(name,
                      " multiply divide true_divide power float_power square exp exp2 ldexp "),
    };
}

static int derive_errors(Operation operation, int left, int right, int result) {
    int inputs = left | right;
    if (result & INFINITE && !(inputs & (INFINITE | NOT_A_NUMBER))) {
        int is_pole = operation.pole == ALWAYS || (operation.pole == AT_LEFT_ZERO && left & ZERO) ||
                      (operation.pole == AT_RIGHT_ZERO && right & ZERO);
        return (is_pole ? FLOAT_DIVIDE : FLOAT_OVERFLOW) |
               (result & NOT_A_NUMBER ? FLOAT_INVALID : 0);
    }
    if (result & NOT_A_NUMBER) {
        return inputs & NOT_A_NUMBER ? 0 : FLOAT_INVALID;
    }
    int is_underflow = result & (ZERO | SUBNORMAL) && !(inputs & (ZERO | INFINITE));
    return operation.can_underflow && is_underflow ? FLOAT_UNDERFLOW : 0;
}

void note_scalar_errors(const char *name, double left, double right, double result,
                        double smallest_normal) {
    int kind = classify(result, smallest_normal);
    // A zero is common, and is no underflow unless an operand was extreme.
    double min_magnitude = fmin(fabs(left), fabs(right)),
           max_magnitude = fmax(fabs(left), fabs(right));
    if (kind == ZERO && (min_magnitude == 0 || (min_magnitude > 1e-18 && max_magnitude < 1e18 &&
                                                strcmp(name, "power")))) {
        return;
    }
    float_errors |= derive_errors(get_operation(name), classify(left, 0), classify(right, 0), kind);
}

void run_watched_loop(void *caller, void *const *descriptors, ufunc_loop loop, char **operands,
                      const int64_t *counts, const int64_t *steps, void *data) {
    const PyUFuncObject *ufunc = caller;
    PyArray_Descr *const *types = (PyArray_Descr *const *)descriptors;
    int out = ufunc->nin, type = types[out]->type_num;
    int is_arithmetic = (PyTypeNum_ISFLOAT(type) || PyTypeNum_ISCOMPLEX(type)) &&
                        !ufunc->core_enabled && out <= MAX_INPUTS;
    size_t count = counts[0];
    uint8_t *inputs =
        is_arithmetic && count && are_errors_observable() ? calloc(count, MAX_INPUTS) : NULL;
    if (!inputs) {
        return loop(operands, counts, steps, data);
    }
    // A reduction or an accumulation takes each left operand from the previous result.
    int is_reduction = out == 2 && operands[0] == operands[2] && steps[2] == 0;
    int is_accumulation = out == 2 && steps[2] != 0 && operands[0] + steps[2] == operands[2];
    // The loop may overwrite its inputs, and may move the pointers.
    char *results = operands[out];
    for (int side = 0; side < out; side++) {
        for (size_t i = 0; i < (side == 0 && is_accumulation ? 1 : count); i++) {
            inputs[(is_reduction ? 0 : MAX_INPUTS * i) + side] |=
                classify_at(types[side]->type_num, operands[side] + i * steps[side]);
        }
    }
    loop(operands, counts, steps, data);
    int has_operation = 0, previous = inputs[0];
    Operation operation;
    for (size_t i = 0; i < (is_reduction ? 1 : count); i++) {
        int result = classify_at(type, results + i * steps[out]);
        if (result) {
            operation = has_operation++ ? operation : get_operation(ufunc->name);
            int left = is_accumulation ? previous : inputs[MAX_INPUTS * i];
            float_errors |= derive_errors(operation, left, inputs[MAX_INPUTS * i + 1], result);
        }
        previous = result;
    }
    free(inputs);
}
