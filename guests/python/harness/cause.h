// Reports the cause of a failure to the host. src/sandbox/cause.rs parses the records.
#pragma once

// A record is one of these codes, followed by the name of the feature if the code has one.
#define CAUSE_OUT_OF_MEMORY "M"
#define CAUSE_MISSING_FEATURE "U"
#define CAUSE_SLOW_FEATURE "S"

#ifdef __cplusplus
extern "C"
#endif
void write_cause(const char *record);
