// termination: trapped
// verdict: runtime_error
// contains: out_of_range
#include <vector>
int main() { return std::vector<int>().at(3); }
