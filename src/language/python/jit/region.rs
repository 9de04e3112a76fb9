//! Translates the sites of a profile into one function, with a block for each jump target.

use wasm_encoder::Instruction;

use super::assembler::{Label, NEXT_SITE};
use super::compiler::{Compiler, JumpTarget, MAX_EXIT_VALUES, NULL, Stack, Value};
use super::control::get_jump_target;
use super::cpython::CODE_UNIT_BYTES;
use super::cpython::opcode::*;
use super::expression::Operators;
use super::generators::is_reduction;
use super::plan::{BlockPlan, MAX_SITE_OPERANDS, is_delegated};
use super::prices::{get_price, get_result_price};
use super::profile::{HelperId, Kinds, Profile, Site, call_kind};
use crate::sandbox::JitModule;

/// A run of instructions without side effects ends once it uses this many locals.
const MAX_RUN_LOCALS: usize = 100;

/// Compiles the guest's profile in `bytes`. Returns `None` if it is malformed.
pub fn compile_profile(bytes: &[u8]) -> Option<JitModule> {
    let profile = Profile::parse(bytes)?;
    let mut compiler = Compiler::new(&profile)?;
    let plan = BlockPlan::new(&profile);
    compiler.open_dispatched_blocks(&plan);
    let (mut is_reachable, mut current_loop) = (false, None);
    for (index, site) in profile.sites.iter().enumerate() {
        compiler.site = site;
        if let Some(target) = compiler.targets.get_mut(&site.address) {
            *target = JumpTarget::Dispatched;
            compiler.assembler.close();
            compiler.stack = Stack {
                memory_depth: site.depth,
                values: Vec::new(),
            };
            compiler.pending_fuel = 0;
            compiler.fused_address = None;
            compiler.facts.clear();
            is_reachable = true;
        }
        if let Some(&end) = plan.loop_ends.get(&site.address) {
            let label = compiler.assembler.open_loop();
            compiler
                .targets
                .insert(site.address, JumpTarget::Label(label));
            compiler.open_blocks(plan.inner_targets.range(site.address..=end));
            current_loop = Some((site.address, end));
        }
        if is_reachable {
            is_reachable = compiler.translate_and_continue(profile.sites.get(index + 1))?;
        }
        if let Some((start, _)) = current_loop.take_if(|(_, end)| *end == site.address) {
            compiler.assembler.close();
            compiler.targets.insert(start, JumpTarget::Dispatched);
            compiler
                .targets
                .retain(|address, _| !(start < *address && *address <= site.address));
        }
    }
    if compiler.is_unsound {
        return None;
    }
    // These end the block for an invalid entry, and the dispatch loop.
    compiler.assembler.close();
    compiler.assembler.close();
    compiler.assembler.emit(Instruction::Unreachable);
    compiler.assembler.finish()
}

