//! Borderless tables of styled cells.

use std::fmt;

use anstyle::Style;
use comfy_table::{CellAlignment, presets};

/// The number of spaces between two columns.
const COLUMN_GAP: u16 = 2;

/// One line of text without control characters, and its style.
pub type Cell = (String, Style);

/// Rows of cells, displayed in columns as wide as their widest cell.
pub struct Table {
    alignments: &'static str,
    /// The rows, which may differ in length.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// Each character of `alignments` aligns one column to the left (`<`) or to the right (`>`).
    /// Further columns are aligned to the left.
    pub fn new(alignments: &'static str) -> Self {
        let rows = Vec::new();
        Self { alignments, rows }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|(text, _)| text)));
        for (index, column) in table.column_iter_mut().enumerate() {
            // comfy-table makes an empty column one character wide.
            let mut cells = self.rows.iter().filter_map(|row| row.get(index));
            let is_empty = cells.all(|(text, _)| text.is_empty());
            column.set_padding((0, COLUMN_GAP - u16::from(is_empty)));
            if self.alignments.as_bytes().get(index) == Some(&b'>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        // comfy-table would count escape sequences as width, so styles are added after the layout.
        for (line, row) in table.lines().zip(&self.rows) {
            let mut remainder = line.as_str();
            for (text, style) in row.iter().filter(|(text, _)| !text.is_empty()) {
                if let Some((padding, rest)) = remainder.split_once(text.as_str()) {
                    write!(formatter, "{padding}{style}{text}{style:#}")?;
                    remainder = rest;
                }
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_aligned_by_display_width_and_styles_take_no_width() {
        let (plain, bold) = (Style::new(), Style::new().bold());
        let mut table = Table::new("<<>");
        for (texts, style) in [
            (&["名前", "", "1", "x"][..], plain),
            (&["a", "", "100"], bold),
        ] {
            let cells = texts.iter().map(|text| ((*text).to_owned(), style));
            table.rows.push(cells.collect());
        }
        let expected = format!("名前      1  x\n{bold}a{bold:#}       {bold}100{bold:#}\n");
        assert_eq!(table.to_string(), expected);
    }
}
