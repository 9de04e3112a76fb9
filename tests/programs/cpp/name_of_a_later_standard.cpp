// stdout: "3\n"
#include <iostream>
using namespace std;
int ranges = 1, concept = 2;
int main() { cout << ranges + concept << '\n'; }
