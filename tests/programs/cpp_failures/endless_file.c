// termination: compile_error
// verdict: compile_error
#include "/dev/urandom"
