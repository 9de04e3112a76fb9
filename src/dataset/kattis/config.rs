//! Reads `problem.yaml`, in every format version.

use std::time::Duration;

use bytesize::ByteSize;

use super::constants::Constants;
use super::yaml::{self, parse_choice, read_number_between, read_words};
use crate::dataset::ErrorKind;
use crate::dataset::error::FieldError;
use crate::dataset::json::Json;
use crate::dataset::row::{self, Row};
use crate::model::{LanguageId, LimitOverrides, Limits, Objective, TimeLimitPolicy};

pub const CONFIG_FILE: &str = "problem.yaml";

const CONFIG_KEYS: &str = "problem_format_version type name uuid version author credits source \
    source_url license rights_owner embargo_until limits validation validator_flags grading \
    scoring keywords languages allow_file_writing constants";
const LIMIT_KEYS: &str = "time_multiplier time_safety_margin time_multipliers time_limit \
    time_resolution memory output code compilation_time compilation_memory validation_time \
    validation_memory validation_output validation_passes";

/// The typical limits of the specification.
const DEFAULT_MEMORY_LIMIT: ByteSize = ByteSize::mib(2048);
const DEFAULT_OUTPUT_LIMIT: ByteSize = ByteSize::mib(8);

/// The settings of `problem.yaml` that affect a verdict.
pub struct PackageConfig {
    pub is_legacy: bool,
    pub is_interactive: bool,
    /// Whether it declares a custom validator. In later versions, `None` leaves that to the directory.
    pub is_custom: Option<bool>,
    /// Whether the validator's `score.txt` is used.
    pub validator_scores: bool,
    pub objective: Option<Objective>,
    pub validator_flags: Vec<String>,
    pub limits: LimitOverrides,
    pub validator_limits: LimitOverrides,
    pub code_limit: Option<ByteSize>,
    pub timing: TimeLimitPolicy,
    pub languages: Vec<LanguageId>,
    pub constants: Constants,
    pub unknown_keys: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum ProblemFeature {
    Plain,
    Custom,
    Interactive,
    Scoring,
    Unsupported(&'static str),
}

const MULTI_PASS: ProblemFeature = ProblemFeature::Unsupported("multi-pass validation");
const PROBLEM_TYPES: &[(&str, ProblemFeature)] = &[
    ("pass-fail", ProblemFeature::Plain),
    ("scoring", ProblemFeature::Scoring),
    ("interactive", ProblemFeature::Interactive),
    ("multi-pass", MULTI_PASS),
    (
        "submit-answer",
        ProblemFeature::Unsupported("submit-answer problems"),
    ),
];
const VALIDATION_MODES: &[(&str, ProblemFeature)] = &[
    ("default", ProblemFeature::Plain),
    ("custom", ProblemFeature::Custom),
    ("interactive", ProblemFeature::Interactive),
    ("score", ProblemFeature::Scoring),
    ("scoring", ProblemFeature::Scoring),
    ("multi-pass", MULTI_PASS),
    ("multipass", MULTI_PASS),
];
const FORMAT_VERSIONS: &[(&str, bool)] = &[
    ("legacy", true),
    ("legacy-icpc", true),
    ("2023-07", false),
    ("2023-07-draft", false),
    ("2025-09", false),
    ("2025-09-draft", false),
    ("draft", false),
];

impl PackageConfig {
    pub fn from_row(row: &Row<'_>) -> Result<Self, ErrorKind> {
        let read_version = |value| parse_choice(&row::read_text(value)?, FORMAT_VERSIONS);
        let is_legacy = row.read_optional("problem_format_version", read_version)? != Some(false);
        let problem_type =
            row.read_or_default("type", |value| read_features(value, PROBLEM_TYPES))?;
        let validation =
            row.read_or_default("validation", |value| read_features(value, VALIDATION_MODES))?;
        let is_interactive = problem_type
            .iter()
            .chain(&validation)
            .any(|feature| *feature == ProblemFeature::Interactive);
        let is_custom = is_interactive
            || validation
                .iter()
                .any(|feature| *feature != ProblemFeature::Plain);
        let is_scoring = problem_type.contains(&ProblemFeature::Scoring);
        if is_scoring && problem_type.contains(&ProblemFeature::Plain) {
            let reason = "has both pass-fail and scoring: keep one";
            return Err(ErrorKind::invalid_field("type", reason));
        }
        let objective =
            |value| row::read_object(value)?.read_optional("objective", row::read_keyword);
        let objective = (row.read_or_default("grading", objective)?)
            .or(row.read_or_default("scoring", objective)?);
        let empty_row = Row::from_children([]);
        let limits = row
            .read_optional("limits", row::read_object)?
            .unwrap_or(empty_row);
        let mut config = Self {
            is_legacy,
            is_interactive,
            is_custom: (is_legacy || is_custom).then_some(is_custom),
            validator_scores: is_scoring
                && (!is_legacy || validation.contains(&ProblemFeature::Scoring)),
            objective: is_scoring.then_some(objective.unwrap_or(Objective::Max)),
            validator_flags: row.read_or_default("validator_flags", read_words)?,
            limits: LimitOverrides::default(),
            validator_limits: LimitOverrides::default(),
            code_limit: None,
            timing: read_timing(&limits, is_legacy).map_err(|kind| kind.within_field("limits"))?,
            languages: (row.read_optional("languages", read_languages)?)
                .unwrap_or_else(|| LanguageId::list_all().collect()),
            constants: row.read_or_default("constants", Constants::from_json)?,
            unknown_keys: yaml::find_unknown_keys(row, CONFIG_KEYS)?,
        };
        let result = config.read_limits(&limits);
        result.map_err(|kind| kind.within_field("limits"))?;
        // A limit at the top level has lost its indentation, and would otherwise be ignored.
        let is_limit = |key: &&String| LIMIT_KEYS.split_whitespace().any(|known| known == *key);
        match config.unknown_keys.iter().find(is_limit) {
            Some(key) => Err(ErrorKind::invalid_field(
                key,
                "belongs under `limits`: indent it there",
            )),
            None => Ok(config),
        }
    }

    fn read_limits(&mut self, row: &Row<'_>) -> Result<(), ErrorKind> {
        let read_size = |key, unit: ByteSize| {
            let count = row.read_optional(key, read_number_between(1.0, 1e9))?;
            let size = count.map(|count| ByteSize((count * unit.0 as f64) as u64));
            Ok::<_, ErrorKind>(size.map(|size| size.min(Limits::MAX_SIZE)))
        };
        let mib = ByteSize::mib(1);
        self.limits = LimitOverrides {
            time_limit: row.read_optional("time_limit", read_seconds)?,
            memory_limit: read_size("memory", mib)?.or(Some(DEFAULT_MEMORY_LIMIT)),
            output_limit: read_size("output", mib)?.or(Some(DEFAULT_OUTPUT_LIMIT)),
            ..LimitOverrides::default()
        };
        self.validator_limits = LimitOverrides {
            time_limit: row.read_optional("validation_time", read_seconds)?,
            memory_limit: read_size("validation_memory", mib)?,
            ..LimitOverrides::default()
        };
        self.code_limit = read_size("code", ByteSize::kib(1))?;
        let unknown = yaml::find_unknown_keys(row, LIMIT_KEYS)?.into_iter();
        (self.unknown_keys).extend(unknown.map(|key| format!("limits.{key}")));
        Ok(())
    }
}

/// Reads a list of words, or the map of words to `true` that an early draft uses.
fn read_features(
    value: Json<'_>,
    choices: &[(&str, ProblemFeature)],
) -> Result<Vec<ProblemFeature>, ErrorKind> {
    let words = match row::read_object(value) {
        Ok(map) => (map
            .iter_fields()
            .filter(|(_, is_enabled)| is_enabled.as_raw() == "true"))
        .map(|(word, _)| word.to_owned())
        .collect(),
        Err(_) => read_words(value)?,
    };
    let features = words.iter().map(|word| match parse_choice(word, choices)? {
        ProblemFeature::Unsupported(feature) => {
            Err(FieldError::UnsupportedFeature(feature.into()).into())
        }
        other => Ok(other),
    });
    features.collect()
}

fn read_seconds(value: Json<'_>) -> Result<Duration, ErrorKind> {
    read_number_between(0.001, Limits::MAX_TIME.as_secs_f64())(value).map(Duration::from_secs_f64)
}

fn read_timing(limits: &Row<'_>, is_legacy: bool) -> Result<TimeLimitPolicy, ErrorKind> {
    let read_factor = read_number_between(1.0, 1000.0);
    let (mut multiplier, mut margin) = if is_legacy { (5.0, 2.0) } else { (2.0, 1.5) };
    limits.read_optional("time_multipliers", |value| {
        let row = row::read_object(value)?;
        yaml::find_unknown_keys(&row, "ac_to_time_limit time_limit_to_tle")?;
        multiplier = (row.read_optional("ac_to_time_limit", &read_factor)?).unwrap_or(multiplier);
        margin = (row.read_optional("time_limit_to_tle", &read_factor)?).unwrap_or(margin);
        Ok(())
    })?;
    let resolution = limits.read_optional("time_resolution", read_seconds)?;
    Ok(TimeLimitPolicy {
        multiplier: (limits.read_optional("time_multiplier", &read_factor)?).unwrap_or(multiplier),
        margin: (limits.read_optional("time_safety_margin", &read_factor)?).unwrap_or(margin),
        resolution: resolution.unwrap_or(Duration::from_secs(1)),
    })
}

/// Returns the language that has `code` in the specification's table, if gradebox supports it.
pub fn parse_language_code(code: &str) -> Option<LanguageId> {
    match code {
        "python3numpy" => Some(LanguageId::PYTHON),
        "cgmp" => Some(LanguageId::C),
        "cppgmp" => Some(LanguageId::CPP),
        _ => code.parse().ok(),
    }
}

fn read_languages(value: Json<'_>) -> Result<Vec<LanguageId>, ErrorKind> {
    let codes = read_words(value)?;
    if codes.iter().any(|code| code.eq_ignore_ascii_case("all")) {
        return Ok(LanguageId::list_all().collect());
    }
    match Vec::from_iter(codes.iter().filter_map(|code| parse_language_code(code))) {
        known if known.is_empty() => Err(FieldError::UnsupportedFeature(codes.join(" or ")).into()),
        known => Ok(known),
    }
}
