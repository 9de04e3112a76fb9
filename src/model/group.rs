//! The tree of test groups, and the rules that aggregate results up that tree.

use std::ops::Range;

use super::debug_hash::impl_hash_from_debug;

/// A node of the tree. A flat problem has one group, which holds all of its tests.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The path under `data`. It is empty for the root.
    pub name: String,
    /// The tests and subgroups, in the order in which they run.
    pub items: Vec<GroupItem>,
    /// Whether the items after the first one that is not accepted are excluded from the score.
    pub stops_at_failure: bool,
    /// The paths of the groups and tests that must be accepted before this group counts.
    pub requires: Vec<String>,
    /// How the scores of `items` become the group's score.
    pub aggregation: Aggregation,
    /// The points of a test that is not accepted.
    pub reject_points: f64,
    /// The minimum and the maximum points of the group.
    pub range: (f64, f64),
}

impl_hash_from_debug!(Group);

/// A child of a [`Group`].
#[derive(Clone, Debug, PartialEq)]
pub enum GroupItem {
    /// Consecutive indices into `Problem::tests`.
    Tests(Range<usize>),
    /// A subgroup.
    Group(Group),
}

/// How the scores of a group's items become the group's score.
#[derive(Clone, Debug, PartialEq)]
pub enum Aggregation {
    /// Kattis's default grader.
    Default(DefaultGrader),
    /// The package's own grader, run with these arguments.
    Custom(Vec<String>),
}

/// The flags of Kattis's default grader.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DefaultGrader {
    /// How the group's verdict is selected.
    pub verdict: VerdictMode,
    /// How the group's points are computed.
    pub points: PointsMode,
    /// Whether only the last item counts.
    pub ignore_sample: bool,
    /// Whether one accepted item makes the group accepted.
    pub accept_if_any_accepted: bool,
}

/// How a group's verdict is selected from the verdicts of its items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VerdictMode {
    /// The most severe: a crash, then a timeout, then a wrong answer.
    #[default]
    WorstError,
    /// The first that is not `accepted`.
    FirstError,
    /// Always `accepted`.
    AlwaysAccept,
}

/// How a group's points are computed from the points of its items.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PointsMode {
    /// The sum.
    #[default]
    Sum,
    /// The mean.
    Average,
    /// The minimum.
    Min,
    /// The maximum.
    Max,
    /// These points if every item is accepted, and otherwise 0.
    AllOrNothing(f64),
}

impl Group {
    /// Returns the only group of a flat problem with `test_count` tests.
    pub fn from_test_count(test_count: usize) -> Self {
        Self {
            name: String::new(),
            items: vec![GroupItem::Tests(0..test_count)],
            stops_at_failure: true,
            requires: Vec::new(),
            aggregation: Aggregation::Default(DefaultGrader::default()),
            reject_points: 0.0,
            range: (0.0, f64::INFINITY),
        }
    }

    /// Appends the test at `index` of `Problem::tests`. Only tests of one range run in parallel, so
    /// the last range is extended where possible.
    pub fn push_test(&mut self, index: usize) {
        match self.items.last_mut() {
            Some(GroupItem::Tests(range)) if range.end == index => range.end += 1,
            _ => self.items.push(GroupItem::Tests(index..index + 1)),
        }
    }

    /// Iterates over the direct subgroups.
    pub fn iter_subgroups(&self) -> impl Iterator<Item = &Self> {
        self.items.iter().filter_map(|item| match item {
            GroupItem::Group(group) => Some(group),
            GroupItem::Tests(_) => None,
        })
    }

    /// Returns every group below this one, in pre-order.
    pub fn list_descendants(&self) -> Vec<&Self> {
        let list_subtree = |group| [group].into_iter().chain(Self::list_descendants(group));
        self.iter_subgroups().flat_map(list_subtree).collect()
    }
}
