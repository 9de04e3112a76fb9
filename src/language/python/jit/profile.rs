//! Parses the guest's profile. Its layout is `Profile` in guests/python/interpreter/jit.h.

use wasm_encoder::ValType::{self, F64, I32, I64};

pub const LAYOUT_WORDS: usize = 160;
pub const SITE_WORDS: usize = 20;
const MAX_SITES: usize = 4096;
const MAX_REGION_SITES: usize = 1500;
const SITE_IS_ENTRY: u32 = 1;
const SITE_IS_IN_REGION: u32 = 2;

/// A set of the kinds of value that the profile distinguishes.
#[derive(Clone, Copy, PartialEq)]
pub struct Kinds(pub u32);

impl Kinds {
    /// From 0 to 2^30 - 1.
    pub const SMALL_INT: Self = Self(1);
    /// From 0 to 2^53 - 1.
    pub const NATURAL: Self = Self(3);
    /// Of magnitude from 2^53 to 2^63 - 1.
    pub const HUGE_INT: Self = Self(1 << 16);
    /// Of magnitude below 2^63.
    pub const INT: Self = Self(7 | Self::HUGE_INT.0);
    pub const FLOAT: Self = Self(1 << 3);
    pub const NUMBER: Self = Self(Self::INT.0 | Self::FLOAT.0);
    /// The numbers that a float represents exactly.
    pub const EXACT_FLOAT: Self = Self(Self::NUMBER.0 & !Self::HUGE_INT.0);
    pub const BOOL: Self = Self(1 << 4);
    pub const NONE: Self = Self(1 << 5);
    pub const ASCII_STRING: Self = Self(1 << 6);
    pub const LIST: Self = Self(1 << 7);
    pub const TUPLE: Self = Self(1 << 8);
    pub const RANGE_ITERATOR: Self = Self(1 << 9);
    pub const LIST_ITERATOR: Self = Self(1 << 10);
    pub const TUPLE_ITERATOR: Self = Self(1 << 11);
    pub const STRING_ITERATOR: Self = Self(1 << 12);
    pub const GENERATOR: Self = Self(1 << 13);
    /// An instance of a class that Python code defines.
    pub const INSTANCE: Self = Self(1 << 14);
    pub const DICT: Self = Self(1 << 17);
    pub const SET: Self = Self(1 << 18);
    /// An unbound variable, or a missing key.
    pub const ABSENT: Self = Self(1 << 19);
    /// The result of a lookup that needs CPython.
    pub const UNKNOWN: Self = Self(1 << 20);
    /// The ints that are usual as the bounds of a slice: small or negative.
    pub const SLICE_BOUND: Self = Self(5);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether this set is not empty, and has only kinds of `other`.
    pub fn is_within(self, other: Self) -> bool {
        !self.is_empty() && self.without(other).is_empty()
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the set has only ints, or only bools.
    pub fn is_integral(self) -> bool {
        self.is_within(Self::INT) || self == Self::BOOL
    }

    /// Whether the set is exactly one of the sequence types that have inline indexing.
    pub fn is_sequence(self) -> bool {
        matches!(self, Self::LIST | Self::TUPLE | Self::ASCII_STRING)
    }

    pub fn has_inline_length(self) -> bool {
        self.is_sequence() || matches!(self, Self::DICT | Self::SET)
    }

    /// Whether the set is exactly the iterator of one of those types.
    pub fn is_sequence_iterator(self) -> bool {
        matches!(
            self,
            Self::LIST_ITERATOR | Self::TUPLE_ITERATOR | Self::STRING_ITERATOR
        )
    }
}

/// The first operand of a `CALL` site, as in jit.h.
pub mod call_kind {
    pub const ANY: u32 = 0;
    pub const FUNCTION: u32 = 1;
    pub const LEN: u32 = 3;
    pub const MIN: u32 = 4;
    pub const MAX: u32 = 5;
    pub const ABS: u32 = 6;
    pub const APPEND: u32 = 7;
    pub const INT_OF_DIGIT: u32 = 8;
    pub const INT_OF_NUMBER: u32 = 9;
    pub const ORD: u32 = 10;
    pub const STR_OF_INT: u32 = 11;
    pub const ITERATED_RANGE: u32 = 12;
    pub const DICT_GET: u32 = 13;
    pub const SUM_OF_ITEMS: u32 = 15;
    pub const SUM_OF_DIGITS: u32 = 16;
    pub const EXTREME_OF_ITEMS: u32 = 17;
    pub const SORTED: u32 = 18;
    pub const ZIP: u32 = 19;
    pub const MAP: u32 = 21;
}

/// The profile of one instruction. Addresses are those of the guest's memory.
pub struct Site {
    /// The site's index in the guest's array, by which the guest enters compiled code.
    pub index: u32,
    /// The address of the instruction, including any `EXTENDED_ARG` prefix.
    pub address: u32,
    pub opcode_address: u32,
    pub next_address: u32,
    pub code: u32,
    pub opcode: u32,
    pub argument: u32,
    /// The number of the frame's slots that are in use before the instruction.
    pub depth: u32,
    /// The kinds of the top two operands, top first.
    pub kinds: [Kinds; 2],
    /// The kinds of a result, of a replaced value, or of a sliced sequence: see jit_operands.c.
    pub third_kinds: Kinds,
    /// Depends on the opcode: see jit_operands.c.
    pub operands: [u32; 4],
    /// The instructions that were observed to follow this one.
    pub successors: Vec<u32>,
    pub is_entry: bool,
}

/// A function of the guest that compiled code imports.
#[derive(Clone, Copy, PartialEq)]
pub struct Helper {
    pub table_index: u32,
    pub parameters: &'static [ValType],
    pub result: Option<ValType>,
}

macro_rules! define_layout {
    (helpers { $($variant:ident($($parameter:ident),*) $(-> $result:ident)?,)* } words { $($word:ident)* }) => {
        /// The index of a [`Helper`], in the profile.
        #[derive(Clone, Copy)]
        pub enum HelperId { $($variant),* }

        /// The guest's addresses and field offsets: `LAYOUT` in jit_runtime.c.
        pub struct Layout {
            pub helpers: Vec<Helper>,
            $(pub $word: u32,)*
        }

        impl Layout {
            #[cfg(test)]
            const NAMES: &[&str] = &[$(stringify!($variant),)* $(stringify!($word),)*];

            fn parse(mut words: impl Iterator<Item = u32>) -> Option<Self> {
                Some(Self {
                    helpers: vec![$(Helper {
                        table_index: words.next()?,
                        parameters: &[$($parameter),*],
                        result: None$(.or(Some($result)))?,
                    }),*],
                    $($word: words.next()?,)*
                })
            }
        }
    };
}

define_layout! {
    helpers {
        BoxInt(I64) -> I32,
        BoxFloat(F64) -> I32,
        StoreInt(I32, I64),
        StoreFloat(I32, F64),
        Deallocate(I32, I32),
        Step(I32, I32) -> I32,
        BinaryOp(I32, I32, I32) -> I32,
        Compare(I32, I32, I32) -> I32,
        EqualStrings(I32, I32) -> I32,
        GetItem(I32, I32) -> I32,
        GetSlice(I32, I32, I32) -> I32,
        SetItem(I32, I32, I32) -> I32,
        Contains(I32, I32) -> I32,
        IsTrue(I32) -> I32,
        CallNative(I32, I32) -> I32,
        GetIterator(I32) -> I32,
        GetNext(I32) -> I32,
        BuildTuple(I32, I32) -> I32,
        BuildList(I32, I32) -> I32,
        Append(I32, I32) -> I32,
        AddToSet(I32, I32) -> I32,
        AddToDict(I32, I32, I32) -> I32,
        PopFrame(I32),
        CreateRangeIterator(I64, I64, I64) -> I32,
        FormatInt(I64) -> I32,
        MinOrMax(I32, I32, I32) -> I32,
        EndIteration(I32) -> I32,
        ReleaseIterator(I32),
        SliceItems(I32, I32, I32) -> I32,
        SliceString(I32, I32, I32) -> I32,
        ConcatenateLists(I32, I32) -> I32,
        ConcatenateStrings(I32, I32) -> I32,
        CompareLists(I32, I32, I32) -> I32,
        FindKey(I32, I32) -> I32,
        FindInt(I32, I64) -> I32,
        CreateFunction(I32) -> I32,
        CreateCell(I32) -> I32,
        CreateGenerator(I32) -> I32,
        PaySurcharge(),
    }
    words {
        exit_values exit_tags exit_count
        current_frame eval_breaker recursion_remaining datastack_chunk datastack_top datastack_limit
        small_ints ascii_characters ascii_character_stride none true_object false_object
        int_type float_type bool_type string_type list_type tuple_type
        function_type method_type module_type generator_type
        range_iterator_type list_iterator_type tuple_iterator_type string_iterator_type
        type_version type_cached_keys string_state string_data dict_keys keys_version module_dict
        inline_values_valid managed_dict chunk_data code_instructions
        function_code function_globals function_builtins
        frame_code frame_previous frame_function frame_globals frame_builtins frame_locals
        frame_object frame_instruction frame_stack_top frame_return_offset frame_owner frame_slots
        reduction_frame reduction_kind reduction_total exception_info
        generator_frame generator_state generator_exception_info exception_info_previous
        dict_type set_type builtin_type builtin_definition builtin_self descriptor_owner type_flags
        function_closure enumerate_iterator zip_iterator_count zip_iterators
        free_lists pool_classes item_count pending_surcharge price_counts cached_pages
        stack_pointer
    }
}

/// The sites to compile, in order of address, with the guest's layout.
pub struct Profile {
    pub layout: Layout,
    pub sites: Vec<Site>,
}

impl Profile {
    /// Returns `None` if `bytes` are malformed or describe too many sites.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        if bytes.len() > 4 * (LAYOUT_WORDS + MAX_SITES * SITE_WORDS) {
            return None;
        }
        let words = Vec::from_iter(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|word| u32::from_le_bytes(*word)),
        );
        let (layout, sites) = words.split_at_checked(LAYOUT_WORDS)?;
        let sites = (0..).zip(sites.as_chunks::<SITE_WORDS>().0);
        let sites = sites.filter(|(_, words)| words[18] & SITE_IS_IN_REGION != 0);
        let mut sites = Vec::from_iter(sites.map(|(index, words)| {
            Site {
                index,
                address: words[0],
                opcode_address: words[1],
                next_address: words[2],
                code: words[3],
                opcode: words[4],
                argument: words[5],
                depth: words[6],
                kinds: [Kinds(words[7]), Kinds(words[8])],
                third_kinds: Kinds(words[9]),
                operands: [words[10], words[11], words[12], words[13]],
                successors: words[14..18]
                    .iter()
                    .copied()
                    .filter(|address| *address != 0)
                    .collect(),
                is_entry: words[18] & SITE_IS_ENTRY != 0,
            }
        }));
        sites.sort_by_key(|site| site.address);
        let is_valid = sites.len() <= MAX_REGION_SITES
            && sites.iter().all(|site| site.depth < 1 << 15)
            && sites.is_sorted_by(|first, second| first.address < second.address);
        let layout = Layout::parse(layout.iter().copied())?;
        is_valid.then_some(Self { layout, sites })
    }

    /// Returns the site of the instruction at `address`, if it is to be compiled.
    pub fn find_site(&self, address: u32) -> Option<&Site> {
        let index = self
            .sites
            .binary_search_by_key(&address, |site| site.address);
        index.ok().map(|index| &self.sites[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_has_the_guests_names_in_order() {
        let source = include_str!("../../../../guests/python/interpreter/jit_runtime.c");
        let entries = source.split("\n    X(").skip(1);
        let normalise = |name: &str| name.replace('_', "").to_lowercase();
        let names = entries.map(|entry| normalise(entry.split_once(',').unwrap().0));
        let expected = Layout::NAMES.iter().map(|name| normalise(name));
        assert_eq!(Vec::from_iter(names), Vec::from_iter(expected));
    }
}
