//! What bisect found, in each form.

use clrr_analysis::quote::{Printable, ticks_around};
use clrr_investigate::bisect::Bisection;

use crate::export::html::{Findings, Part, Tone};
use crate::{bisect, wrong_result};

const WRONG_RESULT: &str = "A wrong result, reduced to one launch";

pub fn terminal(found: &Bisection) -> String {
    let text = match found {
        Bisection::Reduced(reduction) => return bisect::terminal(reduction),
        Bisection::WrongResult(wrong) => wrong_result::describe(wrong),
        Bisection::Unreduced(unreduced) => format!("Nothing was reduced: {}.\n", unreduced.reason),
    };
    Printable(text.as_bytes()).to_string()
}

/// `None` if there is nothing to report.
pub fn markdown(found: &Bisection) -> Option<String> {
    let text = terminal(found);
    match found {
        Bisection::Reduced(reduction) => Some(bisect::markdown(reduction)),
        Bisection::WrongResult(_) => Some(format!(
            "# {WRONG_RESULT}\n\n{0}\n{text}{0}\n",
            ticks_around(&text, 3)
        )),
        Bisection::Unreduced(_) => None,
    }
}

pub fn page(found: &Bisection) -> Findings {
    let (verdict, tone) = match found {
        Bisection::Reduced(reduction) => return bisect::page(reduction),
        Bisection::WrongResult(_) => (WRONG_RESULT, Tone::Bad),
        Bisection::Unreduced(_) => ("Nothing was reduced", Tone::Notable),
    };
    Findings {
        title: "Bisection",
        verdict: verdict.into(),
        tone,
        parts: vec![Part::Code(terminal(found))],
    }
}
