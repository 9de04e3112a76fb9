// Reports to the host what it cannot observe.
#pragma once

// The codes of src/sandbox/cause.rs.
#define CAUSE_OUT_OF_MEMORY 'M'
#define CAUSE_OUTPUT_MAY_DIFFER 'D'
#define CAUSE_SLOW_FEATURE 'S'

#ifdef __cplusplus
extern "C"
#endif
// Writes a record of `code` and the name of a `feature` to the cause device.
void __gb_report_cause(char code, const char *feature);
