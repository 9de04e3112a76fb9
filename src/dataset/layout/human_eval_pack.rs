//! HumanEvalPack and HumanEval-X: HumanEval in six languages. A task id starts with its language.

use std::time::Duration;

use super::{
    common::{header, test_code},
    definition::Layout,
    native,
    test_list::TestReader,
};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::Problem,
};

pub const LAYOUT: Layout = Layout {
    has_layout: |row| find_translation(row).is_some(),
    ..Layout::new(
        "HumanEvalPack",
        &[&["task_id", "prompt", "test"]],
        read_problem,
    )
};

/// The harness's settings for one language.
struct Translation {
    /// The language's name in task ids.
    name: &'static str,
    time_limit_seconds: u64,
    /// The code that the harness prepends to every program.
    preamble: &'static str,
}

impl Translation {
    const fn new(name: &'static str, time_limit_seconds: u64, preamble: &'static str) -> Self {
        Self {
            name,
            time_limit_seconds,
            preamble,
        }
    }
}

const TRANSLATIONS: &[Translation] = &[
    Translation::new("Python", 10, PYTHON_PREAMBLE),
    Translation::new("CPP", 60, ""),
    Translation::new("JavaScript", 10, ""),
    Translation::new("Go", 20, ""),
    Translation::new("Java", 10, ""),
    Translation::new("Rust", 300, ""),
];

const PYTHON_PREAMBLE: &str = "\
import collections, copy, datetime, functools, hashlib, heapq, itertools, math, re, statistics
import string, sys, numpy, numpy as np
from typing import *
from collections import *
";

fn find_translation(row: &Row<'_>) -> Option<&'static Translation> {
    let id = row.get("task_id")?.decode_string()?;
    let (name, number) = id.split_once('/')?;
    let translation = TRANSLATIONS.iter().find(|it| it.name == name);
    translation.filter(|_| number.parse::<u32>().is_ok())
}

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let translation = find_translation(row).ok_or_else(|| row.create_missing_error("task_id"))?;
    let language = test_code::find_translation_language(translation.name)?;
    let mut header = Problem {
        prompt_language: Some(language),
        test_language: language,
        preamble: translation.preamble.to_owned(),
        ..header::read_header(row, "prompt")?
    };
    header.rules.time_limit = Some(Duration::from_secs(translation.time_limit_seconds));
    header.rules.has_plain_data_tests = true;
    native::read_body(row, TestReader::new(row, header)?, "canonical_solution")
}
