// termination: trapped
// verdict: runtime_error
int *volatile values;
int main(void) { return values[1000000]; }
