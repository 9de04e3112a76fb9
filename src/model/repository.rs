//! The parts of a problem whose candidate is a set of changes to its files.

use std::collections::BTreeSet;

use bytes::Bytes;

/// What a repository has in addition to `Problem::files`, which include its visible tests.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Repository {
    /// The paths in `Problem::files` that belong to the tests. Grading ignores changes to them.
    pub test_paths: BTreeSet<String>,
    /// The hidden tests and their support modules, by path.
    pub hidden_files: Vec<(String, Bytes)>,
    /// The files after the reference solution's changes, if the problem has one.
    pub reference_files: Option<Vec<(String, Bytes)>>,
}

/// What a problem asks for, which selects the scenario that offers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// A program or a function.
    Program,
    /// Changes to a repository.
    Repository,
    /// A short answer.
    Question,
}
