//! The `clrr` program.
//!
//! Every command exits 2 for a wrong call or an unreadable trace. `record` and `mimic` otherwise
//! exit as their command did, and `replay` as `git bisect run` expects: 0, 1 or 125.

mod causes;
mod commands;
mod drivers;
mod export;
mod files;
mod interrupt;
mod launch;
mod output;
mod persona;
mod present;
mod recording;
mod scrub;
mod sealing;
mod staging;
mod summary;
mod usage;

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(unix)]
    launch::serve_if_witness();
    match usage::parse().run() {
        Ok(status) => status,
        Err(error) if error.downcast_ref().is_some_and(output::is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
