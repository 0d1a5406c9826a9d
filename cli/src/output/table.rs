//! Columns that line up, whatever their cells hold.

use std::fmt::{self, Display};

use console::{Style, measure_text_width};

use super::text::{self, Toned};

/// Longer text is cut, so that one cell cannot widen every row without bound. `--json` has all of it.
const CELL_CHARS: usize = 300;

pub struct Table<const COLUMNS: usize> {
    rows: Vec<[Cell; COLUMNS]>,
}

pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    fn new(text: &str, style: Style) -> Self {
        Self { text: text::clipped(text, CELL_CHARS), style }
    }
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        Self { rows: vec![headings.map(|heading| Cell::new(heading, Style::new().bold()))] }
    }

    pub fn without_headings() -> Self {
        Self { rows: Vec::new() }
    }

    pub fn row(&mut self, cells: [Cell; COLUMNS]) {
        self.rows.push(cells);
    }
}

impl Table<2> {
    /// A row for each value, with the label before the first.
    pub fn list(&mut self, label: &str, values: impl IntoIterator<Item = impl Display>) {
        for (place, value) in values.into_iter().enumerate() {
            self.row([optional_cell((place == 0).then_some(label)), cell(value)]);
        }
    }
}

pub fn cell(value: impl Display) -> Cell {
    Cell::new(&value.to_string(), Style::new())
}

pub fn optional_cell(value: Option<impl Display>) -> Cell {
    value.map_or_else(|| cell(""), cell)
}

pub fn state_cell(state: impl Toned + Display) -> Cell {
    Cell::new(&state.to_string(), state.tone().style())
}

impl<const COLUMNS: usize> Display for Table<COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| measure_text_width(&row[column].text)).max().unwrap_or(0)
        });
        for (number, row) in self.rows.iter().enumerate() {
            if number > 0 {
                writeln!(f)?;
            }
            // Padding is written only before text, so that no line ends in spaces.
            let mut padding = 0;
            for (cell, width) in row.iter().zip(widths) {
                if !cell.text.is_empty() {
                    write!(f, "{:1$}{2}", "", std::mem::take(&mut padding), cell.style.apply_to(&cell.text))?;
                }
                padding += width - measure_text_width(&cell.text) + 2;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(rows: &[[&str; 3]]) -> String {
        let mut table = Table::without_headings();
        rows.iter().for_each(|row| table.row(row.map(cell)));
        table.to_string()
    }

    #[test]
    fn wide_characters_and_empty_cells_line_up() {
        let table = printed(&[["订单", "", "x"], ["orders", "12", "y"], ["a", "", ""]]);
        assert_eq!(table, "订单        x\norders  12  y\na");
    }

    #[test]
    fn a_cell_stays_on_its_line_and_within_bounds() {
        assert_eq!(printed(&[["a\nb\x1b[2J", "c", "d"]]), r"a\nb\u{1b}[2J  c  d");
        assert_eq!(printed(&[[&"x".repeat(100_000), "", ""]]).chars().count(), CELL_CHARS + 1);
    }
}
