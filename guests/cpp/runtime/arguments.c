// Calls a `main` that has parameters. clang gives one without them the name `__main_void`, and this
// file is then not linked.
#include <stdlib.h>

#include "wasi.h"

int __main_argc_argv(int count, char **arguments);

int __main_void(void) {
  uint32_t count, text_size;
  __wasi_args_sizes_get(to_offset(&count), to_offset(&text_size));
  Offset offsets[count];
  char **arguments = calloc(count + 1, sizeof *arguments), *text = malloc(text_size);
  if (!arguments || !text) abort();
  __wasi_args_get(to_offset(offsets), to_offset(text));
  for (uint32_t index = 0; index < count; index++)
    arguments[index] = text + (offsets[index] - to_offset(text));
  return __main_argc_argv(count, arguments);
}
