//! Likely causes of a failure, judged from the trace alone.
//!
//! A rule is a function from the facts of one failure to a [`Cause`]. It answers only when the
//! trace holds evidence that ties its cause to that failure: no cause is better than a wrong one.

mod calls;
mod facts;
mod headers;
mod language;
mod options;
mod support;
mod text;

use bstr::BString;
use serde::Serialize;

pub use calls::FailedCall;
pub use facts::FailedBuild;
pub use headers::LookAlike;
pub use options::remark_on;

type BuildRule = fn(&FailedBuild) -> Option<Cause>;

/// Each that applies is reported, as one failure may have several causes.
const BUILD_RULES: &[BuildRule] = &[
    text::swallowed_lines,
    text::byte_order_mark,
    text::decimal_comma,
    headers::spaced_folder,
    headers::quoted_folder,
    headers::misplaced_header,
    options::stray_word,
    options::dangling_flag,
    options::vendor_option,
    support::missing_extension,
    support::refused_version,
    support::newer_built_in,
    support::generic_pointer,
    language::reserved_word,
    language::redefined_built_in,
    language::double_literal,
    language::wide_integer,
    language::undefined_function,
    language::stricter_compiler,
];

/// These have weaker evidence. The first that applies is reported, if no rule above did.
const LAST_RESORTS: &[BuildRule] = &[
    options::quoted_spaces,
    options::unknown_option,
    options::white_space,
    language::inline_assembly,
    text::undefined_macro,
    text::absent_kernel,
    calls::unbuildable_binary,
];

const CALL_RULES: &[fn(&FailedCall) -> Option<Cause>] = &[
    calls::small_buffer,
    calls::unsupported_query,
    calls::refused_binary,
    calls::no_platform,
    calls::no_such_device,
    calls::oversized_buffer,
    calls::work_group_size,
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cause {
    /// The name under which `docs/causes.md` lists it.
    pub rule: &'static str,
    /// These three are sentences, safe for a terminal.
    pub claim: String,
    pub evidence: String,
    pub advice: String,
    /// The build's options without the cause, if it lies in them. A build that fails with the
    /// recorded options and succeeds with these proves the claim.
    pub fixed_options: Option<BString>,
}

impl Cause {
    fn new(
        rule: &'static str,
        claim: impl AsRef<str>,
        evidence: impl AsRef<str>,
        advice: impl AsRef<str>,
    ) -> Self {
        let safe = |text: &str| crate::quote::one_line(text.as_bytes());
        Cause {
            rule,
            claim: safe(claim.as_ref()),
            evidence: safe(evidence.as_ref()),
            advice: safe(advice.as_ref()),
            fixed_options: None,
        }
    }

    fn fixed_by(mut self, options: &clrr_source::options::Options) -> Self {
        self.fixed_options = Some(options.join());
        self
    }
}

impl FailedBuild<'_> {
    pub fn causes(&self) -> Vec<Cause> {
        let mut causes: Vec<Cause> = BUILD_RULES.iter().filter_map(|rule| rule(self)).collect();
        if causes.is_empty() {
            causes.extend(LAST_RESORTS.iter().find_map(|rule| rule(self)));
        }
        causes
    }
}

impl FailedCall<'_> {
    pub fn cause(&self) -> Option<Cause> {
        CALL_RULES.iter().find_map(|rule| rule(self))
    }
}

/// A piece of the trace as a sentence quotes it.
fn cite(text: impl AsRef<[u8]>) -> String {
    use crate::{quote, words};
    let text = text.as_ref().trim_ascii();
    format!(
        "`{}`",
        words::shorten(&quote::visible(&text[..text.len().min(1024)]), 160)
    )
}
