//! Translates calls of functions that are written in C.

use wasm_encoder::ValType::I32;

use super::assembler::{FRAME, Frequency};
use super::compiler::{Compiler, Exit, Value};
use super::cpython::offset;
use super::expression::{Expression, Operators, Term};
use super::plan::MAX_SITE_OPERANDS;
use super::prices::get_item_price;
use super::profile::{Helper, HelperId};

/// How a callable is identified, and what its function takes as `self`, as in jit.h.
const CALLEE_FUNCTION: u32 = 0;
const CALLEE_BOUND: u32 = 1;
const CALLEE_DESCRIPTOR: u32 = 2;
/// The parameters of a function after `self`, as in jit.h.
const PARAMETERS_OBJECT: u32 = 0;
const PARAMETERS_ARRAY: u32 = 1;

impl Compiler<'_> {
    pub fn translate_native_call(&mut self) -> Option<()> {
        let operand_count = self.site.argument.checked_add(2)?;
        if self.try_inline_builtin()? {
            return Some(());
        }
        match self.site.operands[2] != 0 && operand_count <= MAX_SITE_OPERANDS {
            true => self.call_directly()?,
            false => self.call_any_callable(operand_count)?,
        }
        // The function may have enabled tracing or threads, or raised a signal.
        (self.assembler).open_if(self.layout.eval_breaker.load(0), Frequency::Rarely);
        let stack = self.stack.clone();
        self.exit(Exit::AfterCall, self.site.opcode_address, &stack);
        self.assembler.close();
        Some(())
    }

    fn call_any_callable(&mut self, operand_count: u32) -> Option<()> {
        // The interpreter calls a Python function without recursion on the native stack.
        let (layout, index) = (
            self.layout,
            self.stack.get_depth().checked_sub(operand_count)?,
        );
        let callable = match index.checked_sub(self.stack.memory_depth) {
            Some(index) => self.stack.values[index as usize].get_address().into(),
            None => FRAME.load(self.get_slot_offset(index)),
        };
        let callable_type = self.assembler.evaluate(callable.load(offset::TYPE));
        self.guard(
            (callable_type.differs_from(layout.function_type))
                .and(callable_type.differs_from(layout.method_type)),
        );
        self.call_with_slots(HelperId::CallNative, operand_count)
    }

    /// Guards that `callable` is the profile's. Returns what its function takes as `self`, and the
    /// operand that must stay alive for that.
    fn guard_callee(&mut self, callable: Value, receiver: Value) -> (Expression, Option<Value>) {
        let (layout, [_, identity, _, form]) = (self.layout, self.site.operands);
        if form >> 8 == CALLEE_BOUND {
            let function = self.guard_type(callable, layout.builtin_type);
            self.guard(function.load(layout.builtin_definition).equals(identity));
            self.guard_no_receiver(receiver);
            return (function.load(layout.builtin_self), Some(callable));
        }
        self.guard(callable.get_address().equals(identity));
        if form >> 8 == CALLEE_DESCRIPTOR {
            let (object, owner) = (
                receiver.get_address(),
                identity.load(layout.descriptor_owner),
            );
            self.guard(object.load(offset::TYPE).equals(owner));
            return (object.into(), Some(receiver));
        }
        self.guard_no_receiver(receiver);
        match form >> 8 {
            CALLEE_FUNCTION => (identity.load(layout.builtin_self), None),
            _ => (identity.into(), None),
        }
    }

    /// Calls the profile's C function as an import of the module.
    fn call_directly(&mut self) -> Option<()> {
        let (site, [_, _, table_index, form]) = (self.site, self.site.operands);
        let arguments = self.pop_several(site.argument as usize)?;
        let [callable, receiver] = self.pop()?;
        let (first_parameter, owner) = self.guard_callee(callable, receiver);
        let operands = Vec::from_iter(owner.into_iter().chain(arguments));
        let objects = Vec::from_iter(operands.iter().map(|value| self.create_reference(*value)));
        let arguments = &objects[usize::from(owner.is_some())..];
        self.begin_effect();
        self.store_instruction_pointer();
        let mut parameters = vec![first_parameter];
        if form & 0xff == PARAMETERS_OBJECT {
            parameters.push((*arguments.first().unwrap_or(&Term::I32(0))).into());
        } else {
            let start = self.stack.get_depth() + 2;
            for (index, argument) in (start..).zip(arguments) {
                (self.assembler).store(FRAME, self.get_slot_offset(index), *argument);
            }
            parameters.extend([
                FRAME.plus(self.get_slot_offset(start)),
                site.argument.into(),
            ]);
            parameters.extend((form & 0xff != PARAMETERS_ARRAY).then(|| 0u32.into()));
        }
        const PARAMETER_TYPES: &[wasm_encoder::ValType] = &[I32; 4];
        let function = Helper {
            table_index,
            parameters: &PARAMETER_TYPES[..parameters.len()],
            result: Some(I32),
        };
        let result = self.assembler.allocate_local(I32);
        self.assembler.call_function(function, parameters);
        self.assembler.pop_into(result);
        if let Some(price) = get_item_price(site) {
            self.charge_items(price);
        }
        let references = operands.iter().zip(objects);
        self.release(references.filter_map(|(operand, object)| match operand {
            Value::Constant(..) | Value::Bool(_) => None,
            _ => Some(Value::Owned(object)),
        }));
        self.push_result(result);
        Some(())
    }
}
