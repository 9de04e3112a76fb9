// The names that every header of glibc makes available, and that programs use.
#pragma once
#include_next <features.h>

#define __WORDSIZE 64
#define __always_inline __inline __attribute__((__always_inline__))
typedef signed char __int8_t;
typedef short __int16_t;
typedef int __int32_t;
typedef long __int64_t;
typedef unsigned char __uint8_t;
typedef unsigned short __uint16_t;
typedef unsigned __uint32_t;
typedef unsigned long __uint64_t;
