// Makes the printf family tolerate an integer of the wrong width, as on x86-64, where each argument
// has a 64-bit slot. WebAssembly packs them, so `printf("%d %d", v.size(), n)` would misread `n`.
#pragma once
#include_next <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
char *gets(char *);
// These take each integer argument as 64 bits.
int __gb_wide_printf(const char *, ...);
int __gb_wide_fprintf(FILE *, const char *, ...);
int __gb_wide_sprintf(char *, const char *, ...);
int __gb_wide_snprintf(char *, size_t, const char *, ...);
#ifdef __cplusplus
}

extern "C++" {
template <class _T> inline auto __gb_widen(_T __value) {
  if constexpr ((__is_enum(_T) || __is_integral(_T)) && sizeof(_T) < 8)
    return static_cast<unsigned long>(static_cast<unsigned>(__value));
  else return __value;
}
template <class... _A> inline int printf(const char *__format, _A... __args) {
  return __gb_wide_printf(__format, ::__gb_widen(__args)...);
}
template <class... _A> inline int fprintf(FILE *__file, const char *__format, _A... __args) {
  return __gb_wide_fprintf(__file, __format, ::__gb_widen(__args)...);
}
template <class... _A> inline int sprintf(char *__text, const char *__format, _A... __args) {
  return __gb_wide_sprintf(__text, __format, ::__gb_widen(__args)...);
}
template <class... _A>
inline int snprintf(char *__text, size_t __size, const char *__format, _A... __args) {
  return __gb_wide_snprintf(__text, __size, __format, ::__gb_widen(__args)...);
}
}

// A C program that declares these functions itself is compiled again without the macros.
#elif defined(__GB_PRINTF_MACROS)

// The conditional makes an integer 64-bit, and leaves a pointer or a float as it is.
#define __GB_WIDEN_EACH(first, ...) (0 ? 0L : (first)) __VA_OPT__(, __GB_RECURSE __GB_CALL(__VA_ARGS__))
#define __GB_RECURSE() __GB_WIDEN_EACH
#define __GB_CALL(...) ()(__VA_ARGS__)
#define __GB_RESCAN(...) __VA_ARGS__
#define __GB_RESCAN_4(...) __GB_RESCAN(__GB_RESCAN(__GB_RESCAN(__GB_RESCAN(__VA_ARGS__))))
#define __GB_RESCAN_16(...) __GB_RESCAN_4(__GB_RESCAN_4(__GB_RESCAN_4(__GB_RESCAN_4(__VA_ARGS__))))
#define __GB_WIDEN(...) (__GB_RESCAN_16(__GB_RESCAN_16(__GB_WIDEN_EACH(__VA_ARGS__))))
#define printf(...) __gb_wide_printf __GB_WIDEN(__VA_ARGS__)
#define fprintf(...) __gb_wide_fprintf __GB_WIDEN(__VA_ARGS__)
#define sprintf(...) __gb_wide_sprintf __GB_WIDEN(__VA_ARGS__)
#define snprintf(...) __gb_wide_snprintf __GB_WIDEN(__VA_ARGS__)

#endif
