// memory: 32MiB
// termination: memory_limit
// contains: with its stack
#include <string.h>

void fill(char *bytes) { memset(bytes, 1, 64 << 20); }
void (*volatile use)(char *) = fill;

int main(void) {
  char bytes[64 << 20];
  use(bytes);
}
