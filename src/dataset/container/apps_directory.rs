//! Converts APPS's original format, one directory for each problem, to the rows of its table.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use cap_std::fs::Dir;

use crate::dataset::{
    Error,
    files::{self, ByteBudget},
    json::quote_string,
    limits::MAX_ROW_SIZE,
    row,
};

/// Each file name, with the table column that contains its text.
const COLUMNS: &[(&str, &str)] = &[
    ("question.txt", "question"),
    ("input_output.json", "input_output"),
    ("solutions.json", "solutions"),
    ("starter_code.py", "starter_code"),
];

const METADATA_FILE: &str = "metadata.json";

/// Returns the problem directories among the parents of `paths`.
pub fn find_problem_directories(paths: &[PathBuf]) -> HashSet<&Path> {
    let marker_files = paths
        .iter()
        .filter(|path| COLUMNS[..2].iter().any(|(file, _)| path.ends_with(file)));
    marker_files.filter_map(|path| path.parent()).collect()
}

/// Returns whether `path`, a file in a problem directory, is a part of the problem.
pub fn is_problem_file(path: &Path) -> bool {
    path.ends_with(METADATA_FILE) || COLUMNS.iter().any(|(file, _)| path.ends_with(file))
}

/// Returns the JSON row of the problem in `directory`. The id is the directory's name without
/// leading zeros.
pub fn read_apps_row(dir: &Dir, directory: &Path) -> Result<String, Error> {
    let mut budget = ByteBudget::new(MAX_ROW_SIZE);
    let mut read_text = |file: &str| {
        let path = directory.join(file);
        if !dir.exists(&path) {
            return Ok(String::new());
        }
        files::read_text_file(dir, &path, &mut budget)
    };
    let name = directory
        .file_name()
        .unwrap_or("0".as_ref())
        .to_string_lossy();
    let id = name
        .parse::<u64>()
        .map_or_else(|_| quote_string(&name), |number| number.to_string());
    let mut text = format!("{{\"problem_id\":{id}");
    for (file, column) in COLUMNS {
        text += &format!(",\"{column}\":{}", quote_string(&read_text(file)?));
    }
    let metadata = read_text(METADATA_FILE)?;
    if !metadata.trim().is_empty() {
        let fields = row::parse_embedded_json(&metadata).and_then(row::read_object);
        let fields = fields.map_err(|kind| kind.within_field(METADATA_FILE).at_path(directory))?;
        if let Some(difficulty) = fields.get("difficulty") {
            text += &format!(",\"difficulty\":{}", difficulty.as_raw());
        }
    }
    Ok(text + "}")
}
