// stdout: "1: 2.50\n"
#include <print>
#include <string>
int main() { std::println("{:d}: {:.2f}", std::string("abc").contains("b"), 2.5); }
