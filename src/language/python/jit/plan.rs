//! Decides which sites are translated, where blocks start, and which loops need no dispatch.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::{MAX_INLINE_PUSH_SLOTS, get_callee_address, list_return_targets};
use super::control::get_jump_target;
use super::cpython::opcode::*;
use super::functions::CLOSURE_ATTRIBUTE;
use super::generators::is_reduction;
use super::profile::{Kinds, Profile, Site, call_kind};

/// The maximum number of operands that one translated site pushes or loads.
pub const MAX_SITE_OPERANDS: u32 = 8;

/// Whether CPython runs `site`, because it has no translation for the profile's operands.
pub fn is_delegated(site: &Site) -> bool {
    let [top, second] = site.kinds;
    match site.opcode {
        LOAD_NAME | STORE_NAME | LOAD_GLOBAL | STORE_GLOBAL | LOAD_ATTR | STORE_ATTR
        | RETURN_GENERATOR => site.operands[0] == 0,
        CALL if site.operands[0] == call_kind::FUNCTION => {
            site.argument > MAX_SITE_OPERANDS || site.operands[3] & 0xffff > MAX_INLINE_PUSH_SLOTS
        }
        CALL => site.operands[0] == call_kind::ANY,
        BINARY_OP => site.operands[0] != 0,
        BINARY_SUBSCR => second.intersects(Kinds::INSTANCE),
        FOR_ITER => top.intersects(Kinds::GENERATOR) && top != Kinds::GENERATOR,
        UNARY_NEGATIVE => !top.is_within(Kinds::INT) && top != Kinds::FLOAT,
        UNARY_INVERT => !top.is_within(Kinds::INT),
        UNPACK_SEQUENCE => !top.is_sequence() || site.argument > MAX_SITE_OPERANDS,
        COPY | SWAP | COPY_FREE_VARS => site.argument > MAX_SITE_OPERANDS,
        SET_FUNCTION_ATTRIBUTE => site.argument != CLOSURE_ATTRIBUTE,
        NOP
        | MAKE_FUNCTION
        | MAKE_CELL
        | POP_TOP
        | PUSH_NULL
        | RESUME
        | LOAD_CONST
        | LOAD_DEREF
        | STORE_DEREF
        | LOAD_FAST..=LOAD_FAST_LOAD_FAST
        | STORE_FAST..=STORE_FAST_STORE_FAST
        | TO_BOOL
        | UNARY_NOT
        | COMPARE_OP
        | CONTAINS_OP
        | IS_OP
        | BINARY_SLICE
        | STORE_SUBSCR
        | BUILD_LIST
        | BUILD_TUPLE
        | LIST_APPEND
        | SET_ADD
        | MAP_ADD
        | GET_ITER
        | JUMP_BACKWARD
        | JUMP_FORWARD
        | POP_JUMP_IF_FALSE..=POP_JUMP_IF_TRUE
        | RETURN_VALUE
        | RETURN_CONST
        | YIELD_VALUE
        | END_FOR => false,
        _ => true,
    }
}

/// Returns the addresses that the translation of `site` may jump to.
fn list_jump_targets(profile: &Profile, site: &Site) -> Vec<u32> {
    let mut targets = Vec::from_iter(get_jump_target(site));
    match site.opcode {
        _ if is_delegated(site) => targets.extend(&site.successors),
        CALL if site.operands[0] == call_kind::FUNCTION => {
            targets.push(get_callee_address(profile, site))
        }
        // CPython's handler for `list.append` skips the POP_TOP that follows, so it has no site.
        CALL => targets.extend(
            site.successors
                .iter()
                .filter(|address| **address != site.next_address),
        ),
        RETURN_VALUE | RETURN_CONST | RETURN_GENERATOR => {
            targets.extend(list_return_targets(profile, site))
        }
        FOR_ITER if site.kinds[0] == Kinds::GENERATOR => targets.extend(&site.successors),
        YIELD_VALUE if !is_reduction(site) => targets.extend(&site.successors),
        _ => {}
    }
    targets
}

/// The addresses at which blocks start, and the loops that need no dispatch.
pub struct BlockPlan {
    pub dispatched_targets: BTreeSet<u32>,
    /// The targets that are within one of `loop_ends`, after its first instruction.
    pub inner_targets: BTreeSet<u32>,
    /// From the first to the last address of each loop that is entered only at the first.
    pub loop_ends: BTreeMap<u32, u32>,
}

impl BlockPlan {
    pub fn new(profile: &Profile) -> Self {
        let mut sources = BTreeMap::<u32, Vec<u32>>::new();
        let mut loop_ends = BTreeMap::new();
        for site in &profile.sites {
            let targets = list_jump_targets(profile, site).into_iter();
            for target in targets.filter(|target| profile.find_site(*target).is_some()) {
                sources.entry(target).or_default().push(site.address);
                if site.opcode == JUMP_BACKWARD && target <= site.address {
                    loop_ends.insert(target, site.address);
                }
            }
            // A `FOR_ITER` starts a block, so that its iterator is in the frame.
            if site.is_entry || site.opcode == FOR_ITER {
                let sources = sources.entry(site.address).or_default();
                sources.extend(site.is_entry.then_some(u32::MAX));
            }
        }
        let list_inner = |start: u32, end: u32| sources.range(start..=end).skip(1);
        loop_ends.retain(|&start, &mut end| {
            list_inner(start, end).all(|(&target, sources)| {
                sources
                    .iter()
                    .all(|source| (start..target).contains(source))
            })
        });
        let inner_targets = loop_ends
            .iter()
            .flat_map(|(&start, &end)| list_inner(start, end));
        let inner_targets = BTreeSet::from_iter(inner_targets.map(|(target, _)| *target));
        let dispatched_targets = &BTreeSet::from_iter(sources.into_keys()) - &inner_targets;
        Self {
            dispatched_targets,
            inner_targets,
            loop_ends,
        }
    }
}
