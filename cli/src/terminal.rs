//! Progress on standard error, drawn only when that is a terminal.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use clrr_analysis::quote::one_line;
use clrr_analysis::words;
use clrr_investigate::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::note;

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

/// Its bar appears with the first progress.
#[derive(Default)]
pub struct Terminal {
    label: &'static str,
    /// The number of the last call, if the bar is to count calls.
    length: Option<u64>,
    bar: OnceLock<ProgressBar>,
}

impl Terminal {
    pub fn new(label: &'static str, length: Option<u64>) -> Arc<Terminal> {
        let bar = OnceLock::new();
        Arc::new(Terminal { label, length, bar })
    }

    pub fn finish(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}

impl Observer for Terminal {
    fn note(&self, text: &str) {
        match self.bar.get() {
            Some(bar) => bar.suspend(|| note(text)),
            None => note(text),
        }
    }

    fn progress(&self, news: Progress) {
        let bar = self.bar.get_or_init(|| progress(self.label, self.length));
        bar.set_message(match news {
            Progress::Replaying(target, call) if self.length.is_some() => {
                bar.set_position(call);
                one_line(target.name().name.as_bytes())
            }
            Progress::Replaying(_, call) => format!("comparing launches, at call {call}"),
            Progress::Searching(it) => {
                let (builds, size) = (
                    words::count(it.builds, "build"),
                    words::size(it.bytes as u64),
                );
                format!("{builds}, {size}: {}", it.activity)
            }
        });
    }
}
