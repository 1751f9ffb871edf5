//! Re-issues the calls of one process, in the order of their entry, on one thread.

mod arguments;
mod builds;
mod contents;
mod creation;
mod findings;
mod frame;
mod kernels;
mod memory;
mod objects;
mod queries;
mod read_backs;
mod step;
mod transfers;
mod types;
mod updates;
mod waits;

use clrr_format::api::{Arg, Class, Function, Kind, Returns};
use clrr_format::{Call, Entry, Handle, Note, Process, ProcessOutline, Trace, Value};
use opencl_sys::{CL_PLATFORM_VERSION, CL_SUCCESS};
use rustc_hash::FxHashMap;

use self::findings::Findings;
use self::frame::Frame;
use self::objects::Objects;
use super::Worker;
use super::compiler::Compiler;
use super::driver::Device;
use crate::plan::{Pass, Plan, Tally, USUAL_TIMEOUT};
use crate::sources::Sources;
use crate::{Error, Result};

/// How long one call may take once kernels run on made-up data, in milliseconds.
const BLIND_PATIENCE: u64 = 5_000;
/// How many times its recorded time a call may take before it counts as a hang.
const SLOWDOWN: u64 = 4;

/// Why a call is not given to the driver.
enum Skip {
    /// Its recorded status holds on any driver, as when the loader gives it.
    AsRecorded,
    /// An argument would be a wild pointer, or would let the driver past the end of memory.
    Unsafe(&'static str),
    /// It needs an object that is not there.
    Missing,
    /// A launch, when those are no longer run.
    LeftOut,
    Cannot(String),
    Error(Box<Error>),
}

impl<E: Into<Error>> From<E> for Skip {
    fn from(error: E) -> Skip {
        match error.into() {
            error @ (Error::Trace(_)
            | Error::Confinement(_)
            | Error::Driver(_)
            | Error::File(_)) => Skip::Cannot(error.to_string()),
            error => Skip::Error(error.into()),
        }
    }
}

type Tried<T> = std::result::Result<T, Skip>;

struct Player<'a> {
    worker: &'a Worker,
    device: &'a Device,
    compiler: &'a Compiler<'a>,
    trace: &'a Trace,
    plan: &'a Plan,
    process: &'a Process,
    outline: &'a ProcessOutline,
    /// The platform's, such as `1.2`.
    version: Vec<u8>,
    sources: Sources<'a>,
    /// The data of writes that was not yet valid when they were enqueued, by ticket.
    late_inputs: FxHashMap<u64, &'a Value>,
    /// Whether memory may hold other data than it did for the application.
    is_blind: bool,
    objects: Objects<'a>,
    findings: Findings<'a>,
    programs: builds::Programs,
    queries: queries::Queries,
    kernels: kernels::Kernels<'a>,
    memory: memory::Memory,
    waits: waits::Waits,
    types: types::Types,
    suspects: read_backs::Suspects,
    /// This driver's sync points, by command buffer and recorded sync point.
    sync_points: FxHashMap<(Handle, u64), u32>,
}

fn usual_patience(plan: &Plan) -> u64 {
    if plan.has_timeout {
        0
    } else {
        USUAL_TIMEOUT.as_millis() as u64
    }
}

