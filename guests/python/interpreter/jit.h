// The guest's half of the JIT compiler: it profiles hot code, asks the host to compile the profile
// (src/language/python/jit), and runs the result. All interpreter state stays in CPython's frames,
// so compiled code can return to the interpreter before any instruction.
#pragma once

#include "loop.h"

// The kinds of value that the profile distinguishes. A site has a set of them for each operand.
enum {
    KIND_SMALL_INT = 1 << 0,    // from 0 to 2**30 - 1
    KIND_WIDE_INT = 1 << 1,     // from 2**30 to 2**53 - 1
    KIND_NEGATIVE_INT = 1 << 2, // above -2**53
    KIND_FLOAT = 1 << 3,
    KIND_BOOL = 1 << 4,
    KIND_NONE = 1 << 5,
    KIND_ASCII_STRING = 1 << 6,
    KIND_LIST = 1 << 7,
    KIND_TUPLE = 1 << 8,
    KIND_RANGE_ITERATOR = 1 << 9,
    KIND_LIST_ITERATOR = 1 << 10,
    KIND_TUPLE_ITERATOR = 1 << 11,
    KIND_STRING_ITERATOR = 1 << 12,
    KIND_GENERATOR = 1 << 13,
    KIND_INSTANCE = 1 << 14, // of a class that Python code defines
    KIND_OTHER = 1 << 15,
    KIND_HUGE_INT = 1 << 16, // of magnitude from 2**53 to 2**63 - 1
    KIND_DICT = 1 << 17,
    KIND_SET = 1 << 18,
    KIND_ABSENT = 1 << 19,  // an unbound variable, or a missing key
    KIND_UNKNOWN = 1 << 20, // the result of a lookup that needs CPython
};

// `operands[0]` of a CALL site.
enum {
    CALL_KIND_ANY,
    CALL_KIND_FUNCTION,
    CALL_KIND_NATIVE,
    CALL_KIND_LEN,
    CALL_KIND_MIN,
    CALL_KIND_MAX,
    CALL_KIND_ABS,
    CALL_KIND_APPEND,
    CALL_KIND_INT_OF_DIGIT,
    CALL_KIND_INT_OF_NUMBER,
    CALL_KIND_ORD,
    CALL_KIND_STR_OF_INT,
    CALL_KIND_ITERATED_RANGE,
    CALL_KIND_DICT_GET,
    CALL_KIND_DIRECT,
    // These call a function of jit_builtins.c.
    CALL_KIND_SUM_OF_ITEMS,
    CALL_KIND_SUM_OF_DIGITS,
    CALL_KIND_EXTREME_OF_ITEMS,
    CALL_KIND_SORTED,
    CALL_KIND_ZIP,
    CALL_KIND_ENUMERATE,
    CALL_KIND_MAP,
};

// How compiled code identifies a callable that is written in C, and what it passes as `self`.
enum {
    CALLEE_FUNCTION,   // by its address; its `m_self`
    CALLEE_BOUND,      // by its PyMethodDef; its `m_self`
    CALLEE_DESCRIPTOR, // by its address; the receiver
    CALLEE_OBJECT,     // by its address; the callable
};

// The parameters of a C function after `self`.
enum { PARAMETERS_OBJECT, PARAMETERS_ARRAY, PARAMETERS_ARRAY_AND_KEYWORDS };

enum {
    // The site follows a tick, where the interpreter can enter compiled code.
    SITE_IS_ENTRY = 1 << 0,
    SITE_IS_IN_REGION = 1 << 1,
    // The site ran since the last compilation.
    SITE_IS_RECENT = 1 << 2,
    SITE_IS_COMPILED_ENTRY = 1 << 3,
};

#define MAX_SITES 4096
#define MAX_SUCCESSORS 4

// The profile of one instruction. src/language/python/jit/profile.rs reads these fields in order.
typedef struct {
    // The address of the instruction's first EXTENDED_ARG prefix, of its opcode, and of the next
    // instruction.
    _Py_CODEUNIT *ip, *instruction, *next;
    PyCodeObject *code;
    uint32_t opcode, arg;
    // The number of slots of `localsplus` that are in use before the instruction.
    uint32_t depth;
    // The kinds of the top two operands, top first, and of a third value: see jit_operands.c.
    uint32_t kinds[2], result_kinds;
    // What the instruction's caches or constants held: see jit_operands.c. Zero if unspecialised.
    uint32_t operands[4];
    _Py_CODEUNIT *successors[MAX_SUCCESSORS];
    uint32_t flags;
    uint16_t operand_change_count;
    // How often in a row compiled code has exited at this entry without running an instruction.
    uint16_t failed_entry_count;
} Site;

#define LAYOUT_WORDS 160

// The input of the host's compiler.
typedef struct {
    uint32_t layout[LAYOUT_WORDS];
    Site sites[MAX_SITES];
} Profile;

#define MAX_EXIT_VALUES 16

// The operands that compiled code held in registers when it exited. Each has two bits of `tags`.
// `count` is 0 at any other time.
typedef struct {
    int64_t values[MAX_EXIT_VALUES];
    uint32_t tags, count;
} ExitState;

enum { TAG_OWNED, TAG_BORROWED, TAG_INT, TAG_FLOAT };

enum { REDUCTION_NONE, REDUCTION_SUM, REDUCTION_ANY, REDUCTION_ALL };

// The innermost call of `sum`, `any` or `all` that is waiting for an item from a generator.
typedef struct {
    void *generator_frame;
    int kind;
    int64_t total;
} Reduction;

// jit_lookups.c. These return the address of a dictionary's value or of a set's key, or else:
enum { LOOKUP_MISSING, LOOKUP_UNKNOWN };
uintptr_t jit_find_key(PyObject *table, PyObject *key);
uintptr_t jit_find_int(PyObject *table, int64_t key);

// jit_builtins.c. The number of items that the last replacement of a builtin processed.
extern uint32_t jit_item_count;
// Returns the CALL_KIND of the builtin `name`, and sets `function` if it has a replacement.
int jit_select_replacement(const char *name, PyObject **args, int count, void **function);

// jit_operands.c
uint32_t jit_get_kind(PyObject *value);
uint32_t jit_get_third_kinds(Site *site, PyObject **sp);
void jit_read_operands(Site *site, PyObject **sp, uint32_t *operands);

// jit_reductions.c
extern Reduction jit_reduction;
void jit_find_reductions(void);
void jit_install_reductions(void);
// Returns whether `jit_reduction` has accounted for `item` and needs the next one.
int jit_try_reduce_item(PyObject *item);

// jit_profile.c
extern Profile jit_profile;
extern uint32_t jit_site_count;
extern int jit_profile_has_changed;
Site *jit_find_site(_Py_CODEUNIT *ip);
_Py_CODEUNIT *jit_profile_step(_Py_CODEUNIT *ip, PyObject **sp, int *is_entry);
uint32_t jit_select_region(void);
void jit_clear_profile(void);

// jit_runtime.c
extern int jit_is_out_of_memory;
// The executions of each price in src/language/python/jit/prices.rs, if they are counted.
#define MAX_PRICES 96
extern uint64_t jit_price_counts[MAX_PRICES];
int jit_prepare_runtime(int counts_prices);
void jit_restore_operands(PyObject **sp);
_Py_CODEUNIT *jit_step(_Py_CODEUNIT *ip, PyObject **sp, int opcode);
