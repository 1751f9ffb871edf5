//! The rows of host memory that one command reads or writes.

use std::ops::Range;

use clrr_format::api::Shape;

use crate::system::Pointer;

#[derive(Clone, Copy)]
pub struct Area {
    pub pointer: Pointer,
    pub shape: Shape,
}

impl Area {
    pub fn span(self) -> Range<usize> {
        let start = self.pointer.address();
        start..start.saturating_add(self.shape.span())
    }

    fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let start = self.pointer.address();
        self.shape
            .rows()
            .map(move |row| start + row.start..start + row.end)
    }

    /// Tiles that lie side by side do not overlap, although their spans do.
    pub fn overlaps(self, other: Area) -> bool {
        let mut theirs = other.rows().peekable();
        let meets_theirs = |row: Range<usize>| {
            while theirs.next_if(|their| their.end <= row.start).is_some() {}
            theirs.peek().is_some_and(|their| their.start < row.end)
        };
        let (span, their_span) = (self.span(), other.span());
        span.start < their_span.end && their_span.start < span.end && self.rows().any(meets_theirs)
    }
}
