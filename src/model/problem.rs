//! Problems, their tests, and the samples that attempt them.

use std::hash::{Hash, Hasher};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    AnswerFormat, CheckerConfig, CompareOverrides, GradingRules, Isolation, KattisSettings,
    LanguageId, LimitOverrides, ProblemKind, Program, Repository, TestSettings,
};

/// A task and its tests.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
#[non_exhaustive]
pub struct Problem {
    /// The id by which samples refer to the problem.
    pub task_id: String,
    /// The statement, or the code that a completion continues.
    pub prompt: String,
    /// The data set's difficulty label.
    pub difficulty: Option<String>,
    /// The tests, in the order in which they run.
    pub tests: Vec<Test>,
    /// The limits that the problem specifies.
    pub limits: LimitOverrides,
    /// The limits that the data set specifies for native code. They apply only if
    /// `GradeOptions::stated_limits` is set.
    pub stated_limits: LimitOverrides,
    /// The comparison that the problem specifies.
    pub comparison: CompareOverrides,
    /// Whether a stdin test passes on exit status 0, whatever the program prints.
    pub ignores_output: bool,
    /// The checkers and the interactor, which replace `comparison` in stdin tests.
    pub checking: CheckerConfig,
    /// The function, or method of `Solution`, that function tests call.
    pub entry_point: Option<String>,
    /// The reference solutions. The first one provides the expected values that tests omit.
    pub solutions: Vec<Program>,
    /// The language of `prompt` if it is code that a completion continues, or `None` if it is prose.
    pub prompt_language: Option<LanguageId>,
    /// The language of test code, `preamble`, `helpers` and `setup`.
    pub test_language: LanguageId,
    /// Code that runs in the candidate's globals before the candidate's own code. It defines the
    /// names that the data set's upstream harness provides.
    pub preamble: String,
    /// Code that the test runner executes first: the prompt's imports and helper functions. It does
    /// not use the candidate.
    pub helpers: String,
    /// Code that the test runner executes before each test. It may use the candidate's names.
    pub setup: String,
    /// Files in the working directory of every test, by relative path.
    pub files: Vec<(String, Bytes)>,
    /// The module name under which test code imports the candidate. The default is `solution`.
    pub module: Option<String>,
    /// The isolation mode of test code. With `None`, the test code selects the mode.
    pub isolation: Option<Isolation>,
    /// The rules of the problem's data set.
    pub(crate) rules: GradingRules,
    /// How the text of a sample becomes a program.
    pub(crate) answer_format: AnswerFormat,
    /// A feature that the problem needs and gradebox lacks. Every sample is then `unsupported`.
    pub(crate) unsupported_feature: Option<&'static str>,
    /// The group tree and the other settings of a Kattis package. `None` for a flat problem.
    pub(crate) kattis: Option<Box<KattisSettings>>,
    /// Present if a candidate's source is a diff or a file set, which changes `files`.
    pub(crate) repository: Option<Box<Repository>>,
    /// Whether the only test expects the answer to the question in `prompt`.
    pub(crate) is_question: bool,
}

impl Problem {
    /// Whether a candidate's source is a unified diff, or a JSON object of changed files.
    pub fn is_repository(&self) -> bool {
        self.repository.is_some()
    }

    pub(crate) fn get_kind(&self) -> ProblemKind {
        match self.repository {
            Some(_) => ProblemKind::Repository,
            None if self.is_question => ProblemKind::Question,
            None => ProblemKind::Program,
        }
    }

