//! Reads a list of tests: gradebox's own, and the `input` and `output` pairs of the RL data sets.
//!
//! Pairs from LiveCodeBench have a `testtype`, and name a function in `metadata`. Pairs from
//! PrimeIntellect have a `type`, and name it in `fn_name`, with APPS's values.

use super::{
    apps,
    common::{checker, fields, test_code, unsupported},
    live_code_bench, taco,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{GradingRules, Problem, Test, TestGroup, TestKind, Weight},
};

#[derive(Debug, thiserror::Error)]
#[error(
    "calls {function}, but the problem's entry point is {entry_point}: write tests of several functions as Python in `code`"
)]
struct EntryPointMismatch {
    function: String,
    entry_point: String,
}

/// Adds tests to a problem. A test may also set the problem's entry point and its rules.
pub struct TestReader {
    pub problem: Problem,
    /// Whether the type of a stdin test selects the rules of its original data set, as that of a
    /// call always does.
    pub has_stdin_rules: bool,
    /// The function that the problem's row names.
    function: Option<String>,
    /// Whether the row has a checker or an interactor, which makes `output` optional.
    has_checker: bool,
}

impl TestReader {
    /// Creates a reader for the tests of `problem`, whose row is `row`.
    pub fn new(row: &Row<'_>, problem: Problem) -> Result<Self, ErrorKind> {
        Ok(Self {
            problem,
            has_stdin_rules: false,
            function: fields::read_function_name(row)?,
            has_checker: checker::has_checker(row),
        })
    }

    /// Adds the tests in `field`: a list or `{inputs, outputs}`, either of which may be JSON text.
    pub fn read_list_field(&mut self, row: &Row<'_>, field: &str) -> Result<(), ErrorKind> {
        let tests = row.read_or_default(field, |value| match value.decode_string() {
            Some(text) if text.trim().is_empty() => Ok(Vec::new()),
            Some(text) => {
                if !text.trim_start().starts_with(['[', '{']) {
                    test_code::check_language(&text, self.problem.test_language)?;
                }
                self.read_tests(row::parse_embedded_json(&text)?)
            }
            None => self.read_tests(value),
        })?;
        self.problem.tests.extend(tests);
        Ok(())
    }

    /// Adds the tests in `field`: test code, or a list of tests.
    pub fn read_code_field(&mut self, row: &Row<'_>, field: &str) -> Result<(), ErrorKind> {
        let tests = row.read_or_default(field, |value| match value.is_list() {
            true => self.read_tests(value),
            false if row::read_string(value)?.trim().is_empty() => Ok(Vec::new()),
            false => Ok(vec![self.read_test(value)?]),
        })?;
        self.problem.tests.extend(tests);
        Ok(())
    }

    /// Reads a list of tests, or the `{inputs, outputs}` object of DeepCoder's TACO rows.
    fn read_tests(&mut self, value: Json<'_>) -> Result<Vec<Test>, ErrorKind> {
        let object = value.is_object().then(|| row::read_object(value));
        let Some(object) = object.transpose()?.filter(|it| it.has_value("inputs")) else {
            return row::read_list(|test| self.read_test(test))(value);
        };
        let problem = &mut self.problem;
        let function = self.function.as_deref().or(problem.entry_point.as_deref());
        let apps = apps::read_tests(&object, taco::RULES, false, function)?;
        (problem.rules, problem.preamble) = (apps.rules, apps.preamble);
        problem.entry_point = apps.entry_point;
        Ok(apps.tests)
    }

