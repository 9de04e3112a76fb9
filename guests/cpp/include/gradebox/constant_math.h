// Math functions in constant expressions, as in `constexpr double PI = acos(-1)`. GCC evaluates
// them with correct rounding, and clang not at all. These overloads evaluate series in binary128
// at compile time and round the result. At run time they call the C library.
#pragma once

extern "C++" {
namespace __gb_math {

using _Real = long double;
inline constexpr _Real __ln2 = 0.693147180559945309417232121458176568L;
inline constexpr _Real __ln10 = 2.302585092994045684017991454684364208L;

// Not constexpr: an argument outside a function's domain is left for run time.
_Real __reject_argument();

constexpr _Real __trunc(_Real __x) {
  return __builtin_fabsl(__x) < 0x1p112L ? __builtin_copysignl((__int128)__x, __x) : __x;
}
constexpr _Real __floor(_Real __x) { return __trunc(__x) > __x ? __trunc(__x) - 1 : __trunc(__x); }
constexpr _Real __ceil(_Real __x) { return -__floor(-__x); }
constexpr _Real __round(_Real __x) { return __trunc(__x + __builtin_copysignl(0.5L, __x)); }

constexpr _Real __fmod(_Real __x, _Real __y) {
  if (!(__builtin_fabsl(__x / __y) < 0x1p48L)) return __reject_argument();
  return __builtin_copysignl(__x - __trunc(__x / __y) * __y, __x);
}

constexpr _Real __raise(_Real __base, long __exponent) {
  if (__exponent < 0) return 1 / __raise(__base, -__exponent);
  _Real __product = 1;
  for (; __exponent; __exponent /= 2) {
    if (__exponent % 2) __product *= __base;
    if (__exponent > 1) __base *= __base;
  }
  return __product;
}

constexpr _Real __exp(_Real __x) {
  if (!(__builtin_fabsl(__x) < 11000)) return __reject_argument();
  long __exponent = __x / __ln2;
  _Real __rest = __x - __exponent * __ln2, __sum = 1;
  for (int __n = 30; __n; __n--) __sum = 1 + __sum * __rest / __n;
  return __sum * __raise(2, __exponent);
}

// Returns the sum of x * square^n / (2n + 1): atanh for x * x, and atan for -x * x.
constexpr _Real __sum_odd_powers(_Real __x, _Real __square) {
  _Real __sum = 0;
  for (int __n = 24; __n >= 0; __n--) __sum = 1 / _Real(2 * __n + 1) + __sum * __square;
  return __sum * __x;
}

constexpr _Real __log(_Real __x) {
  if (!(__x > 0 && __builtin_isfinite(__x))) return __reject_argument();
  int __exponent = 0;
  for (; __x > 1.42L; __x /= 2) __exponent++;
  for (; __x < 0.7L; __x *= 2) __exponent--;
  _Real __ratio = (__x - 1) / (__x + 1);
  return __exponent * __ln2 + 2 * __sum_odd_powers(__ratio, __ratio * __ratio);
}

constexpr _Real __pow(_Real __x, _Real __y) {
  bool __is_integer = __trunc(__y) == __y && __builtin_fabsl(__y) < 0x1p32L;
  return __is_integer ? __raise(__x, __y) : __exp(__y * __log(__x));
}

constexpr _Real __log2(_Real __x) { return __log(__x) / __ln2; }
constexpr _Real __log10(_Real __x) { return __log(__x) / __ln10; }
constexpr _Real __exp2(_Real __x) { return __pow(2, __x); }
constexpr _Real __sqrt(_Real __x) { return __x == 0 ? __x : __exp(__log(__x) / 2); }
constexpr _Real __hypot(_Real __x, _Real __y) { return __sqrt(__x * __x + __y * __y); }
constexpr _Real __cbrt(_Real __x) {
  return __x == 0 ? __x : __builtin_copysignl(__exp(__log(__builtin_fabsl(__x)) / 3), __x);
}

constexpr _Real __atan(_Real __x) {
  // Three halvings of the angle leave less than 0.2.
  for (int __n = 0; __n < 3; __n++) __x /= 1 + __hypot(1, __x);
  return 8 * __sum_odd_powers(__x, -__x * __x);
}

constexpr _Real __atan2(_Real __y, _Real __x) {
  if (__x == 0) return __y == 0 ? __reject_argument() : __builtin_copysignl(M_PI_2l, __y);
  return __x > 0 ? __atan(__y / __x) : __atan(__y / __x) + __builtin_copysignl(M_PIl, __y);
}

constexpr _Real __asin(_Real __x) { return __atan2(__x, __sqrt((1 - __x) * (1 + __x))); }
constexpr _Real __acos(_Real __x) { return __atan2(__sqrt((1 - __x) * (1 + __x)), __x); }

// Returns sin(x + quadrant * pi / 2).
constexpr _Real __sin(_Real __x, long __quadrant = 0) {
  if (!(__builtin_fabsl(__x) < 0x1p20L)) return __reject_argument();
  long __turns = __round(__x / M_PI_2l);
  __x -= __turns * M_PI_2l, __quadrant += __turns;
  _Real __sum = 1;
  for (int __n = 31 - (__quadrant & 1); __n > 1; __n -= 2)
    __sum = 1 - __sum * __x * __x / (__n * (__n - 1));
  return (__quadrant & 2 ? -__sum : __sum) * (__quadrant & 1 ? 1 : __x);
}

constexpr _Real __cos(_Real __x) { return __sin(__x, 1); }
constexpr _Real __tan(_Real __x) { return __sin(__x) / __cos(__x); }

// Rounds to the 64 bits of x87, which also removes the error of the series from an exact result.
template <class _T> constexpr _T __round_to(_Real __x) {
  if (sizeof(_T) < sizeof(_Real)) return __x;
  _Real __scaled = __x * (0x1p49L + 1);
  return __scaled - (__scaled - __x);
}

} // namespace __gb_math

// `enable_if` makes an overload that is preferred to the C function of the same type.
#define __GB_OVERLOAD(type, name, suffix, parameters, ...)                                \
  __attribute__((__enable_if__(true, ""), __always_inline__)) constexpr type name##suffix \
      parameters noexcept {                                                               \
    if (__builtin_is_constant_evaluated())                                                \
      return __gb_math::__round_to<type>(__gb_math::__##name(__VA_ARGS__));               \
    return __builtin_##name##suffix(__VA_ARGS__);                                         \
  }
#define __GB_UNARY(name)                      \
  __GB_OVERLOAD(float, name, f, (float __x), __x)  \
  __GB_OVERLOAD(double, name, , (double __x), __x) \
  __GB_OVERLOAD(long double, name, l, (long double __x), __x)
#define __GB_BINARY(name)                                           \
  __GB_OVERLOAD(float, name, f, (float __x, float __y), __x, __y)   \
  __GB_OVERLOAD(double, name, , (double __x, double __y), __x, __y) \
  __GB_OVERLOAD(long double, name, l, (long double __x, long double __y), __x, __y)

__GB_UNARY(acos) __GB_UNARY(asin) __GB_UNARY(atan) __GB_UNARY(cbrt) __GB_UNARY(ceil) __GB_UNARY(cos)
__GB_UNARY(exp) __GB_UNARY(exp2) __GB_UNARY(floor) __GB_UNARY(log) __GB_UNARY(log10) __GB_UNARY(log2)
__GB_UNARY(round) __GB_UNARY(sin) __GB_UNARY(sqrt) __GB_UNARY(tan) __GB_UNARY(trunc)
__GB_BINARY(atan2) __GB_BINARY(fmod) __GB_BINARY(hypot) __GB_BINARY(pow)

__attribute__((__enable_if__(true, ""))) constexpr double fabs(double __x) noexcept {
  return __builtin_fabs(__x);
}
}
