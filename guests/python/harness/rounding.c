// Rounds the trigonometric functions and log10 as glibc does. Tests use `==` on floats that glibc
// produced, and musl's last bit differs for one argument in twenty. glibc's trigonometry is almost
// always correctly rounded, so this file uses double-double arithmetic and rounds once.
//
// The linker's --wrap redirects calls to these functions.
#include <math.h>

#define STEPS_PER_RADIAN 64
// The table covers angles up to slightly more than pi/4.
#define TABLE_SIZE 52
// Between these magnitudes, no product in this file overflows or underflows.
#define MIN_MAGNITUDE 0x1p-200
#define MAX_MAGNITUDE 0x1p200

// The sum of two doubles, of which `low` is much the smaller.
typedef struct {
    double high, low;
} Double2;

typedef struct {
    Double2 sin, cos;
} SinCos;

double __real_sin(double), __real_cos(double), __real_tan(double), __real_log10(double);
double __real_log2(double);
double __real_asin(double), __real_acos(double), __real_atan(double), __real_atan2(double, double);
// Returns the nearest multiple of pi/2, and stores the remainder in `residual` as two doubles.
int __rem_pio2(double x, double *residual);

static SinCos table[TABLE_SIZE];

static Double2 from_long_double(long double x) { return (Double2){x, x - (double)x}; }

// Uses the Taylor series, because the toolchain's sinl has only double precision.
__attribute__((constructor)) static void fill_table(void) {
    for (int i = 0; i < TABLE_SIZE; i++) {
        long double sums[4] = {0}, term = 1;
        for (int n = 0; n < 32; n++) {
            sums[n % 4] += term;
            term = term * i / (STEPS_PER_RADIAN * (n + 1));
        }
        table[i] =
            (SinCos){from_long_double(sums[1] - sums[3]), from_long_double(sums[0] - sums[2])};
    }
}

static Double2 negate(Double2 x) { return (Double2){-x.high, -x.low}; }

// The result is exact if `a` is zero or has the larger magnitude.
static Double2 fast_two_sum(double a, double b) { return (Double2){a + b, b - ((a + b) - a)}; }

static Double2 split_double(double x) {
    double scaled = x * (0x1p27 + 1), high = scaled - (scaled - x);
    return (Double2){high, x - high};
}

static Double2 multiply(Double2 x, double y) {
    Double2 a = split_double(x.high), b = split_double(y);
    double high = x.high * y;
    double rounding_error =
        ((a.high * b.high - high) + a.high * b.low + a.low * b.high) + a.low * b.low;
    return (Double2){high, rounding_error + x.low * y};
}

static double subtract(Double2 a, Double2 b) { return (a.high - b.high) + (a.low - b.low); }

// value * cos(h + tail) + slope * sin(h + tail), for a small h.
static Double2 add_angle(Double2 value, Double2 slope, double h, double tail) {
    double h2 = h * h;
    double cos_rest = h2 * (-1. / 2 + h2 * (1. / 24 + h2 * (-1. / 720 + h2 / 40320))) - h * tail;
    double sin_rest = h * h2 * (-1. / 6 + h2 * (1. / 120 - h2 / 5040)) + tail * (1 - h2 / 2);
    Double2 step = multiply(slope, h), leading = fast_two_sum(value.high, step.high);
    double residual = value.low + step.low + slope.high * sin_rest + value.high * cos_rest;
    return fast_two_sum(leading.high, leading.low + residual);
}

static inline __attribute__((always_inline)) SinCos compute_sin_cos(double x) {
    double residual[2] = {x, 0};
    int quadrant = fabs(x) <= M_PI_4 ? 0 : __rem_pio2(x, residual);
    int step = fabs(residual[0]) * STEPS_PER_RADIAN + 0.5;
    Double2 sin = residual[0] < 0 ? negate(table[step].sin) : table[step].sin,
            cos = table[step].cos;
    double h = residual[0] - copysign(step, residual[0]) / STEPS_PER_RADIAN;
    if (quadrant & 2) {
        sin = negate(sin), cos = negate(cos);
    }
    SinCos nearest = quadrant & 1 ? (SinCos){cos, negate(sin)} : (SinCos){sin, cos};
    return (SinCos){add_angle(nearest.sin, nearest.cos, h, residual[1]),
                   add_angle(nearest.cos, negate(nearest.sin), h, residual[1])};
}

