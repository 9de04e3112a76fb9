//! The table of layouts, and the detection of a row's layout.

use super::{
    acecode, apps, big_code_bench, class_eval, code_contests, code_r1, cruxeval, deepcoder,
    definition::Layout, ds_1000, evalplus, exercism, human_eval, human_eval_pack, kodcode,
    leetcode, live_code_bench, mbpp, multipl_e, native, open_r1_codeforces, open_r1_verifiable,
    question, repository, sandbox_fusion, skywork, taco, verl, verl_table,
};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::TaskIdAlias,
};

/// The first match is used, so a layout must precede any whose columns are a subset of its own.
const LAYOUTS: &[Layout] = &[
    repository::LAYOUT,
    evalplus::LAYOUT,
    mbpp::LAYOUT,
    live_code_bench::LAYOUT,
    code_contests::LAYOUT,
    leetcode::LAYOUT,
    taco::LAYOUT,
    apps::LAYOUT,
    sandbox_fusion::LAYOUT,
    big_code_bench::LAYOUT,
    class_eval::LAYOUT,
    exercism::LAYOUT,
    multipl_e::LAYOUT,
    human_eval_pack::LAYOUT,
    human_eval::LAYOUT,
    kodcode::LAYOUT,
    deepcoder::LAYOUT,
    native::LAYOUT,
    ds_1000::LAYOUT,
    cruxeval::LAYOUT,
    acecode::LAYOUT,
    open_r1_codeforces::LAYOUT,
    open_r1_verifiable::LAYOUT,
    skywork::LAYOUT,
    code_r1::LAYOUT,
    verl::LAYOUT,
    Layout {
        is_numbered: true,
        ..Layout::new("verl's tables", verl_table::COLUMN_SETS, |row| {
            verl_table::read_problem(row, detect_layout)
        })
    },
    question::LAYOUT,
];

pub fn detect_layout(row: &Row<'_>) -> Result<&'static Layout, ErrorKind> {
    // A table of several layouts has every column in every row, with null in the unused ones.
    let find_layout = |has_column: &dyn Fn(&str) -> bool| {
        LAYOUTS
            .iter()
            .find(|layout| layout.matches_row(row, has_column))
    };
    find_layout(&|column| row.has_value(column))
        .or_else(|| find_layout(&|column| row.has_column(column)))
        .ok_or_else(|| create_unknown_layout_error(row))
}

fn create_unknown_layout_error(row: &Row<'_>) -> ErrorKind {
    let mut required = String::new();
    if row.has_value("solution") || row.has_value("completion") {
        required += "This may be a sample: give the problems first, then the samples. ";
    }
    required += "A problem needs `task_id` and `tests`, or `task_id`, `entry_point` and `test`. \
                 Data sets are detected by these fields:";
    for layout in LAYOUTS
        .iter()
        .filter(|layout| layout.column_sets != native::LAYOUT.column_sets)
    {
        for columns in layout.column_sets {
            required += &format!("\n  {} ({})", columns.join(" + "), layout.name);
        }
    }
    let found = row.format_names();
    ErrorKind::Layout { found, required }
}

/// Returns the form that `id` has in another edition, and the kind of that alias.
pub fn get_id_alias(id: &str) -> Option<(String, TaskIdAlias)> {
    if let Some(number) = id.strip_prefix("Mbpp/") {
        return Some((number.to_owned(), TaskIdAlias::MbppPrefix));
    }
    let number = id.parse::<u64>().ok()?.to_string();
    Some(match number == id {
        true => (format!("Mbpp/{id}"), TaskIdAlias::MbppPrefix),
        false => (number, TaskIdAlias::LeadingZeros),
    })
}
