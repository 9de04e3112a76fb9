// Reports an uncaught exception. libstdc++'s handler would link the whole demangler into every
// program, which then takes longer to compile.
#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>

#include "cause.h"

// Demangles a class of the global namespace or of `std`, and prints any other `name` as it is.
static void print_type_name(const char *name) {
  bool is_standard = !std::strncmp(name, "St", 2);
  const char *digits = name + (is_standard ? 2 : 0), *identifier = digits;
  std::size_t length = 0;
  while (unsigned(*identifier - '0') < 10) length = length * 10 + (*identifier++ - '0');
  if (length == std::strlen(identifier)) std::fprintf(stderr, "%s%s", is_standard ? "std::" : "", identifier);
  else std::fputs(name, stderr);
}

void __gnu_cxx::__verbose_terminate_handler() {
  const std::type_info *type = abi::__cxa_current_exception_type();
  if (!type) {
    std::fputs("terminate called without an active exception\n", stderr);
    std::abort();
  }
  std::fputs("terminate called after throwing an instance of '", stderr);
  print_type_name(type->name());
  std::fputs("'\n", stderr);
  if (*type == typeid(std::bad_alloc)) __gb_report_cause(CAUSE_OUT_OF_MEMORY, "");
  try {
    throw;
  } catch (const std::exception &exception) {
    std::fprintf(stderr, "  what():  %s\n", exception.what());
  } catch (...) {
  }
  std::abort();
}
