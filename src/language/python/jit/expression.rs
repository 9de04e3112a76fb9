//! Typed WebAssembly expressions without side effects, built by chaining methods.

use wasm_encoder::ValType::{F64, I32, I64};
use wasm_encoder::{Encode, Instruction, MemArg, MemArgTarget, ValType};

/// Encoded instructions that leave one value on the stack.
#[derive(Clone)]
pub struct Expression {
    pub bytes: Vec<u8>,
    pub value_type: ValType,
}

/// A value that is free to read repeatedly.
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Local(u32, ValType),
    I32(u32),
    I64(i64),
    F64(f64),
}

impl From<Term> for Expression {
    fn from(term: Term) -> Self {
        let (instruction, value_type) = match term {
            Term::Local(index, value_type) => (Instruction::LocalGet(index), value_type),
            Term::I32(value) => (Instruction::I32Const(value.cast_signed()), I32),
            Term::I64(value) => (Instruction::I64Const(value), I64),
            Term::F64(value) => (Instruction::F64Const(value.into()), F64),
        };
        let mut bytes = Vec::new();
        instruction.encode(&mut bytes);
        Self { bytes, value_type }
    }
}

impl From<u32> for Expression {
    fn from(value: u32) -> Self {
        Term::I32(value).into()
    }
}

impl From<i64> for Expression {
    fn from(value: i64) -> Self {
        Term::I64(value).into()
    }
}

/// Returns the operand of a load or a store at `offset` bytes from its address.
pub fn at_offset(offset: u32) -> MemArg {
    MemArg {
        offset: offset.into(),
        align: 0,
        target: MemArgTarget::Memory(0),
        ordering: None,
    }
}

macro_rules! define_binary_operators {
    ($($name:ident $(-> $result:ident)?: $($operand:ident => $instruction:ident),*;)*) => {$(
        fn $name(self, right: impl Into<Expression>) -> Expression {
            let mut left: Expression = self.into();
            let instruction = match left.value_type {
                $($operand => Instruction::$instruction,)*
                _ => Instruction::Unreachable,
            };
            let value_type = None$(.or(Some($result)))?.unwrap_or(left.value_type);
            left.bytes.extend(right.into().bytes);
            left.apply(instruction, value_type)
        }
    )*};
}

/// The operators on anything that is an expression. Both operands must have the same type.
pub trait Operators: Into<Expression> {
    define_binary_operators! {
        plus: I32 => I32Add, I64 => I64Add, F64 => F64Add;
        minus: I32 => I32Sub, I64 => I64Sub, F64 => F64Sub;
        times: I32 => I32Mul, I64 => I64Mul, F64 => F64Mul;
        divide: I32 => I32DivU, I64 => I64DivU, F64 => F64Div;
        remainder: I32 => I32RemU, I64 => I64RemU;
        and: I32 => I32And, I64 => I64And;
        or: I32 => I32Or, I64 => I64Or;
        xor: I32 => I32Xor, I64 => I64Xor;
        shift_left: I32 => I32Shl, I64 => I64Shl;
        shift_right: I32 => I32ShrS, I64 => I64ShrS;
        equals -> I32: I32 => I32Eq, I64 => I64Eq, F64 => F64Eq;
        differs_from -> I32: I32 => I32Ne, I64 => I64Ne, F64 => F64Ne;
        less_than -> I32: I32 => I32LtS, I64 => I64LtS, F64 => F64Lt;
        less_or_equal -> I32: I32 => I32LeS, I64 => I64LeS, F64 => F64Le;
        below_unsigned -> I32: I32 => I32LtU, I64 => I64LtU;
    }

    /// Applies an `instruction` whose result has the type `value_type`.
    fn apply(self, instruction: Instruction<'_>, value_type: ValType) -> Expression {
        let mut bytes = self.into().bytes;
        instruction.encode(&mut bytes);
        Expression { bytes, value_type }
    }

    /// Loads the 32 bits at `offset` bytes from this address.
    fn load(self, offset: u32) -> Expression {
        self.apply(Instruction::I32Load(at_offset(offset)), I32)
    }

    fn load_byte(self, offset: u32) -> Expression {
        self.apply(Instruction::I32Load8U(at_offset(offset)), I32)
    }

    fn load_i64(self, offset: u32) -> Expression {
        self.apply(Instruction::I64Load(at_offset(offset)), I64)
    }

    fn equals_zero(self) -> Expression {
        self.apply(Instruction::I32Eqz, I32)
    }

    /// Zero-extends 32 bits to 64.
    fn widen(self) -> Expression {
        self.apply(Instruction::I64ExtendI32U, I64)
    }

    fn narrow(self) -> Expression {
        self.apply(Instruction::I32WrapI64, I32)
    }

    /// Returns `if_true` if this condition is not zero, and else `if_false`.
    fn select(self, if_true: impl Into<Expression>, if_false: impl Into<Expression>) -> Expression {
        let mut result = if_true.into();
        result.bytes.extend(if_false.into().bytes);
        result.bytes.extend(self.into().bytes);
        let value_type = result.value_type;
        result.apply(Instruction::Select, value_type)
    }
}

impl Operators for Expression {}
impl Operators for Term {}
impl Operators for u32 {}
impl Operators for i64 {}
