//! Progress on standard error, drawn only when that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for `length` steps, or a spinner if their number is unknown. It vanishes when dropped.
pub fn progress(label: &'static str, length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (
            ProgressBar::new(length),
            "{prefix:.bold} {bar:24} {human_pos}/{human_len} {elapsed} {wide_msg}",
        ),
        None => (
            ProgressBar::new_spinner(),
            "{spinner} {prefix:.bold} {elapsed} {wide_msg}",
        ),
    };
    let bar = bar
        .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
        .with_prefix(label)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}
