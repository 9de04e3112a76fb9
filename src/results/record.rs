//! The result record, which is one line of a results file: how it is written and how it is parsed.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::checksum;
use super::counts::SampleOutcome;
use super::graded_with::{AppliedSettings, GradedWith};
use crate::model::{Grade, GroupResult, Sample, TestResult, TimeLimit, Verdict};

/// A record that is about to be written.
#[derive(Serialize)]
pub(crate) struct NewRecord<'a> {
    task_id: &'a str,
    #[serde(rename = "sample")]
    sample_index: u64,
    #[serde(flatten)]
    grade: &'a Grade,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_passed: Option<bool>,
    graded_with: Cow<'a, GradedWith>,
    solution: Cow<'a, str>,
    #[serde(flatten)]
    copied_fields: CopiedFields<'a>,
}

impl<'a> NewRecord<'a> {
    pub fn new(sample: &'a Sample, settings: &'a AppliedSettings, grade: &'a Grade) -> Self {
        let has_failed_base = grade.verdict == Verdict::Error
            || match grade.find_first_failure() {
                Some((index, _)) => index < settings.base_test_count,
                None => !grade.passed,
            };
        Self {
            task_id: &sample.task_id,
            sample_index: sample.index,
            grade,
            base_passed: (settings.base_test_count > 0).then_some(!has_failed_base),
            graded_with: settings.graded_with.with_time_limit_of(grade),
            solution: String::from_utf8_lossy(&sample.program.source),
            copied_fields: CopiedFields {
                sample,
                has_message: !grade.passed || grade.message.is_some(),
                is_package: settings.graded_with.is_package(),
            },
        }
    }

    pub fn to_outcome(&self) -> SampleOutcome<'_> {
        SampleOutcome {
            task_id: self.task_id,
            verdict: self.grade.verdict,
            passed: self.grade.passed,
            base_passed: self.base_passed,
            compare_mode: Some(&self.graded_with.compare),
            message: self.grade.message.as_deref(),
            failure: self.grade.find_first_failure().map(|(_, test)| test),
        }
    }
}

/// The fields of a sample whose names the record does not use itself.
struct CopiedFields<'a> {
    sample: &'a Sample,
    has_message: bool,
    is_package: bool,
}

impl Serialize for CopiedFields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_reserved = |name: &str| match name {
            "task_id" | "sample" | "verdict" | "passed" | "score" | "tests" => true,
            "base_passed" | "graded_with" | "solution" | checksum::FIELD_NAME => true,
            "message" => self.has_message,
            "points" | "max_points" | "groups" => self.is_package,
            _ => false,
        };
        let fields = self.sample.fields.iter().map(|(name, value)| (name, value));
        serializer.collect_map(fields.filter(|(name, _)| !is_reserved(name)))
    }
}

/// A record that was read from a results file. Its tests are parsed on demand.
#[derive(Deserialize)]
pub struct ResultRecord<'a> {
    #[serde(borrow)]
    pub(crate) task_id: Cow<'a, str>,
    #[serde(rename = "sample")]
    pub(crate) sample_index: u64,
    pub(crate) verdict: Verdict,
    /// Whether the sample passed EvalPlus's base tests.
    pub(crate) base_passed: Option<bool>,
    pub(crate) graded_with: Option<GradedWith>,
    /// The program that was graded, as a JSON string.
    #[serde(borrow)]
    pub(crate) solution: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) tests: Vec<&'a RawValue>,
    /// In a sample that passed, this may be the sample's own field, of any type.
    #[serde(borrow, rename = "message")]
    raw_message: Option<&'a RawValue>,
    /// Present only in the result of a Kattis package.
    #[serde(skip)]
    pub(crate) package_fields: Option<PackageFields<'a>>,
    #[serde(skip)]
    message: Option<String>,
    /// The first test that failed, with its index in `tests`.
    #[serde(skip)]
    pub(crate) failure: Option<(usize, TestResult)>,
}

