// termination: memory_limit
int table[500000000];
int main(int count, char **words) { return table[count]++ + table[2]; }
