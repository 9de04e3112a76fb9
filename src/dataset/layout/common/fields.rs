//! Readers for the fields that several layouts share.

use serde_json::Map;

use super::test_code::DEFAULT_TEST_LANGUAGE;
use crate::{
    dataset::{
        Date, ErrorKind,
        error::FieldError,
        json::Json,
        row::{self, Row},
    },
    model::{GradeOptions, LimitOverrides, OptionOverrides},
};

/// Reads the date on which a problem was published.
pub fn read_date(row: &Row<'_>) -> Result<Date, ErrorKind> {
    let field = row.select_field([
        "contest_date",
        "date",
        "estimated_date",
        "meta.estimated_date",
    ]);
    let date = row.read_nested(field, |value| {
        let text = row::read_text(value)?;
        let date = text
            .split(['T', ' '])
            .next()
            .unwrap_or_default()
            .parse::<Date>();
        Ok(date.map_err(|error| FieldError::Invalid(error.into()))?)
    })?;
    date.ok_or(ErrorKind::Undated)
}

/// Reads a function name. It is inserted into test code, so it must be an identifier.
pub fn read_identifier(value: Json<'_>) -> Result<String, ErrorKind> {
    // Each test's code may repeat the name.
    const MAX_NAME_BYTES: usize = 256;
    let name = row::read_string(value)?;
    if name.len() > MAX_NAME_BYTES
        || !DEFAULT_TEST_LANGUAGE
            .get_definition()
            .is_identifier(name.trim())
    {
        let title = DEFAULT_TEST_LANGUAGE.get_metadata().title;
        let expected = format!("a {title} identifier of at most {MAX_NAME_BYTES} bytes");
        return Err(row::create_value_error(value, expected));
    }
    Ok(name.trim().to_owned())
}

/// Reads the problem statement in `field`, and appends the row's `starter_code`.
pub fn read_statement(row: &Row<'_>, field: &str) -> Result<String, ErrorKind> {
    let text = row.read_or_default(field, row::read_string)?;
    Ok(
        match row
            .read_or_default("starter_code", row::read_string)?
            .trim()
        {
            "" => text,
            starter => format!(
                "{}\n\n```{DEFAULT_TEST_LANGUAGE}\n{starter}\n```\n",
                text.trim_end()
            ),
        },
    )
}

/// Converts `lines`, which has one JSON value on each line, to a JSON list.
pub fn parse_argument_lines(lines: &str) -> Result<String, ErrorKind> {
    let values = lines.lines().filter(|line| !line.trim().is_empty());
    let values = values.map(|line| row::parse_embedded_json(line).map(|value| value.as_raw()));
    Ok(format!(
        "[{}]",
        values.collect::<Result<Vec<_>, _>>()?.join(",")
    ))
}

/// Checks that two parallel lists, each given by its field name and length, are equally long.
pub fn check_same_length(
    first: (&'static str, usize),
    second: (&str, usize),
) -> Result<(), ErrorKind> {
    let ((other, other_length), (field, length)) = (first, second);
    let mismatch = FieldError::LengthMismatch {
        length,
        other,
        other_length,
    };
    match length == other_length {
        true => Ok(()),
        false => Err(ErrorKind::invalid_field(field, mismatch)),
    }
}

/// Reads the equally long lists `first` and `second` as pairs of items.
pub fn read_parallel_lists<'a>(
    row: &Row<'a>,
    first: &'static str,
    second: &str,
) -> Result<Vec<(Json<'a>, Json<'a>)>, ErrorKind> {
    let (firsts, seconds) = (
        row.read_or_default(first, row::read_list(Ok))?,
        row.read_or_default(second, row::read_list(Ok))?,
    );
    check_same_length((first, firsts.len()), (second, seconds.len()))?;
    Ok(firsts.into_iter().zip(seconds).collect())
}

/// Reads a difficulty. CodeContests and TACO write `UNKNOWN_DIFFICULTY` for none.
pub fn read_difficulty(value: Json<'_>) -> Result<Option<String>, ErrorKind> {
    Ok(Some(row::read_text(value)?.trim().to_owned())
        .filter(|name| !["", "UNKNOWN_DIFFICULTY"].contains(&name.as_str())))
}

