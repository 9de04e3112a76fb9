// stdout: "3 2025-01-02 a#b#\n"
#include <bits/stdc++.h>
using namespace std;

int main() {
  wostringstream wide;
  wide << 42 << L'x';
  tm date{.tm_mday = 2, .tm_year = 125};
  cout << wide.str().size() << ' ' << put_time(&date, "%F") << ' ' << regex_replace("a1b22", regex("[0-9]+"), "#") << '\n';
}
