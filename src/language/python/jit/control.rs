//! Translates jumps, and delegates other instructions to CPython.

use std::mem;

use super::assembler::{FRAME, Frequency, NEXT_SITE};
use super::compiler::{Compiler, Exit, JumpTarget, Value};
use super::cpython::{CODE_UNIT_BYTES, opcode};
use super::expression::{Expression, Operators, Term};
use super::profile::{HelperId, Site};

/// Returns where `site` jumps, if it is a jump. For `FOR_ITER` that is after the loop's cleanup.
pub fn get_jump_target(site: &Site) -> Option<u32> {
    let distance = site.argument.wrapping_mul(CODE_UNIT_BYTES);
    let forward = site.next_address.wrapping_add(distance);
    match site.opcode {
        opcode::JUMP_BACKWARD => Some(site.next_address.wrapping_sub(distance)),
        opcode::JUMP_FORWARD | opcode::POP_JUMP_IF_FALSE..=opcode::POP_JUMP_IF_TRUE => {
            Some(forward)
        }
        opcode::FOR_ITER => Some(forward.wrapping_add(2 * CODE_UNIT_BYTES)),
        _ => None,
    }
}

impl Compiler<'_> {
    /// Jumps to the instruction at `address`, or resumes the interpreter there if it is not compiled.
    /// The state of the translation is unchanged, so that a conditional jump can fall through.
    pub fn jump(&mut self, address: u32) {
        let (stack, had_effect) = (self.stack.clone(), self.has_effect);
        self.assembler.charge_fuel(self.pending_fuel);
        let (Some(target), Some(site)) = (
            self.targets.get(&address).copied(),
            self.profile.find_site(address),
        ) else {
            return self.exit(Exit::Resume, address, &stack);
        };
        self.flush_operands();
        match target {
            JumpTarget::Label(label) => self.assembler.branch(label),
            JumpTarget::Dispatched => {
                self.assembler.assign(NEXT_SITE, site.index);
                self.assembler.branch(self.dispatch_label);
            }
        }
        (self.stack, self.has_effect) = (stack, had_effect);
    }

    pub fn jump_if(&mut self, condition: Expression, address: u32) {
        let frequency = match (
            self.profile.find_site(address),
            self.profile.find_site(self.site.next_address),
        ) {
            (None, _) => Frequency::Rarely,
            (_, None) => Frequency::Usually,
            _ => Frequency::Sometimes,
        };
        self.assembler.open_if(condition, frequency);
        self.jump(address);
        self.assembler.close();
    }

    /// Leaves pending work, such as garbage collection or a thread switch, to the interpreter.
    pub fn guard_no_pending_work(&mut self) {
        self.guard(self.layout.eval_breaker.load(0).equals_zero());
    }

    pub fn translate_conditional_jump(&mut self) -> Option<()> {
        let site = self.site;
        if let opcode::POP_JUMP_IF_NONE | opcode::POP_JUMP_IF_NOT_NONE = site.opcode {
            let ([value], none) = (self.pop()?, Value::Constant(self.layout.none, None));
            self.push_identity_test(value, none, site.opcode == opcode::POP_JUMP_IF_NOT_NONE);
        }
        let truth = self.pop_truth()?;
        let condition = match site.opcode {
            opcode::POP_JUMP_IF_FALSE => truth.equals_zero(),
            _ => truth,
        };
        self.jump_if(condition, get_jump_target(site)?);
        Some(())
    }

    /// Jumps to whichever of `candidates` equals `address`, unless the interpreter has pending work
    /// or may have instrumented the code. All operands must be in the frame.
    pub fn jump_to_matching(&mut self, address: Term, candidates: &[u32]) {
        self.assembler
            .charge_fuel(mem::take(&mut self.pending_fuel));
        (self.assembler).open_if(
            self.layout.eval_breaker.load(0).equals_zero(),
            Frequency::Usually,
        );
        for site in candidates
            .iter()
            .filter_map(|address| self.profile.find_site(*address))
        {
            (self.assembler).open_if(address.equals(site.address), Frequency::Sometimes);
            self.stack.memory_depth = site.depth;
            self.jump(site.address);
            self.assembler.close();
        }
        self.assembler.close();
    }

    /// Lets CPython run the instruction, and continues at whichever known successor it reaches.
    pub fn delegate_to_cpython(&mut self) {
        let (site, layout) = (self.site, self.layout);
        self.flush_operands();
        self.begin_effect();
        let stack_pointer = FRAME.plus(self.get_slot_offset(site.depth));
        let next =
            (self.assembler).call_for_result(HelperId::Step, [site.address.into(), stack_pointer]);
        self.assembler.assign(FRAME, layout.current_frame.load(0));
        self.jump_to_matching(next, &site.successors);
        self.exit_after_step(next);
    }
}
