use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clrr_analysis::words::count;
use clrr_report::dump::listing::{self, LineForm};
use clrr_report::dump::{filter, stats};

use crate::{files, output};

/// Print the calls of a trace, one a line
///
/// A line has the call's number, its time in seconds, its thread, the call and how long it took.
/// `&` marks what the driver wrote into an argument. Lines that begin with `#` are clrr's own.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to read
    trace: PathBuf,
    /// Only this function, or those that match a pattern such as 'Enqueue*Buffer' or 'build|link'
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    name: Vec<String>,
    /// Only this thread, counted from 1 in each process
    #[arg(long, value_name = "N", value_delimiter = ',')]
    thread: Vec<u32>,
    /// Only this process, counted from 1
    #[arg(long, value_name = "N", value_delimiter = ',')]
    process: Vec<usize>,
    /// Only this MPI rank
    #[arg(long, value_name = "N", value_delimiter = ',')]
    rank: Vec<u32>,
    /// Only these calls: 57, 50-60, 50- or -60
    #[arg(long, visible_alias = "call", value_name = "FIRST-LAST", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<RangeInclusive<u64>>,
    /// Only calls that failed or never returned
    #[arg(long)]
    errors: bool,
    /// Print calls, errors and time by function, and the objects that were never released
    #[arg(long)]
    stats: bool,
    /// Print JSON: one object a line, or one document with --stats
    #[arg(long)]
    json: bool,
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let ends = ["..", "-", ":"]
        .into_iter()
        .find_map(|separator| text.split_once(separator));
    let (first, last) = ends.unwrap_or((text, text));
    let number = |text: &str, open| {
        if text.is_empty() {
            Ok(open)
        } else {
            text.parse()
        }
    };
    match (number(first, 0), number(last, u64::MAX)) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        (Ok(_), Ok(_)) => Err("the first call comes after the last"),
        _ => Err("give call numbers, as in 57, 50-60, 50- or -60"),
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let trace = files::open_trace(&arguments.trace)?;
    let wanted = filter::WantedCalls {
        name: arguments.name,
        thread: arguments.thread,
        process: arguments.process,
        rank: arguments.rank,
        range: arguments.range,
        errors: arguments.errors,
    };
    let filter = filter::Filter::new(wanted, &trace)?;
    let form = match arguments.json {
        true => LineForm::Json,
        false if output::is_coloured() => LineForm::Coloured,
        false => LineForm::Plain,
    };
    if arguments.stats {
        let stats = stats::gather(&trace, &filter)?;
        output::result(&stats, arguments.json, &stats.document())?;
    } else if !listing::write(&trace, &filter, form, &mut std::io::stdout().lock())? {
        let calls = count(trace.outline()?.calls(), "call");
        output::note(format_args!("nothing matches among the trace's {calls}"));
    }
    Ok(ExitCode::SUCCESS)
}
