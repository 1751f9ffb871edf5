//! Showing the user how an investigation is getting on.

use std::sync::{Arc, OnceLock};

use clrr_analysis::quote::one_line;
use clrr_analysis::words;
use clrr_investigate::{Observer, Progress};
use clrr_report::output::note;
use clrr_report::progress::progress;
use indicatif::ProgressBar;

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
