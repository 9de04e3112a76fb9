//! LiveCodeBench's code generation problems.

use std::time::Duration;

use super::{common::fields, definition::Layout};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        pickle,
        row::{self, Row},
    },
    model::{
        CallRule, CompareMode, CompareOverrides, GradingRules, OutputComparator, Problem,
        PublishedRules, Test, TestGroup, TestKind,
    },
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["question_id", "task_id"],
    ..Layout::new(
        "LiveCodeBench",
        &[&["public_test_cases", "private_test_cases"]],
        read_problem,
    )
};

pub const RULES: GradingRules = GradingRules {
    comparison: CompareOverrides {
        compare: Some(CompareMode::Lines),
        case_sensitive: Some(true),
        tolerance: Some(0.0),
    },
    published: Some(PublishedRules {
        time_limit: Duration::from_secs(6),
        ignores_exit_code: true,
        comparator: OutputComparator::LiveCodeBench,
    }),
    call_rule: CallRule::LiveCodeBench,
    ..GradingRules::DEFAULT
};

/// The imports that its harness prepends to every candidate. Later names shadow earlier ones.
const IMPORTS: &str = "\
from string import *
from re import *
from datetime import *
from collections import *
from heapq import *
from bisect import *
from copy import *
from math import *
from random import *
from statistics import *
from itertools import *
from functools import *
from operator import *
from io import *
from sys import *
from json import *
from builtins import *
from typing import *
import string, re, datetime, collections, heapq, bisect, copy, math, random, statistics
import itertools, functools, operator, io, sys, json
";

pub const RECURSION_LIMIT: u32 = 50_000;

pub fn build_preamble(recursion_limit: u32) -> String {
    format!("{IMPORTS}__import__('sys').setrecursionlimit({recursion_limit})\n")
}

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let entry_point = row.read_or_default("metadata", |metadata| {
        row::read_embedded(metadata, |metadata| {
            row::read_object(metadata)?.read_optional("func_name", fields::read_identifier)
        })
    })?;
    let mut tests = Vec::new();
    for (field, group) in [
        ("public_test_cases", TestGroup::Public),
        ("private_test_cases", TestGroup::Private),
    ] {
        let case = |case: Json<'_>| {
            let case = row::read_object(case)?;
            if entry_point.is_none() && fields::read_call_flag(&case)? == Some(true) {
                let reason = "is a call, but no field names the function: add `metadata.func_name`";
                return Err(ErrorKind::invalid_value(reason));
            }
            let (input, output) = (
                case.read_required("input", Ok)?,
                case.read_required("output", Ok)?,
            );
            let test = read_test(input, output, entry_point.is_some())?;
            Ok(Test { group, ..test })
        };
        tests.extend(row.read_or_default(field, |cases| {
            read_packed(cases, |cases| row::read_list(case)(cases))
        })?);
    }
    Ok(Problem {
        prompt: fields::read_statement(row, "question_content")?,
        difficulty: row.read_or_default("difficulty", fields::read_difficulty)?,
        ..build_problem(tests, entry_point)
    })
}

/// Reads tests in the input form of its harness: `{inputs, outputs, fn_name}`.
pub fn read_evaluation_sample(value: Json<'_>) -> Result<Problem, ErrorKind> {
    read_packed(value, |sample| {
        let sample = row::read_object(sample)?;
        if let Some(inner) = sample.get("input_output") {
            return row::read_embedded(inner, |inner| read_test_columns(&row::read_object(inner)?));
        }
        read_test_columns(&sample)
    })
}

fn read_test_columns(sample: &Row<'_>) -> Result<Problem, ErrorKind> {
    sample.read_required("inputs", Ok)?;
    let entry_point = fields::read_function_name(sample)?;
    let pairs = fields::read_parallel_lists(sample, "inputs", "outputs")?
        .into_iter()
        .enumerate();
    let tests = pairs.map(|(index, (input, output))| {
        read_test(input, output, entry_point.is_some())
            .map_err(|kind| kind.within_field(&format!("[{index}]")))
    });
    Ok(build_problem(tests.collect::<Result<_, _>>()?, entry_point))
}

fn build_problem(tests: Vec<Test>, entry_point: Option<String>) -> Problem {
    Problem {
        tests,
        entry_point,
        rules: RULES,
        preamble: build_preamble(RECURSION_LIMIT),
        ..Problem::default()
    }
}

/// Returns whether `value` is a base64 string of zlib data, whose first byte is 0x78.
pub fn is_packed(value: Json<'_>) -> bool {
    ["\"eJ", "\"eA", "\"eF", "\"eN"]
        .iter()
        .any(|start| value.as_raw().starts_with(start))
}

/// Applies `read` to tests that are a JSON value, JSON in a string, or packed.
fn read_packed<T: Default>(
    value: Json<'_>,
    read: impl FnOnce(Json<'_>) -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    match value.decode_string().filter(|_| is_packed(value)) {
        Some(packed) => read(row::parse_embedded_json(&pickle::unpack_tests(&packed)?)?),
        None => row::read_embedded(value, read),
    }
}

/// Reads a test. As in the harness, `is_call` depends on the function name and not on `testtype`.
pub fn read_test(input: Json<'_>, output: Json<'_>, is_call: bool) -> Result<Test, ErrorKind> {
    let input = row::read_text(input).map_err(|kind| kind.within_field("input"))?;
    let output = row::read_text(output).map_err(|kind| kind.within_field("output"))?;
    if !is_call {
        return Ok(Test::stdin(input, output));
    }
    row::parse_embedded_json(&output).map_err(|kind| kind.within_field("output"))?;
    Ok(Test::from(TestKind::Call {
        args: fields::parse_argument_lines(&input).map_err(|kind| kind.within_field("input"))?,
        expected: Some(output),
    }))
}
