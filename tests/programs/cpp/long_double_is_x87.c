// stdout: "1379523054870027057 1 4052555153018976267 0.693147180560\n"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

long double get_random_number(void) {
  long high = rand();
  long low = rand();
  int shift = rand() % 70;
  return ldexpl(high << 32 ^ low, rand() % 3 ? 0 : -shift) * (low & 1 ? 1 : -1);
}

int main(int count, char **arguments) {
  unsigned long checksum = 0;
  for (int step = 0; step < 50000; step++) {
    long double a = get_random_number() / 3, b = step % 7 ? get_random_number() / 7 : a + step % 5;
    long double results[] = {a + b, a - b, a * b, a / b, a < b, a == b};
    for (int i = 0, exponent; i < 6; i++) {
      checksum = checksum * 31 + (unsigned long)ldexpl(fabsl(frexpl(results[i], &exponent)), 64);
      checksum += 2 * exponent + (results[i] < 0);
    }
  }
  printf("%lu %d %.0Lf %.12Lf\n", checksum, count / 10.0L == 0.1L, powl(3, 38 + count), logl(1 + count));
}
