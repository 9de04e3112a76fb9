// stdout: "12 34 6 1 0\n"
#include <bits/stdc++.h>
namespace fs = std::filesystem;

int main() {
  fs::create_directory("data");
  std::ofstream("data/old.txt") << "12 ";
  std::ofstream("data/old.txt", std::ios::app) << "34\n";
  fs::rename("data/old.txt", "data/input.txt");
  freopen("data/input.txt", "r", stdin);
  int first, second;
  std::cin >> first >> second;
  std::cout << first << ' ' << second << ' ' << fs::file_size("data/input.txt") << ' '
            << std::distance(fs::directory_iterator("data"), {}) << ' ' << fs::exists("data/old.txt") << '\n';
}
