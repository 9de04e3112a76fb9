// time: 50ms
// termination: time_limit
int main() { for (unsigned i = 0; i != 1; i += 2) {} }
