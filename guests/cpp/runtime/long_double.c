// `long double` arithmetic with the 64-bit significand of x87. The type is binary128 here and is
// software, so this is both what Linux computes and several times faster than full precision.
//
// The C library needs full precision, and the recipe gives those functions the infix `qf`. They also
// handle the rare operands: zeros, infinities, NaNs, and exponents near the limits.
#include <features.h>
#include <stdint.h>

typedef unsigned __int128 uint128_t;
typedef union {
  long double value;
  uint128_t bits;
  struct { uint64_t low, high; };
} Float;

#define SIGN_BIT (1ul << 63)
// The bits of binary128's significand that x87 does not have.
enum { EXTRA_BITS = 49, BIAS = 16383, MAX_FAST_EXPONENT = 8000 };

long double __addqf3(long double, long double), __mulqf3(long double, long double);
long double __divqf3(long double, long double);

// Constants and the C library's results have full precision, so each operand is rounded first.
static inline Float round_operand(long double value) {
  Float rounded = {value};
  rounded.bits += 1ul << (EXTRA_BITS - 1);
  return rounded;
}

static inline long get_exponent(Float number) { return (number.high >> 48 & 0x7fff) - BIAS; }
static inline bool is_ordinary(long exponent) { return exponent + MAX_FAST_EXPONENT < 2ul * MAX_FAST_EXPONENT; }
static inline uint64_t get_significand(Float number) { return SIGN_BIT | number.high << 15 | number.low >> EXTRA_BITS; }

// `significand` has its top bit set, and `rest` has the bits below it. Rounds to nearest or even.
static inline long double round_result(uint64_t sign, long exponent, uint64_t significand, uint64_t rest) {
  Float result = {.low = significand << EXTRA_BITS, .high = sign + ((exponent + BIAS - 1) << 48) + (significand >> 15)};
  result.bits += (uint64_t)((rest | (significand & 1)) > SIGN_BIT) << EXTRA_BITS;
  return result.value;
}

long double __addtf3(long double left, long double right) {
  Float a = round_operand(left), b = round_operand(right);
  long exponent = get_exponent(a), other_exponent = get_exponent(b);
  if (!is_ordinary(exponent) || !is_ordinary(other_exponent)) return __addqf3(left, right);
  uint64_t large = get_significand(a), small = get_significand(b), sign = a.high & SIGN_BIT;
  long shift = exponent - other_exponent;
  if (shift < 0 || (!shift && large < small)) {
    uint64_t swapped = large;
    large = small, small = swapped, sign = b.high & SIGN_BIT, exponent = other_exponent, shift = -shift;
  }
  uint64_t rest = 0;
  if (shift >= 64) rest = shift > 66 ? 1 : small >> (shift - 64) | ((small & ((1 << (shift - 64)) - 1)) != 0), small = 0;
  else if (shift) rest = small << (64 - shift), small >>= shift;
  if ((a.high ^ b.high) < SIGN_BIT) {
    large += small;
    if (large < small) rest = large << 63 | rest >> 1 | (rest & 1), large = SIGN_BIT | large >> 1, exponent++;
  } else {
    large -= small + (rest != 0), rest = -rest;
    if (!large && !rest) return 0;
    if (!large) large = rest, rest = 0, exponent -= 64;
    int zero_count = __builtin_clzl(large);
    large = large << zero_count | rest >> 1 >> (63 - zero_count), rest <<= zero_count, exponent -= zero_count;
  }
  return round_result(sign, exponent, large, rest);
}

long double __subtf3(long double left, long double right) { return __addtf3(left, -right); }

long double __multf3(long double left, long double right) {
  Float a = round_operand(left), b = round_operand(right);
  if (!is_ordinary(get_exponent(a)) || !is_ordinary(get_exponent(b))) return __mulqf3(left, right);
  uint128_t product = (uint128_t)get_significand(a) * get_significand(b);
  long exponent = get_exponent(a) + get_exponent(b);
  if (product >> 127) exponent++;
  else product += product;
  return round_result((a.high ^ b.high) & SIGN_BIT, exponent, product >> 64, product);
}

// Returns 32 bits of the quotient of `*remainder` * 2^32 + `digit` by the normalised `divisor`.
static inline uint64_t divide_step(uint64_t *remainder, uint64_t digit, uint64_t divisor) {
  uint64_t quotient = (double)(int64_t)(*remainder >> 1) / (double)(int64_t)(divisor >> 1) * 0x1p32;
  __int128 rest = ((uint128_t)*remainder << 32 | digit) - (uint128_t)quotient * divisor;
  // The estimate is off by at most one.
  if (rest < 0) quotient--, rest += divisor;
  else if (rest >= divisor) quotient++, rest -= divisor;
  *remainder = rest;
  return quotient;
}

long double __divtf3(long double left, long double right) {
  Float a = round_operand(left), b = round_operand(right);
  if (!is_ordinary(get_exponent(a)) || !is_ordinary(get_exponent(b))) return __divqf3(left, right);
  uint64_t remainder = get_significand(a), divisor = get_significand(b), digit = 0;
  long exponent = get_exponent(a) - get_exponent(b) - 1;
  if (remainder >= divisor) digit = (remainder & 1) << 31, remainder >>= 1, exponent++;
  uint64_t quotient = divide_step(&remainder, digit, divisor) << 32;
  quotient |= divide_step(&remainder, 0, divisor);
  // A quotient is never halfway between two numbers.
  return round_result((a.high ^ b.high) & SIGN_BIT, exponent, quotient, remainder > divisor - remainder ? -1 : 0);
}

// Returns an integer that is ordered as the rounded `value`, which is not a NaN.
static inline __int128 get_order_key(long double value) {
  Float rounded = round_operand(__builtin_fabsl(value));
  rounded.low &= -1ul << EXTRA_BITS;
  return __builtin_signbit(value) ? -rounded.bits : rounded.bits;
}

static inline bool is_nan(long double value) {
  Float number = {value};
  return (number.high << 1 | (number.low != 0)) > 0x7ffful << 49;
}

static inline int compare_numbers(long double left, long double right, int if_unordered) {
  if (is_nan(left) || is_nan(right)) return if_unordered;
  __int128 a = get_order_key(left), b = get_order_key(right);
  return a < b ? -1 : a != b;
}

int __letf2(long double left, long double right) { return compare_numbers(left, right, 1); }
int __getf2(long double left, long double right) { return compare_numbers(left, right, -1); }
weak_alias(__letf2, __lttf2);
weak_alias(__letf2, __eqtf2);
weak_alias(__letf2, __netf2);
weak_alias(__getf2, __gttf2);
