//! What a call that makes an object needs on a device other than the recorded one.

use clrr_format::api::{Arg, FlagSet, Function, Kind};
use clrr_format::{Call, Value};
use opencl_sys::*;

use super::frame::Frame;
use super::playback::Playback;
use super::skip::{Tried, cannot};
use crate::Result;
use crate::plan::HOST_ACCESS;
use crate::worker::driver::message_callback;

/// Whether the call makes memory that the application gives no contents.
pub fn is_fresh(call: &Call, kind: Kind) -> bool {
    let viewed = call.named(Arg::desc).list().get(9);
    let host = call.function.position(Arg::host_ptr).map(|at| call.arg(at));
    kind == Kind::Svm || (host == Some(&Value::Null) && viewed.is_none_or(|&memory| memory == 0))
}

pub fn adapt(playback: &Playback, call: &Call, kind: Kind, frame: &mut Frame) -> Tried<()> {
    if call.function.position(Arg::il).is_some() {
        playback.workplace.guard.permit("it loads IL")?;
    }
    match kind {
        _ if !call.succeeded() => {}
        Kind::Context => adapt_context(playback, call, frame)?,
        Kind::Queue => adapt_queue(playback, call, frame)?,
        Kind::Mem if playback.plan.pass.is_step() => {
            let flags = call.named(Arg::flags).int().unwrap_or(0);
            frame.set(Arg::flags, flags & !HOST_ACCESS);
        }
        Kind::Svm => check_allocation(playback, call)?,
        _ => {}
    }
    Ok(())
}

pub fn note_device_type(playback: &Playback, call: &Call) -> Result<()> {
    let asked = call.named(Arg::device_type).int().unwrap_or(0);
    if asked & (playback.device.own_number(CL_DEVICE_TYPE) | CL_DEVICE_TYPE_DEFAULT) != 0 {
        return Ok(());
    }
    let what = format!(
        "this device stands for {}",
        FlagSet::DeviceType.describe(asked)
    );
    playback.reporter.adapted(what)
}

/// A context of a type becomes one of the chosen device. Each listens to the driver.
fn adapt_context(playback: &Playback, call: &Call, frame: &mut Frame) -> Result<()> {
    if frame.function == Function::clCreateContextFromType {
        note_device_type(playback, call)?;
        frame.function = Function::clCreateContext;
        frame.words[1] = 1;
        frame.list(2, &[playback.device.id.0], 0);
        frame.room(5, 1);
    }
    frame.set(Arg::pfn_notify, message_callback());
    frame.set(Arg::user_data, 0);
    Ok(())
}

/// Profiles the queue if kernels are timed, and uses the call of OpenCL 1.x if it must.
fn adapt_queue(playback: &Playback, call: &Call, frame: &mut Frame) -> Result<()> {
    let profiling = u64::from(playback.process.has_data) * CL_QUEUE_PROFILING_ENABLE;
    if call.function == Function::clCreateCommandQueue {
        frame.words[2] |= profiling;
        return Ok(());
    }
    let key = CL_QUEUE_PROPERTIES.into();
    let pairs = call.named(Arg::properties).list().chunks_exact(2);
    let (bits, others): (Vec<_>, Vec<_>) = pairs.partition(|pair| pair[0] == key);
    let bits = bits.first().map_or(0, |pair| pair[1]) | profiling;
    if playback.address(call.function).is_none() {
        playback
            .reporter
            .adapted("queues were made with clCreateCommandQueue of OpenCL 1.x")?;
        (frame.function, frame.words[2]) = (Function::clCreateCommandQueue, bits);
    } else if profiling != 0 {
        frame.list(2, &[vec![key, bits], others.concat()].concat(), 0);
    }
    Ok(())
}

fn check_allocation(playback: &Playback, call: &Call) -> Tried<()> {
    use Function::*;
    let (function, is_elsewhere) = (call.function, !playback.plan.is_same_device);
    if function == clSVMAllocWithPropertiesKHR && is_elsewhere {
        let why = "each driver numbers its types of shared virtual memory in its own way";
        return Err(cannot(why));
    }
    let is_fine_grained =
        call.named(Arg::flags).int().unwrap_or(0) & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
    if is_fine_grained || !matches!(function, clSVMAlloc | clDeviceMemAllocINTEL) {
        let why = "the application can write this memory with no call, so its data is not recorded";
        playback.reporter.go_blind(call, why)?;
    }
    let needed = match is_fine_grained {
        true => CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        false => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
    };
    let offered = playback.device.own_number(CL_DEVICE_SVM_CAPABILITIES);
    match function == clSVMAlloc && offered & needed == 0 && is_elsewhere {
        true => Err(cannot("this device has no such shared virtual memory")),
        false => Ok(()),
    }
}
