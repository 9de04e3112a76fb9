//! Converts directories of tests to scored groups, by the rules of the legacy or later formats.

use super::config::PackageConfig;
use super::data::{Entry, GroupDirectory};
use super::error::PackageError;
use super::settings::ScoreAggregation;
use crate::dataset::Error;
use crate::model::{
    Aggregation, DefaultGrader, Group, GroupItem, PointsMode, Test, TestPoints, VerdictMode,
    is_within,
};

/// The points of `secret`, if it specifies none.
const DEFAULT_SECRET_POINTS: f64 = 100.0;

/// Assigns points to each test, and an aggregation to each directory.
pub struct GroupBuilder<'a> {
    pub config: &'a PackageConfig,
    pub has_validator: bool,
    pub tests: &'a mut [Test],
}

impl GroupBuilder<'_> {
    /// Builds a legacy group: it has a grader with flags, and each test gets its `accept_score`.
    pub fn build_legacy_group(&mut self, directory: &GroupDirectory) -> Group {
        let settings = &directory.inherited;
        let mut grader = settings.build_default_grader();
        grader.ignore_sample &= directory.name.is_empty();
        let mut group = Group {
            name: directory.name.clone(),
            items: Vec::new(),
            stops_at_failure: settings.stops_at_failure,
            requires: Vec::new(),
            aggregation: match settings.has_custom_grader {
                true => Aggregation::Custom(settings.grader_flags.clone()),
                false => Aggregation::Default(grader),
            },
            reject_points: settings.reject_points,
            range: settings.range,
        };
        for entry in &directory.entries {
            match entry {
                Entry::Directory(child) => group
                    .items
                    .push(GroupItem::Group(self.build_legacy_group(child))),
                Entry::Test(index) => {
                    let is_reported = self.has_validator && self.config.validator_scores;
                    self.tests[*index].settings.get_or_insert_default().points = match is_reported {
                        true => TestPoints::Reported(Some(settings.accept_points)),
                        false => TestPoints::Fixed(settings.accept_points),
                    };
                    group.push_test(*index);
                }
            }
        }
        group
    }

    /// Builds the root for the later formats. The maximum of `secret` is distributed among its groups
    /// and their tests, and `sample` has no points.
    pub fn build_scored_root(&mut self, root: &GroupDirectory) -> Result<Group, Error> {
        let mut group = create_empty_group(root, PointsMode::Sum, 0.0);
        for entry in &root.entries {
            let Entry::Directory(directory) = entry else {
                continue;
            };
            group.items.push(GroupItem::Group(match &*directory.name {
                "sample" => self.distribute_points(directory, ScoreAggregation::PassFail, 0.0)?,
                _ => {
                    group.range.1 = directory.scoring.max.unwrap_or(DEFAULT_SECRET_POINTS);
                    let mode = directory.scoring.mode.unwrap_or(ScoreAggregation::Sum);
                    self.distribute_points(directory, mode, group.range.1)?
                }
            }));
        }
        if let Aggregation::Default(grader) = &mut group.aggregation {
            grader.ignore_sample = true;
        }
        Ok(group)
    }

    fn distribute_points(
        &mut self,
        directory: &GroupDirectory,
        mode: ScoreAggregation,
        max: f64,
    ) -> Result<Group, Error> {
        let fail_with = |error: PackageError| Err(error.at_path(&directory.source));
        let entries = flatten_entries(directory);
        let get_specified_max = |entry: &&Entry| match entry {
            Entry::Directory(child) => child.scoring.max,
            Entry::Test(_) => None,
        };
        let assigned_points: f64 = entries.iter().filter_map(get_specified_max).sum();
        let unassigned_count = entries
            .iter()
            .filter(|entry| get_specified_max(entry).is_none())
            .count();
        let (points, points_per_entry) = match mode {
            ScoreAggregation::PassFail if max.is_infinite() => {
                return fail_with(PackageError::UnboundedPassFail);
            }
            ScoreAggregation::PassFail => (PointsMode::AllOrNothing(max), 0.0),
            ScoreAggregation::Min => (PointsMode::Min, max),
            ScoreAggregation::Sum if max.is_infinite() => (PointsMode::Sum, max),
            ScoreAggregation::Sum if assigned_points > max + 1e-6 => {
                return fail_with(PackageError::PointsExceedMax {
                    points: assigned_points,
                    max,
                });
            }
            ScoreAggregation::Sum => (
                PointsMode::Sum,
                (max - assigned_points) / unassigned_count.max(1) as f64,
            ),
        };
        let mut group = create_empty_group(directory, points, max);
        for entry in &entries {
            match entry {
                Entry::Directory(child) => {
                    let mode = child.scoring.mode.unwrap_or(ScoreAggregation::PassFail);
                    let subgroup = self.distribute_points(
                        child,
                        mode,
                        get_specified_max(entry).unwrap_or(points_per_entry),
                    )?;
                    group.items.push(GroupItem::Group(subgroup));
                }
                Entry::Test(index) => {
                    self.tests[*index].settings.get_or_insert_default().points =
                        match (self.has_validator, points_per_entry.is_finite()) {
                            (true, true) if mode != ScoreAggregation::PassFail => {
                                TestPoints::UpTo(points_per_entry)
                            }
                            (_, true) => TestPoints::Fixed(points_per_entry),
                            (true, false) => TestPoints::Reported(None),
                            (false, false) => {
                                return fail_with(PackageError::UnboundedWithoutValidator);
                            }
                        };
                    group.push_test(*index);
                }
            }
        }
        group.stops_at_failure = match mode {
            ScoreAggregation::PassFail => true,
            ScoreAggregation::Min => group.iter_subgroups().next().is_none(),
            ScoreAggregation::Sum => false,
        };
        let test_names = self.tests.iter().filter_map(|test| test.name.as_deref());
        for name in &group.requires {
            let mut earlier = test_names
                .clone()
                .take_while(|test| !is_within(test, &directory.name));
            let is_earlier = earlier.any(|test| is_within(test, name));
            if name != "sample" && (!is_earlier || is_within(&directory.name, name)) {
                return fail_with(PackageError::InvalidRequirement(name.clone()));
            }
        }
        Ok(group)
    }
}

/// Returns the entries of `directory`. Within a group, a subdirectory without settings is inlined.
fn flatten_entries(directory: &GroupDirectory) -> Vec<&Entry> {
    let entries = directory.entries.iter().flat_map(|entry| match entry {
        Entry::Directory(child) if directory.name != "secret" && !child.has_settings => {
            flatten_entries(child)
        }
        _ => vec![entry],
    });
    entries.collect()
}

fn create_empty_group(directory: &GroupDirectory, points: PointsMode, max: f64) -> Group {
    Group {
        name: directory.name.clone(),
        items: Vec::new(),
        stops_at_failure: false,
        requires: directory.scoring.requires.clone(),
        aggregation: Aggregation::Default(DefaultGrader {
            verdict: VerdictMode::FirstError,
            points,
            ..DefaultGrader::default()
        }),
        reject_points: 0.0,
        range: (0.0, max),
    }
}
