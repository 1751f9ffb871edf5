//! A timeline in Perfetto's protobuf format, written as the calls are read.
//!
//! Each thread is a packet sequence of its own, which names each function once and gives each time
//! as a difference. Perfetto also reads JSON, but that is too large for millions of calls.

use std::io::Write;

use anyhow::Result;
use bstr::ByteSlice;
use clrr_analysis::calls::Calls;
use clrr_analysis::quote::one_line;
use clrr_analysis::words::shorten;
use clrr_format::api::{Arg, Class, Function, status_name};
use clrr_format::{Call, Entry, Note, Process, Trace};
use proto::*;
use rustc_hash::FxHashMap;

/// In a longer trace, only builds, failures and the like carry their arguments.
const DETAILED_CALLS: u64 = 200_000;
const LONGEST_TEXT: usize = 2000;

/// Field numbers and constants from Perfetto's `protos/perfetto/trace`.
mod proto {
    pub const LENGTH_DELIMITED: u64 = 2;
    pub const PACKET: u32 = 1;
    pub mod packet {
        pub const CLOCK_SNAPSHOT: u32 = 6;
        pub const TIMESTAMP: u32 = 8;
        pub const SEQUENCE: u32 = 10;
        pub const TRACK_EVENT: u32 = 11;
        pub const INTERNED_DATA: u32 = 12;
        pub const SEQUENCE_FLAGS: u32 = 13;
        pub const DEFAULTS: u32 = 59;
        pub const TRACK_DESCRIPTOR: u32 = 60;
        pub const STATE_CLEARED: u64 = 1;
    }
    pub mod defaults {
        pub const TRACK_EVENT: u32 = 11;
        pub const CLOCK: u32 = 58;
    }
    pub mod clock {
        pub const ENTRY: u32 = 1;
        pub const ID: u32 = 1;
        pub const TIMESTAMP: u32 = 2;
        pub const IS_INCREMENTAL: u32 = 3;
        pub const BOOT_TIME: u64 = 6;
        pub const OF_SEQUENCE: u64 = 64;
    }
    pub mod event {
        pub const ANNOTATION: u32 = 4;
        pub const TYPE: u32 = 9;
        pub const NAME_ID: u32 = 10;
        pub const TRACK: u32 = 11;
        pub const NAME: u32 = 23;
        pub const BEGIN: u64 = 1;
        pub const END: u64 = 2;
        pub const INSTANT: u64 = 3;
    }
    pub mod annotation {
        pub const TEXT: u32 = 6;
        pub const NAME: u32 = 10;
    }
    pub mod interned {
        pub const EVENT_NAME: u32 = 2;
        pub const ID: u32 = 1;
        pub const NAME: u32 = 2;
    }
    pub mod track {
        pub const UUID: u32 = 1;
        pub const PROCESS: u32 = 3;
        pub const THREAD: u32 = 4;
        pub const PID: u32 = 1;
        pub const TID: u32 = 2;
        pub const THREAD_NAME: u32 = 5;
        pub const PROCESS_NAME: u32 = 6;
    }
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    #[inline]
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    fn number(&mut self, field: u32, number: u64) -> &mut Self {
        self.varint(u64::from(field) << 3);
        self.varint(number);
        self
    }

    fn text(&mut self, field: u32, text: &str) -> &mut Self {
        self.nested(field, |inner| inner.0.extend_from_slice(text.as_bytes()))
    }

    #[inline]
    fn nested<T>(&mut self, field: u32, fill: impl FnOnce(&mut Self) -> T) -> &mut Self {
        self.varint(u64::from(field) << 3 | LENGTH_DELIMITED);
        // Nearly every length takes one byte.
        self.0.push(0);
        let start = self.0.len();
        fill(self);
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => {
                let mut prefix = Message::default();
                prefix.varint(length as u64);
                self.0.splice(start - 1..start, prefix.0);
            }
        }
        self
    }
}

struct ThreadTrack {
    sequence: u64,
    time: u64,
    /// When each call ends that a callback's calls may still fall inside, innermost last.
    open: Vec<u64>,
    named: Vec<bool>,
}

