// termination: trapped
// verdict: runtime_error
#include <stdlib.h>
void *volatile block;
int main(void) { block = malloc(24), free(block), free(block); }
