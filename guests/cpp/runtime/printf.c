// The printf family. Common conversions are done here, and musl does each of the others. As in glibc,
// `I` is a flag, so `%I64d` is an `int` in a field of 64 characters.
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "cause.h"
#include "stdio_impl.h"

enum { MAX_FLAGS = 8, MAX_FAST_PRECISION = 19, MAX_NUMBER_BYTES = 48 };

typedef struct {
  char flags[MAX_FLAGS], letter;
  int flag_count, width, precision, h_count, l_count;
} Conversion;

int __musl_vfprintf(FILE *, const char *, va_list);

// Whether the next call of `vfprintf` has each integer argument as 64 bits. See include/stdio.h.
static bool is_next_call_wide;

static int write_text(FILE *file, const char *text, size_t size) {
  if (file->lbf >= 0 || size >= file->wend - file->wpos) return __fwritex((void *)text, size, file);
  if (size == 1) *file->wpos = *text;
  else memcpy(file->wpos, text, size);
  file->wpos += size;
  return size;
}

// Writes at least `min_count` digits of `value` before `end`, and returns their start.
static char *prepend_digits(char *end, uint64_t value, int min_count) {
  for (char *start = end - min_count; value || end > start; value /= 10) *--end = '0' + value % 10;
  return end;
}

// Prints `conversion` with musl. The variadic arguments are its width, precision and value.
static int print_with_musl(FILE *file, const Conversion *conversion, const char *length, ...) {
  char format[MAX_FLAGS + 8] = "%", *end = format + 1;
  for (int index = 0; index < conversion->flag_count; index++) *end++ = conversion->flags[index];
  *end++ = '*', *end++ = '.', *end++ = '*';
  if (*length) *end++ = *length;
  *end = conversion->letter;
  va_list arguments;
  va_start(arguments, length);
  return __musl_vfprintf(file, format, arguments);
}

#define PRINT_WITH_MUSL(length, value) \
  print_with_musl(file, conversion, length, conversion->width, conversion->precision, value)

static bool is_unpadded(const Conversion *conversion) { return !conversion->flag_count && !conversion->width; }

static int print_integer(FILE *file, const Conversion *conversion, uint64_t value) {
  bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';
  int unused_bits = conversion->l_count ? 0 : conversion->h_count == 1 ? 48 : conversion->h_count ? 56 : 32;
  value = is_signed ? (int64_t)(value << unused_bits) >> unused_bits : value << unused_bits >> unused_bits;
  if (!is_unpadded(conversion) || conversion->precision >= 0 || !(is_signed || conversion->letter == 'u'))
    return PRINT_WITH_MUSL("l", value);
  bool is_negative = is_signed && (int64_t)value < 0;
  char text[MAX_NUMBER_BYTES], *end = text + sizeof text;
  char *start = prepend_digits(end, is_negative ? -value : value, 1);
  if (is_negative) *--start = '-';
  return write_text(file, start, end - start);
}

// musl converts through `long double`, which is software here. 128-bit integers are exact too.
static int print_double(FILE *file, const Conversion *conversion, double value) {
  int precision = conversion->precision < 0 ? 6 : conversion->precision;
  double magnitude = __builtin_fabs(value);
  if (!is_unpadded(conversion) || conversion->letter != 'f' || precision > MAX_FAST_PRECISION ||
      !(magnitude < 0x1p63) || (magnitude < 0x1p-60 && magnitude))
    return PRINT_WITH_MUSL("", value);
  uint64_t integer = magnitude, scale = 1, decimals = 0;
  for (int count = 0; count < precision; count++) scale *= 10;
  union { double value; uint64_t bits; } fraction = {magnitude - integer};
  if (fraction.bits) {
    int shift = 1075 - (fraction.bits >> 52);
    unsigned __int128 scaled = (unsigned __int128)(fraction.bits << 12 >> 12 | 1ul << 52) * scale;
    unsigned __int128 remainder = scaled << (128 - shift), half = (unsigned __int128)1 << 127;
    decimals = scaled >> shift;
    decimals += remainder > half || (remainder == half && (precision ? decimals : integer) % 2);
    if (decimals == scale) decimals = 0, integer++;
  }
  char text[MAX_NUMBER_BYTES], *end = text + sizeof text, *start = prepend_digits(end, decimals, precision);
  if (precision) *--start = '.';
  start = prepend_digits(start, integer, 1);
  if (__builtin_signbit(value)) *--start = '-';
  return write_text(file, start, end - start);
}

