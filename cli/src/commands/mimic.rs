use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clrr_analysis::persona;
use clrr_analysis::words::{self, count};
use clrr_format::persona::{EVENTS_FILE, PERSONA_FILE};
use clrr_format::{codec, settings};
use clrr_investigate::{Drivers, Silent};
use clrr_report::mimic;

use crate::files;
use crate::launch::{self, Application};
use crate::output::{note, notes};
use crate::recording::{Options, Recording};

/// Run a command so that it sees the platforms and devices of a trace
///
/// Queries get the recorded answers and errors. A build with the recorded sources and options gets
/// the recorded result and log. Any other build, and all execution, goes to a local driver. clrr
/// exits as the command did.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace of the machine to show
    trace: PathBuf,
    /// The local device that does the work: its index in `clrr devices`, or part of its name [default: the first]
    #[arg(long, value_name = "TEXT|INDEX")]
    device: Option<String>,
    /// The process of the trace whose machine to show, from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    process: Option<u32>,
    /// Record the run too, into this trace
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    /// Replace that trace if it exists
    #[arg(short, long, requires = "output")]
    force: bool,
    #[command(flatten, next_help_heading = "Recording")]
    options: Options,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, help_heading = None, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    ensure!(
        arguments.output.is_some() || arguments.options == Options::default(),
        "--data, --max-size and --no-binaries are for a recording; name one with -o TRACE"
    );
    let application = Application::find(&arguments.command)?;
    let trace = files::open_trace(&arguments.trace)?;
    let process = arguments.process.map(|number| number as usize - 1);
    let device = arguments
        .device
        .map(|text| Drivers::default().name_for_mimic(text, &Silent))
        .transpose()?;
    let persona = persona::of(&trace, process, device.unwrap_or_default())?.with_context(|| {
        format!(
            "there is no process {}: the trace has {}, which `clrr show --json` lists",
            arguments.process.unwrap_or(1),
            count(trace.processes().len(), "process")
        )
    })?;
    if !persona.partly_described.is_empty() {
        note(format_args!(
            "of {}, the trace has only what the application itself saw; a recording of clinfo has the rest",
            words::list(&persona.partly_described, 4)
        ));
    }

    let folder = tempfile::TempDir::with_prefix("clrr-mimic-")?;
    fs::write(folder.path().join(PERSONA_FILE), codec::encode(&persona))?;
    fs::write(folder.path().join(EVENTS_FILE), "")?;
    let mut variables = application.shim_variables()?;
    variables.push((settings::MIMIC, folder.path().into()));
    let exit = match &arguments.output {
        Some(output) => Recording::create(Some(output), arguments.force, &arguments.command[0])??
            .run(&application, &arguments.options, variables)?,
        None => application.run(&variables)?,
    };
    let events = fs::read(folder.path().join(EVENTS_FILE))?;
    notes(&mimic::document(&persona, &arguments.trace, &events));
    // Dying by the command's signal runs no destructor.
    drop(folder);
    Ok(launch::exit_as(exit))
}
