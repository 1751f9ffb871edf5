//! Verdicts and outcomes in words.

use std::fmt::Display;

use anstyle::Style;
use clrr_analysis::quote::{Printable, one_line};
use clrr_analysis::words::{count, list, shorten};
use clrr_replay::report::{BuildFacts, CallEnd, Conclusion, Fate, Verdict};

use crate::style::{BAD, FAINT, GOOD, NOTABLE, paint};

pub fn safe(text: impl Display) -> String {
    Printable(text.to_string().as_bytes()).to_string()
}

pub fn style_of(verdict: Verdict, carried_on: bool) -> Style {
    match verdict {
        _ if carried_on => FAINT,
        Verdict::CannotBeJudged => NOTABLE,
        _ if verdict.fails_here() => BAD,
        _ => GOOD,
    }
}

fn ending(outcome: &CallEnd) -> String {
    let status = match outcome.status {
        Fate::Crashed => outcome.ending.to_string(),
        other => other.to_string(),
    };
    match &outcome.kernel {
        Some(kernel) => format!("{status} on creating the kernel {}", one_line(kernel)),
        None => status,
    }
}

/// `fails differently: A here, B in the recording`
pub fn verdict_text(
    verdict: Verdict,
    recorded: Option<&CallEnd>,
    here: Option<&CallEnd>,
    carried_on: bool,
) -> String {
    let detail = match (recorded.map(ending), here.map(ending)) {
        _ if verdict == Verdict::SameSuccess => String::new(),
        (Some(recorded), Some(here)) if recorded == here || verdict == Verdict::NewFailure => {
            format!(": {here}")
        }
        (Some(recorded), _) if verdict == Verdict::PassesHere => format!(": it was {recorded}"),
        (Some(recorded), Some(here)) => format!(": {here} here, {recorded} in the recording"),
        (Some(recorded), None) if recorded != "CL_SUCCESS" => format!(": it was {recorded}"),
        _ => String::new(),
    };
    let excuse = if carried_on {
        " (the application carried on, so this is no failure)"
    } else {
        ""
    };
    format!(
        "{}{detail}{excuse}",
        paint(style_of(verdict, carried_on), verdict)
    )
}

pub fn build_label(facts: &BuildFacts) -> String {
    let mut label = format!("call {} {}", facts.call, facts.function);
    if !facts.kernels.is_empty() {
        label += &format!(
            " ({})",
            shorten(&list(facts.kernels.iter().map(|it| one_line(it)), 1), 40)
        );
    }
    label + &times(facts.copies as u64)
}

pub fn times(number: u64) -> String {
    if number > 1 {
        format!(", {}", count(number, "time"))
    } else {
        String::new()
    }
}

pub fn conclusion_text(conclusion: Conclusion) -> String {
    match conclusion {
        Conclusion::NothingFails => paint(GOOD, "nothing fails"),
        Conclusion::CannotBeJudged => paint(NOTABLE, "cannot be judged"),
        Conclusion::Fails => paint(BAD, "fails"),
    }
}
