// memory: 16MiB
// termination: memory_limit
#include <stdlib.h>
char *volatile block;
int main(void) { block = malloc(1ul << 40), *block = 1; }
