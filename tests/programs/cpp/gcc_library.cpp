// stdout: "five four three two one 3 23 751055783344 op 5 32 48\n"
#include <bits/extc++.h>
#include <ext/rope>
using namespace std;

int main() {
  unordered_set<string> words{"one", "two", "three", "four", "five"};
  for (auto &word : words) cout << word << ' ';
  mt19937 generator(7);
  vector<int> numbers(40);
  iota(numbers.begin(), numbers.end(), 0);
  shuffle(numbers.begin(), numbers.end(), generator);
  sort(numbers.begin(), numbers.end(), [](int a, int b) { return a / 20 < b / 20; });
  cout << numbers[0] << ' ' << numbers[39] << ' ' << uniform_int_distribution<long>(0, 1L << 40)(generator) << ' ';
  __gnu_cxx::crope text("rope");
  __gnu_pbds::priority_queue<int> queue;
  queue.modify(queue.push(1), 5);
  cout << text.substr(1, 2) << ' ' << queue.top() << ' ' << sizeof(string) << ' ' << sizeof(map<int, int>) << '\n';
}
