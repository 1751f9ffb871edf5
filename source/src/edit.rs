//! Replacing ranges of bytes.

use std::ops::Range;

use bstr::BString;

use crate::{Build, FileId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: BString,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<BString>) -> Self {
        let text = text.into();
        Self { range, text }
    }

    pub fn insert(at: usize, text: impl Into<BString>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn remove(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

/// Makes the edits, given in any order. Of two that overlap, the earlier or longer one wins.
pub fn apply<'a>(text: &[u8], edits: impl IntoIterator<Item = &'a Edit>) -> BString {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| {
        let range = &edit.range;
        (range.start, !range.is_empty(), std::cmp::Reverse(range.end))
    });
    let mut result = Vec::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        if let Some(kept) = text.get(done..edit.range.start) {
            result.extend_from_slice(kept);
            result.extend_from_slice(&edit.text);
            done = edit.range.end;
        }
    }
    result.extend_from_slice(text.get(done..).unwrap_or_default());
    result.into()
}

impl Build {
    /// Edits one text. The main source stays divided into its strings.
    pub fn edit(&mut self, file: FileId, edits: &[Edit]) {
        let header = match file {
            _ if edits.is_empty() => return,
            FileId::Main => return edit_strings(&mut self.strings, edits),
            FileId::Header(index) => self.includes.headers.get_mut(index),
            FileId::Embedded(index) => self.embedded.get_mut(index),
        };
        if let Some(header) = header {
            header.text = apply(&header.text, edits);
        }
    }
}

/// New text goes to the string in which its edit starts.
fn edit_strings(strings: &mut [BString], edits: &[Edit]) {
    let count = strings.len();
    let mut start = 0;
    for (index, string) in strings.iter_mut().enumerate() {
        let end = start + string.len();
        let local = |offset: usize| offset.clamp(start, end) - start;
        let own: Vec<Edit> = edits
            .iter()
            .filter(|edit| edit.range.start < end || index + 1 == count)
            .filter(|edit| edit.range.start >= start || edit.range.end > start)
            .map(|edit| {
                let range = local(edit.range.start)..local(edit.range.end);
                if edit.range.start >= start {
                    Edit::replace(range, edit.text.clone())
                } else {
                    Edit::remove(range)
                }
            })
            .collect();
        *string = apply(string, &own);
        start = end;
    }
}