impl ThreadTrack {
    /// Threads and processes get numbers of their own, as those of several machines may clash.
    fn start(out: &mut Message, pid: u64, sequence: u64, thread: u32) -> ThreadTrack {
        out.nested(PACKET, |out| {
            out.number(packet::SEQUENCE, sequence)
                .number(packet::SEQUENCE_FLAGS, packet::STATE_CLEARED);
            out.nested(packet::DEFAULTS, |out| {
                out.number(defaults::CLOCK, clock::OF_SEQUENCE);
                out.nested(defaults::TRACK_EVENT, |out| {
                    _ = out.number(event::TRACK, sequence)
                });
            });
            out.nested(packet::CLOCK_SNAPSHOT, |out| {
                for (id, is_incremental) in [(clock::BOOT_TIME, 0), (clock::OF_SEQUENCE, 1)] {
                    out.nested(clock::ENTRY, |out| {
                        out.number(clock::ID, id)
                            .number(clock::TIMESTAMP, 0)
                            .number(clock::IS_INCREMENTAL, is_incremental);
                    });
                }
            });
        });
        describe_track(out, sequence, track::THREAD, |out| {
            out.number(track::PID, pid).number(track::TID, sequence);
            out.text(track::THREAD_NAME, &format!("thread {thread}"));
        });
        ThreadTrack {
            sequence,
            time: 0,
            open: Vec::new(),
            named: vec![false; Function::ALL.len()],
        }
    }

    #[inline]
    fn event(&mut self, out: &mut Message, time: u64, kind: u64, fill: impl FnOnce(&mut Message)) {
        let elapsed = time.saturating_sub(self.time);
        self.time += elapsed;
        out.nested(PACKET, |out| {
            out.number(packet::TIMESTAMP, elapsed)
                .number(packet::SEQUENCE, self.sequence);
            out.nested(packet::TRACK_EVENT, |out| {
                fill(out.number(event::TYPE, kind))
            });
        });
    }

    #[inline]
    fn end_calls_until(&mut self, out: &mut Message, time: u64) {
        while let Some(end) = self.open.pop_if(|end| *end <= time) {
            self.event(out, end, event::END, |_| {});
        }
    }

    #[inline]
    fn name_once(&mut self, out: &mut Message, function: Function) -> u64 {
        let id = function as u64 + 1;
        if !std::mem::replace(&mut self.named[function as usize], true) {
            out.nested(PACKET, |out| {
                out.number(packet::SEQUENCE, self.sequence)
                    .nested(packet::INTERNED_DATA, |out| {
                        out.nested(interned::EVENT_NAME, |out| {
                            _ = out
                                .number(interned::ID, id)
                                .text(interned::NAME, function.name())
                        });
                    });
            });
        }
        id
    }
}

fn describe_track(out: &mut Message, uuid: u64, kind: u32, fill: impl FnOnce(&mut Message)) {
    out.nested(PACKET, |out| {
        out.nested(packet::TRACK_DESCRIPTOR, |out| {
            _ = out.number(track::UUID, uuid).nested(kind, fill)
        });
    });
}

fn annotate(out: &mut Message, name: &str, text: &str) {
    out.nested(event::ANNOTATION, |out| {
        out.text(annotation::NAME, name)
            .text(annotation::TEXT, &shorten(text, LONGEST_TEXT));
    });
}

fn process_name(process: &Process) -> String {
    let program = process
        .executable
        .rsplit(|byte| b"/\\".contains(byte))
        .next()
        .unwrap_or_default();
    let rank = process
        .rank
        .map(|rank| format!("rank {rank}, "))
        .unwrap_or_default();
    format!("{} ({rank}pid {})", one_line(program), process.pid)
}

/// What to call a slice, where the function's name is not enough.
#[inline]
fn special_name(call: &Call, calls: &Calls) -> Option<String> {
    let function = call.function;
    match call.status {
        None => Some(format!("{function} never returned")),
        Some(0) if function.class() != Class::Launch => None,
        Some(0) => Some(format!(
            "launch {}",
            one_line(calls.kernel_name(call.named(Arg::kernel).handle())?)
        )),
        Some(status) => Some(format!("{function}: {}", status_name(status))),
    }
}

