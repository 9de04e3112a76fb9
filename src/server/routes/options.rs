//! The limits and grading options of a request, within what the server lets a client set.

use serde_json::{Map, Value, json};
use utoipa::{
    PartialSchema,
    openapi::{RefOr, Schema},
};

use crate::{
    model::{GradeOptions, LimitOverrides, OptionOverrides, RunOverrides},
    server::{ApiError, Config},
};

/// Returns `base` with a request's top-level option `fields` and its `limits` object applied.
///
/// # Errors
///
/// 422 if an option is invalid, if a limit has different values in `fields` and in `limits`, or if
/// it is above the maximum of `config`.
pub fn resolve_options(
    config: &Config,
    fields: &Map<String, Value>,
    limits: LimitOverrides,
    base: GradeOptions,
) -> Result<GradeOptions, ApiError> {
    let overrides = OptionOverrides::from_json(fields)?;
    // The server could not check a relative time limit against its maximum before grading.
    let top_level = LimitOverrides {
        sample_time_limit: overrides.sample_time_limit,
        ..overrides.run.to_fixed_limits()?
    };
    if top_level.or(limits) != limits.or(top_level) {
        let (first, second) = (json!(top_level.or(limits)), json!(limits.or(top_level)));
        let name = fields.keys().find(|name| first[name] != second[name]);
        let name = name.map_or("", String::as_str);
        return Err(ApiError::invalid(format!(
            "{name} and limits.{name} differ: specify only one of them"
        )));
    }
    let mut options = overrides.apply_to(base)?;
    options.limits = config.cap_limits(limits.or(options.limits))?;
    Ok(options)
}

/// Adds the options with the given `names` to the properties of the object `schema`.
pub fn add_option_properties(schema: &mut RefOr<Schema>, names: &[&str]) {
    let RefOr::T(Schema::Object(target)) = schema else {
        return;
    };
    let mut sources = vec![RunOverrides::schema(), OptionOverrides::schema()];
    while let Some(source) = sources.pop() {
        match source {
            RefOr::T(Schema::AllOf(all_of)) => sources.extend(all_of.items),
            RefOr::T(Schema::Object(object)) => {
                let properties = object.properties.into_iter();
                (target.properties)
                    .extend(properties.filter(|(name, _)| names.contains(&name.as_str())));
            }
            _ => {}
        }
    }
}
