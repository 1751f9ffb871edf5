//! What bisect found.

mod reduction;
mod wrong_result;

use clrr_investigate::bisect::Bisection;

use crate::document::{Document, Opening, Tone};

pub fn document(found: &Bisection) -> Document {
    let mut document = Document::default();
    let (tone, title) = match found {
        Bisection::Reduced(it) => reduction::title(it),
        Bisection::WrongResult(_) => (Tone::Bad, "A wrong result, reduced to one launch".into()),
        Bisection::Unreduced(_) => (Tone::Notable, "Nothing was reduced".into()),
    };
    let out = document.panel("Bisection", tone, Opening::Title(title.into()));
    match found {
        Bisection::Reduced(it) => reduction::tell(out, it),
        Bisection::WrongResult(it) => wrong_result::tell(out, it),
        Bisection::Unreduced(it) => _ = out.line(format!("Nothing was reduced: {}.", it.reason)),
    }
    document
}
