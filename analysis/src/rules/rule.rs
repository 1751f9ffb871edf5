//! What a rule is made of.

use clrr_source::Build;
use clrr_source::fix::Fix;

use super::{FailedBuild, FailedCall};
use crate::{quote, words};

/// How far a repair goes. The fixes of one are tried before those of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The options or the source say the same as before.
    Spelling,
    Removal,
    Version,
    Code,
    LastResort,
}

/// The texts are the manual's. That of a part which the rule lacks is empty.
pub struct Rule {
    pub name: &'static str,
    pub fault: &'static str,
    pub pattern: &'static str,
    pub evidence: &'static [&'static str],
    pub change: &'static str,
    pub tier: Tier,
    pub(super) detect: fn(&Build) -> Option<String>,
    pub(super) explain: Explain,
    /// Explains on evidence that counts only where no rule has better.
    pub(super) suspect: Explain,
    pub(super) explain_call: fn(&FailedCall) -> Option<Explanation>,
    /// Gives its best fix first.
    pub(super) repair: fn(&FailedBuild) -> Option<Vec<Fix>>,
}

pub(super) type Explain = fn(&FailedBuild) -> Option<Explanation>;

/// Defines `RULE` from its name and fault. Each later key names a function of the same file, and
/// has the manual's text for that part.
macro_rules! rule {
    (
        $name:literal: $fault:literal,
        $(detect: $pattern:literal,)?
        $(explain: $strong:literal,)?
        $(suspect: $weak:literal,)?
        $(explain_call: $of_call:literal,)?
        $(repair($tier:ident): $change:literal,)?
    ) => {
        pub const RULE: Rule = Rule {
            name: $name,
            fault: $fault,
            pattern: concat!($($pattern)?),
            evidence: &[$($strong,)? $($weak,)? $($of_call,)?],
            change: concat!($($change)?),
            tier: [$(Tier::$tier,)? Tier::LastResort][0],
            detect: rule!(@part detect $($pattern)?),
            explain: rule!(@part explain $($strong)?),
            suspect: rule!(@part suspect $($weak)?),
            explain_call: rule!(@part explain_call $($of_call)?),
            repair: rule!(@part repair $($change)?),
        };
    };
    (@part $function:ident $text:literal) => { self::$function };
    (@part $function:ident) => { |_| None };
}
pub(super) use rule;

impl Rule {
    /// Those that change anything.
    pub fn fixes(&self, facts: &FailedBuild) -> impl Iterator<Item = Fix> {
        let fixes = (self.repair)(facts).into_iter().flatten();
        fixes.filter(|fix| fix.program != facts.job)
    }
}

#[derive(PartialEq, Eq)]
pub(super) struct Explanation {
    pub claim: String,
    pub evidence: String,
    pub advice: String,
}

/// `Some` [`Explanation`], from three format strings.
macro_rules! explanation {
    ($claim:literal, $evidence:literal, $advice:literal $(,)?) => {
        Some(Explanation {
            claim: format!($claim),
            evidence: format!($evidence),
            advice: format!($advice),
        })
    };
}
pub(super) use explanation;

/// A piece of the trace as a sentence quotes it.
pub(super) fn cite(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref().trim_ascii();
    let visible = quote::visible(&text[..text.len().min(1024)]);
    format!("`{}`", words::shorten(&visible, 160))
}
