// The functions that compiled code calls, and the addresses and offsets that it uses.
#include "harness.h"
#include "jit_objects.h"
#include "preemption.h"
#include "surcharge.h"

// Compiled code cannot raise while it boxes a number, so it then takes blocks from this reserve
// until its next backward jump or call, where the interpreter takes over and raises MemoryError.
#define RESERVED_BLOCKS 512
#define RESERVED_BLOCK_BYTES 24

// Compiled code simulates a direct-mapped cache of this many pages: see cache_model.rs.
#define CACHED_PAGES 2048

int jit_is_out_of_memory;
uint64_t jit_price_counts[MAX_PRICES];
static uint32_t cached_pages[CACHED_PAGES];
static ExitState exit_state;
static void *reserved_blocks[RESERVED_BLOCKS];
static int reserved_block_count;

// Sets no exception, because one may be pending while the operands are restored.
static OUT_OF_LINE PyObject *allocate_number(PyTypeObject *type, size_t bytes) {
    void *block = PyObject_Malloc(bytes);
    if (!block) {
        if (!reserved_block_count) {
            __builtin_trap();
        }
        jit_is_out_of_memory = 1;
        _Py_set_eval_breaker_bit(THREAD, _PY_CALLS_TO_DO_BIT);
        block = reserved_blocks[--reserved_block_count];
    }
    return PyObject_Init(block, type);
}

static OUT_OF_LINE PyObject *box_int_slowly(int64_t value) {
    int has_one_digit = value >= -(int64_t)PyLong_MASK && value <= PyLong_MASK;
    size_t bytes = has_one_digit ? sizeof(PyLongObject) : RESERVED_BLOCK_BYTES;
    PyObject *result = allocate_number(&PyLong_Type, bytes);
    _PyLongValue *number = &((PyLongObject *)result)->long_value;
    int count = 0;
    for (uint64_t rest = value < 0 ? -(uint64_t)value : value; rest; rest >>= PyLong_SHIFT) {
        number->ob_digit[count++] = rest & PyLong_MASK;
    }
    number->lv_tag = count << NON_SIZE_BITS | (value < 0 ? SIGN_NEGATIVE : 0);
    return result;
}

_Py_FAST PyObject *box_int(int64_t value) {
    PyObject *result = _PyFast_TryInt(value);
    return LIKELY(result) ? result : box_int_slowly(value);
}

_Py_FAST PyObject *box_float(double value) {
    PyObject *result = _PyFast_TryFloat(value);
    if (UNLIKELY(!result)) {
        result = allocate_number(&PyFloat_Type, sizeof(PyFloatObject));
        ((PyFloatObject *)result)->ob_fval = value;
    }
    return result;
}

static void store_int(PyObject **slot, int64_t value) {
    PyObject *old = *slot;
    *slot = box_int(value);
    if (old) {
        release_object(old);
    }
}

static void store_float(PyObject **slot, double value) {
    PyObject *old = *slot;
    *slot = box_float(value);
    if (old) {
        release_object(old);
    }
}

void jit_restore_operands(PyObject **sp) {
    ExitState *state = &exit_state;
    for (uint32_t i = 0; i < state->count; i++) {
        int64_t value = state->values[i];
        PyObject *object = (PyObject *)(uintptr_t)value;
        double number;
        memcpy(&number, &value, sizeof number);
        int tag = state->tags >> 2 * i & 3;
        (sp - state->count)[i] = tag == TAG_OWNED      ? object
                                 : tag == TAG_BORROWED ? Py_NewRef(object)
                                 : tag == TAG_INT      ? box_int(value)
                                                       : box_float(number);
    }
    state->count = 0;
}

_Py_CODEUNIT *jit_step(_Py_CODEUNIT *ip, PyObject **sp, int opcode) {
    return UNLIKELY(is_preemption_enabled) ? run_preemptible_step(ip, sp, opcode)
                                           : _PyEval_Step(ip, sp, opcode, ip->op.arg);
}

static _Py_CODEUNIT *run_step(_Py_CODEUNIT *ip, PyObject **sp) {
    return jit_step(ip, sp, ip->op.code);
}

