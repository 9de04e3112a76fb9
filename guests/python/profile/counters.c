// Replaces LLVM's profile runtime, which Zig does not include, in the build that train.py runs.
// When a mode ends, it writes the counters to /counters, one line for each function.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNCOUNTED __attribute__((no_profile_instrument_function))
#define MAX_TARGETS 8

typedef struct {
    uint32_t function[MAX_TARGETS];
    uint64_t count[MAX_TARGETS];
} CallSite;

// LLVM 20's __llvm_profile_data.
typedef struct {
    uint64_t name_hash, shape_hash;
    int32_t counters_offset, bitmap_offset;
    uint32_t function;
    CallSite *sites;
    uint32_t counter_count;
    uint16_t site_counts[3];
    uint32_t bitmap_bytes;
} Function;

int __llvm_profile_runtime;
extern Function __start___llvm_prf_data[], __stop___llvm_prf_data[];
extern char __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];
extern char __start___llvm_prf_names[], __stop___llvm_prf_names[];
static int is_counting;

UNCOUNTED void __llvm_profile_instrument_memop(uint64_t size, Function *caller, uint32_t index) {}

UNCOUNTED void __llvm_profile_instrument_target(uint64_t target, Function *caller, uint32_t index) {
    if (!is_counting) {
        return;
    }
    CallSite *site = &caller->sites[index];
    int rarest = 0;
    for (int i = 0; i < MAX_TARGETS; i++) {
        if (site->function[i] == target) {
            site->count[i]++;
            return;
        }
        rarest = site->count[i] < site->count[rarest] ? i : rarest;
    }
    site->function[rarest] = target;
    site->count[rarest] = 1;
}

UNCOUNTED static void write_counters(void) {
    FILE *out = fopen("/names", "w");
    fwrite(__start___llvm_prf_names, __stop___llvm_prf_names - __start___llvm_prf_names, 1, out);
    fclose(out);
    out = fopen("/counters", "w");
    for (Function *f = __start___llvm_prf_data; f < __stop___llvm_prf_data; f++) {
        fprintf(out, "%llu %llu %u %u;", f->name_hash, f->shape_hash, f->function,
                f->site_counts[1]);
        for (uint32_t i = 0; i < f->counter_count; i++) {
            fprintf(out, " %llu", ((uint64_t *)((char *)f + f->counters_offset))[i]);
        }
        for (CallSite *site = f->sites; site < f->sites + f->site_counts[0]; site++) {
            fputc(';', out);
            for (int i = 0; i < MAX_TARGETS && site->count[i]; i++) {
                fprintf(out, " %u %llu", site->function[i], site->count[i]);
            }
        }
        fputc('\n', out);
    }
    fclose(out);
}

void __real_freeze_objects(void);
int __real_finalize_run(int status);
int __real_compile_program(const char *name);

// Start-up happens once, before the snapshot, so it is not counted.
UNCOUNTED void __wrap_freeze_objects(void) {
    __real_freeze_objects();
    for (Function *f = __start___llvm_prf_data; f < __stop___llvm_prf_data; f++) {
        f->sites = calloc(f->site_counts[0], sizeof(CallSite));
    }
    memset(__start___llvm_prf_cnts, 0, __stop___llvm_prf_cnts - __start___llvm_prf_cnts);
    is_counting = 1;
}

UNCOUNTED int __wrap_finalize_run(int status) {
    status = __real_finalize_run(status);
    write_counters();
    return status;
}

UNCOUNTED int __wrap_compile_program(const char *name) {
    int status = __real_compile_program(name);
    write_counters();
    return status;
}
