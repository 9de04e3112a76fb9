// memory: 16MiB
// termination: memory_limit
#include <vector>
std::vector<int> numbers;
int main() { numbers.resize(100000000); }