    /// Returns the approximate heap size of the problem, in bytes.
    pub(crate) fn estimate_size(&self) -> usize {
        /// What the allocator and a shared buffer's header add to a small allocation.
        const ALLOCATION_OVERHEAD_BYTES: usize = 48;
        let tests = self.tests.iter().map(|test| match &test.kind {
            TestKind::Stdin { input, output } => input.len() + output.len(),
            TestKind::Call { args, expected } => {
                args.len() + expected.as_ref().map_or(0, String::len)
            }
            TestKind::Code { code } => code.len(),
        });
        let solutions = self.solutions.iter().map(|solution| solution.source.len());
        let texts = [&self.prompt, &self.preamble, &self.helpers, &self.setup].map(String::len);
        let settings = self.tests.iter().filter_map(|test| test.settings.as_ref());
        let files = settings.flat_map(|settings| &settings.files);
        let hidden_files = self.repository.iter().flat_map(|it| &it.hidden_files);
        let files =
            (files.chain(&self.files).chain(hidden_files)).map(|(_, contents)| contents.len());
        let parts = tests.chain(solutions).chain(texts).chain(files);
        parts
            .map(|size| size + size_of::<Test>() + 2 * ALLOCATION_OVERHEAD_BYTES)
            .sum()
    }
}

/// The visibility and the origin of a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestGroup {
    /// Shown to the author of a solution.
    Public,
    /// Hidden.
    #[default]
    Private,
    /// Hidden, and generated by a program.
    Generated,
}

/// One test of a problem.
#[derive(Clone, Debug, PartialEq, Hash)]
#[non_exhaustive]
pub struct Test {
    /// The test's name, such as that of its file.
    pub name: Option<String>,
    /// The test's visibility.
    pub group: TestGroup,
    /// What the test runs and expects.
    pub kind: TestKind,
    /// The test's weight in the score, relative to the other tests.
    pub weight: Weight,
    /// The settings of a Kattis package's test. Boxed, because flat problems have millions of tests.
    pub(crate) settings: Option<Box<TestSettings>>,
}

/// The relative weight of a test in a score: a positive, finite number. The default is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weight(f64);

impl Weight {
    /// The maximum weight. It keeps the sum of a problem's weights finite.
    pub const MAX: f64 = 1e9;

    /// Returns `None` unless `value` is more than 0 and at most [`Weight::MAX`].
    pub fn new(value: f64) -> Option<Self> {
        (value > 0.0 && value <= Self::MAX).then_some(Self(value))
    }

    /// Returns the weight as a number.
    pub fn as_f64(self) -> f64 {
        self.0
    }
}

impl Default for Weight {
    fn default() -> Self {
        Self(1.0)
    }
}

// `Weight::new` excludes NaN and both zeros, so equal weights have equal bits.
impl Eq for Weight {}

impl Hash for Weight {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// What a test runs and expects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TestKind {
    /// Runs the candidate on an input and compares its output.
    Stdin {
        /// The candidate's stdin.
        input: Bytes,
        /// The expected stdout.
        output: Bytes,
    },
    /// Calls the candidate's entry point and compares the returned value.
    Call {
        /// The arguments, as a JSON array that may contain `NaN` and `Infinity`.
        args: String,
        /// The expected value, in the same JSON dialect. With `None`, it is the value that the
        /// reference solution returns.
        expected: Option<String>,
    },
    /// Runs test code: asserts, or a `check(candidate)` function and a call of it.
    Code {
        /// The test's source.
        code: String,
    },
}

impl Test {
    /// Returns a hidden test that passes `input` on stdin and expects `output` on stdout.
    pub fn stdin(input: impl Into<Bytes>, output: impl Into<Bytes>) -> Self {
        Self::from(TestKind::Stdin {
            input: input.into(),
            output: output.into(),
        })
    }
}

impl From<TestKind> for Test {
    fn from(kind: TestKind) -> Self {
        Self {
            name: None,
            group: TestGroup::default(),
            kind,
            weight: Weight::default(),
            settings: None,
        }
    }
}

/// One attempt at a problem.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The id of the problem.
    pub task_id: String,
    /// The row's index in the samples file, from 0.
    pub index: u64,
    /// The complete program.
    pub program: Program,
    /// The row's other fields, which are copied to the result.
    pub fields: Vec<(String, Box<RawValue>)>,
}
