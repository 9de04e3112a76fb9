//! CPython 3.13's opcodes, and the layout of its basic objects on wasm32.

/// The opcodes that have their own translation.
pub mod opcode {
    pub const BINARY_SLICE: u32 = 4;
    pub const BINARY_SUBSCR: u32 = 5;
    pub const END_FOR: u32 = 11;
    pub const GET_ITER: u32 = 19;
    pub const MAKE_FUNCTION: u32 = 26;
    pub const NOP: u32 = 30;
    pub const POP_TOP: u32 = 32;
    pub const PUSH_NULL: u32 = 34;
    pub const RETURN_GENERATOR: u32 = 35;
    pub const RETURN_VALUE: u32 = 36;
    pub const STORE_SUBSCR: u32 = 39;
    pub const TO_BOOL: u32 = 40;
    pub const UNARY_INVERT: u32 = 41;
    pub const UNARY_NEGATIVE: u32 = 42;
    pub const UNARY_NOT: u32 = 43;
    pub const BINARY_OP: u32 = 45;
    pub const BUILD_LIST: u32 = 47;
    pub const BUILD_TUPLE: u32 = 52;
    pub const CALL: u32 = 53;
    pub const COMPARE_OP: u32 = 58;
    pub const CONTAINS_OP: u32 = 59;
    pub const COPY: u32 = 61;
    pub const COPY_FREE_VARS: u32 = 62;
    pub const FOR_ITER: u32 = 72;
    pub const IS_OP: u32 = 76;
    pub const JUMP_BACKWARD: u32 = 77;
    pub const JUMP_FORWARD: u32 = 79;
    pub const LIST_APPEND: u32 = 80;
    pub const LOAD_ATTR: u32 = 82;
    pub const LOAD_CONST: u32 = 83;
    pub const LOAD_DEREF: u32 = 84;
    pub const LOAD_FAST: u32 = 85;
    pub const LOAD_FAST_AND_CLEAR: u32 = 86;
    pub const LOAD_FAST_CHECK: u32 = 87;
    pub const LOAD_FAST_LOAD_FAST: u32 = 88;
    pub const LOAD_GLOBAL: u32 = 91;
    pub const LOAD_NAME: u32 = 92;
    pub const MAKE_CELL: u32 = 94;
    pub const MAP_ADD: u32 = 95;
    pub const POP_JUMP_IF_FALSE: u32 = 97;
    pub const POP_JUMP_IF_NONE: u32 = 98;
    pub const POP_JUMP_IF_NOT_NONE: u32 = 99;
    pub const POP_JUMP_IF_TRUE: u32 = 100;
    pub const RETURN_CONST: u32 = 103;
    pub const SET_ADD: u32 = 105;
    pub const SET_FUNCTION_ATTRIBUTE: u32 = 106;
    pub const STORE_ATTR: u32 = 108;
    pub const STORE_DEREF: u32 = 109;
    pub const STORE_FAST: u32 = 110;
    pub const STORE_FAST_LOAD_FAST: u32 = 111;
    pub const STORE_FAST_STORE_FAST: u32 = 112;
    pub const STORE_GLOBAL: u32 = 113;
    pub const STORE_NAME: u32 = 114;
    pub const SWAP: u32 = 115;
    pub const UNPACK_SEQUENCE: u32 = 117;
    pub const YIELD_VALUE: u32 = 118;
    pub const RESUME: u32 = 149;
    pub const LOAD_ATTR_INSTANCE_VALUE: u32 = 193;
    pub const LOAD_ATTR_METHOD_NO_DICT: u32 = 195;
    pub const LOAD_ATTR_METHOD_WITH_VALUES: u32 = 196;
    pub const LOAD_ATTR_MODULE: u32 = 197;
    pub const LOAD_ATTR_SLOT: u32 = 201;
    pub const STORE_ATTR_INSTANCE_VALUE: u32 = 209;
    pub const STORE_ATTR_SLOT: u32 = 210;
}

