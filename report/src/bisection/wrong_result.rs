//! A launch that goes wrong.

use clrr_analysis::quote::visible;
use clrr_investigate::bisect::{Symptom, WrongResult};

use crate::document::{Passage, code, phrase};
use crate::replay::results;

pub fn tell(out: &mut Passage, wrong: &WrongResult) {
    let device = format!("on {}", wrong.device);
    let reference = wrong.reference.as_deref().unwrap_or_default();
    match &wrong.symptom {
        Symptom::Nan(nan) => results::first_nan(out, nan).line(device),
        Symptom::Unrepeatable(parting) => results::unrepeatable(out, parting).line(device),
        Symptom::Differs(parting) => results::parting(out, parting, [reference, &device]),
    };
    if let Some(options) = &wrong.options {
        let culprits = bstr::join(" ", &options.culprits);
        let named = code(visible(&culprits));
        let out = out.line(match (culprits.is_empty(), options.stopped_early) {
            (true, true) => "The search of the options was stopped early.".into(),
            (true, false) => "It depends on no build option.".into(),
            (false, _) => phrase!("It depends on the build options: {}", named),
        });
        if options.minimal != culprits {
            let minimal = code(visible(&options.minimal));
            out.line(phrase!("it still goes wrong with only: {}", minimal));
        }
    } else {
        out.line("The options were not searched: the kernel has no single source, or the launch alone does not always go wrong.");
    }
    let command = code(format!("clrr replay {}", wrong.trace));
    out.line(phrase!("That launch alone, with its inputs: {}", command));
}
