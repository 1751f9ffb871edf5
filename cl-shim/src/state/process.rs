//! What a trace says about the process itself.

use std::env;
use std::ffi::OsStr;
use std::time::SystemTime;

use bstr::BString;
use clrr_format::api::Function;
use clrr_format::{Process, Surroundings, TraceFile, machine_token, settings};

use super::clock::Clock;
use crate::call::Route;
use crate::settings::SETTINGS;
use crate::system;

pub fn describe(file: &TraceFile, clock: &Clock) -> Process {
    let started = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as u64;
    Process {
        pid: std::process::id(),
        parent_pid: system::parent_id(),
        machine: machine_token(file.id()),
        rank: settings::rank(),
        executable: bytes(env::current_exe().unwrap_or_default()),
        command: env::args_os().map(bytes).collect(),
        working_directory: bytes(env::current_dir().unwrap_or_default()),
        environment: settings::steering_variables(),
        os: env::consts::OS.into(),
        architecture: env::consts::ARCH.into(),
        pointer_size: size_of::<usize>() as u8,
        recorder: env!("CARGO_PKG_VERSION").into(),
        has_data: SETTINGS.data,
        started,
        nanoseconds_per_tick: clock.nanoseconds_per_tick(),
    }
}

pub fn surroundings(route: Route) -> Surroundings {
    let function = route.known(Function::clGetPlatformIDs).unwrap_or(0);
    Surroundings {
        loader: system::loader_file(function).map(bytes),
        library_path: env::var_os("LD_LIBRARY_PATH").map(bytes),
    }
}

fn bytes(text: impl AsRef<OsStr>) -> BString {
    text.as_ref().as_encoded_bytes().into()
}
