// stdout: "0\n"
#include <stdio.h>
#include <string.h>

int main(void) {
  int error_count = 0;
  unsigned char bytes[256];
  for (int size = 0; size < 200; size++)
    for (int source = 0; source < 40; source += 3) {
      for (int i = 0; i < 256; i++) bytes[i] = i;
      memmove(bytes + 20, bytes + source, size);
      for (int i = 0; i < 256; i++) error_count += bytes[i] != (i >= 20 && i < 20 + size ? i - 20 + source : i);
      unsigned char copy[256] = {0};
      memset(copy + source, 9, size);
      for (int i = 0; i < 256; i++) error_count += copy[i] != (i >= source && i < source + size ? 9 : 0);
      memcpy(copy, bytes, size);
      copy[source * 5] = 255;
      error_count += (memcmp(bytes, copy, size) < 0) != (source * 5 < size);
    }
  printf("%d\n", error_count);
}
