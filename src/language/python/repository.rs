//! The planner's input for a test of a repository.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Serialize;

use crate::model::{Problem, Test, TestGroup};

/// Python source by path.
type Sources<'a> = BTreeMap<&'a str, Cow<'a, str>>;

/// `_gradebox.function.planning.repository` reads the same fields.
#[derive(Hash, Serialize)]
pub struct RepositoryRequest<'a> {
    test_path: &'a str,
    /// The test code that the test may import. A visible test gets no hidden code, which its
    /// failure would show.
    test_code: Sources<'a>,
    /// The other modules: the reference solution's, or else the problem's.
    sources: Sources<'a>,
    has_reference: bool,
}

impl<'a> RepositoryRequest<'a> {
    /// Returns the request for `test`, or `None` if `problem` is not a repository.
    pub fn new(problem: &'a Problem, test: &'a Test) -> Option<Self> {
        let repository = problem.repository.as_ref()?;
        let is_test_path = |(path, _): &(&str, Cow<'_, str>)| repository.test_paths.contains(*path);
        let mut test_code = Sources::from_iter(iter_sources(&problem.files).filter(is_test_path));
        if test.group != TestGroup::Public {
            test_code.extend(iter_sources(&repository.hidden_files));
        }
        let reference_files = repository.reference_files.as_ref();
        let sources = iter_sources(reference_files.unwrap_or(&problem.files));
        Some(Self {
            test_path: test.name.as_deref()?,
            sources: sources.filter(|source| !is_test_path(source)).collect(),
            test_code,
            has_reference: reference_files.is_some(),
        })
    }
}

fn iter_sources(files: &[(String, Bytes)]) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
    let sources = files.iter().filter(|(path, _)| path.ends_with(".py"));
    sources.map(|(path, contents)| (&**path, String::from_utf8_lossy(contents)))
}
