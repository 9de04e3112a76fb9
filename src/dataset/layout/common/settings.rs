//! Reads gradebox's own problem settings, which a row of any layout may contain.

use super::{
    checker,
    fields::{apply_options, read_module_name},
    inline_files::read_inline_files,
    unsupported,
};
use crate::{
    dataset::{
        ErrorKind,
        error::FieldError,
        row::{self, Row},
    },
    model::{GradeOptions, Problem, find_intended_option},
};

/// The limits and comparison options of a problem.
const OPTION_FIELDS: &str = "time_limit memory_limit output_limit sample_time_limit compare \
    case_sensitive ignore_case tolerance";

/// Adds the settings of `row` to the `problem` that its layout has read.
///
/// With `has_contest_limits`, a time or memory limit that is not a number is in the data set's own
/// notation, and the layout has read it into [`Problem::stated_limits`].
pub fn apply_settings(
    problem: &mut Problem,
    row: &Row<'_>,
    has_contest_limits: bool,
) -> Result<(), ErrorKind> {
    unsupported::reject_fields(row, unsupported::PROBLEM_FIELDS)?;
    if let Some(files) = row.read_optional("files", read_inline_files)? {
        problem.files = files;
    }
    if problem.module.is_none() {
        problem.module = row.read_or_default("module", read_module_name)?;
    }
    if checker::has_checker(row) {
        problem.checking = checker::read_checker_config(row)?;
    }
    if !has_contest_limits {
        reject_misspelt_options(row)?;
    }
    read_options(problem, row, has_contest_limits)?;
    let setup = row.read_or_default("setup", row::read_string)?;
    if !setup.is_empty() && !problem.setup.is_empty() {
        problem.setup.push('\n');
    }
    problem.setup += &setup;
    Ok(())
}

/// Reads the limits, the comparison and the isolation mode of `row` into `problem`.
fn read_options(
    problem: &mut Problem,
    row: &Row<'_>,
    has_contest_limits: bool,
) -> Result<(), ErrorKind> {
    let names = OPTION_FIELDS.split(' ').chain(["isolation"]);
    let fields = names.filter_map(|name| Some((name, row.get(name)?)));
    let fields = fields.filter(|(name, value)| match *name {
        "time_limit" | "memory_limit" => !has_contest_limits || value.is_number(),
        "isolation" => value.as_raw() != "\"\"",
        _ => true,
    });
    let base = GradeOptions {
        limits: problem.limits,
        comparison: problem.comparison,
        isolation: problem.isolation,
        ..GradeOptions::default()
    };
    let options = apply_options(fields, base)?;
    problem.limits = options.limits;
    problem.comparison = options.comparison;
    problem.isolation = options.isolation;
    Ok(())
}

/// Rejects a field whose name resembles one of [`OPTION_FIELDS`], since it would have no effect.
fn reject_misspelt_options(row: &Row<'_>) -> Result<(), ErrorKind> {
    let is_option = |name: &str| OPTION_FIELDS.split(' ').any(|option| option == name);
    for (name, _) in row
        .iter_fields()
        .filter(|(name, _)| !is_option(name) && row.has_value(name))
    {
        if let Some(option) = find_intended_option(name, &[]).filter(|it| is_option(it)) {
            let suggestion = option.to_owned();
            return Err(ErrorKind::invalid_field(
                name,
                FieldError::Misspelled { suggestion },
            ));
        }
    }
    Ok(())
}
