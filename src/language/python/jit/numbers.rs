//! Translates arithmetic, comparisons and truth tests.

use wasm_encoder::{Instruction, ValType};

use super::assembler::Frequency;
use super::compiler::{Compiler, Int, Value};
use super::cpython::comparison::*;
use super::cpython::operator::*;
use super::cpython::{STRING_INTERNED_MASK, opcode};
use super::expression::{Expression, Operators, Term};
use super::prices::Price;
use super::profile::{HelperId, Kinds};
use super::sequences::{get_concatenation_helper, is_list_equality};

/// The interpreter computes inline with ints of magnitude below 2 to this power.
const INLINE_INT_BITS: u32 = 60;

fn compare_terms(operator: u32, left: Term, right: Term) -> Expression {
    match operator {
        LESS => left.less_than(right),
        LESS_OR_EQUAL => left.less_or_equal(right),
        EQUAL => left.equals(right),
        NOT_EQUAL => left.differs_from(right),
        GREATER => right.less_than(left),
        _ => right.less_or_equal(left),
    }
}

impl Compiler<'_> {
    /// Whether the site's `BINARY_OP` has ints for operands and result, and an inline form.
    fn is_int_operation(&self, operator: u32, right: Value) -> bool {
        let [right_kinds, left_kinds] = self.site.kinds;
        // A bitwise operator on two bools gives a bool, which the result's kinds exclude.
        let has_inline_form = match operator {
            ADD | SUBTRACT | MULTIPLY | AND | OR | XOR => true,
            FLOOR_DIVIDE | REMAINDER | SHIFT_LEFT | SHIFT_RIGHT => {
                right_kinds.is_within(Kinds(Kinds::NATURAL.0 | Kinds::HUGE_INT.0))
            }
            POWER => matches!(right, Value::Constant(_, Some(Term::I64(2)))),
            _ => false,
        };
        has_inline_form
            && left_kinds.is_integral()
            && right_kinds.is_integral()
            && self.site.third_kinds.is_within(Kinds::INT)
    }

    /// Whether the site's `BINARY_OP` has a float result, whatever kinds of its profile it gets.
    fn is_float_operation(&self, operator: u32) -> bool {
        let kinds = self.site.kinds;
        kinds
            .iter()
            .all(|kinds| kinds.is_within(Kinds::EXACT_FLOAT))
            && (operator == DIVIDE
                || (kinds.contains(&Kinds::FLOAT) && matches!(operator, ADD | SUBTRACT | MULTIPLY)))
    }

    pub fn translate_binary_operation(&mut self) -> Option<()> {
        let site = self.site;
        let (operator, [right_kinds, left_kinds]) = (site.argument % OPERATOR_COUNT, site.kinds);
        let operands @ [left, right] = self.pop()?;
        let result = if self.is_int_operation(operator, right) {
            let (left, right) = (
                self.unbox_int(left, left_kinds),
                self.unbox_int(right, right_kinds),
            );
            // A division or a multiplication is faster in a known range.
            let (left, right) = match operator {
                MULTIPLY | FLOOR_DIVIDE | REMAINDER => (
                    self.guard_range(left, left_kinds),
                    self.guard_range(right, right_kinds),
                ),
                _ => (left, right),
            };
            let result = self.apply_int_operator(operator, left, right);
            self.charge_for_large_ints(left.term, right.term);
            Value::Int(result)
        } else if self.is_float_operation(operator) {
            let (left, right) = (
                self.unbox_float(left, left_kinds),
                self.unbox_float(right, right_kinds),
            );
            let result = match operator {
                ADD => left.plus(right),
                SUBTRACT => left.minus(right),
                MULTIPLY => left.times(right),
                _ => {
                    self.guard(right.differs_from(Term::F64(0.0)));
                    left.divide(right)
                }
            };
            Value::Float(self.assembler.evaluate(result))
        } else if let Some(helper) = get_concatenation_helper(site) {
            self.concatenate(helper, operands);
            return Some(());
        } else {
            let result =
                self.call_with_operands(HelperId::BinaryOp, &operands, Some(site.argument));
            self.push_result(result);
            return Some(());
        };
        self.push(result);
        self.release(operands);
        Some(())
    }

    /// Charges for the interpreter's slow path if either int is too large for its inline code.
    fn charge_for_large_ints(&mut self, left: Term, right: Term) {
        if self
            .site
            .kinds
            .iter()
            .any(|kinds| kinds.intersects(Kinds::HUGE_INT))
        {
            let shift_range = |term: Term| term.plus(1i64 << INLINE_INT_BITS);
            let are_small = shift_range(left)
                .or(shift_range(right))
                .below_unsigned(2i64 << INLINE_INT_BITS);
            self.assembler
                .open_if(are_small.equals_zero(), Frequency::Sometimes);
            self.charge_price(Price::LargeIntOperand);
            self.assembler.close();
        }
    }

    pub fn add_ints(&mut self, left: Int, right: Int) -> Int {
        self.apply_int_operator(ADD, left, right)
    }

    /// Computes in 64 bits, and guards against an overflow that the operands' ranges allow.
    fn apply_int_operator(&mut self, operator: u32, left: Int, right: Int) -> Int {
        let (a, b) = (left.term, right.term);
        let (max_bits, are_natural) = (
            left.bits.max(right.bits),
            left.is_natural && right.is_natural,
        );
        let (result, bits, is_natural) = match operator {
            ADD => (a.plus(b), max_bits + 1, are_natural),
            SUBTRACT => (a.minus(b), max_bits + 1, false),
            MULTIPLY => (a.times(b), left.bits + right.bits + 1, are_natural),
            POWER => return self.apply_int_operator(MULTIPLY, left, left),
            AND if right.is_natural => (a.and(b), right.bits, true),
            AND => (a.and(b), max_bits, left.is_natural),
            OR => (a.or(b), max_bits, are_natural),
            XOR => (a.xor(b), max_bits, are_natural),
            SHIFT_LEFT => {
                self.guard(b.below_unsigned(64i64));
                self.guard(a.shift_left(b).shift_right(b).equals(a));
                (a.shift_left(b), 63, left.is_natural)
            }
            SHIFT_RIGHT => {
                self.guard(0i64.less_or_equal(b));
                (
                    a.shift_right(b.less_than(63i64).select(b, 63i64)),
                    left.bits,
                    left.is_natural,
                )
            }
            _ => {
                self.guard(0i64.less_than(b));
                // For a negative `a`, the quotient is `!(!a / b)`.
                let sign = match left.is_natural {
                    true => Term::I64(0),
                    false => self.assembler.evaluate(a.shift_right(63i64)),
                };
                // A division of 32 bits is faster.
                let is_narrow = max_bits <= 32;
                let [dividend, divisor] = [a.xor(sign), b.into()]
                    .map(|operand| if is_narrow { operand.narrow() } else { operand });
                let extend =
                    |result: Expression| if is_narrow { result.widen() } else { result }.xor(sign);
                match operator {
                    FLOOR_DIVIDE => (extend(dividend.divide(divisor)), left.bits, left.is_natural),
                    _ => (
                        extend(dividend.remainder(divisor)).plus(b.and(sign)),
                        right.bits,
                        true,
                    ),
                }
            }
        };
        let term = self.assembler.evaluate(result);
        if bits > 63 {
            let fits = match operator {
                ADD => 0i64.less_or_equal(a.xor(term).and(b.xor(term))),
                SUBTRACT => 0i64.less_or_equal(a.xor(term).and(a.xor(b))),
                _ => {
                    let high = self.assembler.allocate_local(ValType::I64);
                    self.assembler.push(a);
                    self.assembler.push(b);
                    self.assembler.emit(Instruction::I64MulWideS);
                    self.assembler.pop_into(high);
                    self.assembler.pop_into(term);
                    high.equals(term.shift_right(63i64))
                }
            };
            self.guard(fits);
        }
        Int {
            term,
            bits: bits.min(63),
            is_natural,
        }
    }

    /// Translates `UNARY_NEGATIVE` or `UNARY_INVERT` of an operand of one numeric type.
    pub fn translate_unary_operation(&mut self) -> Option<()> {
        let ([operand], kinds) = (self.pop()?, self.site.kinds[0]);
        let result = if kinds == Kinds::FLOAT {
            let negated =
                (self.unbox_float(operand, kinds)).apply(Instruction::F64Neg, ValType::F64);
            Value::Float(self.assembler.evaluate(negated))
        } else {
            let int = self.unbox_int(operand, kinds);
            Value::Int(match self.site.opcode {
                opcode::UNARY_NEGATIVE => {
                    self.apply_int_operator(SUBTRACT, Int::from_constant(0), int)
                }
                _ => self.apply_int_operator(XOR, int, Int::from_constant(-1)),
            })
        };
        self.push(result);
        self.release([operand]);
        Some(())
    }

    /// Returns `abs(operand)` for an operand of one numeric type.
    pub fn compute_absolute_value(&mut self, operand: Value, kinds: Kinds) -> Value {
        if kinds == Kinds::FLOAT {
            let magnitude =
                (self.unbox_float(operand, kinds)).apply(Instruction::F64Abs, ValType::F64);
            return Value::Float(self.assembler.evaluate(magnitude));
        }
        let int = self.unbox_int(operand, kinds);
        let negated = self.apply_int_operator(SUBTRACT, Int::from_constant(0), int);
        let magnitude = int.term.less_than(0i64).select(negated.term, int.term);
        Value::Int(Int {
            term: self.assembler.evaluate(magnitude),
            is_natural: true,
            ..negated
        })
    }

    /// Returns both operands as ints or as floats, if the site's profile has only such numbers.
    pub fn unbox_comparable(&mut self, [left, right]: [Value; 2]) -> Option<(Term, Term)> {
        let kinds @ [right_kinds, left_kinds] = self.site.kinds;
        if kinds.iter().all(|kinds| kinds.is_integral()) {
            return Some((
                self.unbox_int(left, left_kinds).term,
                self.unbox_int(right, right_kinds).term,
            ));
        }
        (kinds
            .iter()
            .all(|kinds| kinds.is_within(Kinds::EXACT_FLOAT)))
        .then(|| {
            (
                self.unbox_float(left, left_kinds),
                self.unbox_float(right, right_kinds),
            )
        })
    }

    pub fn translate_comparison(&mut self) -> Option<()> {
        let (site, operands) = (self.site, self.pop()?);
        let operator = site.argument >> 5;
        let truth = if let Some((left, right)) = self.unbox_comparable(operands) {
            compare_terms(operator, left, right)
        } else if site.kinds == [Kinds::ASCII_STRING; 2] && is_equality(site.argument) {
            let [left, right] =
                operands.map(|operand| self.guard_type(operand, self.layout.string_type));
            (self.compare_strings(left, right)).xor(u32::from(operator == NOT_EQUAL))
        } else {
            let mut helper = HelperId::Compare;
            if is_list_equality(site) {
                for operand in operands {
                    self.guard_sequence(operand, Kinds::LIST);
                }
                helper = HelperId::CompareLists;
            }
            let result = self.call_with_operands(helper, &operands, Some(site.argument));
            self.raise_if(result.equals_zero());
            if site.argument & CONVERT_TO_BOOL == 0 {
                self.push(Value::Owned(result));
                return Some(());
            }
            self.push_truth(result.equals(self.layout.true_object));
            return Some(());
        };
        self.push_truth(truth);
        self.release(operands);
        Some(())
    }

    /// Returns whether two strings are equal. Two interned strings are equal only if identical.
    fn compare_strings(&mut self, left: Term, right: Term) -> Term {
        let is_equal = self.assembler.evaluate(left.equals(right));
        let is_not_interned = |string: Term| {
            string
                .load(self.layout.string_state)
                .and(STRING_INTERNED_MASK)
                .equals_zero()
        };
        (self.assembler).open_if(
            is_not_interned(left).or(is_not_interned(right)),
            Frequency::Sometimes,
        );
        (self.assembler).call(HelperId::EqualStrings, [left.into(), right.into()]);
        self.assembler.pop_into(is_equal);
        self.assembler.close();
        is_equal
    }

    pub fn push_truth(&mut self, truth: Expression) {
        let truth = self.assembler.evaluate(truth);
        self.push(Value::Bool(truth));
    }

    /// Pops an operand that is known to be a bool.
    pub fn pop_truth(&mut self) -> Option<Expression> {
        Some(match self.pop()? {
            [Value::Bool(truth)] => truth.into(),
            [other] => other.as_object()?.equals(self.layout.true_object),
        })
    }

    pub fn translate_truth_test(&mut self) -> Option<()> {
        let ([operand], kinds, layout) = (self.pop()?, self.site.kinds[0], self.layout);
        let truth = match (operand, kinds) {
            (Value::Bool(truth), _) => truth.into(),
            (_, Kinds::BOOL) => self
                .guard_type(operand, layout.bool_type)
                .equals(layout.true_object),
            _ if kinds.has_inline_length() => self.load_length(operand, kinds).differs_from(0u32),
            _ if kinds.is_within(Kinds::INT) => {
                self.unbox_int(operand, kinds).term.differs_from(0i64)
            }
            _ => {
                let truth = self.call_with_operands(HelperId::IsTrue, &[operand], None);
                self.raise_if(truth.less_than(0u32));
                self.push_truth(truth.differs_from(0u32));
                return Some(());
            }
        };
        self.push_truth(truth);
        self.release([operand]);
        Some(())
    }

    /// Translates `IS_OP`, or with `None` as `right` the test of a `POP_JUMP_IF_NONE`.
    pub fn push_identity_test(&mut self, left: Value, right: Value, is_negated: bool) {
        let operands = [left, right].map(|value| match value.as_object() {
            Some(_) => value,
            None => Value::Owned(self.create_reference(value)),
        });
        let [left, right] = operands.map(|operand| operand.get_address());
        self.push_truth(left.equals(right).xor(u32::from(is_negated)));
        self.release(operands);
    }
}
