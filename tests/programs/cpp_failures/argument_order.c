// stdout: *
// contains: right-to-left evaluation
#include <stdio.h>
int count;
int get_next(void) { return count++; }
int main(void) { printf("%d %d\n", get_next(), get_next()); }
