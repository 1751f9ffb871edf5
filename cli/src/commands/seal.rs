use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clrr_analysis::words::size;
use clrr_format::{Sealed, TraceFile};

use crate::files;
use crate::output::note;
use crate::sealing::{self, Drivers};

/// Compress and index a trace that `clrr env` or a killed `clrr record` left
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace, which is changed in place
    trace: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let trace = files::open_trace(&arguments.trace)?;
    let name = arguments.trace.display();
    let sealed = TraceFile::join(&arguments.trace)
        .map_err(Into::into)
        .and_then(|file| {
            if !trace.is_sealed() {
                sealing::describe_other_devices(&file, &trace, Drivers::AsHere, u64::MAX);
            }
            drop(trace);
            sealing::seal(&file)
        });
    match sealed.with_context(|| format!("cannot seal {name}"))? {
        Sealed::Done => {
            let bytes = size(arguments.trace.metadata()?.len());
            note(format_args!("sealed {name} ({bytes})"));
            Ok(ExitCode::SUCCESS)
        }
        Sealed::StillWritten { pid } => {
            bail!("process {pid} is still recording into {name}; wait until it ends")
        }
    }
}
