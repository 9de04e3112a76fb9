// termination: memory_limit
int table[100000][100000];
int main(int count, char **) { return table[count][0]++ + table[2][0]; }
