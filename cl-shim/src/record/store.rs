//! Putting host memory, and what else a command was awaited for, into the trace.

use std::sync::atomic::Ordering::Relaxed;

use clrr_format::{Error, Note, Stop, Value, limits, lock};

use crate::state::Writer;
use crate::state::data::{Area, Awaited, Command};
use crate::system;

pub fn store(writer: &mut Writer, area: Area) -> Value {
    let (recorder, length) = (writer.recorder, area.shape.packed_length());
    // Memory that another API has put on a device is known by nothing else.
    if !system::starts_readable(area.span()) {
        return Value::Opaque;
    }
    let rows = area.pointer.rows(area.shape);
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
fn store_if_mapped(writer: &mut Writer, area: Area) -> Value {
    if system::is_mapped(area.span()) {
        store(writer, area)
    } else {
        Value::Opaque
    }
}

/// Reads the memory of a gated write again.
pub fn refresh(writer: &mut Writer, command: &Command) {
    if let Some(Awaited::Gated { area, bytes, .. }) = &mut *lock(&command.awaited) {
        *bytes = store_if_mapped(writer, *area);
    }
}

/// Notes what was awaited, or that it cannot be known.
pub fn settle(writer: &mut Writer, command: &Command, is_valid: bool) {
    let nanoseconds = (is_valid && command.is_timed).then(|| command.nanoseconds());
    let data = |ticket, is_input, bytes| Note::Data {
        ticket,
        is_input,
        bytes,
    };
    let mut awaited = lock(&command.awaited);
    let note = match (awaited.take(), nanoseconds.flatten()) {
        (
            Some(Awaited::Bytes {
                ticket,
                is_input,
                area,
            }),
            _,
        ) => {
            let Some(ticket) = ticket else { return };
            let bytes = is_valid.then(|| store_if_mapped(writer, area));
            data(ticket, is_input, bytes.unwrap_or(Value::Opaque))
        }
        (Some(Awaited::Gated { ticket, bytes, .. }), _) => data(ticket, true, bytes),
        (Some(Awaited::Time { kernel }), Some(nanoseconds)) => Note::KernelTime {
            kernel,
            nanoseconds,
        },
        _ => return,
    };
    writer.note(note);
}
