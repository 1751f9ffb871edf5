//! What a replay found, in words.

mod overview;
pub mod page;
pub(crate) mod results;
pub mod text;
mod wording;

/// What was replayed.
pub struct Replay<'a> {
    pub trace: &'a clrr_analysis::Analysis<'a>,
    pub path: &'a std::path::Path,
    pub call: Option<u64>,
    pub edits: &'a clrr_investigate::Edits,
}