static int is_in_range(double x) { return fabs(x) > MIN_MAGNITUDE && fabs(x) < MAX_MAGNITUDE; }

double __wrap_sin(double x) { return is_in_range(x) ? compute_sin_cos(x).sin.high : __real_sin(x); }

double __wrap_cos(double x) { return is_in_range(x) ? compute_sin_cos(x).cos.high : __real_cos(x); }

void __wrap_sincos(double x, double *sin, double *cos) {
    *sin = __wrap_sin(x), *cos = __wrap_cos(x);
}

double __wrap_tan(double x) {
    if (!is_in_range(x)) {
        return __real_tan(x);
    }
    SinCos angle = compute_sin_cos(x);
    double estimate = angle.sin.high / angle.cos.high;
    return estimate + subtract(angle.sin, multiply(angle.cos, estimate)) / angle.cos.high;
}

// Each inverse function refines musl's result by one step of Newton's method.
static double refine_atan2(double estimate, double y, double x) {
    if (!is_in_range(x) || !is_in_range(y)) {
        return estimate;
    }
    SinCos angle = compute_sin_cos(estimate);
    double error = subtract(multiply(angle.cos, y), multiply(angle.sin, x));
    return estimate + error / (x * angle.cos.high + y * angle.sin.high);
}

double __wrap_atan2(double y, double x) { return refine_atan2(__real_atan2(y, x), y, x); }

// musl's atan2 calls this function.
double __wrap_atan(double x) { return refine_atan2(__real_atan(x), x, 1); }

// Returns asin(x) - estimate, or acos(x) - estimate if `is_cosine`.
static double compute_correction(double estimate, double x, int is_cosine) {
    Double2 square = multiply((Double2){x, 0}, x), leading = fast_two_sum(1, -square.high);
    Double2 complement = fast_two_sum(leading.high, leading.low - square.low);
    double root = sqrt(complement.high);
    Double2 other = {root, subtract(complement, multiply((Double2){root, 0}, root)) / (2 * root)};
    SinCos angle = compute_sin_cos(estimate);
    Double2 along = is_cosine ? angle.cos : angle.sin, across = is_cosine ? angle.sin : angle.cos;
    Double2 cross = multiply(along, other.high);
    cross.low += along.high * other.low;
    double error = subtract(multiply(across, x), cross);
    return is_cosine ? -error : error;
}

double __wrap_asin(double x) {
    double estimate = __real_asin(x);
    return is_in_range(x) && fabs(x) < 1 ? estimate + compute_correction(estimate, x, 0) : estimate;
}

double __wrap_acos(double x) {
    double estimate = __real_acos(x);
    return is_in_range(x) && fabs(x) < 1 ? estimate + compute_correction(estimate, x, 1) : estimate;
}

// glibc's log10 is not correctly rounded: it adds a term for the exponent to a scaled natural
// logarithm.
double __wrap_log10(double x) {
    if (!(x > 0 && isfinite(x))) {
        return __real_log10(x);
    }
    int exponent;
    double fraction = frexp(x, &exponent);
    if (exponent > 0) {
        fraction *= 2, exponent--;
    }
    const Double2 log10_of_2 = {0x1.34413509f6p-2, 0x1.9fef311f12b36p-42};
    return exponent * log10_of_2.low + M_LOG10E * log(fraction) + exponent * log10_of_2.high;
}

// The toolchain's log2 loses half the precision for a subnormal argument.
double __wrap_log2(double x) {
    return x > 0 && x < 0x1p-1022 ? __real_log2(x * 0x1p54) - 54 : __real_log2(x);
}
