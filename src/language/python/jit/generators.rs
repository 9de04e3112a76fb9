//! Translates the resumption of a generator by a `for` loop, and `yield`.

use wasm_encoder::{Instruction, ValType};

use super::assembler::FRAME;
use super::compiler::{Compiler, Int, Value};
use super::cpython::{CODE_UNIT_BYTES, GENERATOR_EXECUTING, GENERATOR_SUSPENDED};
use super::expression::{Expression, Operators, at_offset};
use super::profile::Site;

/// The first operand of a `YIELD_VALUE` site, as in jit.h.
const REDUCTION_NONE: u32 = 0;
const REDUCTION_SUM: u32 = 1;
const REDUCTION_ALL: u32 = 3;

/// Whether the `YIELD_VALUE` at `site` passes its item to `sum`, `any` or `all` without suspending.
pub fn is_reduction(site: &Site) -> bool {
    site.operands[0] != REDUCTION_NONE && site.kinds[0].is_integral()
}

impl Compiler<'_> {
    fn store_generator_state(&mut self, generator: impl Into<Expression>, state: u32) {
        self.assembler.push(generator);
        self.assembler.push(state);
        (self.assembler).emit(Instruction::I32Store8(at_offset(
            self.layout.generator_state,
        )));
    }

    /// Translates `FOR_ITER` on a generator, which is in the frame.
    pub fn translate_generator_iteration(&mut self) -> Option<()> {
        let (site, layout) = (self.site, self.layout);
        let generator = Value::Borrowed(self.load_iterator()?);
        let generator = self.guard_type(generator, layout.generator_type);
        let load_state = Instruction::I32Load8S(at_offset(layout.generator_state));
        self.guard(
            generator
                .apply(load_state, ValType::I32)
                .less_than(GENERATOR_EXECUTING),
        );

        self.begin_effect();
        self.store_generator_state(generator, GENERATOR_EXECUTING);
        let exception_info = generator.plus(layout.generator_exception_info);
        let previous_info = layout.exception_info.load(0);
        (self.assembler).store(
            exception_info.clone(),
            layout.exception_info_previous,
            previous_info,
        );
        self.assembler
            .store(layout.exception_info, 0, exception_info);
        self.suspend_caller(site.argument);
        let callee = self
            .assembler
            .evaluate(generator.plus(layout.generator_frame));
        self.assembler.store(callee, layout.frame_previous, FRAME);
        let next = callee.load(layout.frame_instruction);
        self.resume_frame(callee, layout.none.into(), next, &site.successors);
        Some(())
    }

    pub fn translate_yield(&mut self) -> Option<()> {
        let (site, layout) = (self.site, self.layout);
        let (item, caller) = self.begin_return()?;
        (self.assembler).store(FRAME, layout.frame_instruction, site.next_address);
        self.assembler.store(FRAME, layout.frame_previous, 0u32);
        (self.assembler).store(FRAME, layout.frame_stack_top, self.stack.memory_depth);
        let generator = self.assembler.evaluate(FRAME.minus(layout.generator_frame));
        self.store_generator_state(
            generator,
            site.argument.wrapping_add_signed(GENERATOR_SUSPENDED),
        );
        let offset = (layout.generator_exception_info).wrapping_add(layout.exception_info_previous);
        (self.assembler).store(layout.exception_info, 0, generator.load(offset));
        self.assembler.store(generator, offset, 0u32);
        // The caller's instruction is `FOR_ITER`, `SEND` or that of an entry frame. Each has 2 units.
        let next = caller
            .load(layout.frame_instruction)
            .plus(2 * CODE_UNIT_BYTES);
        self.resume_frame(caller, item.into(), next, &site.successors);
        Some(())
    }

    /// Translates a `yield` for which [`is_reduction`] holds: see jit_reductions.c.
    pub fn translate_reduction(&mut self) -> Option<()> {
        let (site, layout) = (self.site, self.layout);
        let (reduction, [item]) = (site.operands[0], self.pop()?);
        self.guard(layout.reduction_frame.load(0).equals(FRAME));
        self.guard(layout.reduction_kind.load(0).equals(reduction));
        let int = self.unbox_int(item, site.kinds[0]);
        if reduction == REDUCTION_SUM {
            let total = self.assembler.evaluate(layout.reduction_total.load_i64(0));
            let total = self.add_ints(Int::from_term(total), int);
            self.has_effect = true;
            self.assembler.store(layout.reduction_total, 0, total.term);
        } else {
            self.guard(
                int.term
                    .differs_from(0i64)
                    .equals(u32::from(reduction == REDUCTION_ALL)),
            );
        }
        self.push(Value::Constant(layout.none, None));
        self.release([item]);
        Some(())
    }
}
