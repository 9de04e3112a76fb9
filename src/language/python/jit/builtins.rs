//! Translates the calls of builtins that have an inline form.

use wasm_encoder::{Instruction, ValType};

use super::assembler::Frequency;
use super::compiler::{Compiler, Int, Value};
use super::cpython::{offset, opcode};
use super::expression::{Operators, Term};
use super::profile::{HelperId, Kinds, call_kind};

/// The operators of `PyObject_RichCompare`.
const LESS_THAN: u32 = 0;
const GREATER_THAN: u32 = 4;
/// `create_range_iterator` in jit_runtime.c takes arguments of magnitude up to 2 to this power.
const RANGE_BITS: u32 = 60;

impl Compiler<'_> {
    /// Pops the callable, `self` or null, and `count` arguments, and guards the callable's identity.
    /// Builtins are immortal, so the callable needs no release.
    fn pop_builtin_operands(&mut self, count: usize) -> Option<(Value, Vec<Value>)> {
        let arguments = self.pop_several(count)?;
        let [callable, receiver] = self.pop()?;
        self.guard(callable.get_address().equals(self.site.operands[1]));
        if !matches!(
            self.site.operands[0],
            call_kind::APPEND | call_kind::DICT_GET
        ) {
            self.guard_no_receiver(receiver);
        }
        Some((receiver, arguments))
    }

    pub fn guard_no_receiver(&mut self, receiver: Value) {
        match receiver.as_object() {
            Some(Term::I32(0)) => {}
            object => self.guard(object.unwrap_or(Term::I32(1)).equals_zero()),
        }
    }

    fn pop_arguments<const N: usize>(&mut self) -> Option<[Value; N]> {
        self.pop_builtin_operands(N)?.1.try_into().ok()
    }

    /// Translates a call with one argument, whose result `compute` returns without a side effect.
    fn translate_unary_call(
        &mut self,
        compute: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Option<()> {
        let [argument] = self.pop_arguments()?;
        let result = compute(self, argument);
        self.push(result);
        self.release([argument]);
        Some(())
    }

    /// Whether the next instruction consumes the site's result, so that its identity is irrelevant.
    /// Otherwise a copy of an int that a builtin returns unchanged would take additional memory.
    fn is_result_temporary(&self) -> bool {
        let next = self.profile.find_site(self.site.next_address);
        next.is_some_and(|site| matches!(site.opcode, opcode::BINARY_OP | opcode::COMPARE_OP))
    }

    /// Returns whether the site's builtin has an inline form, which is then emitted.
    pub fn try_inline_builtin(&mut self) -> Option<bool> {
        let (call_kind, [kinds, second_kinds]) = (self.site.operands[0], self.site.kinds);
        match call_kind {
            call_kind::LEN if kinds.has_inline_length() => {
                self.translate_unary_call(|compiler, argument| {
                    let size = compiler.load_length(argument, kinds);
                    Value::Int(Int::from_natural(
                        compiler.assembler.evaluate(size.widen()),
                        31,
                    ))
                })
            }
            call_kind::ABS if kinds == Kinds::FLOAT => {
                self.translate_unary_call(|compiler, argument| {
                    compiler.compute_absolute_value(argument, kinds)
                })
            }
            call_kind::ABS if kinds.is_within(Kinds::INT) => {
                self.translate_int_absolute_value(kinds)
            }
            call_kind::ORD => self.translate_unary_call(|compiler, argument| {
                Value::Int(Int::from_natural(compiler.guard_character(argument), 7))
            }),
            call_kind::INT_OF_DIGIT => self.translate_unary_call(|compiler, argument| {
                let digit = compiler.guard_character(argument).minus(i64::from(b'0'));
                let digit = compiler.assembler.evaluate(digit);
                compiler.guard(digit.below_unsigned(10i64));
                Value::Int(Int::from_natural(digit, 4))
            }),
            call_kind::INT_OF_NUMBER if kinds == Kinds::FLOAT => {
                self.translate_unary_call(Self::truncate_float)
            }
            call_kind::INT_OF_NUMBER if kinds.is_within(Kinds::INT) => {
                let [argument] = self.pop_arguments()?;
                self.unbox_int(argument, kinds);
                self.push(argument);
                Some(())
            }
            call_kind::STR_OF_INT => {
                let [argument] = self.pop_arguments()?;
                let int = self.unbox_int(argument, kinds);
                self.create_object(HelperId::FormatInt, &[int.term], &[argument]);
                Some(())
            }
            call_kind::ITERATED_RANGE => self.translate_range(),
            call_kind::MIN | call_kind::MAX => self.translate_extreme(call_kind == call_kind::MAX),
            call_kind::APPEND if second_kinds == Kinds::LIST => self.translate_append(),
            call_kind::DICT_GET if self.has_boxed_default() => self.translate_dict_get(),
            _ => return Some(false),
        }?;
        Some(true)
    }

    /// Returns the code of `value`, and guards that it is a string of one ASCII character.
    fn guard_character(&mut self, value: Value) -> Term {
        let string = self.guard_sequence(value, Kinds::ASCII_STRING);
        self.guard(string.load(offset::SIZE).equals(1u32));
        self.assembler
            .evaluate(string.load_byte(self.layout.string_data).widen())
    }

    fn truncate_float(&mut self, value: Value) -> Value {
        let number = self.unbox_float(value, Kinds::FLOAT);
        let limit = Term::F64(-(i64::MIN as f64));
        self.guard(
            number
                .apply(Instruction::F64Abs, ValType::F64)
                .less_than(limit),
        );
        let truncated = number.apply(Instruction::I64TruncSatF64S, ValType::I64);
        Value::Int(Int::from_term(self.assembler.evaluate(truncated)))
    }

    /// Whether the default of the site's `dict.get` is an object, or omitted.
    fn has_boxed_default(&self) -> bool {
        self.site.argument == 1
            || (self.stack.values.last()).is_none_or(|default| default.as_object().is_some())
    }

    fn translate_dict_get(&mut self) -> Option<()> {
        let count = self.site.argument.clamp(1, 2) as usize;
        let (receiver, arguments) = self.pop_builtin_operands(count)?;
        let dict = self.guard_type(receiver, self.layout.dict_type);
        let none = Term::I32(self.layout.none);
        let default = arguments.get(1).map_or(none, |value| value.get_address());
        let value = self.get_or_default(dict, arguments[0], self.site.kinds[count - 1], default);
        self.push(value);
        self.release([receiver].into_iter().chain(arguments));
        Some(())
    }

    /// Translates a call of `range` that `GET_ITER` follows. It pushes the iterator.
    fn translate_range(&mut self) -> Option<()> {
        let (_, arguments) = self.pop_builtin_operands(self.site.argument.min(3) as usize)?;
        let mut terms = Vec::new();
        for (argument, distance) in arguments.iter().zip((0..arguments.len()).rev()) {
            let int = self.unbox_int(
                *argument,
                *self.site.kinds.get(distance).unwrap_or(&Kinds::INT),
            );
            self.guard_magnitude(int, RANGE_BITS);
            terms.push(int.term);
        }
        let terms = match terms[..] {
            [stop] => [Term::I64(0), stop, Term::I64(1)],
            [start, stop] => [start, stop, Term::I64(1)],
            [start, stop, step] => {
                self.guard(step.differs_from(0i64));
                [start, stop, step]
            }
            _ => return None,
        };
        self.create_object(HelperId::CreateRangeIterator, &terms, &arguments);
        self.fused_address = Some(self.site.next_address);
        Some(())
    }

    fn translate_append(&mut self) -> Option<()> {
        let (receiver, arguments) = self.pop_builtin_operands(1)?;
        let list = self.guard_type(receiver, self.layout.list_type);
        // The list is an operand again, so that an exception releases it.
        self.push(receiver);
        self.append_to_list(list, arguments[0]);
        let [receiver] = self.pop()?;
        self.push(Value::Constant(self.layout.none, None));
        self.release([receiver]);
        Some(())
    }

    fn translate_int_absolute_value(&mut self, kinds: Kinds) -> Option<()> {
        let [argument] = self.pop_arguments()?;
        let magnitude = self.compute_absolute_value(argument, kinds);
        if argument.as_object().is_none() || self.is_result_temporary() {
            self.push(magnitude);
        } else {
            let is_negative = self.unbox_int(argument, kinds).term.less_than(0i64);
            let is_negative = self.assembler.evaluate(is_negative);
            self.push_selected_object(is_negative, magnitude, argument);
        }
        self.release([argument]);
        Some(())
    }

    /// Translates `min` or `max` of two arguments.
    fn translate_extreme(&mut self, is_max: bool) -> Option<()> {
        let (arguments @ [first, second], kinds) = (self.pop_arguments()?, self.site.kinds);
        let Some((a, b)) = self.unbox_comparable(arguments) else {
            let operator = if is_max { GREATER_THAN } else { LESS_THAN };
            let result = self.call_with_operands(HelperId::MinOrMax, &arguments, Some(operator));
            self.push_result(result);
            return Some(());
        };
        let is_second = self.assembler.evaluate(if is_max {
            a.less_than(b)
        } else {
            b.less_than(a)
        });
        let can_unbox =
            self.is_result_temporary() || arguments.iter().all(|value| value.as_object().is_none());
        if can_unbox && kinds.iter().all(|kinds| kinds.is_within(Kinds::INT)) {
            let term = self.assembler.evaluate(is_second.select(b, a));
            self.push(Value::Int(Int::from_term(term)));
        } else if let (Some(first), Some(second)) = (first.as_object(), second.as_object()) {
            let object = self.assembler.evaluate(is_second.select(second, first));
            self.push(Value::Borrowed(object));
        } else {
            self.push_selected_object(is_second, second, first);
        }
        self.release(arguments);
        Some(())
    }

    /// Pushes a new reference to `if_true` or to `if_false`. Only the selected one is boxed.
    fn push_selected_object(&mut self, condition: Term, if_true: Value, if_false: Value) {
        let result = self.assembler.allocate_local(ValType::I32);
        let assign_result = |compiler: &mut Self, value: Value| {
            let object =
                compiler.create_reference(value.as_object().map_or(value, Value::Borrowed));
            compiler.assembler.assign(result, object);
        };
        self.assembler.open_if(condition, Frequency::Sometimes);
        assign_result(self, if_true);
        self.assembler.emit(Instruction::Else);
        assign_result(self, if_false);
        self.assembler.close();
        self.push(Value::Owned(result));
    }
}