struct Timeline<'a> {
    trace: &'a Trace,
    buffer: Message,
    /// The number of the latest process or thread.
    tracks: u64,
    started: u64,
    is_detailed: bool,
}

pub fn write(trace: &Trace, out: &mut dyn Write) -> Result<()> {
    let calls = trace.outline()?.calls();
    let started = trace.started();
    let mut timeline = Timeline {
        trace,
        buffer: Message::default(),
        tracks: 1,
        started,
        is_detailed: calls <= DETAILED_CALLS,
    };
    (0..trace.processes().len()).try_for_each(|process| timeline.add_process(process, out))?;
    Ok(out.write_all(&timeline.buffer.0)?)
}

impl Timeline<'_> {
    fn add_process(&mut self, position: usize, file: &mut dyn Write) -> Result<()> {
        let (trace, out) = (self.trace, &mut self.buffer);
        let (process, calls) = (&trace.processes()[position], Calls::of(trace, position));
        let at =
            |ticks| (process.started - self.started).saturating_add(process.nanoseconds(ticks));
        self.tracks += 1;
        let pid = self.tracks;
        describe_track(out, pid, track::PROCESS, |out| {
            out.number(track::PID, pid)
                .text(track::PROCESS_NAME, &process_name(process));
        });
        let mut threads: FxHashMap<u32, ThreadTrack> = FxHashMap::default();
        let (mut id, mut time) = (1, at(0));
        let mut entries = trace.entries_of(position)?;
        while let Some(entry) = entries.next_entry()? {
            match entry {
                Entry::Call(call) => (id, time) = (call.thread, at(call.time)),
                Entry::Note(noted) if matches!(noted.note, Note::Message(_)) => {
                    (id, time) = (noted.thread, at(noted.time))
                }
                Entry::Note(_) => continue,
                Entry::Gap(_) => {}
            }
            // The threads of a forged trace could otherwise fill the memory.
            let thread = threads
                .entry(id % clrr_format::limits::STREAMS as u32)
                .or_insert_with(|| {
                    self.tracks += 1;
                    ThreadTrack::start(out, pid, self.tracks, id)
                });
            thread.end_calls_until(out, time);
            match entry {
                Entry::Call(call) => {
                    thread.begin(out, time, call, &calls, self.is_detailed);
                    let end = call
                        .status
                        .map_or(u64::MAX, |_| at(call.time.saturating_add(call.duration)));
                    thread
                        .open
                        .push(end.min(thread.open.last().copied().unwrap_or(end)));
                }
                Entry::Note(clrr_format::Noted {
                    note: Note::Message(text),
                    ..
                }) => {
                    let text = trace.content(text).unwrap_or_default();
                    thread.event(out, time, event::INSTANT, |out| {
                        annotate(
                            out.text(event::NAME, "driver message"),
                            "text",
                            &text.to_str_lossy(),
                        )
                    });
                }
                _ => thread.event(out, time, event::INSTANT, |out| {
                    _ = out.text(event::NAME, "calls are missing from here")
                }),
            }
            if out.0.len() >= 1 << 16 {
                file.write_all(&out.0)?;
                out.0.clear();
            }
        }
        // A call that never returned stays open, and the viewer says so.
        threads
            .values_mut()
            .for_each(|thread| thread.end_calls_until(out, u64::MAX - 1));
        Ok(())
    }
}

impl ThreadTrack {
    #[inline]
    fn begin(
        &mut self,
        out: &mut Message,
        time: u64,
        call: &Call,
        calls: &Calls,
        is_detailed: bool,
    ) {
        let id = self.name_once(out, call.function);
        self.event(out, time, event::BEGIN, |out| {
            match special_name(call, calls) {
                Some(name) => out.text(event::NAME, &name),
                None => out.number(event::NAME_ID, id),
            };
            if is_detailed || !call.succeeded() || call.function.class() == Class::Build {
                annotate(
                    out,
                    "call",
                    &format!("{} {}", call.number, calls.line(call)),
                );
            }
        });
    }
}
