// The scanf family and `strtod`. Common conversions are done here, and musl does the rest of a
// format from the first that is not. As in glibc, `I` is a flag, so `%I64d` reads an `int`.
#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "stdio_impl.h"

// A double holds this many decimal digits exactly.
enum { MAX_EXACT_DIGITS = 15 };

int __musl_vfscanf(FILE *, const char *, va_list);
double __musl_strtod(const char *, char **);

static bool is_digit(int code) { return (unsigned)(code - '0') < 10; }
static bool is_space(int code) { return code == ' ' || (unsigned)(code - '\t') < 5; }

// Parses a short decimal number that ends before `limit`, and returns its end. Both operands of the
// division are exact, so it is correctly rounded. Returns NULL for any other text.
static const char *parse_short_decimal(const char *text, const char *limit, double *result) {
  bool is_negative = *text == '-', has_point = false;
  long digits = 0, scale = 1, digit_count = 0;
  for (text += is_negative; text != limit; text++) {
    if (is_digit(*text) && ++digit_count <= MAX_EXACT_DIGITS) {
      digits = digits * 10 + (*text - '0');
      if (has_point) scale *= 10;
    } else if (*text == '.' && !has_point) has_point = true;
    else if (!digit_count || is_digit(*text) || isalpha(*text)) break;
    else return *result = (is_negative ? -(double)digits : (double)digits) / scale, text;
  }
  return NULL;
}

weak double strtod(const char *restrict text, char **restrict end) {
  double value;
  const char *rest = parse_short_decimal(text, NULL, &value);
  if (!rest) return __musl_strtod(text, end);
  if (end) *end = (char *)rest;
  return value;
}

// Undoes the read that returned `code`.
static void unread_byte(FILE *file, int code) {
  if (code != EOF && *--file->rpos != code) *file->rpos = code;
}

// Reads up to and including the next byte that is not white space, and returns it.
static int skip_spaces(FILE *file) {
  int code;
  do code = getc_unlocked(file);
  while (is_space(code));
  return code;
}

// `code` is the first byte. An integer that overflows 64 bits saturates.
static bool scan_integer(FILE *file, int code, bool is_signed, uint64_t *result) {
  bool is_negative = code == '-', overflows = false;
  if (is_negative || code == '+') code = getc_unlocked(file);
  bool has_digits = is_digit(code);
  uint64_t magnitude = 0, max = is_signed ? (uint64_t)LONG_MAX + is_negative : ULONG_MAX;
  for (; is_digit(code); code = getc_unlocked(file)) {
    if (magnitude >= ULONG_MAX / 10) overflows |= magnitude > ULONG_MAX / 10 || code > '5';
    magnitude = magnitude * 10 + (code - '0');
  }
  unread_byte(file, code);
  *result = overflows || magnitude > max ? max : is_negative ? -magnitude : magnitude;
  return has_digits;
}

// Scans `format` with musl, after `match_count` conversions have matched.
__attribute__((noinline)) static int scan_with_musl(FILE *file, const char *format, va_list arguments, int match_count) {
  char copy[strlen(format) + 1], *end = copy;
  while ((*end++ = *format))
    if (*format++ == '%' && *format == 'I') format++;
  int count = __musl_vfscanf(file, copy, arguments);
  return count != EOF ? match_count + count : match_count ?: EOF;
}

weak int vfscanf(FILE *restrict file, const char *restrict format, va_list arguments) {
  // `%n` counts from the start of the format.
  for (const char *position = format; *position; position++)
    if (*position == 'n') return scan_with_musl(file, format, arguments, 0);
  int match_count = 0;
  for (; *format; format++) {
    if (is_space(*format)) {
      unread_byte(file, skip_spaces(file));
      continue;
    }
    const char *start = format;
    if (*format++ != '%') return scan_with_musl(file, start, arguments, match_count);
    int l_count = 0;
    while (*format == 'l') format++, l_count++;
    bool is_integer = *format == 'd' || *format == 'u';
    if (!is_integer && (l_count ? l_count > 1 || *format != 'f' : *format != 's' && *format != 'c'))
      return scan_with_musl(file, start, arguments, match_count);
    int code = *format == 'c' ? getc_unlocked(file) : skip_spaces(file);
    if (code == EOF) return match_count ?: EOF;
    if (is_integer) {
      uint64_t value;
      if (!scan_integer(file, code, *format == 'd', &value)) return match_count;
      if (l_count) *va_arg(arguments, long *) = value;
      else *va_arg(arguments, int *) = value;
    } else if (*format == 'c') {
      *va_arg(arguments, char *) = code;
    } else if (*format == 's') {
      char *text = va_arg(arguments, char *);
      for (; code != EOF && !is_space(code); code = getc_unlocked(file)) *text++ = code;
      *text = '\0';
      unread_byte(file, code);
    } else {
      double value;
      unread_byte(file, code);
      const char *end = parse_short_decimal((char *)file->rpos, (char *)file->rend, &value);
      if (!end) return scan_with_musl(file, start, arguments, match_count);
      file->rpos = (unsigned char *)end, *va_arg(arguments, double *) = value;
    }
    match_count++;
  }
  return match_count;
}
