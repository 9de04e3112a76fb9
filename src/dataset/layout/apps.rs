//! APPS, and the `{inputs, outputs, fn_name}` form of tests that TACO, verl and DeepCoder share.

use std::time::Duration;

use bytes::Bytes;

use super::{
    common::{
        fields,
        test_code::{self, DEFAULT_TEST_LANGUAGE},
    },
    definition::Layout,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{
        CallRule, GradingRules, LimitOverrides, OutputComparator, Problem, Program, PublishedRules,
        TaskIdAlias, Test, TestKind, parse_duration, parse_size,
    },
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["problem_id", "task_id", "id"],
    is_numbered: true,
    has_contest_limits: true,
    ..Layout::new("APPS", &[&["input_output"]], |row| read_problem(row, RULES))
};

pub const RULES: GradingRules = GradingRules {
    published: Some(PublishedRules {
        time_limit: Duration::from_secs(4),
        ignores_exit_code: true,
        comparator: OutputComparator::Apps,
    }),
    call_rule: CallRule::Apps,
    task_id_alias: Some(TaskIdAlias::LeadingZeros),
    ..GradingRules::DEFAULT
};

/// The imports that the APPS and TACO harnesses prepend to every candidate.
pub const PREAMBLE: &str = "\
import sys, time, itertools, collections, math, fractions, random, heapq
from itertools import accumulate, product, permutations, combinations
from collections import Counter, OrderedDict, deque, defaultdict, ChainMap
from functools import lru_cache
from math import sqrt, sin, cos, tan, ceil, fabs, floor, gcd, exp, log, log2
from typing import List, Tuple
from heapq import *
from sys import stdin, stdout
import numpy as np
";

pub fn read_problem(row: &Row<'_>, rules: GradingRules) -> Result<Problem, ErrorKind> {
    let function = fields::read_function_name(row)?;
    let problem = row.read_or_default("input_output", |value| {
        row::read_embedded(value, |value| {
            read_tests(&row::read_object(value)?, rules, false, function.as_deref())
        })
    })?;
    let solutions = row.read_or_default("solutions", row::read_embedded_strings)?;
    Ok(Problem {
        prompt: fields::read_statement(row, "question")?,
        difficulty: row.read_or_default("difficulty", fields::read_difficulty)?,
        stated_limits: read_contest_limits(row),
        solutions: solutions.into_iter().map(Program::python).collect(),
        rules,
        ..problem
    })
}

/// Reads limits such as `2.0 seconds` and `256.0 megabytes`. A range gives its upper bound.
fn read_contest_limits(row: &Row<'_>) -> LimitOverrides {
    let read_number = |name| {
        let text = row.get(name)?.decode_string()?;
        text.split([' ', '-'])
            .rev()
            .find_map(|word| word.parse::<f64>().ok())
    };
    let is_in_bytes = row
        .get("memory_limit")
        .is_some_and(|limit| limit.as_raw().contains(" bytes"));
    LimitOverrides {
        time_limit: read_number("time_limit")
            .and_then(|seconds| parse_duration(&seconds.to_string()).ok()),
        memory_limit: read_number("memory_limit")
            .filter(|_| !is_in_bytes)
            .and_then(|megabytes| parse_size(&format!("{megabytes}MiB")).ok()),
        ..LimitOverrides::default()
    }
}

/// Reads `{inputs, outputs, fn_name}`. `outer_function` is the default for `fn_name`. With
/// `allows_null_output`, a `null` output accepts whatever the program prints.
pub fn read_tests(
    row: &Row<'_>,
    rules: GradingRules,
    allows_null_output: bool,
    outer_function: Option<&str>,
) -> Result<Problem, ErrorKind> {
    let entry_point = fields::read_function_name(row)?.or(outer_function.map(str::to_owned));
    // As in APPS's harness, outputs past the last input are ignored.
    let inputs = row.read_or_default("inputs", row::read_list(Ok))?;
    let outputs = row.read_or_default("outputs", row::read_list(Ok))?;
    if outputs.len() < inputs.len() {
        fields::check_same_length(("inputs", inputs.len()), ("outputs", outputs.len()))?;
    }
    let asserts = row.read_or_default("assert_case", row::read_list(row::read_string))?;
    let mut tests = Vec::new();
    let mut null_output_indices = Vec::new();
    for index in 0..inputs.len().max(asserts.len()) {
        let assert = asserts.get(index).filter(|code| !code.trim().is_empty());
        let kind = match (assert, inputs.get(index).zip(outputs.get(index))) {
            (Some(code), _) => test_code::read_test_code(
                code.clone(),
                DEFAULT_TEST_LANGUAGE,
                entry_point.as_deref(),
            )
            .map_err(|kind| kind.within_field(&format!("assert_case[{index}]")))?,
            (None, Some((input, output))) if entry_point.is_some() => read_call(*input, *output)
                .map_err(|kind| kind.within_field(&format!("inputs[{index}]")))?,
            (None, Some((input, output))) => {
                if output.is_null() && allows_null_output {
                    null_output_indices.push(index);
                }
                TestKind::Stdin {
                    input: join_lines(*input)?,
                    output: join_lines(*output)?,
                }
            }
            (None, None) => continue,
        };
        tests.push(Test::from(kind));
    }
    // verl's scorer does not compare a null output.
    let stdin_tests = tests
        .iter()
        .filter(|test| matches!(test.kind, TestKind::Stdin { .. }));
    if let Some(index) = null_output_indices.first()
        && null_output_indices.len() < stdin_tests.count()
    {
        let reason =
            "is null, but other outputs are not: give the expected output or remove the test";
        return Err(ErrorKind::invalid_field(
            format!("outputs[{index}]"),
            reason,
        ));
    }
    Ok(Problem {
        ignores_output: !null_output_indices.is_empty(),
        tests,
        entry_point,
        rules,
        preamble: PREAMBLE.to_owned(),
        ..Problem::default()
    })
}

/// Reads a call test. verl also accepts LiveCodeBench's form, in which both values are JSON strings.
pub fn read_call(input: Json<'_>, output: Json<'_>) -> Result<TestKind, ErrorKind> {
    let (args, expected) = match input.decode_string() {
        None if input.is_list() => (input.as_raw().to_owned(), output.as_raw().to_owned()),
        None => (format!("[{}]", input.as_raw()), output.as_raw().to_owned()),
        Some(lines) => {
            let inner = output
                .decode_string()
                .filter(|text| Json::parse(text).is_ok());
            let args = fields::parse_argument_lines(&lines)
                .unwrap_or_else(|_| format!("[{}]", input.as_raw()));
            (args, inner.as_deref().unwrap_or(output.as_raw()).to_owned())
        }
    };
    Ok(TestKind::Call {
        args,
        expected: Some(expected),
    })
}

/// Reads text or a list of lines. In published rows, a line may also be a number or a token list.
fn join_lines(value: Json<'_>) -> Result<Bytes, ErrorKind> {
    fn join_parts(value: Json<'_>, separators: &[&str]) -> Result<String, ErrorKind> {
        Ok(match (value.decode_string(), separators) {
            (Some(text), _) => text.into_owned(),
            (None, [separator, inner @ ..]) if value.is_list() => {
                row::read_list(|part| join_parts(part, inner))(value)?.join(separator)
            }
            _ if value.is_null() => String::new(),
            _ => value.as_raw().to_owned(),
        })
    }
    join_parts(value, &["\n", " "]).map(Bytes::from)
}
