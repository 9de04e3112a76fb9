// GCC does not replace this loop with a formula.
// stdin: "1000000000000000 3"
// time: 50ms
// termination: time_limit
#include <stdio.h>
int main(void) {
  long long left, right, distance = 0;
  scanf("%lld%lld", &left, &right);
  while (distance != left - right && distance != right - left) distance++;
  printf("%lld\n", distance);
}
