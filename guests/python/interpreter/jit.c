// Decides when to profile, when to compile, and when to run compiled code. Every decision depends
// only on counts of instructions, so fuel and results are deterministic.
#include "jit.h"

#include "harness.h"

// A tick is a backward jump or a call in the interpreter, which takes about 0.1 µs.
#define INITIAL_THRESHOLD_TICKS 150000
// This lets a short program spend nearly all of its fuel in compiled code.
#define CALIBRATION_THRESHOLD_TICKS 5000
// The ticks that take as long as compiling one site.
#define TICKS_PER_COMPILED_SITE 600
#define TICKS_PER_EXIT 4
#define MAX_FAILED_ENTRIES 64
#define MAX_SAMPLING_INTERVAL_TICKS 1021
#define PROFILE_STEPS 6000
#define EAGER_PROFILE_STEPS 400
// Compiled code adds native frames to each level of a recursion through C.
#define MAX_NESTING 200

enum { MODE_OFF, MODE_ON, MODE_EAGER, MODE_COUNT };

// Compiled code returns one of these in bits 48 and up, the depth in bits 32 to 47, and `ip`.
enum { EXIT_RESUME, EXIT_RAISE, EXIT_AFTER_CALL, EXIT_AFTER_STEP, EXIT_UNLINKED };

#define HOST_IMPORT(name) __attribute__((import_module("gradebox"), import_name(#name)))
HOST_IMPORT(get_jit_mode) int get_jit_mode(void);
// Compiles `profile`, and replaces `function` in the function table. Returns 0 if the host's
// budget does not allow that yet.
HOST_IMPORT(jit_compile) int jit_compile(const Profile *profile, size_t bytes, void *function);

// This runs only if the guest's memory has been copied to a new instance, which has a new table.
static uint64_t region_placeholder(uint32_t site_index) {
    return (uint64_t)EXIT_UNLINKED << 48 | (uintptr_t)jit_profile.sites[site_index].ip;
}
static uint64_t (*volatile region_function)(uint32_t) = region_placeholder;

int jit_countdown = INT_MAX;
static int mode, sampling_interval, remaining_profile_steps, nesting;
static int64_t interpreted_ticks, threshold_ticks;

void prepare_jit(void) { jit_find_reductions(); }

void start_jit(void) {
    if ((mode = get_jit_mode()) != MODE_OFF) {
        jit_install_reductions();
    }
    threshold_ticks = mode == MODE_EAGER   ? 1
                      : mode == MODE_COUNT ? CALIBRATION_THRESHOLD_TICKS
                                           : INITIAL_THRESHOLD_TICKS;
    jit_countdown = sampling_interval = mode == MODE_OFF ? INT_MAX : threshold_ticks;
}

void finish_jit(void) {
    for (int i = 0; mode == MODE_COUNT && i < MAX_PRICES; i++) {
        fprintf(stderr, "%s%llu", i ? " " : "\n", (unsigned long long)jit_price_counts[i]);
    }
}

static void compile_region(void) {
    // An unproductive profile, as of code that is spread thinly, is repeated ever more rarely.
    threshold_ticks += threshold_ticks / (mode == MODE_EAGER ? 8 : 3) + 1;
    uint32_t site_count = jit_select_region();
    if (!site_count) {
        return;
    }
    size_t bytes = offsetof(Profile, sites) + jit_site_count * sizeof(Site);
    if (jit_prepare_runtime(mode == MODE_COUNT) < 0 ||
        !jit_compile(&jit_profile, bytes, region_function)) {
        return;
    }
    jit_profile_has_changed = 0;
    for (Site *site = jit_profile.sites; site < jit_profile.sites + jit_site_count; site++) {
        const uint32_t required = SITE_IS_ENTRY | SITE_IS_IN_REGION;
        site->failed_entry_count = 0;
        site->flags &= ~(SITE_IS_RECENT | SITE_IS_COMPILED_ENTRY);
        site->flags |= (site->flags & required) == required ? SITE_IS_COMPILED_ENTRY : 0;
    }
    if (mode != MODE_EAGER) {
        threshold_ticks = Py_MAX(threshold_ticks, (int64_t)site_count * TICKS_PER_COMPILED_SITE);
    }
}

