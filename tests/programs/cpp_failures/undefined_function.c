// termination: compile_error
// contains: undefined symbol: solve
int solve(void);
int main(void) { return solve(); }