pub fn play<'a>(
    worker: &'a Worker,
    compiler: &'a Compiler<'a>,
    trace: &'a Trace,
    plan: &'a Plan,
) -> Result<Tally> {
    if usize::BITS != 64 {
        return Err(Error::Unable("replaying needs a 64-bit clrr".into()));
    }
    let outline = trace.outline()?.processes.get(plan.process);
    let outline = outline.ok_or_else(|| Error::Unable("the trace has changed".into()))?;
    let (device, process) = (&worker.device, &trace.processes()[plan.process]);
    let platform = [device.platform()];
    let version = device.text(Function::clGetPlatformInfo, &platform, CL_PLATFORM_VERSION);
    let late_input = |noted: &'a clrr_format::Noted| match &noted.note {
        Note::Data { ticket, bytes, .. } => Some((*ticket, bytes)),
        _ => None,
    };
    worker.beacon.enter(0, usual_patience(plan));
    let mut player = Player {
        worker,
        device,
        compiler,
        trace,
        plan,
        process,
        outline,
        version: version
            .unwrap_or_default()
            .get(7..10)
            .unwrap_or(b"1.2")
            .into(),
        sources: Sources::of(trace, &plan.edits)?,
        late_inputs: outline.notes.iter().filter_map(late_input).collect(),
        is_blind: !process.has_data,
        objects: Objects::new(device),
        findings: Findings::new(worker, plan),
        programs: Default::default(),
        queries: Default::default(),
        kernels: kernels::Kernels::new(outline),
        memory: Default::default(),
        waits: Default::default(),
        types: Default::default(),
        suspects: Default::default(),
        sync_points: Default::default(),
    };
    match &plan.pass {
        Pass::Builds(wanted) => player.play_builds(wanted)?,
        _ => player.play_all()?,
    }
    let mut tally = std::mem::take(&mut player.findings.tally);
    tally.kernel_times = player.kernels.times();
    // The driver may still be using host memory, and this process is about to be ended.
    std::mem::forget(player);
    Ok(tally)
}