static OUT_OF_LINE _Py_CODEUNIT *handle_exit(Site *entry, uint64_t exit) {
    _Py_CODEUNIT *ip = (_Py_CODEUNIT *)(uint32_t)exit;
    int reason = exit >> 48;
    interpreted_ticks += TICKS_PER_EXIT;
    if (reason == EXIT_UNLINKED) {
        jit_clear_profile();
    }
    if (reason >= EXIT_AFTER_STEP) {
        return ip;
    }
    // The count restarts at each exit from another instruction, and at each compilation.
    entry->failed_entry_count = ip == entry->ip && !THREAD->eval_breaker
                                    ? entry->failed_entry_count + 1
                                    : 0;
    if (entry->failed_entry_count == MAX_FAILED_ENTRIES) {
        entry->flags &= ~SITE_IS_COMPILED_ENTRY;
    }
    PyObject **sp = _PyEval_StackPointer = FRAME->localsplus + (uint16_t)(exit >> 32);
    jit_restore_operands(sp);
    // CPython handles signals and collects garbage after each call of a function in C.
    if (reason == EXIT_AFTER_CALL &&
        (!(THREAD->eval_breaker & _PY_EVAL_EVENTS_MASK) || _Py_HandlePending(THREAD) == 0)) {
        _PyEval_StackPointer = sp;
        return ip + 1 + INLINE_CACHE_ENTRIES_CALL;
    }
    return reason == EXIT_RESUME ? ip : jit_step(ip, sp, _PyEval_RAISE);
}

_Py_FAST _Py_CODEUNIT *run_region(Site *entry) {
    entry->flags |= SITE_IS_RECENT;
    // Python code that the region calls through C looks for its own entry at its first tick.
    jit_countdown = sampling_interval = 1;
    nesting++;
    uint64_t exit = region_function(entry - jit_profile.sites);
    nesting--;
    jit_countdown = sampling_interval = 1;
    int has_returned_to_c = FRAME->owner == FRAME_OWNED_BY_CSTACK;
    return has_returned_to_c ? (_Py_CODEUNIT *)(uint32_t)exit : handle_exit(entry, exit);
}

// A tool of sys.monitoring can instrument single code objects without setting the eval breaker, and
// tracemalloc would miss the allocations of compiled code.
_Py_FAST int is_observed(void) {
    uintptr_t *names = (uintptr_t *)INTERPRETER->monitoring_tool_names;
    return names[0] | names[1] | names[2] | names[3] | names[4] | names[5] |
           _PyRuntime.tracemalloc.config.tracing;
}

// Tracing, thread switches and pending work all set the eval breaker, and need the interpreter.
_Py_FAST int can_leave_interpreter(void) {
    return !(THREAD->eval_breaker | jit_is_out_of_memory | is_observed()) && nesting < MAX_NESTING;
}

_Py_FAST Site *find_compiled_entry(_Py_CODEUNIT *ip) {
    Site *site = jit_find_site(ip);
    return site && site->flags & SITE_IS_COMPILED_ENTRY ? site : NULL;
}

// Profiles the instructions from `ip` that are not compiled, and compiles after the last step.
static OUT_OF_LINE _Py_CODEUNIT *run_profile(_Py_CODEUNIT *ip) {
    int is_entry = 1;
    while (ip && remaining_profile_steps && FRAME->owner != FRAME_OWNED_BY_CSTACK &&
           can_leave_interpreter()) {
        Site *entry = is_entry ? find_compiled_entry(ip) : NULL;
        if (entry) {
            ip = run_region(entry);
            is_entry = 0;
            continue;
        }
        int is_last_step = --remaining_profile_steps == 0;
        jit_countdown = sampling_interval = 1;
        nesting++;
        ip = jit_profile_step(ip, _PyEval_StackPointer, &is_entry);
        nesting--;
        if (is_last_step) {
            compile_region();
        }
    }
    return ip;
}

// Continues from `ip`, which follows a tick. Returns as _PyEval_Step does.
OUT_OF_LINE _Py_CODEUNIT *jit_run(_Py_CODEUNIT *ip, PyObject **sp) {
    _PyEval_StackPointer = sp;
    if (mode == MODE_OFF) {
        jit_countdown = INT_MAX;
        return ip;
    }
    if (UNLIKELY(interpreted_ticks >= threshold_ticks) && !remaining_profile_steps) {
        interpreted_ticks = 0;
        remaining_profile_steps = mode == MODE_EAGER ? EAGER_PROFILE_STEPS : PROFILE_STEPS;
    }
    if (can_leave_interpreter()) {
        if (UNLIKELY(remaining_profile_steps)) {
            return run_profile(ip);
        }
        Site *entry = find_compiled_entry(ip);
        if (LIKELY(entry)) {
            return run_region(entry);
        }
    }
    interpreted_ticks += sampling_interval;
    sampling_interval = Py_MIN(2 * (int64_t)sampling_interval + 1, MAX_SAMPLING_INTERVAL_TICKS);
    jit_countdown = sampling_interval;
    return ip;
}
