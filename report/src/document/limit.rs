//! How much of a long list is shown.

use clrr_analysis::words::count;

use super::phrase::{Phrase, Tone};

#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    /// Where the rest is to be had.
    hint: &'static str,
}

impl Limit {
    pub const NONE: Limit = Limit::of(usize::MAX);

    pub const fn of(most: usize) -> Limit {
        Limit { most, hint: "" }
    }

    pub fn unless_json(most: usize) -> Limit {
        let hint = ", which --json lists";
        Limit { most, hint }
    }

    pub fn unless_verbose(is_verbose: bool, most: usize) -> Limit {
        let most = if is_verbose { usize::MAX } else { most };
        let hint = "; --verbose lists all";
        Limit { most, hint }
    }

    /// Says that so many are left out, if any are. `noun` may be empty.
    pub fn rest(self, left_out: usize, noun: &str) -> Option<Phrase> {
        let more = match noun {
            "" => format!("{left_out} more"),
            noun => count(left_out, &format!("more {noun}")),
        };
        (left_out > 0).then(|| Tone::Faint.on(format!("and {more}{}", self.hint)))
    }
}
