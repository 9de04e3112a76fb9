// termination: compile_error
// contains: main
int twice(int n) { return 2 * n; }
