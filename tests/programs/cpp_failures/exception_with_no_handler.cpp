// termination: trapped
// verdict: runtime_error
// contains: an instance of 'std::logic_error'
// contains: what():  the reason
#include <stdexcept>
int main() { try { throw std::logic_error("the reason"); } catch (int) {} }
