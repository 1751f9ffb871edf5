//! Notes about a process that are added from outside it, after it has ended.

use super::TraceFile;
use super::bound::{Bound, Need};
use super::stream::{note_record, thread_record};
use crate::codec::{self, Encoder};
use crate::layout::{HEADER, Holds, StreamPlace};
use crate::{Error, Note, Result, Stop, Trace};

/// The most bytes that a record takes beside its note.
const FRAME: usize = 16;

impl TraceFile {
    /// The trace as it is now. It fails if another has taken its name.
    pub fn read(&self) -> Result<Trace> {
        Trace::from_file(self.lock()?.file.try_clone()?)
    }

    /// Adds notes that come before the first call of `trace`'s process at position `process`.
    pub fn add_notes(
        &self,
        trace: &Trace,
        process: usize,
        notes: &[Note],
        max_size: u64,
    ) -> Result<()> {
        let notes: Vec<_> = notes.iter().map(codec::encode).collect();
        let mut payload = vec![0; notes.iter().fold(FRAME, |sum, it| sum + it.len() + FRAME)];
        let mut out = Encoder::new(&mut payload, 0);
        thread_record(&mut out, 0);
        notes.iter().for_each(|it| note_record(&mut out, 0, it));
        let length = out.position();

        let (process, stream) = trace.unused_stream(process);
        let holds = Holds::Records(StreamPlace {
            process,
            stream,
            ..StreamPlace::default()
        });
        let mut locked = self.lock()?;
        let bound = Bound {
            size: max_size,
            is_early: false,
        };
        if !bound.has_room(&locked, HEADER + length, Need::Failure) {
            return Err(Error::Unwritten(Stop::Bound));
        }
        locked.append(holds, &payload[..length])?;
        Ok(())
    }
}
