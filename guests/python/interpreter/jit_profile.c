// Records the operands and the successors of each instruction, and selects what to compile.
#include "jit.h"

#include <pycore_opcode_metadata.h>

#define INDEX_BITS 13
#define MAX_REGION_SITES 1500
// A site whose operands changed this often is not specialised.
#define MAX_OPERAND_CHANGES 3

Profile jit_profile;
uint32_t jit_site_count;
int jit_profile_has_changed;
// An open-addressing table from an instruction's address to its site's index plus 1.
static uint16_t site_index[1 << INDEX_BITS];

static uint16_t *find_index_slot(_Py_CODEUNIT *ip) {
    for (uint32_t i = (uintptr_t)ip * 2654435761u >> (32 - INDEX_BITS);; i++) {
        uint16_t *slot = &site_index[i % (1 << INDEX_BITS)];
        if (!*slot || jit_profile.sites[*slot - 1].ip == ip) {
            return slot;
        }
    }
}

Site *jit_find_site(_Py_CODEUNIT *ip) {
    uint16_t index = *find_index_slot(ip);
    return index ? &jit_profile.sites[index - 1] : NULL;
}

void jit_clear_profile(void) {
    memset(site_index, 0, sizeof site_index);
    jit_site_count = 0;
}

static Site *add_site(_Py_CODEUNIT *ip, PyObject **sp) {
    if (jit_site_count == MAX_SITES) {
        jit_clear_profile();
    }
    Site *site = &jit_profile.sites[jit_site_count++];
    // Compiled code contains the addresses of the code object and its constants, so they must never
    // be reused.
    PyCodeObject *code = (PyCodeObject *)Py_NewRef(CODE);
    *site = (Site){.ip = ip, .code = code, .depth = sp - FRAME->localsplus};
    *find_index_slot(ip) = jit_site_count;
    for (site->arg = ip->op.arg; ip->op.code == EXTENDED_ARG;) {
        site->arg = site->arg << 8 | (++ip)->op.arg;
    }
    site->instruction = ip;
    site->opcode = _PyOpcode_Deopt[ip->op.code];
    site->next = ip + 1 + _PyOpcode_Caches[site->opcode];
    jit_profile_has_changed = 1;
    return site;
}

static void add_bits(uint32_t *set, uint32_t bits) {
    jit_profile_has_changed |= (*set & bits) != bits;
    *set |= bits;
}

static void record_operands(Site *site, PyObject **sp) {
    int operand_count = site->depth - site->code->co_nlocalsplus;
    for (int i = 0; i < 2 && i < operand_count; i++) {
        add_bits(&site->kinds[i], jit_get_kind(sp[-1 - i]));
    }
    add_bits(&site->result_kinds, jit_get_third_kinds(site, sp));
    uint32_t operands[4] = {0};
    if (site->operand_change_count <= MAX_OPERAND_CHANGES) {
        jit_read_operands(site, sp, operands);
    }
    if (memcmp(operands, site->operands, sizeof operands)) {
        site->operand_change_count += site->operands[0] != 0;
        memcpy(site->operands, operands, sizeof operands);
        jit_profile_has_changed = 1;
    }
}

static void record_successor(Site *site, _Py_CODEUNIT *ip) {
    for (int i = 0; i < MAX_SUCCESSORS && site->successors[i] != ip; i++) {
        if (!site->successors[i]) {
            site->successors[i] = ip;
            jit_profile_has_changed = 1;
            return;
        }
    }
}

// Runs and records the instruction at `ip`. `is_entry` says whether that is an entry point, and is
// updated for the instruction that is returned.
_Py_CODEUNIT *jit_profile_step(_Py_CODEUNIT *ip, PyObject **sp, int *is_entry) {
    Site *site = jit_find_site(ip);
    site = site ? site : add_site(ip, sp);
    site->flags |= SITE_IS_RECENT | (*is_entry ? SITE_IS_ENTRY : 0);
    record_operands(site, sp);
    *is_entry = site->opcode == JUMP_BACKWARD ||
                (site->opcode == RESUME && site->arg == RESUME_AT_FUNC_START);
    if (site->opcode == YIELD_VALUE && site->operands[0] && jit_try_reduce_item(sp[-1])) {
        Py_SETREF(sp[-1], Py_None);
        record_successor(site, site->next);
        return site->next;
    }
    _Py_CODEUNIT *next = jit_step(ip, sp, ip->op.code);
    // A nested call may have cleared the profile.
    if (next && FRAME->owner != FRAME_OWNED_BY_CSTACK && (site = jit_find_site(ip))) {
        record_successor(site, next);
        if (site->opcode == BINARY_OP && next == site->next) {
            add_bits(&site->result_kinds, jit_get_kind(_PyEval_StackPointer[-1]));
        }
    }
    return next;
}

// Returns the site of the successor `index`. The one at MAX_SUCCESSORS is the next instruction
// after a call, which the callee's returns may not have listed.
static Site *get_successor(Site *site, int index) {
    _Py_CODEUNIT *ip = index < MAX_SUCCESSORS ? site->successors[index]
                       : site->opcode == CALL ? site->next
                                              : NULL;
    return ip ? jit_find_site(ip) : NULL;
}

// Marks the sites that are reachable from a recent entry. Returns their count, or 0 if compiling
// them would gain nothing.
uint32_t jit_select_region(void) {
    static uint16_t queue[MAX_SITES];
    const uint32_t seed_flags = SITE_IS_ENTRY | SITE_IS_RECENT;
    uint32_t count = 0;
    for (uint32_t i = 0; i < jit_site_count; i++) {
        // Operands that change only between profiles, as when a global is added, stay specialised.
        uint16_t *change_count = &jit_profile.sites[i].operand_change_count;
        *change_count = *change_count > MAX_OPERAND_CHANGES ? *change_count : 0;
        uint32_t *flags = &jit_profile.sites[i].flags;
        *flags &= ~SITE_IS_IN_REGION;
        if ((*flags & seed_flags) == seed_flags) {
            jit_profile_has_changed |= !(*flags & SITE_IS_COMPILED_ENTRY) &&
                                       !jit_profile.sites[i].failed_entry_count;
            *flags |= SITE_IS_IN_REGION;
            queue[count++] = i;
        }
    }
    for (uint32_t head = 0; head < count; head++) {
        for (int i = 0; i <= MAX_SUCCESSORS; i++) {
            Site *successor = get_successor(&jit_profile.sites[queue[head]], i);
            if (successor && !(successor->flags & SITE_IS_IN_REGION)) {
                successor->flags |= SITE_IS_IN_REGION;
                queue[count++] = successor - jit_profile.sites;
            }
        }
    }
    if (count > MAX_REGION_SITES) {
        jit_clear_profile();
        return 0;
    }
    return jit_profile_has_changed ? count : 0;
}
