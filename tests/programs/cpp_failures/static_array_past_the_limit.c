// memory: 16MiB
// termination: memory_limit
volatile int table[1 << 23];
int main(void) { for (int i = 0; i < 1 << 23; i += 1024) table[i] = 1; }
