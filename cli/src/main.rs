//! The `clrr` program.
//!
//! Every command exits 2 for a wrong call or an unreadable trace. `record` and `mimic` otherwise
//! exit as their command did, and `replay` as `git bisect run` expects: 0, 1 or 125.

mod commands;
mod drivers;
mod files;
mod interrupt;
mod launch;
mod output;
mod page;
mod recording;
mod sealing;
mod staging;
mod terminal;
mod usage;

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(unix)]
    launch::serve_if_witness();
    clrr_investigate::serve_if_worker();
    match usage::parse().run() {
        Ok(status) => status,
        Err(error) if error.downcast_ref().is_some_and(output::is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
