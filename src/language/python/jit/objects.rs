//! Reference counting, boxing, unboxing and type guards.

use std::mem;

use wasm_encoder::{Instruction, ValType};

use super::assembler::{FRAME, Frequency};
use super::compiler::{Compiler, Fact, Int, NULL, Value};
use super::cpython::{
    DIGIT_BITS, DIGIT_BYTES, IMMORTAL_REFERENCE_COUNT, INT_OBJECT_BYTES, POINTER_BYTES, POOL_BITS,
    SMALL_INTS, STRING_COMPACT_ASCII_MASK, offset,
};
use super::expression::{Expression, Operators, Term, at_offset};
use super::profile::{HelperId, Kinds};

/// The tag of a positive int with one digit.
pub const ONE_DIGIT_TAG: u32 = 8;
pub const NEGATIVE_TAG_BIT: u32 = 2;
/// The offset of the free list for ints of one digit, whose size class is 2.
const INT_FREE_LIST: u32 = 2 * POINTER_BYTES;

impl Int {
    pub fn from_constant(value: i64) -> Self {
        let bits = 64 - (value ^ value >> 63).leading_zeros();
        Self {
            term: Term::I64(value),
            bits,
            is_natural: value >= 0,
        }
    }

    /// An int from 0 to 2^`bits` - 1.
    pub fn from_natural(term: Term, bits: u32) -> Self {
        Self {
            term,
            bits,
            is_natural: true,
        }
    }

    /// An int of which nothing is known.
    pub fn from_term(term: Term) -> Self {
        Self {
            term,
            bits: 63,
            is_natural: false,
        }
    }
}

pub fn is_small_int(value: Term) -> Expression {
    (value.minus(SMALL_INTS.start)).below_unsigned(SMALL_INTS.end - SMALL_INTS.start)
}

/// Whether `value` is positive, has one digit, and has no shared object.
pub fn is_unshared_digit(value: Term) -> Expression {
    (value.minus(SMALL_INTS.end)).below_unsigned((1 << DIGIT_BITS) - SMALL_INTS.end)
}

/// Returns the adjacent tag and digit of such a `value`.
pub fn encode_one_digit(value: Term) -> Expression {
    value.shift_left(32i64).or(i64::from(ONE_DIGIT_TAG))
}

