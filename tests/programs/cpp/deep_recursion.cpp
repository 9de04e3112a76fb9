// stdout: "2000000\n"
// memory: 192MiB
#include <cstdio>

int depth(int n) {
  volatile char frame[64];
  frame[n % 64] = 1;
  return n ? depth(n - 1) + frame[n % 64] : 0;
}

int main() { std::printf("%d\n", depth(2000000)); }
