//! Assembles one WebAssembly function, with named labels, reusable locals and branch hints.

use wasm_encoder::ValType::{F64, I32, I64};
use wasm_encoder::{
    BlockType, BranchHint, BranchHints, CodeSection, Encode, EntityType, ExportKind, ExportSection,
    Function, FunctionSection, HeapType, ImportSection, Instruction, MemoryType, Module,
    TypeSection, ValType,
};

use super::expression::{Expression, Term, at_offset};
use super::profile::{Helper, HelperId};
use crate::sandbox::{INSTRUCTION_FUEL, JitModule, SURCHARGE_FUEL};

/// The function's parameter: the index of the site to run next.
pub const NEXT_SITE: Term = Term::Local(0, I32);
/// The address of the current Python frame.
pub const FRAME: Term = Term::Local(1, I32);
const FIXED_LOCAL_COUNT: u32 = 2;
/// Cranelift's memory grows with the product of locals and blocks.
const MAX_TEMPORARIES: usize = 400;

/// An open block, by its depth from the function's top level.
#[derive(Clone, Copy)]
pub struct Label(u32);

/// How often a branch is expected to be taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Frequency {
    Rarely,
    Sometimes,
    Usually,
}

#[derive(Default)]
pub struct Assembler {
    code: Vec<u8>,
    depth: u32,
    hints: Vec<BranchHint>,
    /// Each temporary local's type, and whether it is in use.
    temporaries: Vec<(ValType, bool)>,
    /// The function for each [`HelperId`].
    helpers: Vec<Helper>,
    /// The functions that the code calls.
    imports: Vec<Helper>,
}

impl Assembler {
    pub fn new(helpers: Vec<Helper>) -> Self {
        Self {
            helpers,
            ..Self::default()
        }
    }

    pub fn count_used_locals(&self) -> usize {
        let used = self.temporaries.iter().filter(|(_, is_used)| *is_used);
        used.count()
    }

    pub fn emit(&mut self, instruction: Instruction<'_>) {
        instruction.encode(&mut self.code);
    }

    pub fn push(&mut self, value: impl Into<Expression>) {
        self.code.extend(value.into().bytes);
    }

    /// Emits instructions that cost about `fuel`, and that Cranelift removes.
    pub fn charge_fuel(&mut self, fuel: u32) {
        let unit = u32::from(SURCHARGE_FUEL);
        for _ in 0..fuel / unit {
            self.emit(Instruction::RefNull(HeapType::FUNC));
            self.emit(Instruction::Drop);
        }
        let instruction_count = fuel % unit / u32::from(INSTRUCTION_FUEL);
        if instruction_count > 0 {
            self.push(0u32);
            (0..instruction_count).for_each(|_| self.emit(Instruction::I32Clz));
            self.emit(Instruction::Drop);
        }
    }

    pub fn allocate_local(&mut self, value_type: ValType) -> Term {
        let free = self
            .temporaries
            .iter()
            .position(|temporary| *temporary == (value_type, false));
        let index = free.unwrap_or_else(|| {
            self.temporaries.push((value_type, false));
            self.temporaries.len() - 1
        });
        self.temporaries[index].1 = true;
        Term::Local(FIXED_LOCAL_COUNT + index as u32, value_type)
    }

    /// Makes every temporary local reusable, except those in `live`.
    pub fn free_locals(&mut self, live: &[Term]) {
        for (index, (value_type, is_used)) in (FIXED_LOCAL_COUNT..).zip(&mut self.temporaries) {
            *is_used = live.contains(&Term::Local(index, *value_type));
        }
    }

    /// Moves the top of the WebAssembly stack into `local`.
    pub fn pop_into(&mut self, local: Term) {
        if let Term::Local(index, _) = local {
            self.emit(Instruction::LocalSet(index));
        }
    }

    pub fn assign(&mut self, local: Term, value: impl Into<Expression>) {
        self.push(value);
        self.pop_into(local);
    }

    /// Evaluates `value` now, into a new local.
    pub fn evaluate(&mut self, value: Expression) -> Term {
        let local = self.allocate_local(value.value_type);
        self.assign(local, value);
        local
    }

    pub fn store(
        &mut self,
        address: impl Into<Expression>,
        offset: u32,
        value: impl Into<Expression>,
    ) {
        let value = value.into();
        let instruction = match value.value_type {
            I64 => Instruction::I64Store,
            F64 => Instruction::F64Store,
            _ => Instruction::I32Store,
        };
        self.push(address);
        self.push(value);
        self.emit(instruction(at_offset(offset)));
    }