impl Player<'_> {
    fn play_all(&mut self) -> Result<()> {
        let mut frame = Frame::default();
        let mut entries = self.trace.entries_of(self.plan.process)?;
        let mut is_past_the_end = false;
        while let Some(entry) = entries.next_entry()? {
            match entry {
                Entry::Call(call) if call.number <= self.plan.until => {
                    self.catch_up(call.time)?;
                    self.play(call, &mut frame)?;
                }
                // The data of a transfer that was issued may be noted after the last call.
                Entry::Call(_) if self.waits.expects_data() => is_past_the_end = true,
                Entry::Note(noted) if !is_past_the_end => {
                    self.catch_up(noted.time)?;
                    self.hear(&noted.note)?;
                }
                Entry::Note(noted) if matches!(noted.note, Note::Data { .. }) => {
                    self.hear(&noted.note)?
                }
                Entry::Note(_) => {}
                Entry::Call(_) | Entry::Gap(_) => break,
            }
        }
        self.finish()
    }

    fn hear(&mut self, note: &Note) -> Result<()> {
        match note {
            Note::EventReached { event, status } => self.event_reached(*event, *status),
            Note::KernelTime {
                kernel,
                nanoseconds,
            } => self.kernels.recorded_time(*kernel, *nanoseconds),
            Note::Data {
                ticket,
                is_input: false,
                bytes,
            } => return self.data_arrived(*ticket, bytes),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn play(&mut self, call: &Call, frame: &mut Frame) -> Result<()> {
        self.worker.beacon.enter(call.number, self.patience(call));
        match self.issue(call, frame) {
            Ok(CL_SUCCESS) if call.succeeded() && self.plan.focus != Some(call.number) => {
                self.findings.tally.issued += 1;
                Ok(())
            }
            Ok(status) => self.ended_otherwise(call, status),
            Err(skip) => self.skipped(call, skip),
        }
    }

    /// How long the call may take, in milliseconds; 0 leaves that to the keeper's timeout.
    #[inline]
    fn patience(&self, call: &Call) -> u64 {
        let is_build = call.function.class() == Class::Build;
        // The time of a kernel may be spent in any later call.
        let recorded = match (call.status, is_build) {
            _ if self.kernels.has_run_blind() && !is_build => return BLIND_PATIENCE,
            _ if self.plan.has_timeout => return 0,
            (None, _) => 0,
            (_, true) => call.duration,
            (_, false) => self.outline.end_time,
        };
        let allowed = self.process.nanoseconds(recorded) / 1_000_000 * SLOWDOWN;
        allowed.max(usual_patience(self.plan))
    }

    /// Returns the status here.
    #[inline]
    fn issue(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let function = call.function;
        match function.class() {
            Class::Query => self.query(call, frame),
            Class::Set if function.subject() == Some(Kind::Kernel) => {
                self.set_argument(call, frame)
            }
            Class::Set if function.subject() == Some(Kind::CommandBuffer) => {
                self.change_command_buffer(call, frame)
            }
            Class::Set => self.set(call, frame),
            Class::Create => self.create(call, frame),
            Class::Retain | Class::Release => self.count_reference(call, frame),
            Class::Build => self.build(call, frame).inspect_err(|skip| {
                // What needs a program that was not built cannot be judged either.
                if matches!(skip, Skip::Cannot(_)) && function.subject() == Some(Kind::Program) {
                    self.objects.forget(call.arg(0).handle());
                }
            }),
            Class::Enqueue | Class::Map | Class::Unmap => self.enqueue(call, frame),
            Class::Launch => self.launch(call, frame),
            Class::Wait => self.wait_as_recorded(call, frame),
            Class::Foreign => Err(Skip::Cannot(
                "it involves OpenGL, another API or the application's own code".into(),
            )),
        }
    }

    /// Calls the driver with a frame that [`Player::prepare`] has filled, and returns the status.
    #[inline]
    fn invoke(&self, frame: &mut Frame) -> Tried<i32> {
        let function = frame.function;
        let Some(address) = self.address(function) else {
            return Err(Skip::Cannot(format!("this driver has no {function}")));
        };
        // SAFETY: `prepare` gave each handle a live object, and each pointer the room it needs.
        let result = unsafe { function.invoke(address, frame.words()) };
        frame.result = result;
        Ok(match function.returns() {
            Returns::Status => result as i32,
            Returns::New(_) => frame.status(),
            Returns::Address | Returns::Nothing => CL_SUCCESS,
        })
    }

    /// A driver's table need not have the functions of a later version than its own.
    #[inline]
    fn address(&self, function: Function) -> Option<usize> {
        // A driver may report version 3.1 and have no slot for this one.
        if function == Function::clGetKernelSuggestedLocalWorkSize {
            let by_name = self
                .device
                .address(Function::clGetKernelSuggestedLocalWorkSizeKHR);
            if by_name.is_some() || self.version[..] < b"3.1"[..] {
                return by_name;
            }
        }
        let needed = function
            .signature()
            .export
            .map(|(version, _)| version.as_bytes());
        let is_there = self.plan.is_same_device || needed <= Some(&self.version[..]);
        let own = is_there.then(|| self.device.address(function)).flatten();
        own.or_else(|| self.address_of_promoted(function))
    }

    /// An extension's function may have become a core one, with the same arguments.
    #[cold]
    fn address_of_promoted(&self, function: Function) -> Option<usize> {
        self.address(Function::named(
            function.name().strip_suffix("KHR")?.as_bytes(),
        )?)
    }

    fn count_reference(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.prepare(call, frame)?;
        let (handle, class) = (call.arg(0).handle(), call.function.class());
        if call.function.params().len() > 1 {
            let status = self.invoke(frame)?;
            self.forget_allocation(call.named(Arg::ptr).handle());
            return Ok(status);
        }
        // Sub-devices are kept to the end, and root devices are not counted.
        if handle.kind() == Some(Kind::Device) {
            return Err(Skip::AsRecorded);
        }
        self.release_own_queue(handle);
        let reaches_driver = match class {
            Class::Retain => self.objects.retain(handle),
            _ => self.objects.release(handle).ok_or(Skip::Missing)?,
        };
        if !reaches_driver {
            return Ok(CL_SUCCESS);
        }
        let status = self.invoke(frame)?;
        self.objects.forget_if_released(handle);
        Ok(status)
    }

    fn set(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.prepare(call, frame)?;
        // A driver may run the queue to its end here, which the open event would never allow.
        if call.function == Function::clFlush && self.waits.has_open_user_event() {
            return Err(Skip::AsRecorded);
        }
        self.check_command_buffer_version(call.function)?;
        let status = self.invoke(frame)?;
        let subject = call.arg(0).handle();
        match call.function {
            _ if status != CL_SUCCESS => {}
            Function::clSetUserEventStatus => self.waits.close_user_event(subject),
            Function::clSetEventCallback => self.expect_callback(subject),
            _ => {
                if let Some(recorded) = call.named_output(Arg::sync_point).int() {
                    let here = frame.output(Arg::sync_point) as u32;
                    self.sync_points.insert((subject, recorded), here);
                }
            }
        }
        Ok(status)
    }
}