static int take_int(va_list *arguments, bool is_wide) {
  return is_wide ? va_arg(*arguments, long) : va_arg(*arguments, int);
}

static int parse_number(const char **format, va_list *arguments, bool is_wide) {
  if (**format == '*') return ++*format, take_int(arguments, is_wide);
  long number = 0;
  for (; (unsigned)(**format - '0') < 10; ++*format)
    if ((number = number * 10 + (**format - '0')) > INT_MAX) number = INT_MAX;
  return number;
}

// Parses from after a `%`, and returns the position of the conversion's letter.
static const char *parse_conversion(const char *format, va_list *arguments, bool is_wide, Conversion *result) {
  *result = (Conversion){.precision = -1};
  if (*format < 'a') {
    for (; *format && strchr("-+ #0'I", *format); format++)
      if (*format != 'I' && result->flag_count < MAX_FLAGS) result->flags[result->flag_count++] = *format;
    result->width = parse_number(&format, arguments, is_wide);
    if (*format == '.') format++, result->precision = parse_number(&format, arguments, is_wide);
  }
  for (;; format++) switch (*format) {
    case 'h': result->h_count++; break;
    case 'l': case 'z': case 't': case 'j': result->l_count++; break;
    case 'L': case 'q': result->l_count += 2; break;
    default: return result->letter = *format, format;
  }
}

weak int vfprintf(FILE *restrict file, const char *restrict format, va_list arguments) {
  bool is_wide = is_next_call_wide;
  is_next_call_wide = false;
  int total = 0;
  while (*format) {
    const char *start = format;
    while (*format && *format != '%') format++;
    if (format > start) {
      total += write_text(file, start, format - start);
      continue;
    }
    Conversion conversion[1];
    format = parse_conversion(start + 1, &arguments, is_wide, conversion) + 1;
    int size = 0;
    switch (conversion->letter) {
    case 'd': case 'i': case 'u': case 'x': case 'X': case 'o':
      size = print_integer(file, conversion, conversion->l_count ? va_arg(arguments, long) : take_int(&arguments, is_wide));
      break;
    case 'f': case 'F': case 'e': case 'E': case 'g': case 'G': case 'a': case 'A':
      size = conversion->l_count > 1 ? PRINT_WITH_MUSL("L", va_arg(arguments, long double))
                                     : print_double(file, conversion, va_arg(arguments, double));
      break;
    case 'c': {
      int code = take_int(&arguments, is_wide);
      size = is_unpadded(conversion) && !conversion->l_count ? write_text(file, &(char){code}, 1)
                                                             : PRINT_WITH_MUSL(conversion->l_count ? "l" : "", code);
      break;
    }
    case 's': case 'p': {
      const char *text = va_arg(arguments, char *);
      if (!text && conversion->letter == 'p') conversion->letter = 's', text = "(nil)";
      bool is_plain = text && conversion->letter == 's' && conversion->precision < 0 && !conversion->l_count;
      size = is_plain && is_unpadded(conversion) ? write_text(file, text, strlen(text))
                                                 : PRINT_WITH_MUSL(conversion->l_count ? "l" : "", text);
      break;
    }
    case 'n': {
      long count = total;
      memcpy(va_arg(arguments, void *), &count, conversion->l_count ? 8 : 4 >> conversion->h_count);
      break;
    }
    case 'm': size = PRINT_WITH_MUSL("", 0); break;
    case '%': size = write_text(file, "%", 1); break;
    case '$':
      if (is_wide) __gb_report_cause(CAUSE_OUTPUT_MAY_DIFFER, "numbered arguments in a format");
      return total + __musl_vfprintf(file, start, arguments);
    case '\0': return -1;
    // glibc prints an unknown conversion as it is.
    default: size = write_text(file, start, format - start);
    }
    if (size < 0) return -1;
    total += size;
  }
  return ferror(file) ? -1 : total;
}

#define DEFINE_WIDE(name, call, ...)                                         \
  int __gb_wide_##name(__VA_ARGS__ __VA_OPT__(, ) const char *format, ...) { \
    va_list arguments;                                                       \
    va_start(arguments, format);                                             \
    is_next_call_wide = true;                                                \
    return call;                                                             \
  }

DEFINE_WIDE(printf, vfprintf(stdout, format, arguments))
DEFINE_WIDE(fprintf, vfprintf(file, format, arguments), FILE *file)
DEFINE_WIDE(sprintf, vsprintf(text, format, arguments), char *text)
DEFINE_WIDE(snprintf, vsnprintf(text, size, format, arguments), char *text, size_t size)