    /// Calls `helper`, and leaves any result on the WebAssembly stack.
    pub fn call(&mut self, helper: HelperId, arguments: impl IntoIterator<Item = Expression>) {
        self.call_function(self.helpers[helper as usize], arguments);
    }

    /// Calls any `function` of the guest, and leaves any result on the WebAssembly stack.
    pub fn call_function(
        &mut self,
        function: Helper,
        arguments: impl IntoIterator<Item = Expression>,
    ) {
        if !self.imports.contains(&function) {
            self.imports.push(function);
        }
        let earlier = self
            .imports
            .iter()
            .take_while(|import| **import != function);
        let index = earlier.count() as u32;
        arguments
            .into_iter()
            .for_each(|argument| self.push(argument));
        self.emit(Instruction::Call(index));
    }

    /// Calls `helper`, and returns a new local with its 32-bit result.
    pub fn call_for_result(
        &mut self,
        helper: HelperId,
        arguments: impl IntoIterator<Item = Expression>,
    ) -> Term {
        let result = self.allocate_local(I32);
        self.call(helper, arguments);
        self.pop_into(result);
        result
    }

    fn open(&mut self, instruction: Instruction<'_>) -> Label {
        self.emit(instruction);
        self.depth += 1;
        Label(self.depth)
    }

    pub fn open_block(&mut self) -> Label {
        self.open(Instruction::Block(BlockType::Empty))
    }

    pub fn open_loop(&mut self) -> Label {
        self.open(Instruction::Loop(BlockType::Empty))
    }

    pub fn open_if(&mut self, condition: impl Into<Expression>, frequency: Frequency) {
        self.push_condition(condition, frequency);
        self.open(Instruction::If(BlockType::Empty));
    }

    pub fn close(&mut self) {
        self.emit(Instruction::End);
        self.depth -= 1;
    }

    fn push_condition(&mut self, condition: impl Into<Expression>, frequency: Frequency) {
        self.push(condition);
        if frequency != Frequency::Sometimes {
            self.hints.push(BranchHint {
                branch_func_offset: self.code.len() as u32,
                branch_hint_value: (frequency == Frequency::Usually).into(),
            });
        }
    }

    pub fn branch(&mut self, label: Label) {
        self.emit(Instruction::Br(self.depth - label.0));
    }

    pub fn branch_if(
        &mut self,
        condition: impl Into<Expression>,
        frequency: Frequency,
        label: Label,
    ) {
        self.push_condition(condition, frequency);
        self.emit(Instruction::BrIf(self.depth - label.0));
    }

    /// Branches to the label at the index `selector`, or past the end of `labels` to `default`.
    pub fn branch_by_index(&mut self, selector: Term, labels: &[Label], default: Label) {
        let depths = labels.iter().map(|label| self.depth - label.0).collect();
        self.push(selector);
        self.emit(Instruction::BrTable(depths, self.depth - default.0));
    }

    /// Returns a module that imports the memory and then what the function calls, and exports it.
    /// Returns `None` if the function has too many locals.
    pub fn finish(mut self) -> Option<JitModule> {
        if self.temporaries.len() > MAX_TEMPORARIES {
            return None;
        }
        let helpers = &self.imports;
        let temporaries = self.temporaries.iter().map(|(value_type, _)| *value_type);
        let mut function = Function::new_with_locals_types([I32].into_iter().chain(temporaries));
        for hint in &mut self.hints {
            hint.branch_func_offset += function.byte_len() as u32;
        }
        function.raw(self.code).instruction(&Instruction::End);

        let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
        let memory = MemoryType {
            minimum: 0,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        imports.import("", "", memory);
        for (index, helper) in (0..).zip(helpers) {
            types
                .ty()
                .function(helper.parameters.iter().copied(), helper.result);
            imports.import("", "", EntityType::Function(index));
        }
        types.ty().function([I32], [I64]);
        let function_index = helpers.len() as u32;
        let mut hints = BranchHints::new();
        hints.function_hints(function_index, self.hints);
        let mut module = Module::new();
        module
            .section(&types)
            .section(&imports)
            .section(FunctionSection::new().function(function_index))
            .section(ExportSection::new().export("", ExportKind::Func, function_index))
            .section(&hints)
            .section(CodeSection::new().function(&function));
        Some(JitModule {
            wasm: module.finish(),
            imported_table_indices: helpers.iter().map(|helper| helper.table_index).collect(),
        })
    }
}
