// termination: trapped
// verdict: unsupported
// contains: threads
#include <thread>
int main() { std::thread([] {}).join(); }
