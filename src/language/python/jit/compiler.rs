//! The state of a translation: the operand stack, and the checkpoint to which a failed guard exits.

use std::collections::BTreeMap;

use wasm_encoder::Instruction;

use super::assembler::{Assembler, FRAME, Frequency, Label};
use super::cpython::POINTER_BYTES;
use super::expression::{Expression, Operators, Term};
use super::profile::{Layout, Profile, Site};
use crate::sandbox::SURCHARGE_FUEL;

/// The size of `ExitState::values` in jit.h.
pub const MAX_EXIT_VALUES: usize = 16;
/// The number of facts that outlive a checkpoint. Each may occupy a register.
const MAX_RETAINED_FACTS: usize = 32;

/// An unboxed int.
#[derive(Clone, Copy)]
pub struct Int {
    pub term: Term,
    /// The value is at least -2^bits and less than 2^bits.
    pub bits: u32,
    pub is_natural: bool,
}

/// An operand that is not yet in the frame.
#[derive(Clone, Copy)]
pub enum Value {
    /// A strong reference, or null.
    Owned(Term),
    /// A reference that is valid until the next side effect.
    Borrowed(Term),
    /// An immortal object, with its value if it is a number.
    Constant(u32, Option<Term>),
    Int(Int),
    Float(Term),
    /// 0 or 1.
    Bool(Term),
}

pub const NULL: Value = Value::Owned(Term::I32(0));

impl Value {
    /// Returns the object's address, unless the value is unboxed.
    pub fn as_object(self) -> Option<Term> {
        let is_unboxed = matches!(self, Self::Int(_) | Self::Float(_) | Self::Bool(_));
        (!is_unboxed).then(|| self.get_term())
    }

    /// Returns the object's address, or 0 for an unboxed value. Every field there reads as 0, which
    /// fails any guard.
    pub fn get_address(self) -> Term {
        self.as_object().unwrap_or(Term::I32(0))
    }

    fn get_term(self) -> Term {
        match self {
            Self::Owned(term) | Self::Borrowed(term) | Self::Float(term) | Self::Bool(term) => term,
            Self::Int(int) => int.term,
            Self::Constant(address, _) => Term::I32(address),
        }
    }
}

/// The operand stack: the frame's first `memory_depth` slots, and then `values`.
#[derive(Clone, Default)]
pub struct Stack {
    pub memory_depth: u32,
    pub values: Vec<Value>,
}

impl Stack {
    pub fn get_depth(&self) -> u32 {
        self.memory_depth + self.values.len() as u32
    }
}

/// The reasons for which compiled code returns, as in jit.c.
#[derive(Clone, Copy)]
pub enum Exit {
    Resume,
    Raise,
    AfterCall,
    AfterStep,
}

/// What is known within a block, until arbitrary code runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Variable(u32),
    /// The address of the keys of the dictionary in this field of the frame, with this version.
    Keys(u32, u32),
    Global(u32, u32),
    LocalsAreGlobals,
    HasType(Term, u32),
    UnboxedInt(Term),
}

impl Fact {
    /// Returns the object that the fact describes.
    fn get_subject(self) -> Option<Term> {
        match self {
            Self::HasType(object, _) | Self::UnboxedInt(object) => Some(object),
            _ => None,
        }
    }
}

/// The state before a run of instructions that has had no side effect yet. A failed guard anywhere
/// in the run exits to its start, and the interpreter repeats it.
struct Checkpoint {
    address: u32,
    stack: Stack,
    exit_label: Label,
    end_label: Label,
    is_used: bool,
}

/// The start of a block that other sites jump to. Its operands are all in the frame.
#[derive(Clone, Copy)]
pub enum JumpTarget {
    Label(Label),
    /// It is behind, so a jump goes through the dispatch loop.
    Dispatched,
}

pub struct Compiler<'a> {
    pub profile: &'a Profile,
    pub layout: &'a Layout,
    pub assembler: Assembler,
    /// The site that is being translated.
    pub site: &'a Site,
    pub stack: Stack,
    pub targets: BTreeMap<u32, JumpTarget>,
    pub dispatch_label: Label,
    /// Whether the site has had a side effect, which ends the checkpoint.
    pub has_effect: bool,
    /// Whether a guard followed a side effect. The module must then be discarded.
    pub is_unsound: bool,
    pub facts: Vec<(Fact, Value)>,
    /// The part of the sites' prices that is not yet charged.
    pub pending_fuel: u32,
    /// The address of an instruction whose work the previous site has done.
    pub fused_address: Option<u32>,
    checkpoint: Option<Checkpoint>,
}

impl<'a> Compiler<'a> {
    /// Starts a function that loads the current frame and opens the dispatch loop.
    pub fn new(profile: &'a Profile) -> Option<Self> {
        let mut assembler = Assembler::new(profile.layout.helpers.clone());
        assembler.assign(FRAME, profile.layout.current_frame.load(0));
        Some(Self {
            profile,
            layout: &profile.layout,
            dispatch_label: assembler.open_loop(),
            assembler,
            site: profile.sites.first()?,
            stack: Stack::default(),
            targets: BTreeMap::new(),
            has_effect: false,
            is_unsound: false,
            facts: Vec::new(),
            pending_fuel: 0,
            fused_address: None,
            checkpoint: None,
        })
    }

    /// Returns the offset from the frame of its slot `index`.
    pub fn get_slot_offset(&self, index: u32) -> u32 {
        (self.layout.frame_slots).wrapping_add(index.wrapping_mul(POINTER_BYTES))
    }

