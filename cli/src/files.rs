//! The files that the user names on the command line.

use std::path::Path;

use anyhow::{Context, Result};
use clrr_format::Trace;

use crate::output::note;

/// How many damaged places are named one by one.
const NAMED_DAMAGE: usize = 5;

/// Opens a trace, and tells the user of whatever keeps it from being whole.
pub fn open_trace(path: &Path) -> Result<Trace> {
    let name = path.display();
    let trace = Trace::open(path).with_context(|| format!("cannot read {name}"))?;
    let damage = trace.damage();
    for damage in damage.iter().take(NAMED_DAMAGE) {
        note(format_args!("{name}: {damage}"));
    }
    if damage.len() > NAMED_DAMAGE {
        note(format_args!(
            "{name}: {} more places are damaged",
            damage.len() - NAMED_DAMAGE
        ));
    }
    if let Some(stop) = trace.stop() {
        note(format_args!("{name}: the recording ended early, as {stop}"));
    }
    Ok(trace)
}
