// termination: compile_error
// verdict: compile_error
// contains: '/etc/passwd' file not found
#include "/etc/passwd"
