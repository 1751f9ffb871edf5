use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap_mangen::Man;

use crate::usage::{self, FIRST_STEPS};

/// Print the manual page, with every command
///
/// To read it: clrr man | man -l -
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    let mut clrr = usage::definition().disable_help_subcommand(true);
    clrr.build();
    let mut out = io::stdout().lock();
    let page = Man::new(clrr.clone());
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    page.render_synopsis_section(&mut out)?;
    page.render_description_section(&mut out)?;
    writeln!(out, ".SH EXAMPLES\n.nf\n{FIRST_STEPS}\n.fi")?;
    for command in clrr
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
    {
        let (page, mut sections) = (Man::new(command.clone()), Vec::new());
        page.render_synopsis_section(&mut sections)?;
        page.render_description_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        writeln!(out, ".SH \"CLRR {}\"", command.get_name().to_uppercase())?;
        write!(
            out,
            "{}",
            String::from_utf8(sections)?.replace("\n.SH ", "\n.SS ")
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
