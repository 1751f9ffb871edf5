use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::files::folder_of;
use crate::launch::{self, Shell};
use crate::output::{note, print_json};
use crate::recording::Options;

/// Print the variables that record without the wrapper, for job scripts and IDEs
///
/// In a shell: eval "$(clrr env -o run.cltrace)"
///
/// In PowerShell: clrr env -o run.cltrace | Invoke-Expression
///
/// Every process that then calls OpenCL adds itself to the trace. `clrr seal` compresses it afterwards.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to write
    #[arg(short, long, value_name = "TRACE", default_value = "clrr.cltrace")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
    /// The shell to write for
    #[arg(long, value_enum, default_value_t)]
    shell: Shell,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let name = arguments.output.display();
    ensure!(
        !arguments.output.exists(),
        "{name} exists, and a new run would be added to it; choose another name with -o, or remove it"
    );
    folder_of(&arguments.output)?;
    let variables = [
        launch::shim_variables()?,
        arguments.options.variables(&arguments.output)?,
    ]
    .concat();
    if arguments.json {
        let pairs = variables
            .iter()
            .map(|(name, it)| (name, it.to_string_lossy()));
        print_json(&BTreeMap::from_iter(pairs))?;
    } else {
        for (name, value) in &variables {
            writeln!(io::stdout(), "{}", arguments.shell.assignment(name, value))?;
        }
    }
    if cfg!(windows) {
        note(
            "these variables reach only an OpenCL.dll that has layers, in a program that is not elevated; `clrr record` reaches the others too",
        );
    }
    Ok(ExitCode::SUCCESS)
}
