//! The process that a [`Census`](crate::Census) asks.

use std::fs::File;
use std::io;

use clrr_format::api::{Answer, Kind, Query, gather_texts};
use clrr_format::{Depth, Description, Handle};

use super::driver::{self, ClDevice, ClObject};
use crate::census::{Found, Request, Wanted};
use crate::{Error, Result, protocol};

/// This is `clrr worker --census`.
pub fn take_census() -> Result<()> {
    #[cfg(unix)]
    let input = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let input = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    let mut file = File::from(input?);
    let request: Request = protocol::receive(&mut file)?;
    let platforms = driver::platforms_of_loader(request.loader.as_ref()).map_err(Error::Driver)?;
    for wanted in &request.platforms {
        protocol::send(&mut file, &find(&platforms, wanted))?;
    }
    Ok(())
}

/// Each of `platforms` is one with no device chosen.
fn find(platforms: &[ClDevice], wanted: &Wanted) -> Found {
    let handle = wanted.platform.handle;
    let gather = |platform: &ClDevice, object: ClObject, own, depth| {
        let ask = |function, query| {
            let answer = platform.info(function, &[object], query)?;
            Ok(match Query::find(query).map(|it| it.answer) {
                // SAFETY: the driver has just answered with pointers to strings.
                Some(Answer::Texts) => unsafe { gather_texts(&answer) },
                _ => answer,
            })
        };
        let handle_of = |it| match it == platform.platform().0 {
            true => handle,
            false => Handle::NULL,
        };
        Description::gather(own, depth, ask, handle_of)
    };
    let is_alike = |it: &&ClDevice| {
        gather(it, it.platform(), handle, Depth::Name).is_named_like(&wanted.platform)
    };
    let platform = platforms
        .iter()
        .filter(is_alike)
        .nth(wanted.namesakes_before)?;
    let unchosen = Handle::new(Kind::Device, 0);
    let describe = |it: ClDevice| gather(platform, it.id, unchosen, Depth::Everything);
    Some((
        gather(platform, platform.platform(), handle, Depth::Everything),
        platform.siblings().into_iter().map(describe).collect(),
    ))
}
