// stdin: "-12 99999999999999999999 2.5 1e3 word x7:8 ff 5"
// stdout: "9 -12 9223372036854775807 2.5 1000 word x 07:8  | 0xff\n1 5 -1\n4 2 44 4294967295     a ab 4   % 5\n0 2 0.2 -0.000000 1.000 100000000000000000000.000000 1.234568e+04 2.67\n16891734105783285582\n"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  int small, hour, minute, hex, last;
  long large;
  double short_decimal, exponent;
  char word[8], letter, text[80];
  int count = scanf("%d %ld%lf%lf %s %c%d:%d%x", &small, &large, &short_decimal, &exponent, word, &letter, &hour, &minute, &hex);
  printf("%d %d %ld %g %g %s %c %02d:%-3d| %#x\n", count, small, large, short_decimal, exponent, word, letter, hour, minute, hex);
  count = scanf("%I64d", &last);
  printf("%d %d %d\n", count, last, scanf("%d", &last));
  printf("%d %d %hhd %u %5s %.2s %*d %% %lld\n", strlen(word), 2, 300, -1, "a", "abc", -3, 4, 5);
  printf("%.0f %.0f %.1f %f %.3f %f %e %.2Lf\n", 0.5, 1.5, 0.25, -0.0, 0.9996, 1e20, 12345.678, 2.675L);
  unsigned long checksum = 0;
  for (int step = 0; step < 20000; step++) {
    double value = (rand() - RAND_MAX / 2) / (double)(1L << step % 62) / (1 + step % 3);
    snprintf(text, sizeof text, "%.*f", step % 22, value);
    for (char *digit = text; *digit; digit++) checksum = checksum * 31 + *digit;
    checksum += strtod(text, NULL) == value;
  }
  printf("%lu\n", checksum);
}
