// stdout: "3.1415926535897931 1.4142135623730951 1e+18 1.4142135623730951 3 3 2.7182818284590451 0.8414709848078965 0.86231887228768389 0.54630248984379048 -2.677945044588987 0.30469265401539752 3 5 -1 3 3.14159265358979323851 1010 inf\n"
#include <bits/stdc++.h>
using namespace std;

constexpr double VALUES[] = {acos(-1), sqrt(2), pow(10, 18), pow(2, 0.5), log2(8), log10(1000), exp(1), sin(1),
                             cos(100), tan(0.5), atan2(-1, -2), asin(0.3), cbrt(27), hypot(3, 4), ceil(-1.5), round(2.5)};
constexpr long double PI = acosl(-1);
const int BLOCK_SIZE = sqrt(1000000) + log2(1024);
int blocks[BLOCK_SIZE];
const double INFINITE = -log(0);

int main() {
  for (double value : VALUES) printf("%.17g ", value);
  printf("%.20Lf %zu %f\n", PI, size(blocks), INFINITE);
}