// Handles the end of `iterator`, whose tp_iternext has returned NULL. Returns 0 after an error, or 1
// after it has released `iterator`.
static uintptr_t end_iteration(PyObject *iterator) {
    if (THREAD->current_exception && loop_clear_stop_iteration(FRAME) < 0) {
        return 0;
    }
    release_object(iterator);
    return 1;
}

// Returns the next item of `iterator`, or else as end_iteration does.
static uintptr_t get_next(PyObject *iterator) {
    PyObject *item = Py_TYPE(iterator)->tp_iternext(iterator);
    return LIKELY(item) ? (uintptr_t)item : end_iteration(iterator);
}

// Releases the `iterator` of a range or a sequence, which has no more items.
static void release_iterator(PyObject *iterator) {
    if (Py_REFCNT(iterator) > 1) {
        get_next(iterator);
    } else {
        jit_deallocate(iterator, 0);
    }
}

static PyObject *get_iterator(PyObject *iterable) {
    PyObject *iterator = create_iterator(iterable);
    release_object(iterable);
    return iterator;
}

// Steals `item`.
static int add_to_set(PyObject *set, PyObject *item) {
    int status = PySet_Add(set, item);
    release_object(item);
    return status;
}

// `iter(range(start, stop, step))`. All are of magnitude below 2**60, and `step` is not 0.
static PyObject *create_range_iterator(int64_t start, int64_t stop, int64_t step) {
    _PyRangeIterObject *iterator = allocate_block(sizeof *iterator);
    if (UNLIKELY(!iterator)) {
        return PyErr_NoMemory();
    }
    int64_t distance = step > 0 ? stop - start : start - stop, stride = step > 0 ? step : -step;
    iterator->ob_base = (PyObject){.ob_refcnt = 1, .ob_type = &PyRangeIter_Type};
    iterator->start = start;
    iterator->step = step;
    iterator->len = distance <= 0 ? 0 : stride == 1 ? distance : (distance - 1) / stride + 1;
    return (PyObject *)iterator;
}

#define FRAME_OFFSET(field) offsetof(_PyInterpreterFrame, field)

