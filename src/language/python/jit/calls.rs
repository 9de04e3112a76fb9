//! Translates calls and returns. A Python call pushes a real frame and is then a jump.

use wasm_encoder::{Instruction, ValType};

use super::assembler::{FRAME, Frequency};
use super::compiler::Compiler;
use super::cpython::{CODE_UNIT_BYTES, IMMORTAL_REFERENCE_COUNT, POINTER_BYTES, offset, opcode};
use super::expression::{Expression, Operators, Term, at_offset};
use super::profile::{HelperId, Profile, Site, call_kind};

/// Larger frames are pushed by CPython.
pub const MAX_INLINE_PUSH_SLOTS: u32 = 48;
/// Larger frames are popped by a helper.
const MAX_INLINE_POP_SLOTS: u32 = 4;
const MAX_RETURN_TARGETS: usize = 12;
/// The `stacktop` of a frame that is running.
const RUNNING_STACK_TOP: u32 = u32::MAX;

/// Returns the compiled instructions to which the code of `site` may return.
pub fn list_return_targets(profile: &Profile, site: &Site) -> Vec<u32> {
    let is_caller = |caller: &&Site| {
        caller.opcode == opcode::CALL && caller.operands[..2] == [call_kind::FUNCTION, site.code]
    };
    let mut targets = site.successors.clone();
    let callers = profile.sites.iter().filter(is_caller);
    targets.extend(
        callers
            .map(|caller| caller.next_address)
            .filter(|address| !site.successors.contains(address)),
    );
    targets.truncate(MAX_RETURN_TARGETS);
    targets
}

/// Returns the address of the first instruction of the function that `site` calls.
pub fn get_callee_address(profile: &Profile, site: &Site) -> u32 {
    site.operands[1].wrapping_add(profile.layout.code_instructions)
}

