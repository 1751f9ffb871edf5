//! The calls that the page lists.

use anyhow::Result;
use clrr_analysis::calls::Calls;
use clrr_analysis::words::{count, duration, grouped, shorten};
use clrr_format::api::Class;
use clrr_format::{Entry, Trace};
use serde::Serialize;

/// So many calls from each end of a trace, and so many builds and failures between.
const FROM_EACH_END: u64 = 20_000;
const BETWEEN: usize = 10_000;
const LONGEST_LINE: usize = 1000;

/// The number (0 for a remark), process and thread, duration, line, and whether it failed.
#[derive(Serialize)]
struct CallRow(u64, String, String, String, u8);

#[derive(Serialize)]
#[serde(transparent)]
pub struct CallList {
    rows: Vec<CallRow>,
    /// Says which calls are left out, if any are.
    #[serde(skip)]
    pub cap: Option<String>,
}

impl CallList {
    pub fn of(trace: &Trace) -> Result<CallList> {
        let total = trace.outline()?.calls();
        let remark = |text| CallRow(0, String::new(), String::new(), text, 0);
        let (mut rows, mut listed, mut latest) = (Vec::new(), 0, 0);
        let mut room = BETWEEN;
        for (position, process) in trace.processes().iter().enumerate() {
            let calls = Calls::of(trace, position);
            let prefix = (trace.processes().len() > 1).then(|| format!("p{} ", position + 1));
            let prefix = prefix.unwrap_or_default();
            let mut entries = trace.entries_of(position)?;
            while let Some(entry) = entries.next_entry()? {
                match entry {
                    Entry::Call(call) => {
                        let is_at_an_end = call.number <= FROM_EACH_END
                            || total.wrapping_sub(call.number) < FROM_EACH_END;
                        let is_notable = !call.succeeded() || call.function.class() == Class::Build;
                        if !is_at_an_end && (room == 0 || !is_notable) {
                            continue;
                        }
                        room -= usize::from(!is_at_an_end);
                        if call.number > latest + 1 {
                            let skipped = count(call.number - latest - 1, "call");
                            rows.push(remark(format!("{skipped} not on this page")));
                        }
                        (listed, latest) = (listed + 1, call.number);
                        let took = call.status.map(|_| process.nanoseconds(call.duration));
                        let took = took.map(duration).unwrap_or_default();
                        let line = shorten(&calls.line(call), LONGEST_LINE);
                        let thread = format!("{prefix}t{}", call.thread);
                        let failed = u8::from(!call.succeeded());
                        rows.push(CallRow(call.number, thread, took, line, failed));
                    }
                    Entry::Gap(_) if room > 0 => {
                        room -= 1;
                        rows.push(remark("calls are missing from the trace here".into()));
                    }
                    _ => {}
                }
            }
        }
        let cap = (listed < total).then(|| {
            format!(
                "This page lists {} of {}: the first and the last {}, and up to {} builds and errors between. clrr dump prints them all.",
                grouped(listed), count(total, "call"), grouped(FROM_EACH_END), grouped(BETWEEN as u64)
            )
        });
        Ok(CallList { rows, cap })
    }
}
