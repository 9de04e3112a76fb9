// The math functions that are one WebAssembly instruction.
#include <math.h>

weak double sqrt(double value) { return __builtin_sqrt(value); }
weak float sqrtf(float value) { return __builtin_sqrtf(value); }
weak double floor(double value) { return __builtin_floor(value); }
weak double ceil(double value) { return __builtin_ceil(value); }
weak double trunc(double value) { return __builtin_trunc(value); }
weak double rint(double value) { return __builtin_rint(value); }
