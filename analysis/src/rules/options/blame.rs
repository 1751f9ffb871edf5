//! Whether a failure points to an option.

use crate::rules::prelude::*;

/// How drivers say that they will not take an option.
const REFUSALS: [&str; 6] = [
    "build option",
    "unknown argument",
    "command line argument",
    "invalid value",
    "unsupported option",
    "no such file or directory",
];

impl FailedBuild<'_> {
    pub(in crate::rules) fn refused_options(&self) -> bool {
        let is_invalid = |status| self.status == Some(status);
        is_invalid(CL_INVALID_BUILD_OPTIONS)
            || is_invalid(CL_INVALID_COMPILER_OPTIONS)
            || is_invalid(CL_INVALID_LINKER_OPTIONS)
            || self.log.contains_str("Couldn't create Clang invocation")
    }

    /// The driver's refusal of an option, if the log has one.
    pub(in crate::rules) fn refusal(&self) -> Option<&BString> {
        let placeless = self.errors.iter().filter(|error| error.file.is_none());
        placeless.map(|error| &error.message).find(|message| {
            let message = message.to_ascii_lowercase();
            REFUSALS.iter().any(|phrase| message.contains_str(phrase))
        })
    }

    /// The sentence that says so, if the driver's refusal names this word of the options.
    pub(in crate::rules) fn naming(&self, word: &[u8]) -> Option<String> {
        let bare = |word: &[u8]| word.trim_with(|c| "'\"!,".contains(c)).to_vec();
        let refusal = self.refusal()?;
        let mut named = refusal.fields_with(char::is_whitespace);
        let is_named = named.any(|named| bare(named) == bare(word));
        is_named.then(|| format!("The driver says {}.", cite(refusal)))
    }

    /// How the failure points to this word of the options, if it may: the driver named it, or
    /// refused the options or crashed and named nothing.
    pub(in crate::rules) fn blame(&self, word: &[u8]) -> Option<String> {
        if self.refusal().is_some() {
            self.naming(word)
        } else if self.refused_options() {
            Some("The driver refused the options and named none.".into())
        } else {
            let sentence = "The driver did not return from the build.";
            self.crashed.then(|| sentence.into())
        }
    }
}
