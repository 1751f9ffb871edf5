//! What an investigation tells while it runs.

use clrr_replay::Target;

pub enum Progress<'a> {
    /// A device has got as far as this call.
    Replaying(&'a Target, u64),
    Searching(clrr_bisect::Progress),
}

pub trait Observer: Send + Sync {
    /// Something that the user should know, and that is no result. It may hold a driver's text.
    fn note(&self, _text: &str) {}

    fn progress(&self, _progress: Progress) {}
}

/// Hears nothing.
pub struct Silent;

impl Observer for Silent {}
