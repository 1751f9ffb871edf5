use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clrr_analysis::Analysis;
use clrr_analysis::summary::Summary;
use clrr_report::summary;

use crate::{files, output};

/// Say on one screen what ran, what failed, the likely cause and what to try next
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to read
    trace: PathBuf,
    /// Print everything, with every build and full logs, as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let path = &arguments.trace;
    let trace = files::open_trace(path)?;
    let summary = Summary::of(&Analysis::of(&trace)?, path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    output::result(&summary, arguments.json, &summary::document(&summary))?;
    Ok(ExitCode::SUCCESS)
}
