//! Translates loads and stores of constants, locals, cells and globals.

use super::assembler::FRAME;
use super::compiler::{Compiler, Fact, NULL, Value};
use super::cpython::{offset, opcode};
use super::expression::{Expression, Operators, Term};
use super::profile::Kinds;
use super::stores::Slot;

impl Compiler<'_> {
    /// Returns the operand of the site's `LOAD_CONST` or `RETURN_CONST`.
    pub fn get_constant(&self) -> Value {
        let [address, kinds, low, high] = self.site.operands;
        if kinds == 0 {
            return Value::Borrowed(Term::I32(address));
        }
        let bits = u64::from(high) << 32 | u64::from(low);
        let number = match Kinds(kinds) {
            Kinds::FLOAT => Some(Term::F64(f64::from_bits(bits))),
            kinds => kinds
                .is_within(Kinds::INT)
                .then_some(Term::I64(bits.cast_signed())),
        };
        Value::Constant(address, number)
    }

    /// Returns the object at `slot`, and guards that it is bound.
    pub fn borrow_bound(&mut self, slot: Expression) -> Value {
        let object = self.assembler.evaluate(slot);
        self.guard(object.into());
        Value::Borrowed(object)
    }

    pub fn borrow_local(&mut self, index: u32) -> Term {
        let value = self.get_or_establish(Fact::Variable(index), |compiler| {
            let offset = compiler.get_slot_offset(index);
            Value::Borrowed(compiler.assembler.evaluate(FRAME.load(offset)))
        });
        value.get_address()
    }

    pub fn push_local(&mut self, index: u32) {
        let object = self.borrow_local(index);
        self.push(Value::Borrowed(object));
    }

    /// Pops an operand into each of the locals at `indices`.
    pub fn store_locals(&mut self, indices: &[u32]) -> Option<()> {
        let slots = Vec::from_iter(indices.iter().map(|&index| {
            let slot = Slot::new(FRAME, self.get_slot_offset(index), self.site.third_kinds);
            let old = self.borrow_local(index);
            match indices {
                [first, second] if first == second => slot,
                _ => self.guard_plain_slot(slot, old),
            }
        }));
        for (slot, index) in slots.into_iter().zip(indices) {
            let [value] = self.pop()?;
            self.store_value(slot, value, Some(Fact::Variable(*index)));
        }
        Some(())
    }

    /// Translates an instruction on the local or the cell that its argument selects.
    pub fn translate_local(&mut self) -> Option<()> {
        let index = self.site.argument;
        let object = self.borrow_local(index);
        let value = match self.site.opcode {
            opcode::LOAD_FAST_CHECK => self.borrow_bound(object.into()),
            opcode::LOAD_DEREF => self.borrow_bound(object.load(offset::CELL_VALUE)),
            opcode::LOAD_FAST_AND_CLEAR => {
                self.begin_effect();
                self.assembler
                    .store(FRAME, self.get_slot_offset(index), 0u32);
                Value::Owned(object)
            }
            _ => {
                let [value] = self.pop()?;
                let slot = Slot::new(object, offset::CELL_VALUE, self.site.third_kinds);
                let old = self.assembler.evaluate(object.load(offset::CELL_VALUE));
                let slot = self.guard_plain_slot(slot, old);
                self.store_value(slot, value, None);
                return Some(());
            }
        };
        self.push(value);
        Some(())
    }

    /// Returns the keys of `dict`, and guards that they have `version`, which fixes their entries.
    pub fn guard_keys(&mut self, dict: Expression, version: u32) -> Term {
        let keys = self.assembler.evaluate(dict.load(self.layout.dict_keys));
        self.guard(keys.load(self.layout.keys_version).equals(version));
        keys
    }

    fn guard_frame_keys(&mut self, frame_field: u32, version: u32) -> Option<Term> {
        let establish = |compiler: &mut Self| {
            Value::Borrowed(compiler.guard_keys(FRAME.load(frame_field), version))
        };
        (self.get_or_establish(Fact::Keys(frame_field, version), establish)).as_object()
    }

    /// Translates a load or a store of a global, a builtin, or a name at module level.
    pub fn translate_global(&mut self) -> Option<()> {
        let (site, layout) = (self.site, self.layout);
        let [globals_version, value_offset, builtins_version, _] = site.operands;
        if matches!(site.opcode, opcode::LOAD_NAME | opcode::STORE_NAME) {
            self.get_or_establish(Fact::LocalsAreGlobals, |compiler| {
                compiler.guard(
                    FRAME
                        .load(layout.frame_locals)
                        .equals(FRAME.load(layout.frame_globals)),
                );
                NULL
            });
        }
        let mut keys = self.guard_frame_keys(layout.frame_globals, globals_version)?;
        if builtins_version != 0 {
            keys = self.guard_frame_keys(layout.frame_builtins, builtins_version)?;
        }
        let load = |compiler: &mut Self| {
            Value::Borrowed(compiler.assembler.evaluate(keys.load(value_offset)))
        };
        let variable = Fact::Global(builtins_version, value_offset);
        let value = self.get_or_establish(variable, load);
        if matches!(site.opcode, opcode::STORE_GLOBAL | opcode::STORE_NAME) {
            let slot = Slot::new(keys, value_offset, site.third_kinds);
            let slot = self.guard_plain_slot(slot, value.get_address());
            let [value] = self.pop()?;
            self.store_value(slot, value, Some(variable));
            return Some(());
        }
        self.push(value);
        if site.opcode == opcode::LOAD_GLOBAL && site.argument & 1 != 0 {
            self.push(NULL);
        }
        Some(())
    }
}
