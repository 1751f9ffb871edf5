//! Aligned columns.

use std::fmt;

use textwrap::core::display_width;

use super::style::{STRONG, paint};

/// Cells are printed as they are, colour included: make text from a trace safe first.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
    right_aligned: Vec<usize>,
}

impl Table {
    pub fn with_heading(heading: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        let mut table = Table::default();
        table.row(heading.into_iter().map(|cell| paint(STRONG, cell)));
        table
    }

    pub fn align_right(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.right_aligned.extend(columns);
        self
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.rows
            .push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = display_width(cell).max(*width);
            }
        }
        for row in &self.rows {
            let mut line = String::new();
            for (column, cell) in row.iter().enumerate() {
                let padding = &" ".repeat(widths[column] - display_width(cell));
                match self.right_aligned.contains(&column) {
                    true => line.extend([padding, cell, "  "]),
                    false => line.extend([cell, padding, "  "]),
                }
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