impl Compiler<'_> {
    pub fn increment_reference(&mut self, object: Term) {
        let count = self
            .assembler
            .evaluate(object.load(offset::REFERENCE_COUNT));
        let incremented = count.plus(count.differs_from(IMMORTAL_REFERENCE_COUNT));
        (self.assembler).store(object, offset::REFERENCE_COUNT, incremented);
    }

    /// Releases a reference to `object`, which may be null: address 0 reads as a count of 0.
    /// `frequency` is how often the reference is the last.
    pub fn decrement_reference(&mut self, object: Term, frequency: Frequency) {
        let layout = self.layout;
        let count = (self.assembler).evaluate(object.load(offset::REFERENCE_COUNT));
        self.assembler
            .open_if(count.below_unsigned(2u32), frequency);
        if self.has_any_type(object, [layout.int_type, layout.float_type]) {
            let pool = object.shift_right(POOL_BITS).and(u32::MAX >> POOL_BITS);
            let list = pool.load_byte(layout.pool_classes).times(POINTER_BYTES);
            let list = self.assembler.evaluate(list);
            self.assembler
                .store(object, 0, list.load(layout.free_lists));
            self.assembler.store(list, layout.free_lists, object);
        } else {
            self.assembler
                .call(HelperId::Deallocate, [object.into(), 0u32.into()]);
        }
        self.assembler.emit(Instruction::Else);
        let decremented = count.minus(count.differs_from(IMMORTAL_REFERENCE_COUNT));
        (self.assembler).store(object, offset::REFERENCE_COUNT, decremented);
        self.assembler.close();
    }

    /// Whether `object` is known to have one of `types`.
    fn has_any_type<const N: usize>(&self, object: Term, types: [u32; N]) -> bool {
        let has_type = |object_type| self.find_fact(Fact::HasType(object, object_type)).is_some();
        types.into_iter().any(has_type)
    }

    /// Prepares for a store that runs no Python code. It may still free a borrowed operand.
    pub fn begin_store(&mut self) {
        self.has_effect = true;
        for index in 0..self.stack.values.len() {
            if let Value::Borrowed(object) = self.stack.values[index] {
                self.increment_reference(object);
                self.stack.values[index] = Value::Owned(object);
            }
        }
    }

    /// Prepares for arbitrary code, which may change any variable.
    pub fn begin_effect(&mut self) {
        self.begin_store();
        self.facts.clear();
    }

    /// Releases consumed operands. Results must be pushed first, since they may borrow from them.
    pub fn release(&mut self, values: impl IntoIterator<Item = Value>) {
        let layout = self.layout;
        for value in values {
            if let Value::Owned(object @ (Term::Local(..) | Term::I32(1..))) = value {
                self.begin_store();
                let plain_types = [layout.int_type, layout.float_type, layout.string_type];
                if !self.has_any_type(object, plain_types) {
                    self.begin_effect();
                    self.store_instruction_pointer();
                }
                self.decrement_reference(object, Frequency::Sometimes);
            }
        }
    }

    pub fn get_small_int_address(&self, value: Term) -> Expression {
        let index = value.minus(SMALL_INTS.start).narrow();
        index.times(INT_OBJECT_BYTES).plus(self.layout.small_ints)
    }

    /// Returns a strong reference to `value`, which is consumed.
    pub fn create_reference(&mut self, value: Value) -> Term {
        self.has_effect = true;
        let layout = self.layout;
        match value {
            Value::Owned(object) => object,
            Value::Borrowed(object) => {
                self.increment_reference(object);
                object
            }
            Value::Constant(address, _) => Term::I32(address),
            Value::Bool(truth) => {
                (self.assembler).evaluate(truth.select(layout.true_object, layout.false_object))
            }
            Value::Float(number) => self
                .assembler
                .call_for_result(HelperId::BoxFloat, [number.into()]),
            Value::Int(int) => self.box_int(int.term),
        }
    }

    fn box_int(&mut self, value: Term) -> Term {
        let layout = self.layout;
        let object = self.assembler.evaluate(self.get_small_int_address(value));
        (self.assembler).open_if(is_small_int(value).equals_zero(), Frequency::Sometimes);
        (self.assembler).assign(object, layout.free_lists.load(INT_FREE_LIST));
        let is_inline = is_unshared_digit(value).select(object, 0u32);
        self.assembler.open_if(is_inline, Frequency::Sometimes);
        (self.assembler).store(layout.free_lists, INT_FREE_LIST, object.load(0));
        let count_and_type = i64::from(layout.int_type) << 32 | 1;
        (self.assembler).store(object, offset::REFERENCE_COUNT, count_and_type);
        (self.assembler).store(object, offset::INT_TAG, encode_one_digit(value));
        self.assembler.emit(Instruction::Else);
        self.assembler.call(HelperId::BoxInt, [value.into()]);
        self.assembler.pop_into(object);
        self.assembler.close();
        self.assembler.close();
        object
    }

    /// Moves all operands into the frame.
    pub fn flush_operands(&mut self) {
        for value in mem::take(&mut self.stack.values) {
            let object = self.create_reference(value);
            let offset = self.get_slot_offset(self.stack.memory_depth);
            self.assembler.store(FRAME, offset, object);
            self.stack.memory_depth += 1;
        }
    }

    /// Calls a `helper` that may run arbitrary code, with strong references to `operands` and then
    /// `extra`, and returns its result.
    pub fn call_with_operands(
        &mut self,
        helper: HelperId,
        operands: &[Value],
        extra: Option<u32>,
    ) -> Term {
        let objects = Vec::from_iter(
            operands
                .iter()
                .map(|operand| self.create_reference(*operand).into()),
        );
        self.begin_effect();
        self.store_instruction_pointer();
        (self.assembler).call_for_result(helper, objects.into_iter().chain(extra.map(Into::into)))
    }

    /// Pushes the new reference that a helper returned, or raises if it is null.
    pub fn push_result(&mut self, object: Term) {
        self.raise_if(object.equals_zero());
        self.push(Value::Owned(object));
    }

    /// Pushes the object that `helper` creates from `terms` without running Python code, and releases
    /// the `operands` from which they came.
    pub fn create_object(&mut self, helper: HelperId, terms: &[Term], operands: &[Value]) {
        self.has_effect = true;
        let arguments = terms.iter().map(|term| (*term).into());
        let object = self.assembler.call_for_result(helper, arguments);
        self.release(operands.iter().copied());
        self.push_result(object);
    }

    /// Guards that `value` is an object whose type is exactly `object_type`, and returns its address.
    pub fn guard_type(&mut self, value: Value, object_type: u32) -> Term {
        let object = value.get_address();
        self.get_or_establish(Fact::HasType(object, object_type), |compiler| {
            compiler.guard(object.load(offset::TYPE).equals(object_type));
            NULL
        });
        object
    }

    pub fn guard_ascii_string(&mut self, value: Value) -> Term {
        let string = self.guard_type(value, self.layout.string_type);
        let state = string.load(self.layout.string_state);
        self.guard(
            state
                .and(STRING_COMPACT_ASCII_MASK)
                .equals(STRING_COMPACT_ASCII_MASK),
        );
        string
    }

    /// Returns the int that `value` holds. `kinds` selects the guards.
    pub fn unbox_int(&mut self, value: Value, kinds: Kinds) -> Int {
        match value {
            Value::Int(int) => return int,
            Value::Constant(_, Some(Term::I64(number))) => return Int::from_constant(number),
            Value::Bool(truth) if kinds == Kinds::BOOL => {
                return Int {
                    term: self.assembler.evaluate(truth.widen()),
                    bits: 1,
                    is_natural: true,
                };
            }
            _ => {}
        }
        let object_type = match kinds {
            Kinds::BOOL => self.layout.bool_type,
            _ => self.layout.int_type,
        };
        let object = self.guard_type(value, object_type);
        let fact = Fact::UnboxedInt(object);
        match self.get_or_establish(fact, |compiler| {
            Value::Int(compiler.read_digits(object, kinds))
        }) {
            Value::Int(int) => int,
            _ => unreachable!("the value of an UnboxedInt fact is an int"),
        }
    }

    fn read_digits(&mut self, object: Term, kinds: Kinds) -> Int {
        let tag = self.assembler.evaluate(object.load(offset::INT_TAG));
        let low = object.load(offset::INT_DIGITS).widen();
        if kinds == Kinds::SMALL_INT || kinds == Kinds::BOOL {
            self.guard(tag.below_unsigned(ONE_DIGIT_TAG | NEGATIVE_TAG_BIT));
            return Int {
                term: self.assembler.evaluate(low),
                bits: DIGIT_BITS,
                is_natural: true,
            };
        }
        // A digit past the end of the int is loaded from address 0 instead.
        let load_digit = |index: u32| {
            let owner = tag
                .below_unsigned((index + 1) * ONE_DIGIT_TAG)
                .select(0u32, object);
            owner.load(offset::INT_DIGITS + DIGIT_BYTES * index).widen()
        };
        let mut magnitude = load_digit(1).shift_left(i64::from(DIGIT_BITS)).or(low);
        let bits = if kinds.intersects(Kinds::HUGE_INT) {
            self.guard(tag.below_unsigned(4 * ONE_DIGIT_TAG));
            let top = self.assembler.evaluate(load_digit(2));
            self.guard(top.below_unsigned(1i64 << (63 - 2 * DIGIT_BITS)));
            magnitude = top.shift_left(i64::from(2 * DIGIT_BITS)).or(magnitude);
            63
        } else {
            self.guard(tag.below_unsigned(3 * ONE_DIGIT_TAG));
            2 * DIGIT_BITS
        };
        let magnitude = self.assembler.evaluate(magnitude);
        let signed = tag
            .and(NEGATIVE_TAG_BIT)
            .select(0i64.minus(magnitude), magnitude);
        Int {
            term: self.assembler.evaluate(signed),
            bits,
            is_natural: false,
        }
    }

    /// Returns `int` with the narrower range that `kinds` suggests, and guards that range.
    pub fn guard_range(&mut self, int: Int, kinds: Kinds) -> Int {
        let bits = match kinds {
            Kinds::SMALL_INT => DIGIT_BITS,
            _ if kinds.is_within(Kinds::NATURAL) => 2 * DIGIT_BITS,
            _ => return int,
        };
        if int.is_natural && int.bits <= bits {
            return int;
        }
        self.guard(int.term.below_unsigned(1i64 << bits));
        Int::from_natural(int.term, bits.min(int.bits))
    }

    /// Guards that the magnitude of `int` is at most 2^`bits`.
    pub fn guard_magnitude(&mut self, int: Int, bits: u32) {
        if int.bits > bits {
            self.guard(int.term.plus(1i64 << bits).below_unsigned(2i64 << bits));
        }
    }

    /// Returns the number that `value` holds as a float. An int must convert exactly.
    pub fn unbox_float(&mut self, value: Value, kinds: Kinds) -> Term {
        let load = |object: Term| {
            object.apply(
                Instruction::F64Load(at_offset(offset::FLOAT_VALUE)),
                ValType::F64,
            )
        };
        let number = match value {
            Value::Float(number) | Value::Constant(_, Some(number @ Term::F64(_))) => {
                return number;
            }
            _ if kinds == Kinds::FLOAT => load(self.guard_type(value, self.layout.float_type)),
            Value::Owned(object) | Value::Borrowed(object) if kinds.intersects(Kinds::FLOAT) => {
                let is_float = object.load(offset::TYPE).equals(self.layout.float_type);
                let number = self.assembler.allocate_local(ValType::F64);
                self.assembler.open_if(is_float, Frequency::Sometimes);
                self.assembler.assign(number, load(object));
                self.assembler.emit(Instruction::Else);
                let facts = self.facts.clone();
                let converted = self.unbox_float(value, kinds.without(Kinds::FLOAT));
                self.facts = facts;
                self.assembler.assign(number, converted);
                self.assembler.close();
                return number;
            }
            _ => {
                let int = self.unbox_int(value, kinds);
                self.guard_magnitude(int, f64::MANTISSA_DIGITS);
                int.term.apply(Instruction::F64ConvertI64S, ValType::F64)
            }
        };
        self.assembler.evaluate(number)
    }
}
