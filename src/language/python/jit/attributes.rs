//! Translates the attribute instructions that CPython has specialised.

use super::compiler::{Compiler, NULL, Value};
use super::cpython::{offset, opcode};
use super::expression::{Operators, Term};
use super::profile::Kinds;
use super::stores::Slot;

impl Compiler<'_> {
    pub fn translate_attribute(&mut self) -> Option<()> {
        let (site, layout) = (self.site, self.layout);
        let [form, version, location, keys_version] = site.operands;
        let [owner_value] = self.pop()?;
        let owner = if form == opcode::LOAD_ATTR_MODULE {
            let module = self.guard_type(owner_value, layout.module_type);
            self.guard_keys(module.load(layout.module_dict), version)
        } else {
            // An unboxed value fails the guard, because no type has version 0.
            let owner = owner_value.get_address();
            self.guard(
                owner
                    .load(offset::TYPE)
                    .load(layout.type_version)
                    .equals(version),
            );
            owner
        };
        if let opcode::LOAD_ATTR_INSTANCE_VALUE
        | opcode::STORE_ATTR_INSTANCE_VALUE
        | opcode::LOAD_ATTR_METHOD_WITH_VALUES = form
        {
            self.guard(owner.load_byte(layout.inline_values_valid));
        }
        match form {
            opcode::LOAD_ATTR_METHOD_NO_DICT | opcode::LOAD_ATTR_METHOD_WITH_VALUES => {
                if form == opcode::LOAD_ATTR_METHOD_WITH_VALUES {
                    let keys = owner.load(offset::TYPE).load(layout.type_cached_keys);
                    self.guard(keys.load(layout.keys_version).equals(keys_version));
                }
                self.push(Value::Borrowed(Term::I32(location)));
                self.push(owner_value);
                return Some(());
            }
            opcode::LOAD_ATTR_INSTANCE_VALUE
            | opcode::LOAD_ATTR_SLOT
            | opcode::LOAD_ATTR_MODULE => {
                let value = self.borrow_bound(owner.load(location));
                self.push(value);
                if site.argument & 1 != 0 {
                    self.push(NULL);
                }
            }
            opcode::STORE_ATTR_INSTANCE_VALUE | opcode::STORE_ATTR_SLOT => {
                if form == opcode::STORE_ATTR_INSTANCE_VALUE {
                    // A new attribute must also be added to the insertion order.
                    self.guard(owner.load(location));
                    self.guard(owner.plus(layout.managed_dict).load(0).equals_zero());
                }
                let [value] = self.pop()?;
                let old_kinds = Kinds(site.kinds[1].0 & Kinds::INT.0);
                self.store_value(Slot::new(owner, location, old_kinds), value, None);
            }
            _ => return None,
        }
        self.release([owner_value]);
        Some(())
    }
}
