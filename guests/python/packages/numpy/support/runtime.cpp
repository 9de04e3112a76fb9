// The parts of the C++ library that numpy needs, since all of it takes minutes to compile.
// Exceptions are not supported.
#include <memory>
#include <new>
#include <stdio.h>
#include <stdlib.h>

#include "cause.h"
#include "hooks.h"

void end_without_memory(void) {
    write_cause(CAUSE_OUT_OF_MEMORY);
    _Exit(1);
}

void end_with_exception(const char *message) {
    write_cause(CAUSE_MISSING_FEATURE "a C++ exception in numpy");
    fprintf(stderr, "numpy: %s\n", message);
    _Exit(1);
}

void std::__libcpp_verbose_abort(const char *message, ...) noexcept { end_with_exception(message); }

void *operator new(size_t size) {
    void *block = malloc(size);
    return block ? block : (end_without_memory(), block);
}
void *operator new[](size_t size) { return operator new(size); }
void operator delete(void *block) noexcept { free(block); }
void operator delete[](void *block) noexcept { free(block); }
void operator delete(void *block, size_t) noexcept { free(block); }
void operator delete[](void *block, size_t) noexcept { free(block); }

// For the shared pointers that hold an FFT's plan. A count of zero means one owner.
std::__shared_count::~__shared_count() = default;
std::__shared_weak_count::~__shared_weak_count() = default;
const void *std::__shared_weak_count::__get_deleter(const type_info &) const noexcept {
    return nullptr;
}
void std::__shared_weak_count::__release_weak() noexcept {
    if (__shared_weak_owners_-- == 0) {
        __on_zero_shared_weak();
    }
}
