//! The process that loads a driver, or another back end, and serves the keeper.

mod backend;
mod census;
mod channel;
mod compiler;
mod driver;
mod loaded;
mod player;
mod workplace;

use bstr::ByteSlice;
use clrr_format::Trace;

pub use self::backend::Backend;
pub use self::census::take_census;
use self::channel::Channel;
use self::loaded::LoadedDriver;
pub use self::workplace::Workplace;
use crate::confine::loaded_libraries;
use crate::progress::Heartbeat;
use crate::protocol::{Loaded, Response, Setup, Work};
use crate::{Driver, Error, Result};

/// Serves the keeper on standard input and output. This is `clrr worker --in-driver`.
pub fn work() -> Result<()> {
    work_with(|driver| Ok(Box::new(LoadedDriver::load(driver)?)))
}

/// As [`work`], with the back end that `load` gives. The process is confined before it is called.
pub fn work_with(load: impl FnOnce(&Driver) -> Result<Box<dyn Backend>>) -> Result<()> {
    let (channel, Setup { start, scratch }, guard) = Channel::open()?;
    let backend = match load(&start.driver) {
        Ok(backend) => backend,
        Err(error) => return channel.send(&error.into()),
    };
    let (devices, libraries) = (backend.devices(), loaded_libraries());
    let has_device = start.device < devices.len();
    channel.send(&Response::Devices(Loaded { devices, libraries }))?;
    let scratch = scratch.to_path_lossy().into_owned();
    let workplace = Workplace {
        channel,
        guard,
        heartbeat: Heartbeat::open(&scratch)?,
        scratch,
    };
    let serve = |work| match work {
        _ if !has_device => Err(Error::Driver("the driver has no such device".into())),
        Work::Build(job) => Ok(Response::Built(backend.build(
            &workplace,
            start.device,
            &job,
        )?)),
        Work::Play(plan) => {
            let path = start.trace.as_ref().map(|path| path.to_path_lossy());
            let trace = Trace::open(&path.unwrap_or_default())?;
            let tally = backend.play(&workplace, start.device, &trace, &plan)?;
            Ok(Response::Played(tally))
        }
        Work::Step(_) => Err(Error::Unable("no replay is under way".into())),
    };
    loop {
        let reply = serve(workplace.channel.receive()).unwrap_or_else(Response::from);
        workplace.channel.send(&reply)?;
    }
}
