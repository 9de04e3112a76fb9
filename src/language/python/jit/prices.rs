//! The fuel that compiled code is charged, so that it pays what the interpreter would.
//!
//! A price is what the interpreter spends on an instruction beyond what its compiled form spends.
//! benches/jit_prices.py fits the prices to counts of their executions, and rewrites them here.

use super::assembler::Frequency;
use super::compiler::Compiler;
use super::cpython::opcode::*;
use super::cpython::operator::{ADD, MULTIPLY, OPERATOR_COUNT, SUBTRACT};
use super::expression::{Expression, Operators};
use super::generators::is_reduction;
use super::lookups::is_inline_lookup;
use super::profile::{HelperId, Kinds, Site, call_kind};
use super::sequences::{get_concatenation_helper, is_inline_slice, is_list_equality};

/// `SURCHARGE_BATCH_FUEL` in guests/python/harness/surcharge.h.
const SURCHARGE_BATCH_FUEL: i64 = 256 * 255;

macro_rules! define_prices {
    ($($(#[$documentation:meta])* $name:ident = $fuel:literal,)*) => {
        /// An event for which compiled code is charged.
        #[derive(Clone, Copy)]
        pub enum Price { $($(#[$documentation])* $name),* }

        const PRICE_FUEL: &[u32] = &[$($fuel),*];
    };
}

define_prices! {
    LoadLocal = 0,
    LoadTwoLocals = 0,
    LoadConstant = 0,
    LoadBuiltinName = 1540,
    LoadName = 230,
    LoadGlobal = 470,
    LoadCell = 30,
    /// A load that the interpreter does not fuse with the next instruction.
    Push = 100,
    StoreLocal = 270,
    StoreGlobal = 460,
    StoreAndAccessLocal = 0,
    IntAddition = 190,
    IntMultiplication = 1230,
    OtherIntOperation = 330,
    SmallIntResult = 520,
    WideIntResult = 410,
    /// An operation on an int that is too large for the interpreter's inline code.
    LargeIntOperand = 1730,
    FloatOperation = 660,
    NumberComparison = 530,
    StringComparison = 1390,
    ListEquality = 1430,
    GeneralOperation = 490,
    ListItem = 460,
    OtherItem = 620,
    ListStore = 210,
    Lookup = 950,
    LookupAndStore = 140,
    TupleKey = 820,
    ItemSlice = 720,
    StringSlice = 800,
    ListConcatenation = 1310,
    StringConcatenation = 1370,
    BuildTuple = 10,
    BuildList = 320,
    Unpack = 190,
    ListAppend = 70,
    TableAddition = 280,
    FreeVariables = 370,
    ConditionalJump = 60,
    BackwardJump = 0,
    TruthTest = 270,
    SequenceIterator = 1100,
    RangeStep = 270,
    SequenceStep = 0,
    PairStep = 880,
    GeneratorStep = 300,
    OtherStep = 100,
    Attribute = 330,
    Reduction = 1700,
    Yield = 0,
    Return = 0,
    Function = 0,
    Generator = 0,
    Cell = 2020,
    PythonCall = 340,
    DirectCall = 150,
    GeneralCall = 10,
    Length = 350,
    ExtremeOfTwo = 310,
    AppendCall = 580,
    AbsOrOrd = 720,
    IntOfDigit = 1060,
    IntOfNumber = 1160,
    StrOfInt = 1010,
    RangeCall = 1790,
    DictGet = 670,
    ReductionCall = 840,
    SummedItem = 340,
    SummedDigit = 1320,
    ComparedItem = 310,
    SortedCall = 5900,
    SortedItem = 0,
    IteratorCall = 1910,
    OtherInstruction = 120,
    /// This is native CPython's time for a cache miss, and is not fitted.
    CacheMiss = 2800,
}

impl Compiler<'_> {
    /// Adds `count` to the executions of `price`. Returns `false` if they are not being counted.
    fn try_count_price(&mut self, price: Price, count: Expression) -> bool {
        let (counts, offset) = (self.layout.price_counts, 8 * price as u32);
        if counts != 0 {
            (self.assembler).store(counts, offset, counts.load_i64(offset).plus(count));
        }
        counts != 0
    }

    /// Adds `price` to the fuel that the current run of instructions is charged at its end.
    pub fn add_price(&mut self, price: Price) {
        if !self.try_count_price(price, 1i64.into()) {
            self.pending_fuel += PRICE_FUEL[price as usize];
        }
    }

    /// Charges `price` at this point of the code, which may be conditional.
    pub fn charge_price(&mut self, price: Price) {
        if !self.try_count_price(price, 1i64.into()) {
            self.assembler.charge_fuel(PRICE_FUEL[price as usize]);
        }
    }

    /// Charges `price` for each item that a function of jit_builtins.c has just processed.
    pub fn charge_items(&mut self, price: Price) {
        let (layout, fuel) = (self.layout, i64::from(PRICE_FUEL[price as usize]));
        let count = layout.item_count.load(0).widen();
        if self.try_count_price(price, count.clone()) {
            return;
        }
        let total = count.times(fuel).plus(layout.pending_surcharge.load_i64(0));
        let total = self.assembler.evaluate(total);
        self.assembler.store(layout.pending_surcharge, 0, total);
        (self.assembler).open_if(SURCHARGE_BATCH_FUEL.less_or_equal(total), Frequency::Rarely);
        self.assembler.call(HelperId::PaySurcharge, []);
        self.assembler.close();
    }
}

/// Returns the price of `site`, which is not delegated to CPython.
pub fn get_price(site: &Site) -> Price {
    let [top, second] = site.kinds;
    let are_numbers = top.is_within(Kinds::NUMBER) && second.is_within(Kinds::NUMBER);
    match site.opcode {
        LOAD_FAST | LOAD_FAST_CHECK => Price::LoadLocal,
        LOAD_FAST_LOAD_FAST => Price::LoadTwoLocals,
        LOAD_CONST => Price::LoadConstant,
        LOAD_NAME if site.operands[2] != 0 => Price::LoadBuiltinName,
        LOAD_NAME => Price::LoadName,
        LOAD_GLOBAL => Price::LoadGlobal,
        LOAD_DEREF => Price::LoadCell,
        STORE_FAST | STORE_DEREF => Price::StoreLocal,
        STORE_NAME | STORE_GLOBAL => Price::StoreGlobal,
        STORE_FAST_LOAD_FAST | STORE_FAST_STORE_FAST => Price::StoreAndAccessLocal,
        BINARY_OP if is_int_operation(site) => match site.argument % OPERATOR_COUNT {
            ADD | SUBTRACT => Price::IntAddition,
            MULTIPLY => Price::IntMultiplication,
            _ => Price::OtherIntOperation,
        },
        BINARY_OP if are_numbers && site.third_kinds == Kinds::FLOAT => Price::FloatOperation,
        BINARY_OP if get_concatenation_helper(site).is_some() => match top {
            Kinds::LIST => Price::ListConcatenation,
            _ => Price::StringConcatenation,
        },
        COMPARE_OP if are_numbers => Price::NumberComparison,
        COMPARE_OP if site.kinds == [Kinds::ASCII_STRING; 2] => Price::StringComparison,
        COMPARE_OP if is_list_equality(site) => Price::ListEquality,
        BINARY_SUBSCR if second == Kinds::LIST => Price::ListItem,
        BINARY_SUBSCR if second.is_sequence() => Price::OtherItem,
        STORE_SUBSCR if second == Kinds::LIST => Price::ListStore,
        STORE_SUBSCR if is_inline_lookup(site) => Price::LookupAndStore,
        BINARY_SUBSCR | CONTAINS_OP if is_inline_lookup(site) => Price::Lookup,
        BINARY_SLICE if is_inline_slice(site) => match site.third_kinds {
            Kinds::ASCII_STRING => Price::StringSlice,
            _ => Price::ItemSlice,
        },
        GET_ITER if top.is_sequence() => Price::SequenceIterator,
        BINARY_OP | COMPARE_OP | CONTAINS_OP | BINARY_SLICE | BINARY_SUBSCR | STORE_SUBSCR
        | GET_ITER => Price::GeneralOperation,
        POP_JUMP_IF_FALSE..=POP_JUMP_IF_TRUE => Price::ConditionalJump,
        JUMP_BACKWARD => Price::BackwardJump,
        FOR_ITER if top == Kinds::RANGE_ITERATOR => Price::RangeStep,
        FOR_ITER if top == Kinds::GENERATOR => Price::GeneratorStep,
        FOR_ITER if top.is_sequence_iterator() => Price::SequenceStep,
        FOR_ITER => Price::OtherStep,
        LOAD_ATTR | STORE_ATTR => Price::Attribute,
        YIELD_VALUE if is_reduction(site) => Price::Reduction,
        YIELD_VALUE => Price::Yield,
        RETURN_VALUE | RETURN_CONST => Price::Return,
        MAKE_FUNCTION => Price::Function,
        RETURN_GENERATOR => Price::Generator,
        MAKE_CELL | SET_FUNCTION_ATTRIBUTE => Price::Cell,
        CALL => get_call_price(site),
        BUILD_TUPLE => Price::BuildTuple,
        BUILD_LIST => Price::BuildList,
        UNPACK_SEQUENCE => Price::Unpack,
        LIST_APPEND => Price::ListAppend,
        SET_ADD | MAP_ADD => Price::TableAddition,
        COPY_FREE_VARS => Price::FreeVariables,
        TO_BOOL => Price::TruthTest,
        _ => Price::OtherInstruction,
    }
}

/// Returns the price of passing the result of `site` to the instruction `next_opcode`. The
/// interpreter fuses common pairs, and then keeps the value out of the stack.
pub fn get_result_price(site: &Site, next_opcode: u32) -> Option<Price> {
    match (site.opcode, next_opcode) {
        (BINARY_OP, BINARY_SUBSCR | TO_BOOL) => None,
        (BINARY_OP, _) if is_int_operation(site) => Some(match site.third_kinds {
            Kinds::SMALL_INT => Price::SmallIntResult,
            _ => Price::WideIntResult,
        }),
        (_, BINARY_SUBSCR | BINARY_OP | COMPARE_OP) => None,
        (LOAD_CONST..=LOAD_FAST_LOAD_FAST | LOAD_GLOBAL | LOAD_NAME, _) => Some(Price::Push),
        _ => None,
    }
}

fn is_int_operation(site: &Site) -> bool {
    site.kinds.iter().all(|kinds| kinds.is_integral()) && site.third_kinds.is_within(Kinds::INT)
}

fn get_call_price(site: &Site) -> Price {
    match site.operands[0] {
        call_kind::FUNCTION => Price::PythonCall,
        call_kind::LEN => Price::Length,
        call_kind::MIN | call_kind::MAX => Price::ExtremeOfTwo,
        call_kind::APPEND => Price::AppendCall,
        call_kind::ABS | call_kind::ORD => Price::AbsOrOrd,
        call_kind::INT_OF_DIGIT => Price::IntOfDigit,
        call_kind::INT_OF_NUMBER => Price::IntOfNumber,
        call_kind::STR_OF_INT => Price::StrOfInt,
        call_kind::ITERATED_RANGE => Price::RangeCall,
        call_kind::DICT_GET => Price::DictGet,
        call_kind::SUM_OF_ITEMS..=call_kind::EXTREME_OF_ITEMS => Price::ReductionCall,
        call_kind::SORTED => Price::SortedCall,
        call_kind::ZIP..=call_kind::MAP => Price::IteratorCall,
        _ if site.operands[2] != 0 => Price::DirectCall,
        _ => Price::GeneralCall,
    }
}

/// Returns the price for each item that the replacement of the builtin at `site` processes.
pub fn get_item_price(site: &Site) -> Option<Price> {
    match site.operands[0] {
        call_kind::SUM_OF_ITEMS => Some(Price::SummedItem),
        call_kind::SUM_OF_DIGITS => Some(Price::SummedDigit),
        call_kind::EXTREME_OF_ITEMS => Some(Price::ComparedItem),
        call_kind::SORTED => Some(Price::SortedItem),
        _ => None,
    }
}
