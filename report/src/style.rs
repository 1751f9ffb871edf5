//! Colour. It is always written, and [`crate::output::stdout`] drops it where it is not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();
pub const ADDED: Style = GOOD;
pub const REMOVED: Style = AnsiColor::Red.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// For a file, which should hold no colour.
pub fn unpainted(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
