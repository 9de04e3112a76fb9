// The few BLAS routines behind dot, matmul and convolve. Without them numpy uses scalar loops.
//
// Strides are never negative: numpy copies such arrays first.
#include <stddef.h>

#include "cause.h"

namespace {

enum { ROW_MAJOR = 101, PLAIN = 111, CONJUGATED = 113 };

template <typename R> struct Complex {
    R re, im;
    Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
    Complex operator*(Complex other) const {
        return {re * other.re - im * other.im, re * other.im + im * other.re};
    }
    bool operator==(Complex other) const { return re == other.re && im == other.im; }
};

template <typename R> R conjugate(R x) { return x; }
template <typename R> Complex<R> conjugate(Complex<R> x) { return {x.re, -x.im}; }

// The adjacent elements that one SIMD instruction processes.
template <typename T> struct Lanes {
    typedef T Type __attribute__((vector_size(16), aligned(1), may_alias));
    static constexpr int COUNT = 16 / sizeof(T);
    static T at(Type lanes, int i) { return lanes[i]; }
};
template <typename R> struct Lanes<Complex<R>> {
    using Type = Complex<R>;
    static constexpr int COUNT = 1;
    static Type at(Type lanes, int) { return lanes; }
};

template <typename T> struct Matrix {
    T *data;
    ptrdiff_t row_step, column_step;
    bool is_conjugated = false;
    T read(int row, int column) const {
        return is_conjugated ? conjugate(at(row, column)) : at(row, column);
    }
    T &at(int row, int column) const { return data[row * row_step + column * column_step]; }
    Matrix transposed() const { return {data, column_step, row_step, is_conjugated}; }
};

template <typename T>
Matrix<T> make_matrix(const T *data, int leading, int order, int form = PLAIN) {
    Matrix<T> by_rows{const_cast<T *>(data), leading, 1, form == CONJUGATED};
    return (order == ROW_MAJOR) == (form == PLAIN) ? by_rows : by_rows.transposed();
}

// A factor of one must preserve infinities, which a complex product would not.
template <typename T> T scale(T factor, T value) { return factor == T{1} ? value : factor * value; }

// If `beta` is zero, `out` is not read, because it may be uninitialised.
template <typename T> void update(T &out, T alpha, T value, T beta) {
    out = beta == T{} ? scale(alpha, value) : scale(alpha, value) + scale(beta, out);
}

template <typename T> T dot(int count, const T *x, ptrdiff_t x_step, const T *y, ptrdiff_t y_step) {
    using Vector = typename Lanes<T>::Type;
    constexpr int BLOCK = 4 * Lanes<T>::COUNT;
    T sum{};
    int i = 0;
    if (x_step == 1 && y_step == 1 && count >= 2 * BLOCK) {
        Vector sums[4]{};
        for (; i + BLOCK <= count; i += BLOCK) {
            const Vector *xs = (const Vector *)(x + i), *ys = (const Vector *)(y + i);
            for (int j = 0; j < 4; j++) {
                sums[j] = sums[j] + xs[j] * ys[j];
            }
        }
        Vector all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (int lane = 0; lane < Lanes<T>::COUNT; lane++) {
            sum = sum + Lanes<T>::at(all, lane);
        }
    }
    for (; i < count; i++) {
        sum = sum + x[i * x_step] * y[i * y_step];
    }
    return sum;
}

template <typename T> void axpy(int count, T alpha, const T *x, int x_step, T *y, int y_step) {
    for (int i = 0; i < count; i++) {
        y[i * y_step] = y[i * y_step] + alpha * x[i * x_step];
    }
}

// Native BLAS is about ten times as fast. After this many multiplications, a timeout of the program
// may be caused by the difference.
constexpr double SLOW_MULTIPLICATION_COUNT = 1e9;

void count_multiplications(double count) {
    static double total;
    if (total < SLOW_MULTIPLICATION_COUNT && (total += count) >= SLOW_MULTIPLICATION_COUNT) {
        write_cause(CAUSE_SLOW_FEATURE "native BLAS for its matrix products");
    }
}

// Multiplies by panels of `b`, each packed into contiguous memory. A tile of sums stays in
// registers.
template <typename T>
void multiply(int rows, int columns, int depth, T alpha, Matrix<T> a, Matrix<T> b, T beta,
              Matrix<T> out) {
    using Vector = typename Lanes<T>::Type;
    constexpr int LANES = Lanes<T>::COUNT, HEIGHT = 4, WIDTH = 2 * LANES, DEPTH = 256;
    Vector strip[DEPTH][2];
    count_multiplications(double(rows) * columns * depth);
    for (int first = 0; first == 0 || first < depth; first += DEPTH) {
        int steps = depth - first < DEPTH ? depth - first : DEPTH;
        for (int left = 0; left < columns; left += WIDTH) {
            for (int k = 0; k < steps; k++) {
                for (int j = 0; j < WIDTH; j++) {
                    ((T *)strip[k])[j] = left + j < columns ? b.read(first + k, left + j) : T{};
                }
            }
            for (int top = 0; top < rows; top += HEIGHT) {
                const T *row[HEIGHT];
                for (int i = 0; i < HEIGHT; i++) {
                    row[i] = &a.at(top + i < rows ? top + i : top, first);
                }
                Vector sums[HEIGHT][2]{};
                for (int k = 0; k < steps; k++) {
                    for (int i = 0; i < HEIGHT; i++) {
                        T factor = row[i][k * a.column_step];
                        factor = a.is_conjugated ? conjugate(factor) : factor;
                        sums[i][0] = sums[i][0] + strip[k][0] * factor;
                        sums[i][1] = sums[i][1] + strip[k][1] * factor;
                    }
                }
                T tile[HEIGHT][WIDTH];
                __builtin_memcpy(tile, sums, sizeof tile);
                for (int i = 0; i < HEIGHT && top + i < rows; i++) {
                    for (int j = 0; j < WIDTH && left + j < columns; j++) {
                        update(out.at(top + i, left + j), alpha, tile[i][j], first ? T{1} : beta);
                    }
                }
            }
        }
    }
}

template <typename T>
void gemv(int order, int form, int m, int n, T alpha, const T *data, int leading, const T *x,
          int x_step, T beta, T *y, int y_step) {
    Matrix<T> a = make_matrix(data, leading, order, form);
    int rows = form == PLAIN ? m : n, depth = form == PLAIN ? n : m;
    if (a.column_step != 1 || a.is_conjugated) {
        Matrix<T> row{const_cast<T *>(x), 0, x_step};
        return multiply(1, rows, depth, alpha, row, a.transposed(), beta, {y, 0, y_step});
    }
    for (int i = 0; i < rows; i++) {
        update(y[i * y_step], alpha, dot(depth, &a.at(i, 0), 1, x, x_step), beta);
    }
}

template <typename R> Complex<R> conjugate_dot(int count, const Complex<R> *x, int x_step,
                                               const Complex<R> *y, int y_step) {
    Complex<R> sum{};
    for (int i = 0; i < count; i++) {
        sum = sum + conjugate(x[i * x_step]) * y[i * y_step];
    }
    return sum;
}

// Real factors are passed by value, and complex ones by address.
template <typename T> T dereference(T factor) { return factor; }
template <typename T> T dereference(const T *factor) { return *factor; }

} // namespace

