//! Stores a value in a variable, an item or an attribute, and releases the value that it replaces.

use wasm_encoder::ValType;

use super::assembler::{Frequency, Label};
use super::compiler::{Compiler, Fact, NULL, Value};
use super::cpython::{DIGIT_BITS, DIGIT_BYTES, IMMORTAL_REFERENCE_COUNT, offset};
use super::expression::{Expression, Operators, Term};
use super::objects::{
    NEGATIVE_TAG_BIT, ONE_DIGIT_TAG, encode_one_digit, is_small_int, is_unshared_digit,
};
use super::profile::{HelperId, Kinds};

/// The destination of a store.
#[derive(Clone, Copy)]
pub struct Slot {
    base: Term,
    offset: u32,
    /// The kinds of the value that the store replaces.
    old_kinds: Kinds,
    /// That value, if a guard has shown that releasing it runs no Python code.
    plain_old_value: Option<Term>,
}

impl Slot {
    /// A slot whose value may be any object.
    pub fn new(base: Term, offset: u32, old_kinds: Kinds) -> Self {
        Self {
            base,
            offset,
            old_kinds,
            plain_old_value: None,
        }
    }
}

impl Compiler<'_> {
    /// Returns `slot` with a guard that its value `old` is null or of one plain type, if the profile
    /// has only such values. What is known about the variables then survives the store.
    pub fn guard_plain_slot(&mut self, slot: Slot, old: Term) -> Slot {
        let (layout, kinds) = (self.layout, slot.old_kinds.without(Kinds::ABSENT));
        let old_type = match kinds {
            _ if kinds.is_within(Kinds::INT) => layout.int_type,
            Kinds::FLOAT => layout.float_type,
            Kinds::BOOL => layout.bool_type,
            Kinds::ASCII_STRING => layout.string_type,
            _ => return slot,
        };
        if self.find_fact(Fact::HasType(old, old_type)).is_none() {
            let has_type = old.load(offset::TYPE).equals(old_type);
            self.guard(has_type.or(old.equals_zero()));
        }
        Slot {
            plain_old_value: Some(old),
            ..slot
        }
    }

    /// Stores `value` in `slot`, which is the `variable` if it has one.
    pub fn store_value(&mut self, slot: Slot, value: Value, variable: Option<Fact>) {
        let old = match slot.plain_old_value {
            Some(old) => {
                self.begin_store();
                old
            }
            None => {
                self.begin_effect();
                self.assembler.evaluate(slot.base.load(slot.offset))
            }
        };
        let object = match value {
            Value::Int(_) | Value::Float(_) => self.store_number(slot, old, value),
            _ => {
                let object = self.create_reference(value);
                self.assembler.store(slot.base, slot.offset, object);
                self.prepare_release(slot);
                self.decrement_reference(old, Frequency::Rarely);
                object
            }
        };
        let (Some(variable), Some(_)) = (variable, slot.plain_old_value) else {
            return;
        };
        self.facts.retain(|(fact, _)| *fact != variable);
        self.facts.push((variable, Value::Borrowed(object)));
        match value {
            Value::Int(_) => self.facts.extend([
                (Fact::HasType(object, self.layout.int_type), NULL),
                (Fact::UnboxedInt(object), value),
            ]),
            Value::Float(_) => {
                (self.facts).push((Fact::HasType(object, self.layout.float_type), NULL));
            }
            _ => {}
        }
    }

    /// Records the instruction for a finalizer that the old value of `slot` may have.
    fn prepare_release(&mut self, slot: Slot) {
        if slot.plain_old_value.is_none() {
            self.store_instruction_pointer();
        }
    }

    /// Stores the unboxed `number`, and returns its object. That is `old` if nothing else refers to
    /// it and it has room.
    fn store_number(&mut self, slot: Slot, old: Term, number: Value) -> Term {
        let object = self.assembler.allocate_local(ValType::I32);
        self.assembler.assign(object, old);
        let end = self.assembler.open_block();
        let (helper, term) = match number {
            Value::Int(int) => {
                self.overwrite_int(slot.old_kinds, old, int.term, end);
                let is_immortal = (old.load(offset::REFERENCE_COUNT))
                    .equals(IMMORTAL_REFERENCE_COUNT)
                    .or(old.equals_zero());
                let needs_no_count = is_small_int(int.term).and(is_immortal);
                self.assembler.open_if(needs_no_count, Frequency::Sometimes);
                (self.assembler).assign(object, self.get_small_int_address(int.term));
                self.assembler.store(slot.base, slot.offset, object);
                (HelperId::StoreInt, int.term)
            }
            _ => {
                let term = self.unbox_float(number, Kinds::FLOAT);
                let is_unique = is_unique(old, self.layout.float_type);
                self.assembler.open_if(is_unique, Frequency::Sometimes);
                self.assembler.store(old, offset::FLOAT_VALUE, term);
                (HelperId::StoreFloat, term)
            }
        };
        self.assembler.branch(end);
        self.assembler.close();
        self.prepare_release(slot);
        (self.assembler).call(helper, [slot.base.plus(slot.offset), term.into()]);
        self.assembler.assign(object, slot.base.load(slot.offset));
        self.assembler.close();
        object
    }

    /// Writes `value` into the object `old` and branches to `end`, if that is possible.
    fn overwrite_int(&mut self, old_kinds: Kinds, old: Term, value: Term, end: Label) {
        let is_unique = is_unique(old, self.layout.int_type);
        if !old_kinds.intersects(Kinds::INT.without(Kinds::SMALL_INT)) {
            (self.assembler).open_if(is_unshared_digit(value), Frequency::Sometimes);
            self.assembler.open_if(is_unique, Frequency::Sometimes);
            (self.assembler).store(old, offset::INT_TAG, encode_one_digit(value));
        } else {
            let is_negative = self.assembler.evaluate(value.less_than(0i64));
            let magnitude = (self.assembler).evaluate(is_negative.select(0i64.minus(value), value));
            let high = (self.assembler).evaluate(magnitude.shift_right(i64::from(DIGIT_BITS)));
            let is_unshared = is_small_int(value).equals_zero();
            (self.assembler).open_if(is_unshared.and(is_unique), Frequency::Sometimes);
            let is_narrow = old.load(offset::INT_TAG).below_unsigned(2 * ONE_DIGIT_TAG);
            let has_room = high.below_unsigned(is_narrow.select(1i64, 1i64 << DIGIT_BITS));
            self.assembler.open_if(has_room, Frequency::Usually);
            let high = self.assembler.evaluate(high.narrow());
            let tag = high.select(2 * ONE_DIGIT_TAG, ONE_DIGIT_TAG);
            let tag = tag.or(is_negative.times(NEGATIVE_TAG_BIT));
            self.assembler.store(old, offset::INT_TAG, tag);
            // The low digit overwrites the high one if that is 0.
            let high_address = high.select(old.plus(DIGIT_BYTES), old);
            self.assembler.store(high_address, offset::INT_DIGITS, high);
            let low = magnitude.narrow().and((1u32 << DIGIT_BITS) - 1);
            self.assembler.store(old, offset::INT_DIGITS, low);
        }
        self.assembler.branch(end);
        self.assembler.close();
        self.assembler.close();
    }
}

/// Whether `object` has `object_type` and one reference. The two fields are adjacent.
fn is_unique(object: Term, object_type: u32) -> Expression {
    (object.load_i64(offset::REFERENCE_COUNT)).equals(i64::from(object_type) << 32 | 1)
}
