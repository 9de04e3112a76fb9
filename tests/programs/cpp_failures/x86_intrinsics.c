// termination: compile_error
// verdict: unsupported
// contains: x86 intrinsics
#include <immintrin.h>
__m256i lanes;
int main(void) {}
