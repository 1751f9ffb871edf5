use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clrr_analysis::{Analysis, quote};
use clrr_report::document::Document;
use clrr_report::render::markdown;
use clrr_report::{export, summary};

use crate::files::{Draft, open_trace};
use crate::output::{self, note};
use crate::terminal::progress;

/// Write a trace in a form that needs no clrr
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to export
    trace: PathBuf,
    /// What to write
    #[arg(long = "as", value_name = "FORM")]
    form: Form,
    /// The folder or file to write. Without it, or with -, a file goes to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// For files and c: this call, in place of every build or the first failure
    #[arg(long, value_name = "N")]
    call: Option<u64>,
    /// Write over OUT. In a folder, only entries with the same names are replaced
    #[arg(short, long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// A folder for each build, with kernel.cl, options and the headers
    Files,
    /// A C program that repeats the failure, or a run that was recorded with --data
    C,
    /// A bug report, ready to paste
    Markdown,
    /// One page with the report, the sources, the devices and the calls
    Html,
    /// A timeline for ui.perfetto.dev
    Perfetto,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (path, call) = (&arguments.trace, arguments.call);
    let trace = open_trace(path)?;
    let trace = Analysis::of(&trace)?;
    // The reports say so themselves.
    if ![Form::Markdown, Form::Html].contains(&arguments.form) {
        for missing in summary::for_others(&trace, path)?.missing() {
            note(format_args!("not recorded: {missing}"));
        }
    }
    let written = match arguments.form {
        Form::Files => {
            arguments.write_folder(|folder| export::files::write(&trace, call, folder, note))
        }
        Form::C => arguments.write_folder(|folder| export::c::write(&trace, call, folder)),
        Form::Markdown => arguments.write_file(|out| {
            let report = summary::document(&summary::for_others(&trace, path)?);
            Ok(out.write_all(markdown::render(&report).as_bytes())?)
        }),
        Form::Html => arguments.write_file(|out| export::html::write(&trace, path, None, out)),
        Form::Perfetto => arguments.write_file(|out| {
            let _spinner = progress("exporting", None);
            export::perfetto::write(&trace, out)
        }),
    };
    written.with_context(|| format!("cannot export {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn output(&self) -> Option<&Path> {
        self.output
            .as_deref()
            .filter(|path| *path != Path::new("-"))
    }

    fn write_folder(&self, write: impl FnOnce(&Path) -> Result<Vec<String>>) -> Result<()> {
        let folder = self
            .output()
            .context("this form is a folder; name one with -o DIR")?;
        let draft = Draft::folder(folder, self.force)?;
        let lines = write(&draft.path())?;
        draft.finish()?;
        let name = quote::path(folder);
        let next = match self.form {
            Form::C => format!(
                "Run it: cd {name} && cmake -B build && cmake --build build && build/reproduce"
            ),
            _ => format!(
                "Try an edit: clrr replay {} --sources {name}",
                quote::path(&self.trace)
            ),
        };
        let mut document = Document::default();
        let out = document.plain_panel("Exported");
        out.line(format!("Wrote {name}:")).lines(lines);
        out.line(next);
        Ok(output::print(&document)?)
    }

    fn write_file(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        ensure!(self.call.is_none(), "--call goes with --as files or --as c");
        let Some(path) = self.output() else {
            if self.form != Form::Markdown && io::stdout().is_terminal() {
                bail!("this form is not for a terminal; name a file with -o FILE");
            }
            let mut out = BufWriter::new(io::stdout().lock());
            write(&mut out)?;
            return Ok(out.flush()?);
        };
        Draft::beside_trace(path, self.force, &self.trace)?.write(write)?;
        note(format_args!("wrote {}", path.display()));
        Ok(())
    }
}
