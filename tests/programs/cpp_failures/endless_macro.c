// termination: compile_error
// verdict: compile_error
// contains: the compiler
#define A(x) x x x x x x x x x x x x x x x x
#define B(x) A(A(A(A(x))))
int main(void) { B(B(B(;))) }