/// The arguments of `BINARY_OP`. The in-place form of each is `OPERATOR_COUNT` higher.
pub mod operator {
    pub const OPERATOR_COUNT: u32 = 13;
    pub const ADD: u32 = 0;
    pub const AND: u32 = 1;
    pub const FLOOR_DIVIDE: u32 = 2;
    pub const SHIFT_LEFT: u32 = 3;
    pub const MULTIPLY: u32 = 5;
    pub const REMAINDER: u32 = 6;
    pub const OR: u32 = 7;
    pub const POWER: u32 = 8;
    pub const SHIFT_RIGHT: u32 = 9;
    pub const SUBTRACT: u32 = 10;
    pub const DIVIDE: u32 = 11;
    pub const XOR: u32 = 12;
}

/// Byte offsets of fields. jit_runtime.c asserts them.
pub mod offset {
    pub const REFERENCE_COUNT: u32 = 0;
    pub const TYPE: u32 = 4;
    /// The length of a list, a tuple, a string or a dictionary.
    pub const SIZE: u32 = 8;
    pub const SET_SIZE: u32 = 12;
    pub const CELL_VALUE: u32 = 8;
    pub const FLOAT_VALUE: u32 = 8;
    /// An int's number of digits times 8, plus 0 if it is positive, 1 if zero and 2 if negative.
    pub const INT_TAG: u32 = 8;
    pub const INT_DIGITS: u32 = 12;
    /// A tuple's items, or the pointer to a list's.
    pub const ITEMS: u32 = 12;
    pub const LIST_CAPACITY: u32 = 16;
    pub const ITERATOR_INDEX: u32 = 8;
    pub const ITERATOR_SEQUENCE: u32 = 12;
    pub const RANGE_NEXT: u32 = 8;
    pub const RANGE_STEP: u32 = 16;
    pub const RANGE_REMAINING: u32 = 24;
}

pub const POINTER_BYTES: u32 = 4;
pub const CODE_UNIT_BYTES: u32 = 2;
pub const INT_OBJECT_BYTES: u32 = 16;
pub const DIGIT_BYTES: u32 = 4;
pub const DIGIT_BITS: u32 = 30;
pub const IMMORTAL_REFERENCE_COUNT: u32 = 0x3fff_ffff;
/// CPython has one shared object for each of these ints.
pub const SMALL_INTS: std::ops::Range<i64> = -5..257;
/// The allocator's pools have 2 to this power of bytes, which is a page.
pub const POOL_BITS: u32 = 12;
/// The bits of a type's flags.
pub const TYPE_IS_IMMUTABLE: u32 = 1 << 8;
pub const TYPE_IS_DICT_SUBCLASS: u32 = 1 << 29;
/// The state of a generator after a plain `yield`. One after `yield from` is 1 more.
pub const GENERATOR_SUSPENDED: i32 = -2;
pub const GENERATOR_EXECUTING: u32 = 0;
/// The bits of a string's state.
pub const STRING_INTERNED_MASK: u32 = 3;
pub const STRING_COMPACT_ASCII_MASK: u32 = 0x60;

/// The comparison operators, which are `COMPARE_OP`'s argument shifted right by 5.
pub mod comparison {
    pub const LESS: u32 = 0;
    pub const LESS_OR_EQUAL: u32 = 1;
    pub const EQUAL: u32 = 2;
    pub const NOT_EQUAL: u32 = 3;
    pub const GREATER: u32 = 4;
    /// The bit of `COMPARE_OP`'s argument that converts the result to a bool.
    pub const CONVERT_TO_BOOL: u32 = 16;

    /// Whether a `COMPARE_OP` with `argument` is `==` or `!=`.
    pub fn is_equality(argument: u32) -> bool {
        matches!(argument >> 5, EQUAL | NOT_EQUAL)
    }
}
