//! The `clrr` program.
//!
//! Every command exits 2 for a wrong call or an unreadable trace. `record` and `mimic` otherwise
//! exit as their command did, and `replay` as `git bisect run` expects: 0, 1 or 125.

mod causes;
mod commands;
mod drivers;
mod export;
mod files;
mod launch;
mod output;
mod persona;
mod present;
mod recording;
mod scrub;
mod summary;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Record the OpenCL calls of an application, and replay them on any driver or machine.
#[derive(Parser)]
#[command(name = "clrr", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

/// A reader such as `head` has had enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
