//! What an application was shown under `clrr mimic`, and what the trace could not show it.

use std::path::Path;

use bstr::{BStr, ByteSlice};
use clrr_analysis::words::{count, list};
use clrr_format::api::status_name;
use clrr_format::persona::{Event, Persona};
use rustc_hash::FxHashSet;

use crate::document::Document;

/// How many builds or queries of each kind are named.
const NAMED: usize = 8;

/// How often `event` is in the shim's file of events, and its distinct subjects in order.
fn tally(events: &[u8], event: Event) -> (usize, Vec<&BStr>) {
    let (letter, mut seen) = ([event as u8], FxHashSet::default());
    let lines = events.lines().filter_map(|it| it.strip_prefix(&letter));
    let mut subjects: Vec<&BStr> = lines.map(BStr::new).collect();
    let total = subjects.len();
    subjects.retain(|subject| seen.insert(*subject));
    (total, subjects)
}

pub fn document(persona: &Persona, trace: &Path, events: &[u8]) -> Document {
    let mut document = Document::default();
    let out = document.plain_panel("Mimicked");
    let platforms = count(persona.platforms.len(), "platform");
    let (devices, trace) = (count(persona.devices.len(), "device"), trace.display());
    out.line(format!("showed {platforms} and {devices} from {trace}"));
    if let (total @ 1.., calls) = tally(events, Event::RecordedBuild) {
        let recorded = |call: &BStr| persona.builds.iter().find(|it| call == it.call.to_string());
        let known = calls.into_iter().filter_map(recorded);
        let known = known.map(|it| format!("call {} ({})", it.call, status_name(it.status)));
        let (builds, calls) = (count(total, "build"), list(known, NAMED));
        out.line(format!("{builds} got the recorded result: {calls}"));
    }
    let device = tally(events, Event::LocalDevice).1.first().copied();
    if let (total @ 1.., which) = tally(events, Event::LocalBuild) {
        let fate = match (device, persona.local_device.is_empty()) {
            (Some(_), _) => "went to the local driver",
            (None, true) => "failed, as no local device is there to build",
            (None, false) => "failed, as --device matches no device in `clrr devices`",
        };
        let (builds, which) = (count(total, "build"), list(which, NAMED));
        out.line(format!(
            "{builds} that the trace does not hold {fate}: {which}"
        ));
    }
    out.lines(device.map(|device| format!("the local device was {device}")));
    if let (1.., calls) = tally(events, Event::Unanswered) {
        let which = list(&calls, NAMED);
        out.line(format!(
            "the trace cannot answer these, so they got an error: {which}"
        ));
        let is_about_the_machine = |call: &&BStr| {
            call.starts_with(b"clGetDeviceInfo") || call.starts_with(b"clGetPlatformInfo")
        };
        if device.is_none() && !calls.iter().all(is_about_the_machine) {
            out.line("the application found no local device for such work. Check that it sees one without clrr, and that --device, if given, matches");
        }
    }
    document
}
