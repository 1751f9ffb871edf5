mod filter;
mod listing;
mod stats;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::files;
use crate::output::note;
use crate::present::words::count;

/// Print the calls of a trace, one a line
///
/// A line has the call's number, its time in seconds, its thread, the call and how long it took.
/// `&` marks what the driver wrote into an argument. Lines that begin with `#` are clrr's own.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to read
    trace: PathBuf,
    #[command(flatten)]
    filter: filter::Flags,
    /// Print calls, errors and time by function, and the objects that were never released
    #[arg(long)]
    stats: bool,
    /// Print JSON: one object a line, or one document with --stats
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let trace = files::open_trace(&arguments.trace)?;
    let filter = filter::Filter::new(arguments.filter, &trace)?;
    if arguments.stats {
        stats::print(&trace, &filter, arguments.json)?;
    } else if !listing::print(&trace, &filter, arguments.json)? {
        let calls = count(trace.outline()?.calls(), "call");
        note(format_args!("nothing matches among the trace's {calls}"));
    }
    Ok(ExitCode::SUCCESS)
}