    fn read_test(&mut self, value: Json<'_>) -> Result<Test, ErrorKind> {
        if value.is_string() {
            return Ok(self.read_code(value)?.into());
        }
        let row = row::read_object(value)?;
        unsupported::reject_fields(&row, unsupported::TEST_FIELDS)?;
        let kind = if row.has_value("args") {
            unsupported::reject_fields(&row, unsupported::CALL_TEST_FIELDS)?;
            TestKind::Call {
                args: row.read_required("args", fields::read_arguments)?,
                // Here null and NaN are values that a function returns.
                expected: row
                    .get_column("expected")
                    .map(|expected| expected.as_raw().to_owned()),
            }
        } else if row.has_value("code") {
            unsupported::reject_fields(&row, unsupported::CODE_TEST_FIELDS)?;
            row.read_required("code", |code| self.read_code(code))?
        } else {
            self.read_pair(&row)?
        };
        let group = match row.read_optional("group", row::read_keyword)? {
            Some(group) => group,
            None if row.read_or_default("public", row::deserialize_value)? => TestGroup::Public,
            None => TestGroup::Private,
        };
        Ok(Test {
            name: row.read_optional("name", row::read_text)?,
            group,
            kind,
            weight: match row.read_optional("weight", read_weight)? {
                Some(weight) => weight,
                None => row.read_or_default("points", read_weight)?,
            },
            settings: None,
        })
    }

    fn read_code(&self, code: Json<'_>) -> Result<TestKind, ErrorKind> {
        let (language, entry_point) = (self.problem.test_language, &self.problem.entry_point);
        test_code::read_test_code(row::read_string(code)?, language, entry_point.as_deref())
    }

    /// Reads the `input` and the `output` of `test` as a call, or as stdin and stdout.
    fn read_pair(&mut self, test: &Row<'_>) -> Result<TestKind, ErrorKind> {
        let function = fields::read_function_name(test)?.or_else(|| self.function.clone());
        let call_flag = fields::read_call_flag(test)?;
        if call_flag.unwrap_or(function.is_some()) {
            return self.read_call(test, function);
        }
        if self.has_stdin_rules && call_flag.is_some() {
            self.set_default_rules(test.has_value("testtype"), taco::RULES);
        }
        if !test.has_value("output") && self.has_checker {
            unsupported::reject_fields(test, unsupported::CHECKED_TEST_FIELDS)?;
        }
        Ok(TestKind::Stdin {
            input: test.read_required("input", row::read_stream)?,
            output: match self.has_checker {
                true => test.read_or_default("output", row::read_stream)?,
                false => test.read_required("output", row::read_stream)?,
            },
        })
    }

    fn read_call(
        &mut self,
        test: &Row<'_>,
        function: Option<String>,
    ) -> Result<TestKind, ErrorKind> {
        match (&self.problem.entry_point, function) {
            (Some(known), Some(function)) if *known != function => {
                let entry_point = known.clone();
                return Err(ErrorKind::invalid_value(EntryPointMismatch {
                    function,
                    entry_point,
                }));
            }
            (None, None) => {
                let reason = "is a call, but no field names the function: add `entry_point`";
                return Err(ErrorKind::invalid_value(reason));
            }
            (known, function) => self.problem.entry_point = function.or(known.clone()),
        }
        let input = test.read_required("input", Ok)?;
        let output = test
            .get_column("output")
            .ok_or_else(|| test.create_missing_error("output"))?;
        let is_live_code_bench = input.is_string() && !test.has_value("fn_name");
        self.set_default_rules(is_live_code_bench, apps::RULES);
        match is_live_code_bench {
            true => Ok(live_code_bench::read_test(input, output, true)?.kind),
            false => apps::read_call(input, output),
        }
    }

    /// Gives a problem without rules LiveCodeBench's, or else `apps_rules` with APPS's preamble.
    fn set_default_rules(&mut self, is_live_code_bench: bool, apps_rules: GradingRules) {
        if self.problem.rules != GradingRules::DEFAULT {
            return;
        }
        (self.problem.rules, self.problem.preamble) = match is_live_code_bench {
            true => (
                live_code_bench::RULES,
                live_code_bench::build_preamble(live_code_bench::RECURSION_LIMIT),
            ),
            false => (apps_rules, apps::PREAMBLE.to_owned()),
        };
    }
}

fn read_weight(value: Json<'_>) -> Result<Weight, ErrorKind> {
    let number = row::read_text(value)?.trim().parse().ok();
    number.and_then(Weight::new).ok_or_else(|| {
        let expected = format!("a number above 0 and at most {:e}", Weight::MAX);
        row::create_value_error(value, expected)
    })
}
