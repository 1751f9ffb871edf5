//! A launch that goes wrong, in words.

use clrr_analysis::quote::visible;
use clrr_investigate::bisect::{Dependence, Symptom, WrongResult};

use crate::replay::results;

/// Not yet safe for a terminal.
pub fn describe(wrong: &WrongResult) -> String {
    let device = format!("on {}", wrong.device);
    let mut lines = vec![match (&wrong.symptom, &wrong.reference) {
        (Symptom::Nan(nan), _) => format!("{}\n  {device}", results::first_nan(nan)),
        (Symptom::Unrepeatable(parting), _) => {
            format!("{}\n  {device}", results::unrepeatable(parting))
        }
        (Symptom::Differs(parting), reference) => {
            results::parting(parting, [reference.as_deref().unwrap_or_default(), &device])
        }
    }];
    match &wrong.options {
            None => lines.push("The options were not searched: the kernel has no single source, or the launch alone does not always go wrong.".into()),
            Some(Dependence { culprits, minimal, stopped_early }) => {
                lines.push(match (culprits.is_empty(), stopped_early) {
                    (true, true) => "The search of the options was stopped early.".into(),
                    (true, false) => "It depends on no build option.".into(),
                    (false, _) => format!("It depends on the build options: {}", visible(&bstr::join(" ", culprits))),
                });
                if *minimal != bstr::join(" ", culprits) {
                    lines.push(format!("  it still goes wrong with only: {}", visible(minimal)));
                }
            }
        }
    lines.push(format!(
        "That launch alone, with its inputs: clrr replay {}",
        wrong.trace
    ));
    lines.join("\n") + "\n"
}