// syrk writes the whole square, because numpy fills in the other triangle next anyway.
#define ROUTINES(letter, T, Factor)                                                                \
    extern "C" void cblas_##letter##axpy(int n, Factor alpha, const T *x, int dx, T *y, int dy) {  \
        axpy(n, dereference(alpha), x, dx, y, dy);                                                 \
    }                                                                                              \
    extern "C" void cblas_##letter##gemv(int order, int form, int m, int n, Factor alpha,          \
                                         const T *a, int lda, const T *x, int dx, Factor beta,     \
                                         T *y, int dy) {                                           \
        gemv(order, form, m, n, dereference(alpha), a, lda, x, dx, dereference(beta), y, dy);      \
    }                                                                                              \
    extern "C" void cblas_##letter##gemm(int order, int a_form, int b_form, int m, int n, int k,   \
                                         Factor alpha, const T *a, int lda, const T *b, int ldb,   \
                                         Factor beta, T *c, int ldc) {                             \
        multiply(m, n, k, dereference(alpha), make_matrix(a, lda, order, a_form),                  \
                 make_matrix(b, ldb, order, b_form), dereference(beta),                            \
                 make_matrix(c, ldc, order));                                                      \
    }                                                                                              \
    extern "C" void cblas_##letter##syrk(int order, int, int form, int n, int k, Factor alpha,     \
                                         const T *a, int lda, Factor beta, T *c, int ldc) {        \
        Matrix<T> left = make_matrix(a, lda, order, form);                                         \
        multiply(n, n, k, dereference(alpha), left, left.transposed(), dereference(beta),          \
                 make_matrix(c, ldc, order));                                                      \
    }

#define REAL_ROUTINES(letter, T)                                                                   \
    ROUTINES(letter, T, T)                                                                         \
    extern "C" T cblas_##letter##dot(int n, const T *x, int dx, const T *y, int dy) {              \
        return dot(n, x, dx, y, dy);                                                               \
    }

#define COMPLEX_ROUTINES(letter, T)                                                                \
    ROUTINES(letter, T, const T *)                                                                 \
    extern "C" void cblas_##letter##dotu_sub(int n, const T *x, int dx, const T *y, int dy,        \
                                             T *out) {                                             \
        *out = dot(n, x, dx, y, dy);                                                               \
    }                                                                                              \
    extern "C" void cblas_##letter##dotc_sub(int n, const T *x, int dx, const T *y, int dy,        \
                                             T *out) {                                             \
        *out = conjugate_dot(n, x, dx, y, dy);                                                     \
    }

REAL_ROUTINES(s, float)
REAL_ROUTINES(d, double)
COMPLEX_ROUTINES(c, Complex<float>)
COMPLEX_ROUTINES(z, Complex<double>)
