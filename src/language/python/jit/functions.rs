//! Translates the creation of functions and cells: see jit_functions.c.

use super::assembler::FRAME;
use super::compiler::Compiler;
use super::cpython::{POINTER_BYTES, offset, opcode};
use super::expression::Operators;
use super::profile::HelperId;

/// The argument of a `SET_FUNCTION_ATTRIBUTE` that sets the closure.
pub const CLOSURE_ATTRIBUTE: u32 = 8;

impl Compiler<'_> {
    /// Translates `COPY_FREE_VARS`. The stack is empty, so the cells go in the frame's last slots.
    pub fn copy_free_variables(&mut self) -> Option<()> {
        let (layout, count) = (self.layout, self.site.argument);
        let first_slot = self.site.depth.checked_sub(count)?;
        self.begin_effect();
        let function = FRAME.load(layout.frame_function);
        let closure = self
            .assembler
            .evaluate(function.load(layout.function_closure));
        for index in 0..count {
            let cell =
                (self.assembler).evaluate(closure.load(offset::ITEMS + index * POINTER_BYTES));
            self.increment_reference(cell);
            (self.assembler).store(FRAME, self.get_slot_offset(first_slot + index), cell);
        }
        Some(())
    }

    /// Translates `MAKE_FUNCTION`, `MAKE_CELL`, or the `SET_FUNCTION_ATTRIBUTE` of a closure.
    pub fn translate_function_creation(&mut self) -> Option<()> {
        match self.site.opcode {
            opcode::MAKE_FUNCTION => {
                let operands @ [code] = self.pop()?;
                // A watcher of functions may run any code.
                self.begin_effect();
                self.store_instruction_pointer();
                self.create_object(HelperId::CreateFunction, &[code.as_object()?], &operands);
            }
            opcode::MAKE_CELL => {
                let offset = self.get_slot_offset(self.site.argument);
                self.begin_effect();
                let cell =
                    (self.assembler).call_for_result(HelperId::CreateCell, [FRAME.load(offset)]);
                self.raise_if(cell.equals_zero());
                self.assembler.store(FRAME, offset, cell);
            }
            _ => {
                let [closure, function] = self.pop()?;
                let (closure, offset) =
                    (self.create_reference(closure), self.layout.function_closure);
                (self.assembler).store(function.as_object()?, offset, closure);
                self.push(function);
            }
        }
        Some(())
    }
}
