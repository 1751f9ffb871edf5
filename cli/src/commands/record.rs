use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::launch::{self, Application, Variables};
use crate::output::note;
use crate::recording::{Options, Recording};

/// Run a command, and record its OpenCL calls in a trace
///
/// The command keeps its terminal, its input and its signals, and clrr exits as it did. However it
/// ends, the trace holds every call that it made.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to write. Under mpirun or srun, each rank adds `.rankN` [default: COMMAND.cltrace]
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    /// Replace the trace if it exists
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    options: Options,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments {
        output,
        force,
        options,
        command,
    } = arguments;
    let application = Application::find(&command)?;
    launch::survive_size_limit();
    let prepared = match application.shim_variables() {
        Ok(variables) => Recording::create(output.as_deref(), force, &command[0])?
            .map(|recording| (recording, variables)),
        Err(error) => Err(error),
    };
    let exit = match prepared {
        Ok((recording, variables)) => recording.run(&application, &options, variables)?,
        // A batch job has waited for its turn, so it runs all the same.
        Err(error) => {
            note(format_args!("{error:#}. The application runs unrecorded."));
            application.run(&Variables::new())?
        }
    };
    Ok(launch::exit_as(exit))
}
