//! Translates lookups in dictionaries and sets: see jit_lookups.c.

use super::compiler::{Compiler, Value};
use super::cpython::{TYPE_IS_DICT_SUBCLASS, TYPE_IS_IMMUTABLE, offset, opcode};
use super::expression::{Operators, Term};
use super::prices::Price;
use super::profile::{HelperId, Kinds, Site};

/// The results of a lookup that are not an address.
const LOOKUP_MISSING: u32 = 0;
const LOOKUP_UNKNOWN: u32 = 1;

/// Whether every profiled lookup of `site` finished without CPython. Only a containment test may
/// have missed its key.
pub fn is_inline_lookup(site: &Site) -> bool {
    let is_containment = site.opcode == opcode::CONTAINS_OP;
    !site.third_kinds.intersects(Kinds::UNKNOWN)
        && (is_containment || !site.third_kinds.intersects(Kinds::ABSENT))
        && (is_containment || !site.kinds[1].intersects(Kinds::LIST))
}

impl Compiler<'_> {
    /// Guards that the type of `table` has `flag`, and returns its address.
    fn guard_type_flag(&mut self, table: Value, flag: u32) -> Term {
        let table = table.get_address();
        let flags = table.load(offset::TYPE).load(self.layout.type_flags);
        self.guard(flags.and(flag));
        table
    }

    /// Returns the address of the value for `key` in `table`, or the code of a failed lookup.
    fn find_slot(&mut self, table: Term, key: Value, key_kinds: Kinds) -> Term {
        let (helper, key) = match (key, key.as_object()) {
            (Value::Int(int), _) => (HelperId::FindInt, int.term),
            (_, Some(object)) if !key_kinds.is_within(Kinds::INT) => (HelperId::FindKey, object),
            _ => (HelperId::FindInt, self.unbox_int(key, key_kinds).term),
        };
        if key_kinds == Kinds::TUPLE {
            self.add_price(Price::TupleKey);
        }
        let slot = (self.assembler).call_for_result(helper, [table.into(), key.into()]);
        self.charge_access(slot);
        slot
    }

    /// Returns the address of the value for `key` in `dict`, and guards that there is one.
    pub fn guard_dict_slot(&mut self, dict: Value, key: Value, key_kinds: Kinds) -> Term {
        let dict = self.guard_type_flag(dict, TYPE_IS_DICT_SUBCLASS);
        let slot = self.find_slot(dict, key, key_kinds);
        self.guard(LOOKUP_UNKNOWN.below_unsigned(slot));
        slot
    }

    /// Returns what `dict.get(key, default)` does, as a borrowed reference.
    pub fn get_or_default(&mut self, dict: Term, key: Value, kinds: Kinds, default: Term) -> Value {
        let slot = self.find_slot(dict, key, kinds);
        self.guard(slot.differs_from(LOOKUP_UNKNOWN));
        Value::Borrowed(self.assembler.evaluate(slot.select(slot.load(0), default)))
    }

    pub fn translate_containment_test(&mut self) -> Option<()> {
        let (site, operands @ [item, container]) = (self.site, self.pop()?);
        if !is_inline_lookup(site) {
            let truth = self.call_with_operands(HelperId::Contains, &[container, item], None);
            self.raise_if(truth.less_than(0u32));
            self.push_truth(truth.differs_from(site.argument));
            return Some(());
        }
        // A subclass may override `__contains__`.
        let table = self.guard_type_flag(container, TYPE_IS_IMMUTABLE);
        let slot = self.find_slot(table, item, site.kinds[1]);
        self.guard(slot.differs_from(LOOKUP_UNKNOWN));
        self.push_truth(slot.differs_from(LOOKUP_MISSING).xor(site.argument));
        self.release(operands);
        Some(())
    }
}
