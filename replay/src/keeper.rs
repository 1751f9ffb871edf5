//! The process that stands between the caller and a worker, on the driver's machine.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use bstr::ByteVec;
use clrr_format::Exit;
use clrr_source::Ending;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::driver::installed_drivers;
use crate::plan::Death;
use crate::progress::{DriverOutput, Whereabouts};
use crate::protocol::{self, GREETING, Order, Response, Setup, Startup};
use crate::{Result, launch};

const TICK: Duration = Duration::from_millis(50);
/// How long a driver may take to load. A short `--timeout` is about the trace's calls.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a worker that has stopped talking may take to end.
const LAST_WORDS: Duration = Duration::from_secs(2);
const TRACE_COPY: &str = "trace";

/// `None` is the end of a stream.
enum Heard {
    Caller(Option<Order>),
    /// With the number of the worker, as one that was replaced may still be heard.
    Worker(u64, Option<Response>),
}

struct Running {
    child: Child,
    input: ChildStdin,
}

impl Drop for Running {
    fn drop(&mut self) {
        launch::stop(&mut self.child);
    }
}

/// The work that the caller waits for.
struct Watch {
    timeout: Duration,
    position: Whereabouts,
    since: Instant,
}

struct Keeper<'a> {
    scratch: &'a Path,
    events: SyncSender<Heard>,
    worker: Option<Running>,
    workers_started: u64,
    watch: Option<Watch>,
}

/// Serves the caller on standard input and output until that ends. This is `clrr worker`.
pub fn keep() -> Result<()> {
    writeln!(io::stdout(), "{GREETING}")?;
    let scratch = launch::new_scratch().map_err(|cause| {
        let folder = std::env::temp_dir();
        let why = format!("cannot write to {}: {cause}; set TMPDIR", folder.display());
        io::Error::other(why)
    })?;
    let (events, inbox) = mpsc::sync_channel(4);
    listen(io::stdin(), events.clone(), Heard::Caller);
    let mut keeper = Keeper {
        scratch: scratch.path(),
        events,
        worker: None,
        workers_started: 0,
        watch: None,
    };
    loop {
        match inbox.recv_timeout(TICK) {
            Ok(Heard::Caller(None)) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Ok(Heard::Caller(Some(request))) => keeper.serve(request)?,
            Ok(Heard::Worker(number, _)) if number != keeper.workers_started => {}
            Ok(Heard::Worker(_, Some(reply))) => keeper.pass_on(&reply)?,
            Ok(Heard::Worker(_, None)) => keeper.bury()?,
            Err(RecvTimeoutError::Timeout) => keeper.check()?,
        }
    }
}

fn listen<T: DeserializeOwned>(
    input: impl Read + Send + 'static,
    events: SyncSender<Heard>,
    event: impl Fn(Option<T>) -> Heard + Send + 'static,
) {
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Ok(message) = protocol::receive(&mut input) {
            let _ = events.send(event(Some(message)));
        }
        let _ = events.send(event(None));
    });
}

impl Keeper<'_> {
    fn serve(&mut self, request: Order) -> io::Result<()> {
        match request {
            Order::Installed => tell_caller(&Response::Drivers(installed_drivers())),
            Order::TracePiece(piece) => File::options()
                .create(true)
                .append(true)
                .open(self.scratch.join(TRACE_COPY))?
                .write_all(&piece),
            Order::Start(start) => self.start(start),
            Order::Work { work, timeout } => self.hand_over(&work, timeout),
        }
    }

    fn start(&mut self, mut start: Startup) -> io::Result<()> {
        self.worker = None;
        Whereabouts::reset(self.scratch)?;
        let mut child = launch::worker_command(self.scratch, &start)?
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(DriverOutput::of(self.scratch).open_for_worker()?)
            .spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("piped");
        self.worker = Some(Running { child, input });
        self.workers_started += 1;
        let number = self.workers_started;
        listen(output, self.events.clone(), move |reply| {
            Heard::Worker(number, reply)
        });
        let bytes = |path: &Path| Vec::from_path_lossy(path).into_owned().into();
        let copy = self.scratch.join(TRACE_COPY);
        start.trace = start.trace.or(copy.exists().then(|| bytes(&copy)));
        let scratch = bytes(self.scratch);
        self.hand_over(&Setup { start, scratch }, START_TIMEOUT)
    }

    fn hand_over(&mut self, message: &impl Serialize, timeout: Duration) -> io::Result<()> {
        let Some(worker) = &mut self.worker else {
            return tell_caller(&Response::Unable("no driver is loaded".into()));
        };
        let is_sent = protocol::send(&mut worker.input, message).is_ok();
        self.watch = Some(Watch {
            timeout,
            position: Whereabouts::default(),
            since: Instant::now(),
        });
        if is_sent { Ok(()) } else { self.bury() }
    }

    fn pass_on(&mut self, reply: &Response) -> io::Result<()> {
        if self.watch.is_none() {
            return Ok(());
        }
        self.watch.take_if(|_| reply.is_last());
        tell_caller(reply)
    }

    fn check(&mut self) -> io::Result<()> {
        let (Some(watch), Some(worker)) = (&mut self.watch, &mut self.worker) else {
            return Ok(());
        };
        DriverOutput::of(self.scratch).bound()?;
        let position = Whereabouts::read(self.scratch)?;
        if position != watch.position {
            (watch.position, watch.since) = (position, Instant::now());
            return tell_caller(&Response::Progress(position.call));
        }
        // A process that the driver started can hold the pipe open past the worker's death.
        if let Some(status) = worker.child.try_wait()? {
            return self.report(ending_of(status));
        }
        let limit = watch
            .timeout
            .min(position.patience.unwrap_or(Duration::MAX));
        match watch.since.elapsed() > limit {
            true => self.report(Ending::Hang),
            false => Ok(()),
        }
    }

    /// A worker that dies while idle stays, so that the next request hears of it.
    fn bury(&mut self) -> io::Result<()> {
        let (Some(_), Some(worker)) = (&self.watch, &mut self.worker) else {
            return Ok(());
        };
        let silent_since = Instant::now();
        while worker.child.try_wait()?.is_none() && silent_since.elapsed() < LAST_WORDS {
            thread::sleep(Duration::from_millis(1));
        }
        let status = worker.child.try_wait()?;
        self.report(status.map_or(Ending::Hang, ending_of))
    }

    fn report(&mut self, ending: Ending) -> io::Result<()> {
        (self.worker, self.watch) = (None, None);
        if matches!(ending, Ending::Signal(signal) if clrr_analysis::is_sent(signal)) {
            return Err(io::Error::other("the worker was stopped from outside"));
        }
        tell_caller(&Response::Died(Death {
            ending,
            call: Whereabouts::read(self.scratch)?.call,
            stderr: DriverOutput::of(self.scratch).read()?,
        }))
    }
}

fn tell_caller(reply: &Response) -> io::Result<()> {
    protocol::send(&mut io::stdout().lock(), reply)
}

fn ending_of(status: ExitStatus) -> Ending {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ending::Signal(signal);
    }
    match Exit::Code(status.code().unwrap_or(-1)).as_on_unix() {
        Exit::Code(code) => Ending::Exit(code),
        Exit::Signal(signal) => Ending::Signal(signal),
    }
}
