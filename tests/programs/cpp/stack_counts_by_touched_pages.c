// memory: 70MiB
#include <string.h>

void fill(char *bytes) { memset(bytes, 1, 64 << 20); }
void (*volatile use)(char *) = fill;

int main(void) {
  char bytes[200 << 20];
  use(bytes);
}