/// The fields of a package's record. In other records these names belong to the sample.
#[derive(Deserialize)]
pub(crate) struct PackageFields<'a> {
    /// With partial points, a sample can be `accepted` and not have passed.
    passed: bool,
    score: Option<f64>,
    pub points: Option<f64>,
    pub max_points: Option<f64>,
    pub groups: Option<Vec<GroupResult>>,
    // These two are the sample's own fields, so they may have any type.
    #[serde(borrow)]
    submission: Option<&'a RawValue>,
    #[serde(borrow)]
    language: Option<&'a RawValue>,
}

/// The result of one submission to a Kattis package.
#[derive(Serialize)]
pub(crate) struct SubmissionResult {
    /// The submission's file or directory, or else its sample index.
    #[serde(rename = "submission")]
    pub name: String,
    #[serde(skip)]
    pub language: Option<String>,
    #[serde(flatten)]
    pub grade: Grade,
    #[serde(skip)]
    pub time_limit: TimeLimit,
}

/// Returns `value`, if it is present and is a `T`.
fn parse_if_valid<T: DeserializeOwned>(value: Option<&RawValue>) -> Option<T> {
    serde_json::from_str(value?.get()).ok()
}

impl<'a> ResultRecord<'a> {
    pub(super) fn parse(line: &'a [u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct TestVerdict {
            verdict: Verdict,
        }
        checksum::verify_line(line)?;
        let mut record: Self = serde_json::from_slice(line)?;
        if (record.graded_with.as_ref()).is_some_and(GradedWith::is_package) {
            record.package_fields = Some(serde_json::from_slice(line)?);
        } else if record.verdict == Verdict::Accepted {
            return Ok(record);
        }
        if !record.has_passed() {
            let message = (record.raw_message).map(|json| serde_json::from_str(json.get()));
            record.message = message.transpose()?;
        }
        for (index, test) in record.tests.iter().enumerate() {
            let TestVerdict { verdict } = serde_json::from_str(test.get())?;
            if !matches!(verdict, Verdict::Accepted | Verdict::Skipped) {
                record.failure = Some((index, serde_json::from_str(test.get())?));
                break;
            }
        }
        Ok(record)
    }

    fn has_passed(&self) -> bool {
        let fields = self.package_fields.as_ref();
        self.verdict == Verdict::Accepted && fields.is_none_or(|fields| fields.passed)
    }

    /// Returns the name of the submission, if this is a package's record and has one.
    pub(crate) fn get_submission_name(&self) -> Option<String> {
        parse_if_valid(self.package_fields.as_ref()?.submission)
    }

    pub(crate) fn to_outcome(&self) -> SampleOutcome<'_> {
        SampleOutcome {
            task_id: &self.task_id,
            verdict: self.verdict,
            passed: self.has_passed(),
            base_passed: self.base_passed,
            compare_mode: self.graded_with.as_ref().map(|settings| &*settings.compare),
            message: self.message.as_deref(),
            failure: self.failure.as_ref().map(|(_, test)| test),
        }
    }

    /// Parses the whole result. Returns `None` unless this is a valid record of a package.
    pub(crate) fn to_submission_result(&self) -> Option<SubmissionResult> {
        let fields = self.package_fields.as_ref()?;
        let tests = self.tests.iter().map(|test| parse_if_valid(Some(test)));
        Some(SubmissionResult {
            name: (self.get_submission_name()).unwrap_or_else(|| self.sample_index.to_string()),
            language: parse_if_valid(fields.language),
            grade: Grade {
                passed: self.has_passed(),
                score: fields.score,
                message: self.message.clone(),
                tests: tests.collect::<Option<_>>()?,
                points: fields.points,
                max_points: fields.max_points,
                groups: fields.groups.clone(),
                ..Grade::from_verdict(self.verdict)
            },
            time_limit: self.graded_with.as_ref()?.get_package_time_limit()?,
        })
    }
}
