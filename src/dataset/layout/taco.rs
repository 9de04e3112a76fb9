//! TACO, which is APPS's layout with additional columns and its own harness.

use std::time::Duration;

use super::{apps, definition::Layout};
use crate::model::{CallRule, GradingRules, OutputComparator, PublishedRules};

pub const LAYOUT: Layout = Layout {
    name: "TACO",
    column_sets: &[&["input_output", "skill_types"]],
    read: |row| apps::read_problem(row, RULES),
    ..apps::LAYOUT
};

pub const RULES: GradingRules = GradingRules {
    published: Some(PublishedRules {
        time_limit: Duration::from_secs(4),
        ignores_exit_code: false,
        comparator: OutputComparator::Taco,
    }),
    call_rule: CallRule::Apps,
    ..GradingRules::DEFAULT
};
