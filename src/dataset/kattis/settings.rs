//! Reads the settings of a group or a test: `testdata.yaml`, `test_group.yaml` and `TEST.yaml`.

use super::yaml::{self, parse_choice, read_number, read_number_between, read_words};
use crate::dataset::ErrorKind;
use crate::dataset::error::FieldError;
use crate::dataset::json::Json;
use crate::dataset::row::{self, Row};
use crate::model::{DefaultGrader, PointsMode, VerdictMode};

/// The keys that select the scoring rules of the legacy format.
const GRADER_KEYS: &str = "on_reject grading grader_flags accept_score reject_score range";
const OTHER_KEYS: &str = "input_validator_flags output_validator_flags input_validator_args \
    output_validator_args answer_validator_args input_visualizer_args output_visualizer_args \
    input_visualizer_flags output_visualizer_flags static_validator_args static_validation \
    static_validation_score args full_feedback hint description scoring max_score \
    score_aggregation require_pass";

/// The settings that a group's subgroups and tests inherit, key by key.
#[derive(Clone)]
pub struct InheritedSettings {
    pub args: Vec<String>,
    pub validator_args: Vec<String>,
    pub stops_at_failure: bool,
    pub has_custom_grader: bool,
    pub grader_flags: Vec<String>,
    pub accept_points: f64,
    pub reject_points: f64,
    pub range: (f64, f64),
}

impl Default for InheritedSettings {
    fn default() -> Self {
        Self {
            args: Vec::new(),
            validator_args: Vec::new(),
            stops_at_failure: true,
            has_custom_grader: false,
            grader_flags: Vec::new(),
            accept_points: 1.0,
            reject_points: 0.0,
            range: (f64::NEG_INFINITY, f64::INFINITY),
        }
    }
}

/// How a group is scored in the formats after the legacy one.
#[derive(Clone, Default)]
pub struct Scoring {
    /// Infinite for `unbounded`.
    pub max: Option<f64>,
    pub mode: Option<ScoreAggregation>,
    pub requires: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScoreAggregation {
    PassFail,
    Sum,
    Min,
}

/// The contents of one settings file.
#[derive(Default)]
pub struct Settings {
    pub inherited: InheritedSettings,
    pub scoring: Scoring,
    pub has_grader_keys: bool,
    pub unknown_keys: Vec<String>,
}

impl Settings {
    pub fn from_row(row: &Row<'_>, parent: &InheritedSettings) -> Result<Self, ErrorKind> {
        let is_set = |key: &&str| row.get(key).is_some_and(|value| value.as_raw() != "false");
        let mut keys = ["static_validation", "static_validation_score"].into_iter();
        if let Some(key) = keys.find(is_set) {
            let reason = FieldError::UnsupportedFeature("static validation".into());
            return Err(ErrorKind::invalid_field(key, reason));
        }
        let scoring = |value| Scoring::from_row(&row::read_object(value)?, "score", "aggregation");
        Ok(Self {
            inherited: parent.merge_row(row)?,
            scoring: match row.read_optional("scoring", scoring)? {
                Some(scoring) => scoring,
                None => Scoring::from_row(row, "max_score", "score_aggregation")?,
            },
            has_grader_keys: GRADER_KEYS.split_whitespace().any(|key| row.has_value(key)),
            unknown_keys: yaml::find_unknown_keys(row, &format!("{GRADER_KEYS} {OTHER_KEYS}"))?,
        })
    }
}

impl InheritedSettings {
    fn merge_row(&self, row: &Row<'_>) -> Result<Self, ErrorKind> {
        let read_switch = |key, no, yes| {
            row.read_optional(key, |value| {
                parse_choice(&row::read_text(value)?, &[(no, false), (yes, true)])
            })
        };
        let validator_args = (row.read_optional("output_validator_args", read_validator_args)?)
            .or(row.read_optional("output_validator_flags", read_validator_args)?);
        let parent = self.clone();
        let merged = Self {
            args: row
                .read_optional("args", read_words)?
                .unwrap_or(parent.args),
            validator_args: validator_args.unwrap_or(parent.validator_args),
            stops_at_failure: read_switch("on_reject", "continue", "break")?
                .unwrap_or(parent.stops_at_failure),
            has_custom_grader: read_switch("grading", "default", "custom")?
                .unwrap_or(parent.has_custom_grader),
            grader_flags: (row.read_optional("grader_flags", read_words)?)
                .unwrap_or(parent.grader_flags),
            accept_points: (row.read_optional("accept_score", read_number)?)
                .unwrap_or(parent.accept_points),
            reject_points: (row.read_optional("reject_score", read_number)?)
                .unwrap_or(parent.reject_points),
            range: row
                .read_optional("range", read_range)?
                .unwrap_or(parent.range),
        };
        if !merged.has_custom_grader && row.has_value("grader_flags") {
            for flag in &merged.grader_flags {
                let handler = parse_choice(flag, GRADER_FLAGS);
                handler.map_err(|kind| kind.within_field("grader_flags"))?;
            }
        }
        Ok(merged)
    }

