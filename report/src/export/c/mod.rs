//! A C program that repeats a failure, or a run with its data, and needs only an OpenCL SDK.

mod arguments;
mod body;
mod memory;
mod plan;
mod syntax;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use askama::Template;
use body::Body;
use clrr_analysis::{Analysis, RecordedDevice};
use clrr_format::api::status_name;
use opencl_sys::{CL_DEVICE_NAME, CL_MAX_SIZE_RESTRICTION_EXCEEDED};
use plan::Plan;

#[derive(Template)]
#[template(path = "reproduce.c", escape = "none")]
struct Program<'a> {
    purpose: &'a str,
    remarks: &'a [String],
    /// As a C literal.
    recorded_device: String,
    constants: &'a BTreeMap<&'static str, u64>,
    body: &'a str,
    statuses: String,
}

/// Returns what the program does and leaves out, in words.
pub fn write(trace: &Analysis, call: Option<u64>, folder: &Path) -> Result<Vec<String>> {
    let builds = &trace.builds;
    let plan = Plan::new(trace, builds, call)?;
    let body = Body::of(trace, builds, &plan, folder)?;
    let target = plan
        .calls
        .iter()
        .find(|call| Some(call.number) == plan.target);
    let purpose = match target {
        Some(call) => format!(
            "Repeats call {} of a recording, {}, and prints its status.",
            call.number, call.function
        ),
        None => {
            "Repeats a recorded run, and compares what it reads back with the recording.".into()
        }
    };
    let named = |call| RecordedDevice::named_by(&trace.outline.processes[plan.process], call);
    let latest = plan.calls.iter().rev().find_map(named);
    let device = latest.map(|it| it.device.text(CL_DEVICE_NAME));
    let program = Program {
        purpose: &purpose,
        remarks: &plan.remarks,
        recorded_device: syntax::string(device.unwrap_or_default()),
        constants: &body.constants,
        body: body.text.trim_matches('\n'),
        statuses: status_table(),
    };
    fs::write(folder.join("reproduce.c"), program.render()? + "\n")?;
    fs::write(
        folder.join("CMakeLists.txt"),
        include_str!("../../../templates/reproduce.cmake"),
    )?;
    Ok([purpose].into_iter().chain(plan.remarks).collect())
}

/// The designated initialisers of an array of names, by negated status.
fn status_table() -> String {
    let names = (0..=-CL_MAX_SIZE_RESTRICTION_EXCEEDED).map(|index| (index, status_name(-index)));
    let names = names.filter(|(_, name)| name.starts_with("CL_"));
    let entries: Vec<String> = names
        .map(|(index, name)| format!("[{index}]=\"{name}\","))
        .collect();
    let indent = " ".repeat(8);
    textwrap::fill(
        &entries.join(" "),
        textwrap::Options::new(100)
            .initial_indent(&indent)
            .subsequent_indent(&indent),
    )
}
