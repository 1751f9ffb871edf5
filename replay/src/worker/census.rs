//! The process that a [`Census`](crate::Census) asks.

use std::fs::File;
use std::io;

use clrr_format::api::Kind;
use clrr_format::{Depth, Handle};

use super::driver::{self, ClDevice};
use crate::census::{Inquiry, Sighting, Sought};
use crate::{Driver, Result, protocol};

/// This is `clrr worker --census`.
pub fn take_census() -> Result<()> {
    #[cfg(unix)]
    let input = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let input = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    let mut file = File::from(input?);
    let request: Inquiry = protocol::receive(&mut file)?;
    let platforms = driver::load(&request.loader.map_or(Driver::System, Driver::File), true)?;
    for wanted in &request.platforms {
        protocol::send(&mut file, &find(&platforms, wanted))?;
    }
    Ok(())
}

/// Each of `platforms` is one with no device chosen.
fn find(platforms: &[ClDevice], wanted: &Sought) -> Sighting {
    let handle = wanted.platform.handle;
    let is_alike = |it: &&ClDevice| {
        it.gather(handle, handle, Depth::Name)
            .is_named_like(&wanted.platform)
    };
    let mut namesakes = platforms.iter().filter(is_alike);
    let platform = namesakes.nth(wanted.namesakes_before)?;
    let unchosen = Handle::new(Kind::Device, 0);
    let describe = |it: ClDevice| it.gather(unchosen, handle, Depth::Everything);
    Some((
        platform.gather(handle, handle, Depth::Everything),
        platform.siblings().into_iter().map(describe).collect(),
    ))
}