    /// Unknown flags are ignored, since they are inherited from a group with a custom grader.
    pub fn build_default_grader(&self) -> DefaultGrader {
        let mut grader = DefaultGrader::default();
        let flags = self.grader_flags.iter();
        for handler in flags.filter_map(|flag| parse_choice(flag, GRADER_FLAGS).ok()) {
            handler(&mut grader);
        }
        grader
    }
}

type GraderFlagHandler = fn(&mut DefaultGrader);
const GRADER_FLAGS: &[(&str, GraderFlagHandler)] = &[
    ("worst_error", |grader| {
        grader.verdict = VerdictMode::WorstError
    }),
    ("no_errors", |grader| {
        grader.verdict = VerdictMode::WorstError
    }),
    ("first_error", |grader| {
        grader.verdict = VerdictMode::FirstError
    }),
    ("always_accept", |grader| {
        grader.verdict = VerdictMode::AlwaysAccept
    }),
    ("sum", |grader| grader.points = PointsMode::Sum),
    ("avg", |grader| grader.points = PointsMode::Average),
    ("min", |grader| grader.points = PointsMode::Min),
    ("max", |grader| grader.points = PointsMode::Max),
    ("ignore_sample", |grader| grader.ignore_sample = true),
    ("accept_if_any_accepted", |grader| {
        grader.accept_if_any_accepted = true
    }),
];

fn read_validator_args(value: Json<'_>) -> Result<Vec<String>, ErrorKind> {
    match value.is_object() {
        true => {
            Err(FieldError::UnsupportedFeature("a choice among several validators".into()).into())
        }
        false => read_words(value),
    }
}

/// Reads a minimum and a maximum, or one number that is both.
pub fn read_range(value: Json<'_>) -> Result<(f64, f64), ErrorKind> {
    let words = read_words(value)?;
    let bounds: Result<Vec<f64>, _> = words.iter().map(|word| word.parse()).collect();
    match bounds.as_deref() {
        Ok(&[bound]) if bound.is_finite() => Ok((bound, bound)),
        Ok(&[min, max]) if min <= max => Ok((min, max)),
        _ => Err(row::create_value_error(
            value,
            "a minimum followed by a maximum",
        )),
    }
}

impl Scoring {
    fn from_row(row: &Row<'_>, max_key: &str, mode_key: &str) -> Result<Self, ErrorKind> {
        let max = |value: Json<'_>| match value.as_raw() {
            "\"unbounded\"" => Ok(f64::INFINITY),
            _ => read_number_between(0.0, 1e15)(value),
        };
        let modes = [
            ("pass-fail", ScoreAggregation::PassFail),
            ("sum", ScoreAggregation::Sum),
            ("min", ScoreAggregation::Min),
        ];
        Ok(Self {
            max: (row.read_optional("max_score", max)?).or(row.read_optional(max_key, max)?),
            mode: row.read_optional(mode_key, |value| {
                parse_choice(&row::read_text(value)?, &modes)
            })?,
            requires: row.read_or_default("require_pass", read_words)?,
        })
    }
}
