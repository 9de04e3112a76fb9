// stdout: "0\n"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_COUNT = 500 };
unsigned char *blocks[BLOCK_COUNT];
size_t sizes[BLOCK_COUNT];

int count_differences(const unsigned char *bytes, size_t size, unsigned char expected) {
  int count = 0;
  for (size_t i = 0; i < size; i++) count += bytes[i] != expected;
  return count;
}

int main(void) {
  int error_count = 0;
  for (int step = 0; step < 40000; step++) {
    int index = rand() % BLOCK_COUNT, kind = rand() % 4;
    size_t size = 1 + rand() % (1 << rand() % (step % 50 ? 13 : 21));
    if (kind == 0) {
      blocks[index] = realloc(blocks[index], size);
      error_count += count_differences(blocks[index], size < sizes[index] ? size : sizes[index], index);
    } else {
      error_count += count_differences(blocks[index], sizes[index], index);
      free(blocks[index]);
      blocks[index] = kind == 1 ? malloc(size) : kind == 2 ? calloc(size, 1) : aligned_alloc(256, size);
      if (kind == 2) error_count += count_differences(blocks[index], size, 0);
      error_count += (uintptr_t)blocks[index] % (kind == 3 ? 256 : 16) != 0;
    }
    memset(blocks[index], index, sizes[index] = size);
  }
  printf("%d\n", error_count);
}
