//! Translates indexing, building, unpacking and appending.

use wasm_encoder::Instruction;

use super::assembler::{FRAME, Frequency};
use super::compiler::{Compiler, Fact, NULL, Value};
use super::cpython::{POINTER_BYTES, offset, opcode};
use super::expression::{Expression, Operators, Term};
use super::lookups::is_inline_lookup;
use super::profile::{HelperId, Kinds};
use super::stores::Slot;

impl Compiler<'_> {
    pub fn guard_sequence(&mut self, value: Value, kinds: Kinds) -> Term {
        match kinds {
            Kinds::LIST => self.guard_type(value, self.layout.list_type),
            Kinds::TUPLE => self.guard_type(value, self.layout.tuple_type),
            _ => self.guard_ascii_string(value),
        }
    }

    /// Returns the length of `value`, whose `kinds` have an inline length.
    pub fn load_length(&mut self, value: Value, kinds: Kinds) -> Expression {
        let (object_type, offset) = match kinds {
            Kinds::LIST => (self.layout.list_type, offset::SIZE),
            Kinds::TUPLE => (self.layout.tuple_type, offset::SIZE),
            Kinds::DICT => (self.layout.dict_type, offset::SIZE),
            Kinds::SET => (self.layout.set_type, offset::SET_SIZE),
            _ => (self.layout.string_type, offset::SIZE),
        };
        self.guard_type(value, object_type).load(offset)
    }

    /// Returns the address of the item of `list` at a valid `index`.
    fn get_list_slot(&mut self, list: Term, index: Expression) -> Term {
        let slot = list.load(offset::ITEMS).plus(index.times(POINTER_BYTES));
        let slot = self.assembler.evaluate(slot);
        self.charge_access(slot);
        slot
    }

    /// Returns the item of `sequence` at a valid `index`.
    pub fn borrow_item(&mut self, sequence: Term, kinds: Kinds, index: Expression) -> Value {
        let layout = self.layout;
        let item = match kinds {
            Kinds::LIST => self.get_list_slot(sequence, index).load(0),
            Kinds::TUPLE => sequence
                .plus(index.times(POINTER_BYTES))
                .load(offset::ITEMS),
            _ => {
                let character = sequence.plus(index).load_byte(layout.string_data);
                character
                    .times(layout.ascii_character_stride)
                    .plus(layout.ascii_characters)
            }
        };
        let item = self.assembler.evaluate(item);
        match kinds {
            Kinds::ASCII_STRING => {
                (self.facts).push((Fact::HasType(item, layout.string_type), NULL))
            }
            _ => self.charge_access(item),
        }
        Value::Borrowed(item)
    }

    /// Returns `index` counted from the start, and guards that it is within `sequence`.
    fn guard_index(&mut self, sequence: Term, index: Value, kinds: Kinds) -> Expression {
        let int = self.unbox_int(index, kinds);
        let size = self.assembler.evaluate(sequence.load(offset::SIZE).widen());
        let index = match kinds.is_within(Kinds::NATURAL) {
            true => int.term,
            false => {
                (self.assembler).evaluate(int.term.plus(int.term.shift_right(63i64).and(size)))
            }
        };
        self.guard(index.below_unsigned(size));
        index.narrow()
    }

    pub fn translate_subscript(&mut self) -> Option<()> {
        let [index_kinds, kinds] = self.site.kinds;
        let operands @ [container, index] = self.pop()?;
        let item = if kinds.is_sequence() && index_kinds.is_within(Kinds::INT) {
            let sequence = self.guard_sequence(container, kinds);
            let index = self.guard_index(sequence, index, index_kinds);
            self.borrow_item(sequence, kinds, index)
        } else if is_inline_lookup(self.site) {
            let slot = self.guard_dict_slot(container, index, index_kinds);
            Value::Borrowed(self.assembler.evaluate(slot.load(0)))
        } else {
            let item = self.call_with_operands(HelperId::GetItem, &operands, None);
            self.push_result(item);
            return Some(());
        };
        self.push(item);
        self.release(operands);
        Some(())
    }

    pub fn translate_subscript_store(&mut self) -> Option<()> {
        let (site, [index_kinds, kinds]) = (self.site, self.site.kinds);
        let [value, container, key] = self.pop()?;
        // Any other value may require the garbage collector to track a dictionary.
        let is_number = matches!(value, Value::Constant(_, Some(_))) || value.as_object().is_none();
        let slot = if kinds == Kinds::LIST && index_kinds.is_within(Kinds::INT) {
            let list = self.guard_sequence(container, kinds);
            let index = self.guard_index(list, key, index_kinds);
            let address = self.get_list_slot(list, index);
            let old = self.assembler.evaluate(address.load(0));
            self.guard_plain_slot(Slot::new(address, 0, site.third_kinds), old)
        } else if is_inline_lookup(site) && is_number {
            // The dictionary may hold the globals, so no fact survives.
            let address = self.guard_dict_slot(container, key, index_kinds);
            Slot::new(address, 0, site.third_kinds)
        } else {
            let status = self.call_with_operands(HelperId::SetItem, &[container, key, value], None);
            self.raise_if(status.less_than(0u32));
            return Some(());
        };
        self.store_value(slot, value, None);
        self.release([key, container]);
        Some(())
    }

    /// Calls `helper` with the address of the top `count` operands and the site's argument. It
    /// consumes them, and returns a new reference.
    pub fn call_with_slots(&mut self, helper: HelperId, count: u32) -> Option<()> {
        let start = self.stack.get_depth().checked_sub(count)?;
        self.begin_effect();
        while self.stack.get_depth() > start
            && let Some(value) = self.stack.values.pop()
        {
            let object = self.create_reference(value);
            (self.assembler).store(FRAME, self.get_slot_offset(self.stack.get_depth()), object);
        }
        self.stack.memory_depth = self.stack.memory_depth.min(start);
        self.store_instruction_pointer();
        let slots = FRAME.plus(self.get_slot_offset(start));
        let result = (self.assembler).call_for_result(helper, [slots, self.site.argument.into()]);
        self.push_result(result);
        Some(())
    }

    /// Translates `UNPACK_SEQUENCE` of a list or a tuple.
    pub fn translate_unpacking(&mut self) -> Option<()> {
        let ([operand], kinds, count) = (self.pop()?, self.site.kinds[0], self.site.argument);
        let sequence = self.guard_sequence(operand, kinds);
        self.guard(sequence.load(offset::SIZE).equals(count));
        for index in (0..count).rev() {
            let item = self.borrow_item(sequence, kinds, index.into());
            self.push(item);
        }
        self.release([operand]);
        Some(())
    }

    /// Appends `item` to `list`. Raises `MemoryError` if the list cannot grow.
    pub fn append_to_list(&mut self, list: Term, item: Value) {
        let item = self.create_reference(item);
        let size = self.assembler.evaluate(list.load(offset::SIZE));
        (self.assembler).open_if(
            size.less_than(list.load(offset::LIST_CAPACITY)),
            Frequency::Usually,
        );
        (self.assembler).store(
            list.load(offset::ITEMS).plus(size.times(POINTER_BYTES)),
            0,
            item,
        );
        self.assembler.store(list, offset::SIZE, size.plus(1u32));
        self.assembler.emit(Instruction::Else);
        let status = (self.assembler).call_for_result(HelperId::Append, [list.into(), item.into()]);
        self.raise_if(status.into());
        self.assembler.close();
    }

    /// Translates `LIST_APPEND`, `SET_ADD` or `MAP_ADD`.
    pub fn translate_comprehension_item(&mut self) -> Option<()> {
        let site = self.site;
        let mut operands = self.pop_several(1 + usize::from(site.opcode == opcode::MAP_ADD))?;
        self.flush_operands();
        let index = self.stack.memory_depth.checked_sub(site.argument)?;
        let container = (self.assembler).evaluate(FRAME.load(self.get_slot_offset(index)));
        let helper = match site.opcode {
            opcode::SET_ADD => HelperId::AddToSet,
            opcode::MAP_ADD => HelperId::AddToDict,
            _ => {
                self.append_to_list(container, operands[0]);
                return Some(());
            }
        };
        // The helper borrows the container, and an owned operand is passed without a new reference.
        operands.insert(0, Value::Owned(container));
        let status = self.call_with_operands(helper, &operands, None);
        self.raise_if(status.less_than(0u32));
        Some(())
    }
}
