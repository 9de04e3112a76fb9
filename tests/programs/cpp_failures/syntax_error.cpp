// termination: compile_error
// contains: solution.cpp:4:23: error: use of undeclared identifier 'missing'
// contains: long a = missing;
int main() { long a = missing; }
