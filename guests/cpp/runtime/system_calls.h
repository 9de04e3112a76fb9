// What the files that implement system calls share.
#pragma once

#define NANOSECONDS_PER_SECOND 1000000000

// Performs the system call `number`. Returns -ENOSYS if it is not a supported call for files.
long __gb_call_file_system(long number, long a, long b, long c, long d);
