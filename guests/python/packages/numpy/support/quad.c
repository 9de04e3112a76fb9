// Exponentials and logarithms for `long double`. The C library's go through `double` at this size,
// which would make numpy.longdouble less exact than it is on x86. These keep about 100 bits.
#include <math.h>

typedef long double quad;

#define LN_2 0x1.62e42fefa39ef35793c7673007e6p-1L
#define LN_10 0x1.26bb1bbb5551582dd4adac5705a6p+1L
// Beyond this argument, an exponential overflows or underflows.
#define MAX_EXPONENT 12000
#define SERIES_LIMIT 0.35L

static quad small_expm1(quad x) {
    quad sum = 0;
    for (int n = 26; n > 0; n--) {
        sum = (1 + sum) * x / n;
    }
    return sum;
}

static quad small_log1p(quad x) {
    quad ratio = x / (2 + x), sum = 0;
    for (int n = 51; n > 0; n -= 2) {
        sum = sum * ratio * ratio + 1.0L / n;
    }
    return 2 * ratio * sum;
}

quad expl(quad x) {
    if (!(fabsl(x) < MAX_EXPONENT)) {
        return exp(x);
    }
    int exponent = rintl(x / LN_2);
    return ldexpl(1 + small_expm1(x - exponent * LN_2), exponent);
}

quad expm1l(quad x) { return fabsl(x) < SERIES_LIMIT ? small_expm1(x) : expl(x) - 1; }

// The natural logarithm of `x` divided by 2 to the power `*exponent`.
static quad split_log(quad x, int *exponent) {
    *exponent = 0;
    if (!(x > 0) || isinf(x)) {
        return x < 0 ? NAN : log(x);
    }
    quad fraction = frexpl(x, exponent);
    if (fraction < 0.7L) {
        fraction *= 2, --*exponent;
    }
    return small_log1p(fraction - 1);
}

quad logl(quad x) {
    int exponent;
    quad rest = split_log(x, &exponent);
    return rest + exponent * LN_2;
}

quad log2l(quad x) {
    int exponent;
    quad rest = split_log(x, &exponent);
    return rest / LN_2 + exponent;
}

quad log10l(quad x) {
    quad estimate = logl(x) / LN_10, rounded = rintl(estimate);
    return isfinite(rounded) && powl(10, rounded) == x ? rounded : estimate;
}

quad log1pl(quad x) { return fabsl(x) < SERIES_LIMIT ? small_log1p(x) : logl(1 + x); }

quad powl(quad x, quad y) {
    if (x == 0 || !isfinite(x) || !isfinite(y)) {
        return pow(x, y);
    }
    int is_integer = y == rintl(y);
    if (y == 0.5L) {
        return sqrtl(x);
    }
    if (!is_integer || fabsl(y) > 1 << 15) {
        quad magnitude = expl(y * logl(is_integer ? fabsl(x) : x));
        return x < 0 && fmodl(y, 2) != 0 ? -magnitude : magnitude;
    }
    // Repeated squaring preserves exact results. The exponent is separate so that no step
    // overflows.
    int exponent, extra_exponent;
    quad square = frexpl(x, &exponent), product = 1;
    long long total = 0, scale = exponent;
    for (int rest = fabsl(y); rest; rest /= 2) {
        if (rest % 2) {
            product *= square, total += scale;
        }
        square = frexpl(square * square, &extra_exponent), scale = 2 * scale + extra_exponent;
    }
    return y < 0 ? ldexpl(1 / product, -total) : ldexpl(product, total);
}

quad sinhl(quad x) {
    quad exp_minus_1 = expm1l(fabsl(x));
    return copysignl(isinf(exp_minus_1) ? exp_minus_1
                                        : exp_minus_1 / 2 + exp_minus_1 / (exp_minus_1 + 1) / 2,
                     x);
}

quad coshl(quad x) { return expl(x) / 2 + expl(-x) / 2; }

quad tanhl(quad x) {
    quad exp_minus_1 = expm1l(-2 * fabsl(x));
    return copysignl(-exp_minus_1 / (exp_minus_1 + 2), x);
}

quad asinhl(quad x) {
    quad magnitude = fabsl(x);
    return copysignl(
        magnitude > 0x1p60L
            ? logl(magnitude) + LN_2
            : log1pl(magnitude + magnitude * magnitude / (1 + sqrtl(1 + magnitude * magnitude))),
        x);
}

quad acoshl(quad x) {
    quad x_minus_1 = x < 1 ? NAN : x - 1;
    return x > 0x1p60L ? logl(x) + LN_2 : log1pl(x_minus_1 + sqrtl(x_minus_1 * (x_minus_1 + 2)));
}

quad atanhl(quad x) { return copysignl(log1pl(2 * fabsl(x) / (1 - fabsl(x))) / 2, x); }
