// glibc's <stdlib.h> also declares `uint`, `ulong`, `int64_t` and the like.
#pragma once
#include_next <stdlib.h>
#include <sys/types.h>