/// Reads `fn_name` or `func_name` from a problem or a test, or from its `metadata`.
pub fn read_function_name(row: &Row<'_>) -> Result<Option<String>, ErrorKind> {
    let read_name = |row: &Row<'_>| {
        let is_named = |field: &&str| row.get(field).is_some_and(|name| name.as_raw() != "\"\"");
        let field = ["fn_name", "func_name"].into_iter().find(is_named);
        field
            .map(|field| row.read_required(field, read_identifier))
            .transpose()
    };
    match row
        .get("metadata")
        .filter(|it| it.as_raw().contains("_name"))
    {
        // Any other `metadata` is an arbitrary label.
        Some(metadata) if metadata.as_raw().trim_start_matches('"').starts_with('{') => {
            let nested =
                row::read_embedded(metadata, |metadata| read_name(&row::read_object(metadata)?));
            Ok(read_name(row)?.or(nested.map_err(|kind| kind.within_field("metadata"))?))
        }
        _ => read_name(row),
    }
}

/// Returns whether `testtype` or `type` marks `test` as a call, or `None` if it has no known type.
pub fn read_call_flag(test: &Row<'_>) -> Result<Option<bool>, ErrorKind> {
    for field in ["testtype", "test_type", "type"] {
        let Some(value) = test.get(field) else {
            continue;
        };
        let kind = value.decode_string().unwrap_or_default();
        match kind.trim().to_lowercase().as_str() {
            "stdin" | "stdio" | "stdin_stdout" => return Ok(Some(false)),
            "function_call" | "call" | "call_based" => return Ok(Some(true)),
            "functional" | "function" => return Ok(Some(true)),
            "assert" | "pytest" | "unittest" | "interactive" | "file" => {
                let expected = "`stdin` or `functional`, or the test as Python in `code`";
                return Err(row::create_value_error(value, expected).within_field(field));
            }
            // A label such as `sample` or `edge`.
            _ => {}
        }
    }
    Ok(None)
}

pub fn read_arguments(args: Json<'_>) -> Result<String, ErrorKind> {
    match args.is_list() {
        true => Ok(args.as_raw().to_owned()),
        false => Err(row::create_type_error(
            args,
            "a list with one item for each argument",
        )),
    }
}

pub fn read_module_name(value: Json<'_>) -> Result<Option<String>, ErrorKind> {
    let language = DEFAULT_TEST_LANGUAGE.get_definition();
    match row::read_string(value)?.trim() {
        "" => Ok(None),
        name if language.is_identifier(name) && !language.is_keyword(name) => {
            Ok(Some(name.to_owned()))
        }
        _ => Err(row::create_value_error(
            value,
            "a Python module name, without `.py`",
        )),
    }
}

/// The limits that a checker can specify.
const LIMIT_FIELDS: &str = "time_limit memory_limit output_limit sample_time_limit";

/// Returns `base` with the option `fields` of a row applied.
pub fn apply_options<'a>(
    fields: impl Iterator<Item = (&'a str, Json<'a>)>,
    base: GradeOptions,
) -> Result<GradeOptions, ErrorKind> {
    let mut values = Map::new();
    for (name, value) in fields {
        let value = row::deserialize_value(value).map_err(|kind| kind.within_field(name))?;
        values.insert(name.to_owned(), value);
    }
    if values.is_empty() {
        return Ok(base);
    }
    let options = OptionOverrides::from_json(&values).and_then(|overrides| {
        // A relative time limit is an option of a run, and not a field of a problem.
        overrides.run.to_fixed_limits()?;
        overrides.apply_to(base)
    });
    options.map_err(|error| {
        ErrorKind::invalid_field(&error.name, FieldError::Invalid(error.get_reason().into()))
    })
}

/// Reads the limits of a checker.
pub fn read_limits(row: &Row<'_>) -> Result<LimitOverrides, ErrorKind> {
    let fields = LIMIT_FIELDS
        .split(' ')
        .filter_map(|name| Some((name, row.get(name)?)));
    Ok(apply_options(fields, GradeOptions::default())?.limits)
}

pub fn read_tolerance(value: Json<'_>) -> Result<f64, ErrorKind> {
    let number = row::read_text(value)?.trim().parse::<f64>().ok();
    let number = number.filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| {
        row::create_value_error(value, "a finite number of at least 0, such as 1e-6")
    })
}
