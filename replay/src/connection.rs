//! The caller's end of a keeper.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::Duration;

use bstr::{BString, ByteSlice, ByteVec};
use clrr_format::Description;

use crate::protocol::{self, GREETING, GREETING_START, Reply, Request, Start, Work};
use crate::{Driver, Error, Host, Result, Target};

const TRACE_PIECE: u64 = 4 << 20;
/// How much a launcher may print before the keeper's greeting, and how much of its errors is shown.
const CHATTER: u64 = 64 << 10;

pub struct Connection {
    host: Host,
    keeper: Child,
    input: Option<ChildStdin>,
    output: Option<BufReader<ChildStdout>>,
    errors: File,
    /// The path of the shared trace, if the keeper can open it.
    trace: Option<BString>,
}

impl Connection {
    pub fn open(host: &Host) -> Result<Connection> {
        let start = || {
            let errors = tempfile::tempfile()?;
            let mut command = host.keeper_command()?;
            let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
            Ok((piped.stderr(errors.try_clone()?).spawn()?, errors))
        };
        let (mut keeper, errors) = start().map_err(|cause| Error::Start {
            host: host.to_string(),
            cause,
        })?;
        let mut connection = Connection {
            host: host.clone(),
            input: keeper.stdin.take(),
            output: keeper.stdout.take().map(BufReader::new),
            keeper,
            errors,
            trace: None,
        };
        connection.check_greeting()?;
        Ok(connection)
    }

    fn check_greeting(&mut self) -> Result<()> {
        let greeting = self.output.as_mut().and_then(|output| {
            let mut lines = output.take(CHATTER).split(b'\n').map_while(io::Result::ok);
            lines.find(|line| line.starts_with_str(GREETING_START))
        });
        match greeting {
            Some(line) if line == GREETING.as_bytes() => Ok(()),
            Some(line) => Err(Error::Version {
                host: self.host.to_string(),
                theirs: line.to_str_lossy().into(),
                ours: GREETING.into(),
            }),
            None => Err(self.lost()),
        }
    }

    /// Closing its input makes the keeper stop its worker and remove its scratch folder.
    fn close(&mut self) {
        (self.input, self.output) = (None, None);
        let _ = self.keeper.wait();
    }

    pub fn lost(&mut self) -> Error {
        self.close();
        let mut said = Vec::new();
        let _ = self.errors.rewind();
        let _ = (&self.errors).take(CHATTER).read_to_end(&mut said);
        Error::Lost {
            host: self.host.to_string(),
            said: match said.trim_ascii() {
                [] => String::new(),
                said => format!(": {}", said.as_bstr()),
            },
        }
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        let sent = self.input.as_mut().map(|to| protocol::send(to, request));
        match sent {
            Some(Ok(())) => Ok(()),
            Some(Err(error)) if error.kind() == io::ErrorKind::InvalidInput => Err(error.into()),
            _ => Err(self.lost()),
        }
    }

    pub fn receive(&mut self) -> Result<Reply> {
        match self.output.as_mut().map(protocol::receive) {
            Some(Ok(Reply::Refused(why))) => Err(Error::Refused(why)),
            Some(Ok(reply)) => Ok(reply),
            _ => Err(self.lost()),
        }
    }

    /// The reply that ends the current request.
    pub fn last_reply(&mut self) -> Result<Reply> {
        loop {
            let reply = self.receive()?;
            if reply.is_last() {
                return Ok(reply);
            }
        }
    }

    pub fn installed(&mut self) -> Result<Vec<Driver>> {
        self.send(&Request::Installed)?;
        match self.last_reply()? {
            Reply::Drivers(drivers) => Ok(drivers),
            _ => Err(self.lost()),
        }
    }

    /// Gives the trace to each worker that is started from now on.
    pub fn share_trace(&mut self, path: &Path) -> Result<()> {
        if self.host.shares_files() {
            let path = std::path::absolute(path)?;
            self.trace = Some(Vec::from_path_lossy(&path).into_owned().into());
            return Ok(());
        }
        let file = File::open(path)?;
        loop {
            let mut piece = Vec::new();
            if (&file).take(TRACE_PIECE).read_to_end(&mut piece)? == 0 {
                return Ok(());
            }
            self.send(&Request::TracePiece(piece.into()))?;
        }
    }

    /// Starts a fresh worker, and returns its driver's devices, each after its platform.
    pub fn load(
        &mut self,
        driver: &Driver,
        device: usize,
        environment: &[(BString, BString)],
    ) -> Result<Vec<(Description, Description)>> {
        self.send(&Request::Start(Start {
            driver: driver.clone(),
            device,
            environment: environment.into(),
            trace: self.trace.clone(),
        }))?;
        match self.last_reply()? {
            Reply::Devices(devices) => Ok(devices),
            Reply::Died(death) => Err(Error::Refused(format!(
                "{driver} did not start: {}\n{}",
                death.ending,
                death.stderr.trim_ascii().as_bstr()
            ))),
            _ => Err(self.lost()),
        }
    }

    pub fn start(&mut self, target: &Target, environment: &[(BString, BString)]) -> Result<()> {
        match self
            .load(&target.driver, target.position, environment)?
            .len()
            > target.position
        {
            true => Ok(()),
            false => Err(Error::Refused(format!("{target} is no longer there"))),
        }
    }

    pub fn ask(&mut self, work: Work, timeout: Duration) -> Result<()> {
        self.send(&Request::Work { work, timeout })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}
