//! The run manifest: the `.run` file that records the inputs of the results file beside it.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Shard, checksum};

/// The reason a manifest cannot be used. The message follows the manifest's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ManifestError {
    /// The file does not exist.
    #[error("is missing")]
    Missing,
    /// Reading the file failed.
    #[error("cannot be read ({0})")]
    Io(io::Error),
    /// The file is not a manifest, or does not match its checksum.
    #[error("is damaged ({0})")]
    Damaged(#[from] serde_json::Error),
    /// The file has this format version, which is not supported.
    #[error("has format {0}, and this gradebox reads format {supported}", supported = RunManifest::FORMAT)]
    UnsupportedFormat(u32),
}

/// The inputs, settings and engine of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunManifest {
    /// The format version of the manifest and of its results file.
    pub(crate) format: u32,
    #[serde(rename = "engine")]
    pub(crate) engine_id: String,
    #[serde(rename = "problems")]
    pub(crate) problems_fingerprint: String,
    #[serde(rename = "samples")]
    pub(crate) samples_fingerprint: String,
    /// The grading options, as JSON, so that those of another engine can be compared without being
    /// understood.
    pub(crate) options: Value,
    /// The part of the run that the results file holds.
    pub(crate) shard: Shard,
    /// Whether the samples are the submissions of one task, which shards split by sample.
    #[serde(default, rename = "class", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_class: bool,
    #[serde(rename = "samples_without_task")]
    pub(crate) unknown_task_sample_count: u64,
    /// Every task of every shard, in the problems' order.
    pub(crate) tasks: Vec<TaskManifest>,
}

/// The fields of a task that a summary needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TaskManifest {
    pub id: String,
    /// The data set's name of the task's difficulty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difficulty: Option<String>,
    #[serde(rename = "samples")]
    pub sample_count: u64,
}

impl RunManifest {
    /// The format that this version writes and reads.
    pub(crate) const FORMAT: u32 = 1;

    /// Returns the path of the manifest of the results file `results_path`.
    pub(crate) fn get_path(results_path: &Path) -> PathBuf {
        let mut name = OsString::from(results_path);
        name.push(".run");
        name.into()
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, ManifestError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        checksum::verify_line(bytes)?;
        match serde_json::from_slice::<Header>(bytes)?.format {
            Self::FORMAT => Ok(serde_json::from_slice(bytes)?),
            format => Err(ManifestError::UnsupportedFormat(format)),
        }
    }

    /// Returns, for each task, whether it belongs to this manifest's shard.
    pub(crate) fn select_tasks(&self) -> Vec<bool> {
        if self.is_class {
            return vec![true; self.tasks.len()];
        }
        self.shard
            .select_tasks(self.tasks.iter().map(|task| task.sample_count))
    }

    /// Whether the sample at `index`, whose task is selected, belongs to this manifest's shard.
    pub(crate) fn selects_sample(&self, index: u64) -> bool {
        !self.is_class || self.shard.contains_index(index)
    }

    /// Returns the number of results in the complete results file.
    pub fn count_expected_samples(&self) -> u64 {
        let tasks = self.tasks.iter().zip(self.select_tasks());
        let counts =
            tasks.filter_map(|(task, is_selected)| is_selected.then_some(task.sample_count));
        let total = counts.fold(0, u64::saturating_add);
        match self.is_class {
            true => self.shard.count_indices(total),
            false => total,
        }
    }

    /// Describes each setting by which `other` may grade the same sample differently.
    pub(super) fn list_setting_differences(&self, other: &Self) -> Vec<String> {
        let mut differences = Vec::new();
        if self.problems_fingerprint != other.problems_fingerprint {
            differences.push("other problems".to_owned());
        }
        if self.engine_id != other.engine_id {
            differences.push(format!(
                "engine {}, not {}",
                self.engine_id, other.engine_id
            ));
        }
        collect_option_differences("options", &self.options, &other.options, &mut differences);
        differences
    }

    /// Describes each way in which `other` is not a shard of the same run.
    pub(super) fn list_differences(&self, other: &Self) -> Vec<String> {
        let mut differences = self.list_setting_differences(other);
        if self.samples_fingerprint != other.samples_fingerprint {
            differences.push("other samples".to_owned());
        }
        differences
    }
}

fn collect_option_differences(
    name: &str,
    left: &Value,
    right: &Value,
    differences: &mut Vec<String>,
) {
    let format_value = |value: &Value| match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    match (left.as_object(), right.as_object()) {
        (Some(left_fields), Some(right_fields)) => {
            let right_only_keys = right_fields
                .keys()
                .filter(|key| !left_fields.contains_key(*key));
            for key in left_fields.keys().chain(right_only_keys) {
                collect_option_differences(key, &left[key], &right[key], differences);
            }
        }
        _ if left != right => differences.push(format!(
            "{name} {}, not {}",
            format_value(left),
            format_value(right)
        )),
        _ => {}
    }
}
