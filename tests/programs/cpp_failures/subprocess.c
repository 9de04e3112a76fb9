// termination: exited 1
// verdict: unsupported
// contains: a subprocess
#include <unistd.h>
int main(void) { return fork() < 0; }
