// memory: 32MiB
// termination: memory_limit
#include <stdlib.h>
int main(void) {
  volatile char *block = malloc(40 << 20);
  for (int i = 0; i < 40 << 20; i += 4096) block[i] = 1;
  free((char *)block);
}
