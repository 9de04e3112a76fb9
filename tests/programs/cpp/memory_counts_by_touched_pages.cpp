// The vector's earlier buffers are released, and half of its last one is untouched.
// memory: 76MiB
// stdout: "16777216 0\n"
#include <cstdio>
#include <cstdlib>
#include <vector>

volatile char table[100 << 20];

int main() {
  volatile char *block = static_cast<char *>(std::calloc(500 << 20, 1));
  block[400 << 20] = table[50 << 20] = 1;
  std::vector<int> numbers;
  for (int i = 0; i < 1 << 24; i++) numbers.push_back(i);
  std::printf("%zu %d\n", numbers.size(), block[0]);
}
