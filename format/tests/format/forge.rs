//! Writes any bytes as a trace with valid checksums, from the documented layout alone, and reads
//! all of a trace. The reader's fuzz target uses this too.

use clrr_format::{Entry, Note, Result, Trace};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const HEADER: usize = 64;
pub const CHUNK_MAGIC: &[u8] = b"\xC1CHK";
const TRACE_ID: u64 = 7;

pub fn file_header() -> Vec<u8> {
    let mut header = vec![0; HEADER];
    header[..9].copy_from_slice(b"\x89CLRR\r\n\x1A\x01");
    header[16..24].copy_from_slice(&TRACE_ID.to_le_bytes());
    let check = xxh3_64(&header[..56]);
    header[56..].copy_from_slice(&check.to_le_bytes());
    header
}

/// `place` is the 24 bytes that say which process, stream or piece the chunk belongs to.
pub fn chunk(kind: u8, place: &[u8], stored: &[u8], expanded: u32) -> Vec<u8> {
    let length = (stored.len() as u32).to_le_bytes();
    let mut header = [
        CHUNK_MAGIC,
        &[kind, 0, 0, 0],
        &length,
        &expanded.to_le_bytes(),
        place,
    ]
    .concat();
    header.extend(xxh3_64_with_seed(&header, TRACE_ID).to_le_bytes());
    header.extend((stored.len() as u64).to_le_bytes());
    let is_plain_piece = kind == 2 && expanded == 0;
    let checked = if is_plain_piece { &place[..16] } else { stored };
    header.extend((xxh3_64(checked) | 1).to_le_bytes());
    [&header, stored].concat()
}

/// Asks all that a command could ask, and returns the number of calls.
pub fn read_all(trace: &Trace) -> Result<u64> {
    let outline = trace.outline()?;
    for build in trace.builds()? {
        let _ = (build.identity(), trace.load_build(&build));
        let _ = outline.process_of(build.call.number);
    }
    let mut calls = 0;
    for process in 0..trace.processes().len() {
        let mut entries = trace.entries_of(process)?;
        while let Some(entry) = entries.next_entry()? {
            match entry {
                Entry::Call(call) => {
                    calls += 1;
                    let _ = (call.query(), call.result());
                    for value in call.args.iter().chain(&call.outputs) {
                        let _ = (trace.pieces(value).next(), trace.parts(value));
                    }
                }
                Entry::Note(noted) => {
                    if let Note::Described(described) = &noted.note {
                        for reply in described.replies.iter().take(4) {
                            let _ = (described.text(reply.query), described.number(reply.query));
                        }
                    }
                }
                Entry::Gap(_) => {}
            }
        }
    }
    Ok(calls)
}
