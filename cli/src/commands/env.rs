use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::launch;
use crate::present::quote;
use crate::recording::Options;

/// Print the variables that record without the wrapper, for job scripts and IDEs
///
/// In a shell: eval "$(clrr env -o run.cltrace)". Every process that then calls OpenCL adds itself
/// to the trace. `clrr seal` compresses it afterwards.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to write
    #[arg(short, long, value_name = "TRACE", default_value = "clrr.cltrace")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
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
    let variables = [
        launch::shim_variables()?,
        arguments.options.variables(&arguments.output)?,
    ]
    .concat();
    let mut out = io::stdout().lock();
    if arguments.json {
        let object: serde_json::Map<_, _> = variables
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string_lossy().into()))
            .collect();
        writeln!(out, "{:#}", serde_json::Value::Object(object))?;
    } else {
        for (name, value) in &variables {
            writeln!(
                out,
                "export {name}={}",
                quote::shell(value.as_encoded_bytes())
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
