//! Translates slices, concatenations and comparisons of sequences: see jit_sequences.c.

use super::compiler::{Compiler, Value};
use super::cpython::comparison::is_equality;
use super::cpython::operator::{ADD, OPERATOR_COUNT};
use super::expression::{Operators, Term};
use super::profile::{HelperId, Kinds, Site};

/// A slice's bounds are passed as 32-bit ints.
const BOUND_BITS: u32 = 30;

/// Whether the `BINARY_SLICE` at `site` has one type of sequence, and small or omitted bounds.
pub fn is_inline_slice(site: &Site) -> bool {
    let is_bound = |kinds: &Kinds| *kinds == Kinds::NONE || kinds.is_within(Kinds::SLICE_BOUND);
    site.third_kinds.is_sequence() && site.kinds.iter().all(is_bound)
}

/// Returns the helper for a `BINARY_OP` that creates a concatenation of two lists or two strings.
pub fn get_concatenation_helper(site: &Site) -> Option<HelperId> {
    match site.kinds {
        [Kinds::LIST, Kinds::LIST] if site.argument == ADD => Some(HelperId::ConcatenateLists),
        [Kinds::ASCII_STRING, Kinds::ASCII_STRING] if site.argument % OPERATOR_COUNT == ADD => {
            Some(HelperId::ConcatenateStrings)
        }
        _ => None,
    }
}

/// Whether the `COMPARE_OP` at `site` is `==` or `!=` of two lists.
pub fn is_list_equality(site: &Site) -> bool {
    site.kinds == [Kinds::LIST; 2] && is_equality(site.argument)
}

impl Compiler<'_> {
    /// Returns a slice's `bound` in 32 bits, which is `default` for `None`.
    fn unbox_bound(&mut self, bound: Value, kinds: Kinds, default: u32) -> Term {
        if kinds == Kinds::NONE {
            self.guard(bound.get_address().equals(self.layout.none));
            return Term::I32(default);
        }
        let int = self.unbox_int(bound, kinds);
        self.guard_magnitude(int, BOUND_BITS);
        self.assembler.evaluate(int.term.narrow())
    }

    pub fn translate_slice(&mut self) -> Option<()> {
        let (site, operands @ [container, start, stop]) = (self.site, self.pop()?);
        if !is_inline_slice(site) {
            let slice = self.call_with_operands(HelperId::GetSlice, &operands, None);
            self.push_result(slice);
            return Some(());
        }
        let terms = [
            self.guard_sequence(container, site.third_kinds),
            self.unbox_bound(start, site.kinds[1], 0),
            self.unbox_bound(stop, site.kinds[0], i32::MAX.cast_unsigned()),
        ];
        let helper = match site.third_kinds {
            Kinds::ASCII_STRING => HelperId::SliceString,
            _ => HelperId::SliceItems,
        };
        self.create_object(helper, &terms, &operands);
        Some(())
    }

    /// Pushes the concatenation of `operands`, which `helper` creates.
    pub fn concatenate(&mut self, helper: HelperId, operands: [Value; 2]) {
        let terms = operands.map(|operand| self.guard_sequence(operand, self.site.kinds[0]));
        self.create_object(helper, &terms, &operands);
    }
}
