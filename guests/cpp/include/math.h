// What glibc and GCC add to <math.h>.
#pragma once
#include_next <math.h>

#define isnanf(value) __builtin_isnan((float)(value))
#define isnanl(value) __builtin_isnan((long double)(value))
#define isinff(value) __builtin_isinf_sign((float)(value))
#define isinfl(value) __builtin_isinf_sign((long double)(value))
#define finitel(value) __builtin_isfinite((long double)(value))
#define M_El 2.718281828459045235360287471352662498L
#define M_PIl 3.141592653589793238462643383279502884L
#define M_PI_2l (M_PIl / 2)
#define M_PI_4l (M_PIl / 4)
#define M_SQRT2l 1.414213562373095048801688724209698079L

#ifdef __cplusplus
#include <gradebox/constant_math.h>
#endif