    /// Loads operands from the frame until the top `count` are in registers.
    pub fn load_operands(&mut self, count: usize) -> Option<()> {
        while self.stack.values.len() < count {
            self.stack.memory_depth = self.stack.memory_depth.checked_sub(1)?;
            let offset = self.get_slot_offset(self.stack.memory_depth);
            let object = self.assembler.evaluate(FRAME.load(offset));
            self.stack.values.insert(0, Value::Owned(object));
        }
        Some(())
    }

    /// Pops `count` operands, and returns them with the top one last.
    pub fn pop_several(&mut self, count: usize) -> Option<Vec<Value>> {
        self.load_operands(count)?;
        Some(self.stack.values.split_off(self.stack.values.len() - count))
    }

    pub fn pop<const N: usize>(&mut self) -> Option<[Value; N]> {
        self.pop_several(N)?.try_into().ok()
    }

    pub fn push(&mut self, value: Value) {
        self.stack.values.push(value);
    }

    pub fn find_fact(&self, fact: Fact) -> Option<Value> {
        let found = self.facts.iter().find(|(known, _)| *known == fact);
        found.map(|(_, value)| *value)
    }

    /// Returns the value of `fact`. `establish` computes it, unless it is known.
    pub fn get_or_establish(
        &mut self,
        fact: Fact,
        establish: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if let Some(value) = self.find_fact(fact) {
            return value;
        }
        let value = establish(self);
        self.facts.push((fact, value));
        value
    }

    /// Exits to the checkpoint unless `condition` holds. No side effect may precede it in a site.
    pub fn guard(&mut self, condition: Expression) {
        self.is_unsound |= self.has_effect;
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.is_used = true;
            (self.assembler).branch_if(
                condition.equals_zero(),
                Frequency::Rarely,
                checkpoint.exit_label,
            );
        }
    }

    /// Opens a checkpoint at the current site, unless one is open.
    pub fn open_checkpoint(&mut self) {
        if self.checkpoint.is_some() {
            return;
        }
        self.free_dead_locals();
        self.checkpoint = Some(Checkpoint {
            address: self.site.address,
            stack: self.stack.clone(),
            end_label: self.assembler.open_block(),
            exit_label: self.assembler.open_block(),
            is_used: false,
        });
    }

    /// Forgets the facts about objects that no operand or variable holds, and frees every local that
    /// neither an operand nor a remaining fact uses.
    fn free_dead_locals(&mut self) {
        let excess = self.facts.len().saturating_sub(MAX_RETAINED_FACTS);
        self.facts.drain(..excess);
        let mut live = Vec::from_iter(self.stack.values.iter().map(|value| value.get_term()));
        let variables = self
            .facts
            .iter()
            .filter(|(fact, _)| fact.get_subject().is_none());
        live.extend(variables.map(|(_, value)| value.get_term()));
        (self.facts).retain(|(fact, _)| fact.get_subject().is_none_or(|term| live.contains(&term)));
        live.extend(self.facts.iter().map(|(_, value)| value.get_term()));
        self.assembler.free_locals(&live);
    }

    pub fn close_checkpoint(&mut self) {
        self.has_effect = false;
        let Some(checkpoint) = self.checkpoint.take() else {
            return;
        };
        // The charge follows the guards, because the interpreter charges for what it repeats.
        let remainder = self.pending_fuel % u32::from(SURCHARGE_FUEL);
        self.assembler.charge_fuel(self.pending_fuel - remainder);
        self.pending_fuel = remainder;
        self.assembler.branch(checkpoint.end_label);
        self.assembler.close();
        match checkpoint.is_used {
            true => self.exit(Exit::Resume, checkpoint.address, &checkpoint.stack),
            false => self.assembler.emit(Instruction::Unreachable),
        }
        self.assembler.close();
    }

    /// Returns to the guest, which boxes the values of `stack` and continues at `address`.
    pub fn exit(&mut self, reason: Exit, address: u32, stack: &Stack) {
        let (layout, mut tags) = (self.layout, 0);
        for (index, value) in (0..).zip(&stack.values) {
            let (tag, bits): (u32, Expression) = match *value {
                Value::Owned(object) => (0, object.into()),
                Value::Borrowed(object) => (1, object.into()),
                Value::Constant(address, _) => (0, address.into()),
                Value::Bool(truth) => (0, truth.select(layout.true_object, layout.false_object)),
                Value::Int(int) => (2, int.term.into()),
                Value::Float(number) => (3, number.into()),
            };
            tags |= tag.wrapping_shl(2 * index);
            self.assembler.store(layout.exit_values, 8 * index, bits);
        }
        if !stack.values.is_empty() {
            self.assembler.store(layout.exit_tags, 0, tags);
            (self.assembler).store(layout.exit_count, 0, stack.values.len() as u32);
        }
        let code = (reason as i64) << 48 | i64::from(stack.get_depth()) << 32 | i64::from(address);
        self.assembler.push(code);
        self.assembler.emit(Instruction::Return);
    }

    /// Returns to the guest, which resumes at `address` with `_PyEval_StackPointer`.
    pub fn exit_after_step(&mut self, address: Term) {
        (self.assembler).push(address.widen().or((Exit::AfterStep as i64) << 48));
        self.assembler.emit(Instruction::Return);
    }

    /// Raises the pending exception if `has_failed`.
    pub fn raise_if(&mut self, has_failed: Expression) {
        self.assembler.open_if(has_failed, Frequency::Rarely);
        self.exit(Exit::Raise, self.site.opcode_address, &self.stack.clone());
        self.assembler.close();
    }

    /// Records the current instruction in the frame, for tracebacks and for code that inspects it.
    pub fn store_instruction_pointer(&mut self) {
        (self.assembler).store(
            FRAME,
            self.layout.frame_instruction,
            self.site.opcode_address,
        );
    }
}