// src/language/python/jit/profile.rs has the same names, in the same order.
#define LAYOUT(X)                                                                                  \
    X(box_int, box_int)                                                                            \
    X(box_float, box_float)                                                                        \
    X(store_int, store_int)                                                                        \
    X(store_float, store_float)                                                                    \
    X(deallocate, jit_deallocate)                                                                  \
    X(step, run_step)                                                                              \
    X(binary_op, loop_binary_op)                                                                   \
    X(compare, loop_compare)                                                                       \
    X(equal_strings, are_equal_strings)                                                            \
    X(get_item, loop_get_item)                                                                     \
    X(get_slice, loop_get_slice)                                                                   \
    X(set_item, loop_set_item)                                                                     \
    X(contains, loop_contains)                                                                     \
    X(is_true, loop_is_true)                                                                       \
    X(call_native, loop_call)                                                                      \
    X(get_iterator, get_iterator)                                                                  \
    X(get_next, get_next)                                                                          \
    X(build_tuple, jit_build_tuple)                                                                \
    X(build_list, jit_build_list)                                                                  \
    X(append, jit_append)                                                                          \
    X(add_to_set, add_to_set)                                                                      \
    X(add_to_dict, _PyDict_SetItem_Take2)                                                          \
    X(pop_frame, jit_pop_frame)                                                                    \
    X(create_range_iterator, create_range_iterator)                                                \
    X(format_int, jit_format_int)                                                                  \
    X(min_or_max, loop_min_or_max)                                                                 \
    X(end_iteration, end_iteration)                                                                \
    X(release_iterator, release_iterator)                                                          \
    X(slice_items, jit_slice_items)                                                                \
    X(slice_string, jit_slice_string)                                                              \
    X(concatenate_lists, jit_concatenate_lists)                                                    \
    X(concatenate_strings, jit_concatenate_strings)                                                \
    X(compare_lists, jit_compare_lists)                                                            \
    X(find_key, jit_find_key)                                                                      \
    X(find_int, jit_find_int)                                                                      \
    X(create_function, jit_create_function)                                                        \
    X(create_cell, jit_create_cell)                                                                \
    X(create_generator, jit_create_generator)                                                      \
    X(pay_surcharge, pay_pending_surcharge)                                                        \
    X(exit_values, &exit_state.values)                                                             \
    X(exit_tags, &exit_state.tags)                                                                 \
    X(exit_count, &exit_state.count)                                                               \
    X(current_frame, &THREAD->current_frame)                                                       \
    X(eval_breaker, &THREAD->eval_breaker)                                                         \
    X(recursion_remaining, &THREAD->py_recursion_remaining)                                        \
    X(datastack_chunk, &THREAD->datastack_chunk)                                                   \
    X(datastack_top, &THREAD->datastack_top)                                                       \
    X(datastack_limit, &THREAD->datastack_limit)                                                   \
    X(small_ints, _PyLong_SMALL_INTS)                                                              \
    X(ascii_characters, _Py_LATIN1_CHR(0))                                                         \
    X(ascii_character_stride, (char *)_Py_LATIN1_CHR(1) - (char *)_Py_LATIN1_CHR(0))               \
    X(none, Py_None)                                                                               \
    X(true_object, Py_True)                                                                        \
    X(false_object, Py_False)                                                                      \
    X(int_type, &PyLong_Type)                                                                      \
    X(float_type, &PyFloat_Type)                                                                   \
    X(bool_type, &PyBool_Type)                                                                     \
    X(string_type, &PyUnicode_Type)                                                                \
    X(list_type, &PyList_Type)                                                                     \
    X(tuple_type, &PyTuple_Type)                                                                   \
    X(function_type, &PyFunction_Type)                                                             \
    X(method_type, &PyMethod_Type)                                                                 \
    X(module_type, &PyModule_Type)                                                                 \
    X(generator_type, &PyGen_Type)                                                                 \
    X(range_iterator_type, &PyRangeIter_Type)                                                      \
    X(list_iterator_type, &PyListIter_Type)                                                        \
    X(tuple_iterator_type, &PyTupleIter_Type)                                                      \
    X(string_iterator_type, &_PyUnicodeASCIIIter_Type)                                             \
    X(type_version, offsetof(PyTypeObject, tp_version_tag))                                        \
    X(type_cached_keys, offsetof(PyHeapTypeObject, ht_cached_keys))                                \
    X(string_state, offsetof(PyASCIIObject, state))                                                \
    X(string_data, sizeof(PyASCIIObject))                                                          \
    X(dict_keys, offsetof(PyDictObject, ma_keys))                                                  \
    X(keys_version, offsetof(PyDictKeysObject, dk_version))                                        \
    X(module_dict, offsetof(PyModuleObject, md_dict))                                              \
    X(inline_values_valid, sizeof(PyObject) + offsetof(PyDictValues, valid))                       \
    X(managed_dict, MANAGED_DICT_OFFSET)                                                           \
    X(chunk_data, offsetof(_PyStackChunk, data))                                                   \
    X(code_instructions, offsetof(PyCodeObject, co_code_adaptive))                                 \
    X(function_code, offsetof(PyFunctionObject, func_code))                                        \
    X(function_globals, offsetof(PyFunctionObject, func_globals))                                  \
    X(function_builtins, offsetof(PyFunctionObject, func_builtins))                                \
    X(frame_code, FRAME_OFFSET(f_executable))                                                      \
    X(frame_previous, FRAME_OFFSET(previous))                                                      \
    X(frame_function, FRAME_OFFSET(f_funcobj))                                                     \
    X(frame_globals, FRAME_OFFSET(f_globals))                                                      \
    X(frame_builtins, FRAME_OFFSET(f_builtins))                                                    \
    X(frame_locals, FRAME_OFFSET(f_locals))                                                        \
    X(frame_object, FRAME_OFFSET(frame_obj))                                                       \
    X(frame_instruction, FRAME_OFFSET(instr_ptr))                                                  \
    X(frame_stack_top, FRAME_OFFSET(stacktop))                                                     \
    X(frame_return_offset, FRAME_OFFSET(return_offset))                                            \
    X(frame_owner, FRAME_OFFSET(owner))                                                            \
    X(frame_slots, FRAME_OFFSET(localsplus))                                                       \
    X(reduction_frame, &jit_reduction.generator_frame)                                             \
    X(reduction_kind, &jit_reduction.kind)                                                         \
    X(reduction_total, &jit_reduction.total)                                                       \
    X(exception_info, &THREAD->exc_info)                                                           \
    X(generator_frame, offsetof(PyGenObject, gi_iframe))                                           \
    X(generator_state, offsetof(PyGenObject, gi_frame_state))                                      \
    X(generator_exception_info, offsetof(PyGenObject, gi_exc_state))                               \
    X(exception_info_previous, offsetof(_PyErr_StackItem, previous_item))                          \
    X(dict_type, &PyDict_Type)                                                                     \
    X(set_type, &PySet_Type)                                                                       \
    X(builtin_type, &PyCFunction_Type)                                                             \
    X(builtin_definition, offsetof(PyCFunctionObject, m_ml))                                       \
    X(builtin_self, offsetof(PyCFunctionObject, m_self))                                           \
    X(descriptor_owner, offsetof(PyDescrObject, d_type))                                           \
    X(type_flags, offsetof(PyTypeObject, tp_flags))                                                \
    X(function_closure, offsetof(PyFunctionObject, func_closure))                                  \
    X(enumerate_iterator, offsetof(Enumerate, iterator))                                           \
    X(zip_iterator_count, offsetof(Zip, iterator_count))                                           \
    X(zip_iterators, offsetof(Zip, iterators))                                                     \
    X(free_lists, _PyBlock_Lists)                                                                  \
    X(pool_classes, _PyBlock_ClassOfPool)                                                          \
    X(item_count, &jit_item_count)                                                                 \
    X(pending_surcharge, &pending_surcharge_fuel)                                                  \
    X(price_counts, counts_prices ? jit_price_counts : NULL)                                       \
    X(cached_pages, has_large_heap ? cached_pages : NULL)                                          \
    X(stack_pointer, &_PyEval_StackPointer)

