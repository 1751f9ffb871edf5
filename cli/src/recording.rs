//! One recording, from choosing its file to sealing it.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use clrr_analysis::Analysis;
use clrr_format::{EXTENSION, Error, Exit, Run, TraceFile, settings};
use clrr_report::record;

use crate::files::folder_of;
use crate::launch::{Application, Variables};
use crate::output::{note, notes};
use crate::sealing::{self, Drivers};

/// Less would not hold the description of the devices and a few chunks.
const SMALLEST_BOUND: ByteSize = ByteSize::mib(1);

/// What to record.
#[derive(clap::Args, Default, PartialEq)]
pub struct Options {
    /// Also store the contents of buffers, images and SVM, so that replay can compare results
    #[arg(long)]
    data: bool,
    /// Keep the trace under this size, by dropping the oldest ordinary calls [default: 1GiB; with --data, 16GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bound)]
    max_size: Option<ByteSize>,
    /// Make cached program binaries look stale, so that the application builds from source
    #[arg(long)]
    no_binaries: bool,
}

fn parse_bound(text: &str) -> Result<ByteSize, String> {
    let size: ByteSize = text
        .parse()
        .map_err(|_| "give a size such as 500MB or 2GiB")?;
    if size < SMALLEST_BOUND {
        Err("the least is 1MiB, which is 1,048,576 bytes".into())
    } else {
        Ok(size)
    }
}

impl Options {
    fn max_size(&self) -> u64 {
        let default = settings::default_max_size(self.data);
        self.max_size.map_or(default, |size| size.as_u64())
    }

    /// What tells the shim to record into `trace`. Every setting is given, so none is inherited.
    pub fn variables(&self, trace: &Path) -> Result<Variables> {
        let switch = |is_on| OsString::from(if is_on { "1" } else { "0" });
        Ok(vec![
            (settings::TRACE, std::path::absolute(trace)?.into()),
            (settings::TRACE_ID, OsString::new()),
            (settings::DATA, switch(self.data)),
            (settings::MAX_SIZE, self.max_size().to_string().into()),
            (settings::NO_BINARIES, switch(self.no_binaries)),
        ])
    }
}

/// `run.cltrace` becomes `run.TAG.cltrace`.
fn tagged(path: &Path, tag: &str) -> PathBuf {
    let tagged = path.with_extension(tag);
    tagged.with_added_extension(path.extension().unwrap_or_default())
}

/// Each rank that runs its own `clrr record` gets its own file.
fn for_this_rank(path: &Path) -> PathBuf {
    settings::rank().map_or_else(|| path.into(), |rank| tagged(path, &format!("rank{rank}")))
}

pub struct Recording {
    file: TraceFile,
    /// As the user would write it.
    name: PathBuf,
}

impl Recording {
    /// Creates the trace. `Ok(Err(_))` is a reason to run the application unrecorded.
    pub fn create(
        output: Option<&Path>,
        force: bool,
        program: &OsStr,
    ) -> Result<Result<Recording>> {
        let default = Path::new(Path::new(program).file_stem().unwrap_or_default())
            .with_added_extension(EXTENSION);
        let first = for_this_rank(output.unwrap_or(&default));
        folder_of(&first)?;
        ensure!(
            output.is_none() || !first.is_dir(),
            "{} is a folder; give -o the name of a file",
            first.display()
        );
        if force && first.is_file() {
            if let Some(pid) = sealing::writer_of(&first) {
                bail!(
                    "process {pid} is still recording into {}; wait until it ends, or choose another name",
                    first.display()
                );
            }
            std::fs::remove_file(&first)
                .with_context(|| format!("cannot replace {}", first.display()))?;
        }
        let mut name = first.clone();
        for attempt in 2_u32.. {
            match TraceFile::create(&name) {
                Ok(file) => return Ok(Ok(Recording { file, name })),
                Err(Error::Io(error))
                    if error.kind() == ErrorKind::AlreadyExists && output.is_none() =>
                {
                    name = tagged(&first, &attempt.to_string())
                }
                Err(Error::Io(error)) if error.kind() == ErrorKind::AlreadyExists => break,
                Err(error) => {
                    return Ok(Err(anyhow::Error::from(error)
                        .context(format!("cannot record to {}", name.display()))));
                }
            }
        }
        bail!(
            "{} exists; choose another name, or replace it with --force",
            name.display()
        )
    }

    /// Runs the application, seals the trace and tells the user what it holds.
    pub fn run(
        self,
        application: &Application,
        options: &Options,
        mut variables: Variables,
    ) -> Result<Exit> {
        variables.extend(options.variables(self.file.path())?);
        variables.push((settings::TRACE_ID, format!("{:x}", self.file.id()).into()));
        variables.push((settings::SUPERVISED, "1".into()));
        let exit = application
            .run(&variables)
            .inspect_err(|_| self.discard())?;
        // The application has run, so nothing from here on may change the exit status.
        if let Err(error) = self.seal_and_report(application, options, exit) {
            note(format_args!("{}: {error:#}", self.name.display()));
        }
        Ok(exit)
    }

    /// Unless another run has put its own trace there.
    fn discard(&self) {
        if self.file.read().is_ok() {
            let _ = std::fs::remove_file(self.file.path());
        }
    }

    fn seal_and_report(
        &self,
        application: &Application,
        options: &Options,
        exit: Exit,
    ) -> Result<()> {
        let command = application.words;
        let unsealed = self.file.read().context("this run has no trace")?;
        if unsealed.processes().is_empty() && unsealed.stop().is_none() {
            let why = application.why_nothing_was_recorded();
            note(format_args!(
                "{} made no OpenCL call, so there is no trace. {why}",
                command[0].display()
            ));
            self.discard();
            return Ok(());
        }
        let run = Run {
            command: command
                .iter()
                .map(|word| word.as_encoded_bytes().into())
                .collect(),
            exit,
        };
        if let Err(error) = self.file.add_run(&run) {
            self.file.mark_stopped((&error).into())?;
        }
        sealing::describe_other_devices(
            &self.file,
            &unsealed,
            Drivers::AsRecorded,
            options.max_size(),
        );
        drop(unsealed);
        let sealed = sealing::seal(&self.file);
        let trace = self.file.read()?;
        notes(&record::document(
            &Analysis::of(&trace)?,
            &self.name,
            &sealed,
        ));
        Ok(())
    }
}
