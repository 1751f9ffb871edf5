//! A machine that workers run on, and the line to a keeper there.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use bstr::ByteSlice;

use crate::protocol::{GREETING, GREETING_START};
use crate::{Error, Result, launch};

/// How much a launcher may print before the keeper's greeting.
const CHATTER: u64 = 1 << 20;
/// How much of the end of a launcher's errors is shown.
const LAST_ERRORS: i64 = 2 << 10;
/// How long a keeper may take to clear up.
const LAST_MOMENTS: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The words of a command that runs another there. None are needed for this machine.
    launcher: Vec<String>,
    /// Whether its workers run unconfined.
    pub is_trusting: bool,
    /// A line that is open and idle. A new one may cost a login, or a wait in a queue.
    spare: Arc<Mutex<Option<Line>>>,
}

impl PartialEq for Host {
    fn eq(&self, other: &Host) -> bool {
        self.launcher == other.launcher
    }
}

impl Host {
    pub fn local() -> Host {
        Host::default()
    }

    /// The machine that a command such as `ssh gpu-box` leads to. `local` is this one.
    pub fn via(launcher: &str) -> Result<Host> {
        match shlex::split(launcher) {
            Some(words) if words == ["local"] => Ok(Host::local()),
            Some(launcher) if !launcher.is_empty() => Ok(Host {
                launcher,
                ..Host::default()
            }),
            _ => Err(Error::Unable(
                "give a command with its quotes closed, such as 'ssh gpu-box'".into(),
            )),
        }
    }

    pub fn is_local(&self) -> bool {
        self.launcher.is_empty()
    }

    /// The command that leads there, unless it is this machine.
    pub fn launcher(&self) -> Option<String> {
        (!self.is_local()).then(|| self.launcher.join(" "))
    }

    fn keeper_command(&self) -> io::Result<Command> {
        let Some((program, words)) = self.launcher.split_first() else {
            let mut command = Command::new(env::current_exe()?);
            launch::separate(command.arg("worker"));
            return Ok(command);
        };
        let is_clrr = |word: &String| word.trim_end_matches(".exe").ends_with("/clrr");
        let names_clrr = self.launcher.last().is_some_and(is_clrr);
        let mut command = Command::new(program);
        command.args(words).args((!names_clrr).then_some("clrr"));
        ignore_interrupts(command.arg("worker"));
        Ok(command)
    }

    pub(crate) fn line(&self) -> Result<Line> {
        let spare = self.spare.lock().ok().and_then(|mut spare| spare.take());
        spare.map_or_else(|| Line::open(self), Ok)
    }

    pub(crate) fn keep_spare(&self, line: Line) {
        if let Ok(mut spare) = self.spare.lock() {
            *spare = Some(line);
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.launcher() {
            Some(launcher) => write!(out, "'{launcher}'"),
            None => out.write_str("this machine"),
        }
    }
}

/// A launcher keeps the terminal, to ask for a password, and leaves Ctrl-C to the caller.
fn ignore_interrupts(command: &mut Command) {
    #[cfg(unix)]
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::signal(libc::SIGINT, libc::SIG_IGN);
            Ok(())
        });
    }
    #[cfg(windows)]
    launch::separate(command);
}

/// The standard streams of a keeper, or of the launcher that stands for it.
#[derive(Debug)]
pub(crate) struct Line {
    process: Child,
    pub input: Option<ChildStdin>,
    pub output: Option<BufReader<ChildStdout>>,
    errors: File,
}

impl Line {
    fn open(host: &Host) -> Result<Line> {
        let start = || {
            let errors = tempfile::tempfile()?;
            let mut command = host.keeper_command()?;
            let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
            Ok((piped.stderr(errors.try_clone()?).spawn()?, errors))
        };
        let (mut process, errors) = start().map_err(|cause| Error::Start {
            host: host.to_string(),
            cause,
        })?;
        let mut line = Line {
            input: process.stdin.take(),
            output: process.stdout.take().map(BufReader::new),
            process,
            errors,
        };
        match line.greeting() {
            Some(greeting) if greeting == GREETING => Ok(line),
            Some(greeting) if greeting.trim_end() == GREETING => Err(Error::Unreachable {
                host: host.to_string(),
                why: ": it gives clrr a terminal, which garbles data. Leave out -t or --pty".into(),
            }),
            Some(theirs) => Err(Error::Version {
                host: host.to_string(),
                theirs,
                ours: GREETING.into(),
            }),
            None => Err(line.why_silent(host)),
        }
    }

    /// A login may print anything first, and need not end its last line.
    fn greeting(&mut self) -> Option<String> {
        let lines = self.output.as_mut()?.take(CHATTER).split(b'\n');
        lines.map_while(io::Result::ok).find_map(|line| {
            let greeting = &line[line.rfind(GREETING_START)?..];
            let has_version = greeting.get(GREETING_START.len())?.is_ascii_digit();
            has_version.then(|| greeting.to_str_lossy().into())
        })
    }

    fn why_silent(&mut self, host: &Host) -> Error {
        const NO_SUCH_COMMAND: i32 = 127;
        let (status, mut why) = (self.close(), self.last_words());
        let misses_clrr = |line: &str| {
            let signs = ["not found", "No such file", "not recognized"];
            line.contains("clrr") && signs.iter().any(|sign| line.contains(sign))
        };
        if status == Some(NO_SUCH_COMMAND) || why.lines().any(misses_clrr) {
            why += concat!(
                "\nInstall clrr ",
                env!("CARGO_PKG_VERSION"),
                " there. If it is installed outside the PATH that commands get there, end --via \
                with its path, as in --via 'ssh gpu-box .cargo/bin/clrr'"
            );
        }
        Error::Unreachable {
            host: host.to_string(),
            why,
        }
    }

    /// The keeper sees its input end, stops its worker and removes its scratch folder.
    fn close(&mut self) -> Option<i32> {
        (self.input, self.output) = (None, None);
        let (closed, mut pause) = (Instant::now(), Duration::from_micros(200));
        while matches!(self.process.try_wait(), Ok(None)) && closed.elapsed() < LAST_MOMENTS {
            thread::sleep(pause);
            pause += pause / 8;
        }
        let _ = self.process.kill();
        self.process.wait().ok()?.code()
    }

    /// Closes the line, and returns the end of its errors after a colon, or nothing.
    pub fn last_words(&mut self) -> String {
        self.close();
        let mut said = Vec::new();
        let near_end = self.errors.seek(io::SeekFrom::End(-LAST_ERRORS));
        let _ = near_end.map(drop).or_else(|_| self.errors.rewind());
        let _ = self.errors.read_to_end(&mut said);
        match said.trim_ascii() {
            [] => String::new(),
            said => format!(": {}", said.as_bstr()),
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.close();
    }
}
