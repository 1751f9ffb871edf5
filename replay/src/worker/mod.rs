//! The process that loads a driver.

mod census;
mod channel;
mod compiler;
mod driver;
mod player;

use std::path::PathBuf;

use bstr::ByteSlice;
use clrr_format::Trace;

use self::channel::Channel;
use self::compiler::Compiler;
use self::driver::Device;
use crate::confine::{self, Guard};
use crate::progress::Beacon;
use crate::protocol::{Loaded, Reply, Setup, Work};
use crate::{DeviceName, Error, Result};

pub use census::take_census;

/// What all of a worker's parts share.
struct Worker {
    channel: Channel,
    guard: Guard,
    beacon: Beacon,
    scratch: PathBuf,
    device: Device,
    name: DeviceName,
}

/// Serves the keeper on standard input and output. This is `clrr worker --in-driver`.
pub fn work() -> Result<()> {
    let (channel, setup, guard) = Channel::open()?;
    let devices = match driver::load(&setup.start.driver) {
        Ok(devices) => devices,
        Err(why) => return channel.send(&Reply::DriverError(why)),
    };
    let described: Vec<_> = devices.iter().map(Device::describe).collect();
    let name = described
        .get(setup.start.device)
        .map(|(platform, device)| DeviceName::of(Some(platform), device));
    channel.send(&Reply::Devices(Loaded {
        devices: described,
        libraries: confine::loaded_libraries(),
    }))?;
    let Setup { start, scratch } = setup;
    let scratch = scratch.to_path_lossy().into_owned();
    let device = devices.into_iter().nth(start.device);
    let Some((device, name)) = device.zip(name) else {
        channel.receive();
        return Err(Error::Unable("the driver has no such device".into()));
    };
    let worker = Worker {
        channel,
        guard,
        beacon: Beacon::open(&scratch)?,
        scratch,
        device,
        name,
    };
    let compiler = Compiler::new(&worker);
    loop {
        let reply = match worker.channel.receive() {
            Work::Build(job) => compiler.run(&job).map(Reply::Built),
            Work::Play(plan) => {
                let path = start.trace.as_ref().map(|path| path.to_path_lossy());
                let trace = Trace::open(&path.unwrap_or_default()).map_err(Error::from);
                trace
                    .and_then(|trace| player::play(&worker, &compiler, &trace, &plan))
                    .map(Reply::Played)
            }
            Work::Step(_) => Err(Error::Unable("no replay is under way".into())),
        };
        let reply = reply.unwrap_or_else(Reply::from);
        worker.channel.send(&reply)?;
    }
}
