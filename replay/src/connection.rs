//! The caller's end of a keeper.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use bstr::{BString, ByteSlice, ByteVec};

use crate::confine::TRUST_HINT;
use crate::host::Line;
use crate::protocol::{self, Loaded, Order, Response, Rights, Startup, Work};
use crate::{DeviceName, Driver, Error, Host, Result, Target};

const TRACE_PIECE: u64 = 4 << 20;

pub struct Connection {
    host: Host,
    line: Line,
    /// The path of the shared trace, if the keeper can open it.
    trace: Option<BString>,
}

impl Connection {
    pub fn open(host: &Host) -> Result<Connection> {
        Ok(Connection {
            host: host.clone(),
            line: host.line()?,
            trace: None,
        })
    }

    /// Leaves the keeper, which must be idle and hold no trace, for the next connection.
    pub fn keep_for_reuse(self) {
        self.host.keep_spare(self.line);
    }

    pub fn lost(&mut self) -> Error {
        Error::Lost {
            host: self.host.to_string(),
            said: self.line.last_words(),
        }
    }

    fn send(&mut self, request: &Order) -> Result<()> {
        let input = self.line.input.as_mut();
        match input.map(|to| protocol::send(to, request)) {
            Some(Ok(())) => Ok(()),
            Some(Err(error)) if error.kind() == io::ErrorKind::InvalidInput => Err(error.into()),
            _ => Err(self.lost()),
        }
    }

    pub fn receive(&mut self) -> Result<Response> {
        match self.line.output.as_mut().map(protocol::receive) {
            Some(Ok(Response::DriverError(why))) => Err(Error::Driver(why)),
            Some(Ok(Response::ConfinementError(why))) => Err(Error::Confinement(why)),
            Some(Ok(Response::Unable(why))) => Err(Error::Unable(why)),
            Some(Ok(reply)) => Ok(reply),
            _ => Err(self.lost()),
        }
    }

    /// The reply that ends the current request.
    pub fn last_reply(&mut self) -> Result<Response> {
        loop {
            let reply = self.receive()?;
            if reply.is_last() {
                return Ok(reply);
            }
        }
    }

    pub fn installed(&mut self) -> Result<Vec<Driver>> {
        self.send(&Order::Installed)?;
        match self.last_reply()? {
            Response::Drivers(drivers) => Ok(drivers),
            _ => Err(self.lost()),
        }
    }

    /// Gives the trace to each worker that is started from now on.
    pub fn share_trace(&mut self, path: &Path) -> Result<()> {
        if self.host.is_local() {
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
            self.send(&Order::TracePiece(piece.into()))?;
        }
    }

    /// Starts a fresh worker.
    pub fn load(
        &mut self,
        driver: &Driver,
        device: usize,
        environment: &[(BString, BString)],
        rights: Rights,
    ) -> Result<Loaded> {
        self.send(&Order::Start(Startup {
            driver: driver.clone(),
            device,
            environment: environment.into(),
            trace: self.trace.clone(),
            rights,
        }))?;
        match self.last_reply()? {
            Response::Devices(loaded) => Ok(loaded),
            Response::Died(death) => Err(Error::Driver(format!(
                "{driver} did not start: {}\n{}",
                death.ending,
                death.stderr.trim_ascii().as_bstr()
            ))),
            _ => Err(self.lost()),
        }
    }

    pub fn start(&mut self, target: &Target, environment: &[(BString, BString)]) -> Result<()> {
        let is_trusted = target.host.is_trusting;
        let rights = match is_trusted {
            true => Rights::Full,
            false => Rights::Confined(target.libraries.clone()),
        };
        let is_there = |loaded: &Loaded| {
            let found = loaded.devices.get(target.position);
            found.is_some_and(|(platform, device)| {
                DeviceName::of(Some(platform), device) == target.name()
            })
        };
        let why = match self.load(&target.driver, target.position, environment, rights) {
            Ok(loaded) if is_there(&loaded) => return Ok(()),
            Ok(_) => "the device is no longer there".into(),
            Err(Error::Driver(why)) => why,
            Err(error) => return Err(error),
        };
        Err(match is_trusted {
            true => Error::Driver(format!("{target}: {why}")),
            false => Error::Confinement(format!(
                "{target} starts, but not when it is confined: {}\n{TRUST_HINT}",
                why.trim_end()
            )),
        })
    }

    pub fn ask(&mut self, work: Work, timeout: Duration) -> Result<()> {
        self.send(&Order::Work { work, timeout })
    }
}