impl Compiler<'_> {
    fn add_to_recursion_remaining(&mut self, change: i32) {
        let address = self.layout.recursion_remaining;
        (self.assembler).store(address, 0, address.load(0).plus(change.cast_unsigned()));
    }

    fn switch_frame(&mut self, frame: Term) {
        self.assembler.assign(FRAME, frame);
        self.assembler.store(self.layout.current_frame, 0, FRAME);
        (self.assembler).store(FRAME, self.layout.frame_stack_top, RUNNING_STACK_TOP);
    }

    /// Translates a call of a Python function with exactly its positional parameters.
    pub fn translate_function_call(&mut self) -> Option<()> {
        let (site, layout) = (self.site, self.layout);
        let [_, code, has_self, sizes] = site.operands;
        let (frame_bytes, slot_count) = ((sizes >> 16) * POINTER_BYTES, sizes & 0xffff);
        let mut arguments = self.pop_several(site.argument as usize + 2)?;
        let callable = arguments.remove(0);
        let function = self.guard_type(callable, layout.function_type);
        self.guard(function.load(layout.function_code).equals(code));
        let receiver = arguments[0].as_object().unwrap_or(Term::I32(1));
        self.guard(receiver.differs_from(0u32).equals(has_self));
        if has_self == 0 {
            arguments.remove(0);
        }
        let callee = self.assembler.evaluate(layout.datastack_top.load(0));
        self.guard(
            callee
                .plus(frame_bytes)
                .below_unsigned(layout.datastack_limit.load(0)),
        );
        self.guard(1u32.less_than(layout.recursion_remaining.load(0)));

        self.flush_operands();
        self.begin_effect();
        for index in 0..slot_count {
            let argument = arguments.get(index as usize);
            let object = argument.map_or(Term::I32(0), |value| self.create_reference(*value));
            self.assembler
                .store(callee, self.get_slot_offset(index), object);
        }
        self.create_reference(callable);
        self.increment_reference(Term::I32(code));
        let first_instruction = get_callee_address(self.profile, site);
        for (field, value) in [
            (layout.frame_code, code.into()),
            (layout.frame_previous, FRAME.into()),
            (layout.frame_function, function.into()),
            (layout.frame_globals, function.load(layout.function_globals)),
            (
                layout.frame_builtins,
                function.load(layout.function_builtins),
            ),
            (layout.frame_locals, 0u32.into()),
            (layout.frame_object, 0u32.into()),
            (layout.frame_instruction, first_instruction.into()),
            // This also clears the adjacent `owner`, which means that the thread owns the frame.
            (layout.frame_return_offset, 0u32.into()),
        ] {
            self.assembler.store(callee, field, value);
        }
        self.suspend_caller(0);
        (self.assembler).store(layout.datastack_top, 0, callee.plus(frame_bytes));
        self.switch_frame(callee);
        self.stack.memory_depth = slot_count;
        self.jump(first_instruction);
        Some(())
    }

    /// Saves the current frame's state before a call. The callee returns to the instruction that is
    /// `skipped_code_units` after the next one.
    pub fn suspend_caller(&mut self, skipped_code_units: u32) {
        let (site, layout) = (self.site, self.layout);
        self.store_instruction_pointer();
        (self.assembler).store(FRAME, layout.frame_stack_top, self.stack.memory_depth);
        let length = site.next_address.wrapping_sub(site.opcode_address) / CODE_UNIT_BYTES;
        self.assembler.push(FRAME);
        self.assembler.push(length.wrapping_add(skipped_code_units));
        (self.assembler).emit(Instruction::I32Store16(at_offset(
            layout.frame_return_offset,
        )));
        self.add_to_recursion_remaining(-1);
    }

    /// Pops the result of a return or a `yield`. Returns a strong reference to it, and the caller's
    /// frame, which may be the entry frame that represents a caller in C.
    pub fn begin_return(&mut self) -> Option<(Term, Term)> {
        let (layout, [value]) = (self.layout, self.pop()?);
        let caller = self.assembler.evaluate(FRAME.load(layout.frame_previous));
        let result = self.create_reference(value);
        self.flush_operands();
        self.begin_effect();
        self.add_to_recursion_remaining(1);
        Some((result, caller))
    }

    /// Switches to the suspended `frame`, pushes the strong reference `operand`, and continues at
    /// the address `next`, which is probably among `candidates`.
    pub fn resume_frame(
        &mut self,
        frame: Term,
        operand: Expression,
        next: Expression,
        candidates: &[u32],
    ) {
        let layout = self.layout;
        let depth = frame.load(layout.frame_stack_top);
        let slot = self
            .assembler
            .evaluate(frame.plus(depth.times(POINTER_BYTES)));
        self.assembler.store(slot, layout.frame_slots, operand);
        self.switch_frame(frame);
        let next = self.assembler.evaluate(next);
        self.jump_to_matching(next, candidates);
        (self.assembler).store(layout.stack_pointer, 0, slot.plus(self.get_slot_offset(1)));
        self.exit_after_step(next);
    }

    pub fn translate_return(&mut self) -> Option<()> {
        let (result, caller) = self.begin_return()?;
        self.store_instruction_pointer();
        self.assembler.store(self.layout.current_frame, 0, caller);
        self.pop_frame();
        self.return_to_caller(caller, result);
        Some(())
    }

    /// Translates `RETURN_GENERATOR`, which returns the current frame as a generator.
    pub fn translate_generator_creation(&mut self) {
        let layout = self.layout;
        self.flush_operands();
        self.begin_effect();
        self.store_instruction_pointer();
        (self.assembler).store(FRAME, layout.frame_stack_top, self.stack.memory_depth);
        let caller = self.assembler.evaluate(FRAME.load(layout.frame_previous));
        let generator = (self.assembler).call_for_result(HelperId::CreateGenerator, [FRAME.into()]);
        self.raise_if(generator.equals_zero());
        self.add_to_recursion_remaining(1);
        self.return_to_caller(caller, generator);
    }

    fn return_to_caller(&mut self, caller: Term, result: Term) {
        let layout = self.layout;
        let load_distance = Instruction::I32Load16U(at_offset(layout.frame_return_offset));
        let distance = caller
            .apply(load_distance, ValType::I32)
            .times(CODE_UNIT_BYTES);
        let next = caller.load(layout.frame_instruction).plus(distance);
        self.resume_frame(
            caller,
            result.into(),
            next,
            &list_return_targets(self.profile, self.site),
        );
    }

    /// Releases the variables of `FRAME`, which is no longer the current frame, and frees it.
    fn pop_frame(&mut self) {
        let (layout, slot_count) = (self.layout, self.stack.memory_depth);
        let end = self.assembler.open_block();
        if slot_count <= MAX_INLINE_POP_SLOTS {
            let is_chunk_start = layout
                .datastack_chunk
                .load(0)
                .plus(layout.chunk_data)
                .equals(FRAME);
            let is_special = (FRAME
                .load(layout.frame_object)
                .or(FRAME.load(layout.frame_locals)))
            .or(FRAME.load_byte(layout.frame_owner))
            .or(is_chunk_start);
            self.assembler
                .open_if(is_special.equals_zero(), Frequency::Usually);
            let slots = Vec::from_iter((0..slot_count).map(|index| self.get_slot_offset(index)));
            for field in slots.into_iter().chain([layout.frame_function]) {
                let object = self.assembler.evaluate(FRAME.load(field));
                self.decrement_reference(object, Frequency::Sometimes);
            }
            // The profile holds a reference to the code, so this is never the last.
            let count = self.site.code.load(offset::REFERENCE_COUNT);
            let count = self.assembler.evaluate(count);
            let decremented = count.minus(count.differs_from(IMMORTAL_REFERENCE_COUNT));
            (self.assembler).store(self.site.code, offset::REFERENCE_COUNT, decremented);
            self.assembler.store(layout.datastack_top, 0, FRAME);
            self.assembler.branch(end);
            self.assembler.close();
        }
        self.assembler
            .store(FRAME, layout.frame_stack_top, slot_count);
        self.assembler.call(HelperId::PopFrame, [FRAME.into()]);
        self.assembler.close();
    }
}