impl Compiler<'_> {
    /// Opens a block that ends at each of the ascending `addresses`, and returns their labels.
    fn open_blocks<'a>(
        &mut self,
        addresses: impl DoubleEndedIterator<Item = &'a u32>,
    ) -> Vec<(u32, Label)> {
        let blocks = Vec::from_iter(
            addresses
                .rev()
                .map(|address| (*address, self.assembler.open_block())),
        );
        (self.targets).extend(
            blocks
                .iter()
                .map(|&(address, label)| (address, JumpTarget::Label(label))),
        );
        blocks
    }

    /// Opens the blocks of the dispatch loop, and branches to the one that `NEXT_SITE` selects.
    fn open_dispatched_blocks(&mut self, plan: &BlockPlan) {
        let invalid_entry = self.assembler.open_block();
        let mut labels = Vec::new();
        for (address, label) in self.open_blocks(plan.dispatched_targets.iter()) {
            if let Some(site) = self.profile.find_site(address) {
                let index = site.index as usize;
                labels.resize(labels.len().max(index + 1), invalid_entry);
                labels[index] = label;
            }
        }
        self.assembler
            .branch_by_index(NEXT_SITE, &labels, invalid_entry);
    }

    /// Translates the current site. Returns whether its code runs on into that of `following`.
    fn translate_and_continue(&mut self, following: Option<&Site>) -> Option<bool> {
        let site = self.site;
        let is_fused = self.fused_address.take() == Some(site.address);
        if !is_fused && self.stack.get_depth() != site.depth {
            return None;
        }
        if site.opcode == LOAD_ATTR
            && self
                .stack
                .values
                .last()
                .is_some_and(|owner| owner.as_object().is_none())
        {
            // The guards of the site need an object, and cannot follow its allocation in one checkpoint.
            let [owner] = self.pop()?;
            let owner = self.create_reference(owner);
            self.push(Value::Owned(owner));
            self.close_checkpoint();
        }
        if !is_delegated(site) {
            self.add_price(get_price(site));
            if let Some(price) = following.and_then(|next| get_result_price(site, next.opcode)) {
                self.add_price(price);
            }
        }
        if !is_fused {
            self.open_checkpoint();
        }
        let mut next = (is_fused || self.translate()?).then_some(site.next_address);
        let after_pop = site.next_address.wrapping_add(CODE_UNIT_BYTES);
        if site.opcode == CALL
            && next.is_some()
            && site.successors.contains(&after_pop)
            && site.operands[0] == call_kind::APPEND
        {
            let result: [Value; 1] = self.pop()?;
            self.release(result);
            next = Some(after_pop);
        }
        if self.stack.values.len() + MAX_SITE_OPERANDS as usize > MAX_EXIT_VALUES {
            self.flush_operands();
        }
        let runs_on = next.is_some_and(|next| {
            following.is_some_and(|site| site.address == next) && !self.targets.contains_key(&next)
        });
        if let (Some(next), false) = (next, runs_on) {
            self.jump(next);
        }
        if self.has_effect || !runs_on || self.assembler.count_used_locals() > MAX_RUN_LOCALS {
            self.close_checkpoint();
        }
        Some(runs_on)
    }

    /// Translates the current site. Returns whether it can fall through to the next instruction.
    fn translate(&mut self) -> Option<bool> {
        let site = self.site;
        let argument = site.argument;
        match site.opcode {
            _ if is_delegated(site) => self.delegate_to_cpython(),
            RETURN_VALUE => self.translate_return()?,
            RETURN_CONST => {
                self.push(self.get_constant());
                self.translate_return()?;
            }
            RETURN_GENERATOR => self.translate_generator_creation(),
            CALL if site.operands[0] == call_kind::FUNCTION => self.translate_function_call()?,
            FOR_ITER if site.kinds[0] == Kinds::GENERATOR => {
                self.translate_generator_iteration()?
            }
            YIELD_VALUE if !is_reduction(site) => self.translate_yield()?,
            JUMP_FORWARD => self.jump(get_jump_target(site)?),
            JUMP_BACKWARD => {
                self.guard_no_pending_work();
                self.jump(get_jump_target(site)?);
            }
            _ => return self.translate_sequential(argument).map(|()| true),
        }
        Some(false)
    }

    fn translate_sequential(&mut self, argument: u32) -> Option<()> {
        match self.site.opcode {
            NOP => {}
            RESUME => self.guard_no_pending_work(),
            PUSH_NULL => self.push(NULL),
            YIELD_VALUE => self.translate_reduction()?,
            POP_TOP | END_FOR => self.pop::<1>().map(|value| self.release(value))?,
            COPY | SWAP => self.translate_stack_operation()?,
            LOAD_CONST => self.push(self.get_constant()),
            LOAD_FAST => self.push_local(argument),
            LOAD_FAST_LOAD_FAST => {
                self.push_local(argument >> 4);
                self.push_local(argument & 15);
            }
            STORE_FAST => self.store_locals(&[argument])?,
            STORE_FAST_LOAD_FAST => {
                self.store_locals(&[argument >> 4])?;
                self.push_local(argument & 15);
            }
            STORE_FAST_STORE_FAST => self.store_locals(&[argument >> 4, argument & 15])?,
            LOAD_FAST_CHECK | LOAD_FAST_AND_CLEAR | LOAD_DEREF | STORE_DEREF => {
                self.translate_local()?
            }
            LOAD_NAME | STORE_NAME | LOAD_GLOBAL | STORE_GLOBAL => self.translate_global()?,
            COPY_FREE_VARS => self.copy_free_variables()?,
            LOAD_ATTR | STORE_ATTR => self.translate_attribute()?,
            BINARY_OP => self.translate_binary_operation()?,
            UNARY_NEGATIVE | UNARY_INVERT => self.translate_unary_operation()?,
            COMPARE_OP => self.translate_comparison()?,
            TO_BOOL => self.translate_truth_test()?,
            UNARY_NOT => self
                .pop_truth()
                .map(|truth| self.push_truth(truth.equals_zero()))?,
            IS_OP => self
                .pop()
                .map(|[left, right]| self.push_identity_test(left, right, argument != 0))?,
            CONTAINS_OP => self.translate_containment_test()?,
            BINARY_SUBSCR => self.translate_subscript()?,
            STORE_SUBSCR => self.translate_subscript_store()?,
            BINARY_SLICE => self.translate_slice()?,
            GET_ITER => {
                let operands: [Value; 1] = self.pop()?;
                let iterator = self.call_with_operands(HelperId::GetIterator, &operands, None);
                self.push_result(iterator);
            }
            MAKE_FUNCTION | MAKE_CELL | SET_FUNCTION_ATTRIBUTE => {
                self.translate_function_creation()?
            }
            BUILD_TUPLE => self.call_with_slots(HelperId::BuildTuple, argument)?,
            BUILD_LIST => self.call_with_slots(HelperId::BuildList, argument)?,
            UNPACK_SEQUENCE => self.translate_unpacking()?,
            LIST_APPEND | SET_ADD | MAP_ADD => self.translate_comprehension_item()?,
            FOR_ITER => self.translate_iteration()?,
            CALL => self.translate_native_call()?,
            _ => self.translate_conditional_jump()?,
        }
        Some(())
    }

    fn translate_stack_operation(&mut self) -> Option<()> {
        let distance = self.site.argument.max(1) as usize;
        self.load_operands(distance)?;
        let values = &mut self.stack.values;
        let (index, top) = (values.len() - distance, values.len() - 1);
        match (self.site.opcode, values[index]) {
            (SWAP, _) => values.swap(index, top),
            // The copy is above the original, so it is consumed first unless a release precedes that,
            // which makes every borrowed operand owned.
            (_, Value::Owned(object)) => values.push(Value::Borrowed(object)),
            // Both copies must be one object, as in `a = b = n + 1`.
            (_, Value::Int(_) | Value::Float(_))
                if self
                    .profile
                    .find_site(self.site.next_address)
                    .is_some_and(|next| {
                        next.opcode != COMPARE_OP
                            && next.opcode != COPY
                            && next.opcode != BINARY_SUBSCR
                    }) =>
            {
                let value = values[index];
                let object = self.create_reference(value);
                self.stack.values[index] = Value::Owned(object);
                self.push(Value::Borrowed(object));
            }
            (_, value) => values.push(value),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::super::profile::{LAYOUT_WORDS, SITE_WORDS};
    use super::*;

    /// Returns a profile of consecutive sites, in which each field is plausible or else arbitrary.
    fn generate_profile(seed: u64) -> Vec<u8> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut choose = |count: u32| match rng.next_u32() % 80 {
            0 => rng.next_u32(),
            1 => u32::MAX - rng.next_u32() % 4,
            _ => rng.next_u32() % count,
        };
        let mut words = Vec::from_iter((0..LAYOUT_WORDS).map(|_| choose(4096)));
        let opcodes = [CALL, BINARY_OP, FOR_ITER, JUMP_BACKWARD, LOAD_ATTR, RESUME];
        for index in 0..1 + seed as u32 % 8 {
            let address = (index + 1) * CODE_UNIT_BYTES;
            let opcode = choose(240);
            let opcode = match opcode <= YIELD_VALUE {
                true => opcode,
                false => opcodes[opcode as usize % opcodes.len()],
            };
            let mut site = vec![address, address, address + CODE_UNIT_BYTES, choose(2)];
            site.extend([opcode, choose(5), choose(12)]);
            site.extend([21, 9, 21].map(|count| 1u32.wrapping_shl(choose(count))));
            site.push(match opcode {
                LOAD_ATTR | STORE_ATTR => LOAD_ATTR_INSTANCE_VALUE.wrapping_add(choose(18)),
                _ => choose(22),
            });
            site.extend([2, 2, 1024].map(&mut choose));
            site.extend([9; 4].map(|count| choose(count).wrapping_mul(CODE_UNIT_BYTES)));
            site.push(2 | u32::from(choose(8) != 0));
            site.resize(SITE_WORDS, 0);
            words.extend(site);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn hostile_profiles_never_panic_the_compiler() {
        let mut compiled_count = 0;
        for seed in 0..5000 {
            let profile = generate_profile(seed);
            compiled_count += u32::from(compile_profile(&profile).is_some());
            compile_profile(&profile[..seed as usize % profile.len()]);
        }
        assert!(compiled_count > 1000, "{compiled_count}");
    }

    #[test]
    fn empty_and_oversized_profiles_are_rejected() {
        assert!(compile_profile(&[]).is_none());
        assert!(compile_profile(&vec![u8::MAX; 1 << 20]).is_none());
    }
}
