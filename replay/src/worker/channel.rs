//! The worker's line to its keeper, out of reach of whatever a driver or a kernel prints.

use std::fs::File;
use std::io;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::Result;
use crate::confine::{Guard, confine};
use crate::protocol::{self, Response, Setup, Work};

pub struct Channel {
    inbox: Receiver<Work>,
    output: File,
}

impl Channel {
    pub fn open() -> Result<(Channel, Setup, Guard)> {
        let output = take_standard_output()?;
        let setup = protocol::receive(&mut io::stdin())?;
        let guard = confine(&setup)?;
        let (sender, inbox) = mpsc::channel();
        thread::spawn(move || {
            while let Ok(work) = protocol::receive(&mut io::stdin()) {
                let _ = sender.send(work);
            }
            // SAFETY: always allowed. The keeper is gone, and a driver's exit handlers may hang.
            unsafe { libc::_exit(0) }
        });
        Ok((Channel { inbox, output }, setup, guard))
    }

    pub fn receive(&self) -> Work {
        self.inbox.recv().expect("the reader ends the process")
    }

    pub fn send(&self, reply: &Response) -> Result<()> {
        Ok(protocol::send(&mut &self.output, reply)?)
    }
}

/// Returns the real standard output, and points the process's at standard error.
#[cfg(unix)]
fn take_standard_output() -> io::Result<File> {
    let real = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: both descriptors are open, and the limit outlives the call.
    unsafe {
        libc::dup2(2, 1);
        // Crashes are everyday results here, and a search makes hundreds.
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
    }
    Ok(real.into())
}

#[cfg(windows)]
fn take_standard_output() -> io::Result<File> {
    use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};

    const STD_OUTPUT_HANDLE: u32 = -11i32 as u32;
    const NO_ERROR_DIALOGS: u32 = 0x8003;
    unsafe extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
        fn SetErrorMode(mode: u32) -> u32;
    }
    let real = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: standard error stays open for as long as the process lives.
    unsafe {
        libc::dup2(2, 1);
        SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle());
        SetErrorMode(NO_ERROR_DIALOGS);
    }
    Ok(real.into())
}
