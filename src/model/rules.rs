//! The grading rules that a data set attaches to its problems.

use std::time::Duration;

use super::{CompareOverrides, RelativeTime};

/// The defaults of a data set. A problem's own fields and the grading options override them.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct GradingRules {
    /// The parts of the data set's comparison that are stricter than the default one.
    pub comparison: CompareOverrides,
    /// The time limit of each test.
    pub time_limit: Option<Duration>,
    /// The time limit of tests whose expected value is the reference solution's.
    pub relative_time: Option<RelativeTime>,
    /// The rules for stdin tests under `CompareMode::Published`.
    pub published: Option<PublishedRules>,
    /// How `args`/`expected` tests convert their arguments and compare the result.
    pub call_rule: CallRule,
    /// Whether the tests before the first generated one are base tests, which are also scored alone.
    pub has_base_tests: bool,
    /// Whether test code only calls the candidate with plain data, and so never needs shared
    /// isolation.
    pub has_plain_data_tests: bool,
    /// How another edition of the data set spells a task id.
    pub task_id_alias: Option<TaskIdAlias>,
}

impl GradingRules {
    /// The rules of a problem that belongs to no known data set.
    pub const DEFAULT: Self = Self {
        comparison: CompareOverrides::NONE,
        time_limit: None,
        relative_time: None,
        published: None,
        call_rule: CallRule::Standard,
        has_base_tests: false,
        has_plain_data_tests: false,
        task_id_alias: None,
    };
}

impl Default for GradingRules {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How a data set's upstream harness grades a stdin test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PublishedRules {
    /// The time limit of each test.
    pub time_limit: Duration,
    /// Whether a program may exit with any status. An uncaught exception still fails.
    pub ignores_exit_code: bool,
    /// The comparator of outputs.
    pub comparator: OutputComparator,
}

/// An upstream harness's comparison of outputs, including its defects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputComparator {
    /// Equal stripped lines, approximately equal numbers, or equal sets of tokens.
    Apps,
    /// As `Apps`, without sets of tokens, and with no tolerance for unsigned integers.
    Verl,
    /// As `Apps`, with each character treated as a line.
    Taco,
    /// Equal lines, or lines of exactly equal decimals.
    LiveCodeBench,
    /// Equal tokens in any letter case, with an absolute tolerance of 1e-5.
    CodeContests,
}

/// The comparison of a returned value with the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallRule {
    /// Structural equality, with the default tolerance for floats.
    Standard,
    /// APPS's, which also converts integer keys and unwraps a list of one value.
    Apps,
    /// LiveCodeBench's.
    LiveCodeBench,
    /// EvalPlus's oracles for HumanEval+.
    HumanEvalPlus,
    /// EvalPlus's oracles and argument conversions for MBPP+.
    MbppPlus,
}

/// A difference between the task ids of two editions of a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaskIdAlias {
    /// One edition has `Mbpp/2` where another has `2`.
    MbppPrefix,
    /// One edition has `0111` where another has `111`.
    LeadingZeros,
}