// src/language/python/jit/cpython.rs has these offsets of the basic objects as constants.
#define ASSERT_OFFSET(type, field, bytes) _Static_assert(offsetof(type, field) == bytes, #field)
ASSERT_OFFSET(PyObject, ob_type, 4);
ASSERT_OFFSET(PyVarObject, ob_size, 8);
ASSERT_OFFSET(PyASCIIObject, length, 8);
ASSERT_OFFSET(PyCellObject, ob_ref, 8);
ASSERT_OFFSET(PyFloatObject, ob_fval, 8);
ASSERT_OFFSET(PyLongObject, long_value.ob_digit, 12);
ASSERT_OFFSET(PyListObject, ob_item, 12);
ASSERT_OFFSET(PyListObject, allocated, 16);
ASSERT_OFFSET(PyTupleObject, ob_item, 12);
ASSERT_OFFSET(_PyRangeIterObject, start, 8);
ASSERT_OFFSET(_PyRangeIterObject, len, 24);
ASSERT_OFFSET(_PyListIterObject, it_seq, 12);
ASSERT_OFFSET(_PyTupleIterObject, it_seq, 12);
ASSERT_OFFSET(PyDictObject, ma_used, 8);
ASSERT_OFFSET(PySetObject, used, 12);
_Static_assert(sizeof(PyLongObject) == 16 && _Py_IMMORTAL_REFCNT == 0x3fffffff &&
                   FRAME_OWNED_BY_THREAD == 0 && FRAME_OWNED_BY_CSTACK == 3 &&
                   FRAME_SUSPENDED == -2 && FRAME_EXECUTING == 0,
               "a constant differs from that in the JIT compiler");

// Fills the profile's layout and the reserve. Returns -1 if there is no memory for the reserve.
int jit_prepare_runtime(int counts_prices) {
    // A test's heap varies in size, and only this threshold may affect the cached module.
    int has_large_heap = get_heap_growth() > CACHED_PAGES << _PyBlock_POOL_BITS;
    uint32_t *word = jit_profile.layout;
#define WRITE_WORD(name, value) *word++ = (uintptr_t)(value);
    LAYOUT(WRITE_WORD)
    for (; reserved_block_count < RESERVED_BLOCKS; reserved_block_count++) {
        if (!(reserved_blocks[reserved_block_count] = PyObject_Malloc(RESERVED_BLOCK_BYTES))) {
            return -1;
        }
    }
    return 0;
}
