//! Verdicts and outcomes in words.

use clrr_analysis::words::count;
use clrr_replay::report::{CallEnd, Conclusion, Fate, Verdict};
use clrr_source::Ending;

use crate::document::{Phrase, Tone, code, phrase};

pub fn verdict(verdict: Verdict, carried_on: bool) -> Phrase {
    let tone = match verdict {
        _ if carried_on => Tone::Faint,
        Verdict::CannotBeJudged => Tone::Notable,
        _ if verdict.fails_here() => Tone::Bad,
        _ => Tone::Good,
    };
    tone.on(verdict)
}

pub fn tone_and_words(conclusion: Conclusion) -> (Tone, &'static str) {
    match conclusion {
        Conclusion::NothingFails => (Tone::Good, "nothing fails"),
        Conclusion::CannotBeJudged => (Tone::Notable, "cannot be judged"),
        Conclusion::Fails => (Tone::Bad, "fails"),
    }
}

/// A recording shows only that a call never returned. Here it is known how the call died.
fn ending(outcome: &CallEnd, is_here: bool) -> Phrase {
    let status = match outcome.ending {
        Ending::Signal(_) | Ending::Exit(_) if is_here => outcome.ending.into(),
        _ => Phrase::from(&outcome.status),
    };
    match &outcome.kernel {
        Some(kernel) => phrase!("{} on creating the kernel {}", status, code(kernel)),
        None => status,
    }
}

/// `fails differently: A here, B in the recording`
pub fn explained(
    judged: Verdict,
    recorded: Option<&CallEnd>,
    here: Option<&CallEnd>,
    carried_on: bool,
) -> Phrase {
    let returned_alike = |a: &CallEnd, b: &CallEnd| {
        matches!(a.ending, Ending::Status(_)) && (a.ending, &a.kernel) == (b.ending, &b.kernel)
    };
    let (was, is) = (|it| ending(it, false), |it| ending(it, true));
    let past = |then| match then {
        &CallEnd {
            status: Fate::NeverReturned,
            ..
        } => phrase!(": it had {}", was(then)),
        _ => phrase!(": it was {}", was(then)),
    };
    let mut text = verdict(judged, carried_on);
    text += match (judged, recorded, here) {
        (Verdict::SameSuccess, ..) | (_, None, _) => Phrase::default(),
        (Verdict::NewFailure, _, Some(here)) => phrase!(": {}", is(here)),
        (_, Some(then), Some(here)) if returned_alike(then, here) => phrase!(": {}", is(here)),
        (Verdict::PassesHere, Some(then), _) => past(then),
        (_, Some(then), Some(here)) => {
            phrase!(": {} here, {} in the recording", is(here), was(then))
        }
        (_, Some(then), None) if then.is_success() => Phrase::default(),
        (_, Some(then), None) => past(then),
    };
    if carried_on {
        text += " (the application carried on, so this is no failure)";
    }
    text
}

pub fn times(number: u64) -> String {
    match number {
        ..2 => String::new(),
        _ => format!(", {}", count(number, "time")),
    }
}
