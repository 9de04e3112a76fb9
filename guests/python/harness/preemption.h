// The interface of preemption.c, for the bytecode loop and fibers.c.
#pragma once

#include <internal/pycore_code.h>

extern int is_preemption_enabled;
_Py_CODEUNIT *run_preemptible_step(_Py_CODEUNIT *ip, PyObject **sp, int opcode);

// Makes running code call the Python `function` after each time slice. NULL disables the calls.
void set_interrupt_handler(PyObject *function);
void begin_time_slice(void);
