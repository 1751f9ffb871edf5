//! The rows of host memory that one command reads or writes.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use clrr_format::api::Shape;
use clrr_format::{Error, Note, Stop, Value, limits};

use crate::raw::Pointer;
use crate::record::Writer;
use crate::system;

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

    pub fn store(self, writer: &mut Writer) -> Value {
        let (recorder, length) = (writer.recorder, self.shape.packed_length());
        // Memory that another API has put on a device is known by nothing else.
        if !system::starts_readable(self.span()) {
            return Value::Opaque;
        }
        let rows = self.pointer.rows(self.shape);
        if length <= limits::INLINE {
            return Value::Bytes(rows.flatten().copied().collect());
        }
        match recorder.output.store_data(length, rows) {
            Ok(blob) => return Value::Blob(blob.into()),
            Err(Error::Unwritten(Stop::Bound)) if !recorder.data.is_full.swap(true, Relaxed) => {
                let what = "data past the bound on the trace's size (--max-size)";
                writer.note(Note::Omitted(what.into()));
            }
            Err(_) => {}
        }
        Value::Opaque
    }

    /// For memory that the application may have freed since its call.
    pub fn store_if_mapped(self, writer: &mut Writer) -> Value {
        if system::is_mapped(self.span()) {
            self.store(writer)
        } else {
            Value::Opaque
        }
    }
}
