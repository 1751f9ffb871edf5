//! Finishing a trace once its application has ended.

use std::path::Path;

use anyhow::Result;
use clrr_format::{Process, Sealed, Trace, TraceFile, machine_token, settings};
use clrr_replay::{Census, DriverSetting};

use crate::files::folder_of;
use crate::launch;
use crate::staging::Staging;

fn is_running_here(trace_id: u64) -> impl Fn(&Process) -> bool {
    let here = machine_token(trace_id);
    move |process| process.machine == here && launch::is_running(process.pid)
}

/// A process on this machine that is still recording into the trace at `path`.
pub fn writer_of(path: &Path) -> Option<u32> {
    let trace = Trace::open(path).ok().filter(|trace| !trace.is_sealed())?;
    let is_running = is_running_here(trace.id());
    Some(trace.processes().iter().find(|it| is_running(it))?.pid)
}

/// Seals the trace, unless a process on this machine is still recording into it.
pub fn seal(file: &TraceFile) -> Result<Sealed> {
    let staging = Staging::inside(&folder_of(&file.path().canonicalize()?)?)?;
    Ok(clrr_format::seal(
        file,
        staging.path(),
        is_running_here(file.id()),
    )?)
}

/// Where the drivers of a recorded process are sought.
#[derive(Clone, Copy, PartialEq)]
pub enum Drivers {
    /// Where it found them. That runs code which the trace names, so it is for one's own run only.
    AsRecorded,
    /// Where this process would find them, and only if their variables agree.
    AsHere,
}

/// Adds the devices that the processes which ran on this machine did not open. The trace is whole
/// without them, so nothing here is an error.
pub fn describe_other_devices(file: &TraceFile, trace: &Trace, drivers: Drivers, max_size: u64) {
    let (here, own_variables) = (machine_token(file.id()), settings::steering_variables());
    let (mut census, mut surroundings) = (Census::begin(), trace.surroundings());
    if drivers == Drivers::AsHere {
        surroundings.clear();
    }
    for (position, process) in trace.processes().iter().enumerate() {
        let is_trusted = drivers == Drivers::AsRecorded || process.environment == own_variables;
        if process.machine != here || !is_trusted || launch::is_running(process.pid) {
            continue;
        }
        let Ok(outline) = trace.set_up_of(position) else {
            continue;
        };
        let setting = DriverSetting {
            surroundings: surroundings.remove(&position).unwrap_or_default(),
            environment: process.environment.clone(),
        };
        let notes = census.complete(&outline, &setting);
        if !notes.is_empty() && file.add_notes(trace, position, &notes, max_size).is_err() {
            return;
        }
    }
}
