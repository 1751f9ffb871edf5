//! All that the scan needs of a file.

use std::rc::Rc;

use bstr::ByteSlice;

use super::branches::guard_of;
use crate::directive;

/// Some files are included dozens of times, and are mostly code.
pub struct Outline {
    pub directives: Vec<u8>,
    pub guard: Option<Rc<[u8]>>,
    /// Whether it may bring a macro back from outside any directive.
    pub pops_unseen: bool,
}

impl Outline {
    pub fn of(text: &[u8]) -> Self {
        // OpenCL C has trigraphs, of which this one can start a directive.
        let respelled = text.contains_str("??=").then(|| text.replace("??=", "#"));
        let text = respelled.as_deref().unwrap_or(text);
        let lines = directive::directives(text).map(|line| &text[line.range]);
        let directives = bstr::join("\n", lines);
        Self {
            guard: guard_of(&directives),
            directives,
            pops_unseen: text.contains_str("_Pragma") && text.contains_str("pop_macro"),
        }
    }
}
