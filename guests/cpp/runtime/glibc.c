// Functions in which programs rely on what glibc does, beyond what the standard says.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// rand: the additive generator r[i] = r[i - 3] + r[i - 31].
enum { LONG_LAG = 31, SHORT_LAG = 3, DISCARDED = 310 };
static uint32_t state[LONG_LAG];
static int oldest_index = -1;

static int generate_number(void) {
  uint32_t sum = state[(oldest_index + SHORT_LAG) % LONG_LAG] += state[oldest_index];
  oldest_index = (oldest_index + 1) % LONG_LAG;
  return sum >> 1;
}

static void seed_generator(unsigned seed) {
  state[0] = seed ? seed : 1;
  for (int i = 1; i < LONG_LAG; i++) {
    int64_t word = 16807LL * (int32_t)state[i - 1] % INT32_MAX;
    state[i] = word < 0 ? word + INT32_MAX : word;
  }
  oldest_index = 0;
  for (int i = 0; i < DISCARDED; i++) generate_number();
}

weak long random(void) {
  if (oldest_index < 0) seed_generator(1);
  return generate_number();
}

weak int rand(void) { return random(); }
weak_alias(seed_generator, srand);
weak_alias(seed_generator, srandom);

// qsort: a stable merge sort, which is also right for a comparison that returns only `a > b`.
typedef int Compare(const void *, const void *);

static void copy_item(char *destination, const char *source, size_t size) {
  if (size == 4) __builtin_memcpy(destination, source, 4);
  else if (size == 8) __builtin_memcpy(destination, source, 8);
  else memcpy(destination, source, size);
}

static void merge_sort(char *items, size_t count, size_t size, Compare *compare, char *buffer) {
  if (count < 2) return;
  char *left = items, *middle = items + count / 2 * size, *right = middle, *output = buffer;
  merge_sort(left, count / 2, size, compare, buffer);
  merge_sort(right, count - count / 2, size, compare, buffer);
  for (char *end = items + count * size; left < middle; output += size) {
    if (right == end || compare(left, right) <= 0) copy_item(output, left, size), left += size;
    else copy_item(output, right, size), right += size;
  }
  memcpy(items, buffer, output - buffer);
}

weak void qsort(void *items, size_t count, size_t size, Compare *compare) {
  if (count < 2) return;
  char *buffer = malloc(count * size);
  if (!buffer) abort();
  merge_sort(items, count, size, compare, buffer);
  free(buffer);
}

// gets: C11 removed it, and glibc kept it.
weak char *gets(char *line) {
  char *end = line;
  int next;
  while ((next = getchar()) != EOF && next != '\n') *end++ = next;
  if (next == EOF && end == line) return NULL;
  *end = 0;
  return line;
}
