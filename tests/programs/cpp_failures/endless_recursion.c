// termination: trapped
// verdict: runtime_error
int down(volatile char *above) { volatile char frame[4096]; frame[0] = *above; return down(frame) + 1; }
int main(void) { return down("a"); }
