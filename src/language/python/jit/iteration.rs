//! Translates `FOR_ITER` on anything but a generator.

use super::assembler::{FRAME, Frequency};
use super::compiler::{Compiler, Int, Value};
use super::control::get_jump_target;
use super::cpython::{POINTER_BYTES, offset, opcode};
use super::expression::{Expression, Operators, Term};
use super::prices::Price;
use super::profile::{Helper, HelperId, Kinds};

/// The result of `get_next` in jit_runtime.c for an exhausted iterator.
const EXHAUSTED: u32 = 1;

/// The state of an iterator over a list, a tuple or an ASCII string.
#[derive(Clone, Copy)]
struct Cursor {
    iterator: Term,
    sequence: Term,
    sequence_kinds: Kinds,
    index: Term,
}

impl Cursor {
    /// An exhausted iterator has a null sequence, whose size reads as 0.
    fn has_item(self) -> Expression {
        self.index.below_unsigned(self.sequence.load(offset::SIZE))
    }
}

impl Compiler<'_> {
    /// Returns the iterator of the site's `FOR_ITER`, which is in the frame.
    pub fn load_iterator(&mut self) -> Option<Term> {
        let slot = FRAME.load(self.get_slot_offset(self.stack.memory_depth.checked_sub(1)?));
        Some(self.assembler.evaluate(slot))
    }

    pub fn translate_iteration(&mut self) -> Option<()> {
        let (site, iterator) = (self.site, self.load_iterator()?);
        if site.kinds[0] == Kinds::RANGE_ITERATOR {
            return self.iterate_range(iterator);
        }
        if site.kinds[0].is_sequence_iterator() {
            let cursor = self.guard_cursor(iterator.into(), site.kinds[0]);
            self.begin_store();
            self.end_loop_unless(cursor.has_item(), |compiler| {
                (compiler.assembler).call(HelperId::ReleaseIterator, [iterator.into()]);
            })?;
            self.push_next_item(cursor);
            return Some(());
        }
        let [iterator_type, table_index, first_kinds, second_kinds] = site.operands;
        if iterator_type == 0 {
            let generator_type = self.layout.generator_type;
            self.guard(iterator.load(offset::TYPE).differs_from(generator_type));
            return self.iterate_by_call(iterator, self.layout.helpers[HelperId::GetNext as usize]);
        }
        self.guard_type(Value::Borrowed(iterator), iterator_type);
        let (first_kinds, second_kinds) = (Kinds(first_kinds), Kinds(second_kinds));
        if self.is_pair_unpacked()
            && second_kinds.is_sequence_iterator()
            && (first_kinds.is_empty() || first_kinds.is_sequence_iterator())
        {
            return self.iterate_pairs(iterator, first_kinds, second_kinds);
        }
        let function = Helper {
            table_index,
            ..self.layout.helpers[HelperId::GetNext as usize]
        };
        self.iterate_by_call(iterator, function)
    }

    /// Gets the next item from `function`, which is `get_next` or the iterator's `tp_iternext`.
    fn iterate_by_call(&mut self, iterator: Term, function: Helper) -> Option<()> {
        self.begin_effect();
        self.store_instruction_pointer();
        let item = self.assembler.allocate_local(wasm_encoder::ValType::I32);
        self.assembler.call_function(function, [iterator.into()]);
        self.assembler.pop_into(item);
        self.end_loop_unless(EXHAUSTED.below_unsigned(item), |compiler| {
            let status = match compiler.site.operands[0] {
                0 => item,
                _ => {
                    (compiler.assembler).call_for_result(HelperId::EndIteration, [iterator.into()])
                }
            };
            compiler.raise_if(status.equals_zero());
        })?;
        self.push(Value::Owned(item));
        Some(())
    }

    fn guard_cursor(&mut self, iterator: Expression, kinds: Kinds) -> Cursor {
        let (iterator_type, sequence_kinds) = match kinds {
            Kinds::LIST_ITERATOR => (self.layout.list_iterator_type, Kinds::LIST),
            Kinds::TUPLE_ITERATOR => (self.layout.tuple_iterator_type, Kinds::TUPLE),
            _ => (self.layout.string_iterator_type, Kinds::ASCII_STRING),
        };
        let iterator = self.assembler.evaluate(iterator);
        self.guard_type(Value::Borrowed(iterator), iterator_type);
        Cursor {
            iterator,
            sequence: (self.assembler).evaluate(iterator.load(offset::ITERATOR_SEQUENCE)),
            sequence_kinds,
            index: (self.assembler).evaluate(iterator.load(offset::ITERATOR_INDEX)),
        }
    }

    fn push_next_item(&mut self, cursor: Cursor) {
        let next_index = cursor.index.plus(1u32);
        (self.assembler).store(cursor.iterator, offset::ITERATOR_INDEX, next_index);
        let item = self.borrow_item(cursor.sequence, cursor.sequence_kinds, cursor.index.into());
        self.push(item);
    }

    fn iterate_range(&mut self, iterator: Term) -> Option<()> {
        self.guard_type(Value::Borrowed(iterator), self.layout.range_iterator_type);
        self.begin_store();
        let remaining = (self.assembler).evaluate(iterator.load_i64(offset::RANGE_REMAINING));
        self.end_loop_unless(0i64.less_than(remaining), |compiler| {
            (compiler.assembler).call(HelperId::ReleaseIterator, [iterator.into()]);
        })?;
        let item = (self.assembler).evaluate(iterator.load_i64(offset::RANGE_NEXT));
        let next = item.plus(iterator.load_i64(offset::RANGE_STEP));
        self.assembler.store(iterator, offset::RANGE_NEXT, next);
        (self.assembler).store(iterator, offset::RANGE_REMAINING, remaining.minus(1i64));
        self.push(Value::Int(Int::from_term(item)));
        Some(())
    }

    /// Whether the next instruction unpacks the item into two values, and only this site reaches it.
    fn is_pair_unpacked(&self) -> bool {
        let address = self.site.next_address;
        !self.targets.contains_key(&address)
            && (self.profile.find_site(address))
                .is_some_and(|next| next.opcode == opcode::UNPACK_SEQUENCE && next.argument == 2)
    }

    /// Pushes the unpacked item of a `zip` of two sequences, or with no `first_kinds` that of an
    /// `enumerate` of one.
    fn iterate_pairs(
        &mut self,
        pairs: Term,
        first_kinds: Kinds,
        second_kinds: Kinds,
    ) -> Option<()> {
        let layout = self.layout;
        let finish = |compiler: &mut Self| {
            let status = (compiler.assembler).call_for_result(HelperId::GetNext, [pairs.into()]);
            compiler.raise_if(status.equals_zero());
        };
        if first_kinds.is_empty() {
            let cursor = self.guard_cursor(pairs.load(layout.enumerate_iterator), second_kinds);
            let count = self.assembler.evaluate(pairs.load(offset::ITERATOR_INDEX));
            // From this count on, CPython keeps it in another field.
            self.guard(count.below_unsigned(i32::MAX.cast_unsigned()));
            self.begin_store();
            self.end_loop_unless(cursor.has_item(), finish)?;
            (self.assembler).store(pairs, offset::ITERATOR_INDEX, count.plus(1u32));
            self.push_next_item(cursor);
            let count = self.assembler.evaluate(count.widen());
            self.push(Value::Int(Int::from_natural(count, 31)));
        } else {
            self.guard(pairs.load(layout.zip_iterator_count).equals(2u32));
            let iterators = self.assembler.evaluate(pairs.load(layout.zip_iterators));
            let first = self.guard_cursor(iterators.load(offset::ITEMS), first_kinds);
            let second = iterators.load(offset::ITEMS + POINTER_BYTES);
            let second = self.guard_cursor(second, second_kinds);
            self.guard(first.iterator.differs_from(second.iterator));
            self.begin_store();
            self.end_loop_unless(first.has_item().and(second.has_item()), finish)?;
            self.push_next_item(second);
            self.push_next_item(first);
        }
        self.add_price(Price::PairStep);
        self.fused_address = Some(self.site.next_address);
        Some(())
    }

    /// Leaves the loop unless `has_item`, after the code of `finish` has released the iterator.
    fn end_loop_unless(
        &mut self,
        has_item: Expression,
        finish: impl FnOnce(&mut Self),
    ) -> Option<()> {
        (self.assembler).open_if(has_item.equals_zero(), Frequency::Sometimes);
        self.store_instruction_pointer();
        finish(self);
        self.stack.memory_depth -= 1;
        self.jump(get_jump_target(self.site)?);
        self.stack.memory_depth += 1;
        self.assembler.close();
        Some(())
    }
}
