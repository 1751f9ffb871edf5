//! Kernels: their arguments, their launches and their times.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bstr::BString;
use clrr_format::api::{Arg, Function, Kind};
use clrr_format::{Call, Handle, Note, ProcessOutline, Value};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::memory::HAS_POINTERS;
use super::waits::Command;
use super::{Player, Skip, Tried};
use crate::plan::{Finding, could_be_from_a_kernel};
use crate::report::KernelTime;
use crate::worker::driver::{Device, Object};

/// For how long kernels are run on made-up data, which can show little.
const BLIND_BUDGET: Duration = Duration::from_secs(10);
const MOST_ARGUMENTS: u64 = 1 << 16;

/// Which kernel of which build.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: BString,
    pub build: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Setting {
    pub value: Value,
    /// Whether the driver takes eight bytes here as a handle, once that has been asked.
    is_handle: Option<bool>,
    /// Whether the application's latest value never got to the driver.
    is_lost: bool,
}

#[derive(Clone)]
pub struct Kernel {
    pub identity: Rc<Identity>,
    pub arguments: Vec<Setting>,
    /// Its position among the times.
    row: usize,
}

impl Kernel {
    /// The objects that it keeps alive.
    pub fn held(&self) -> impl Iterator<Item = Handle> {
        self.arguments
            .iter()
            .filter_map(|setting| match setting.value {
                Value::Handle(handle) => Some(handle),
                _ => None,
            })
    }

    /// The buffers, images and allocations among its arguments, with their indices.
    pub fn memory(&self) -> impl Iterator<Item = (u32, Handle)> {
        let handles = (0..)
            .zip(&self.arguments)
            .map(|(index, it)| (index, it.value.handle()));
        handles.filter(|(_, handle)| matches!(handle.kind(), Some(Kind::Mem | Kind::Svm)))
    }
}

/// One argument of one launch.
#[derive(Clone)]
pub struct Use {
    pub call: u64,
    pub kernel: Handle,
    pub identity: Rc<Identity>,
    pub index: u32,
}

pub struct Kernels<'a> {
    /// The recorded names of those that were made all at once.
    names: FxHashMap<Handle, &'a BString>,
    /// One row for each name.
    times: Vec<KernelTime>,
    rows_by_name: FxHashMap<BString, usize>,
    /// A launch's recorded time may be noted after its kernel is released.
    rows_by_handle: FxHashMap<Handle, usize>,
    blind_since: Option<Instant>,
}

impl<'a> Kernels<'a> {
    pub fn new(outline: &'a ProcessOutline) -> Self {
        let names = outline.notes.iter().filter_map(|noted| match &noted.note {
            Note::KernelName { kernel, name } => Some((*kernel, name)),
            _ => None,
        });
        Kernels {
            names: names.collect(),
            times: Vec::new(),
            rows_by_name: FxHashMap::default(),
            rows_by_handle: FxHashMap::default(),
            blind_since: None,
        }
    }

    #[inline]
    pub fn has_run_blind(&self) -> bool {
        self.blind_since.is_some()
    }

    pub fn recorded_time(&mut self, kernel: Handle, nanoseconds: u64) {
        if let Some(&row) = self.rows_by_handle.get(&kernel) {
            let sum = self.times[row].recorded_nanoseconds.get_or_insert(0);
            *sum = sum.saturating_add(nanoseconds);
        }
    }

    pub fn time(&mut self, device: &Device, row: usize, event: Object) {
        let moment = |query| device.number(Function::clGetEventProfilingInfo, event, query);
        if let (Some(start), Some(end)) = (
            moment(CL_PROFILING_COMMAND_START),
            moment(CL_PROFILING_COMMAND_END),
        ) {
            let sum = self.times[row].nanoseconds.get_or_insert(0);
            *sum = sum.saturating_add(end.saturating_sub(start));
        }
    }

    pub fn times(&self) -> Vec<KernelTime> {
        let timed = self.times.iter().filter(|row| row.nanoseconds.is_some());
        timed.cloned().collect()
    }
}

impl Player<'_> {
    fn name_of(&self, kernel: Object) -> BString {
        let name = self.device.text(
            Function::clGetKernelInfo,
            &[kernel],
            CL_KERNEL_FUNCTION_NAME,
        );
        name.unwrap_or_default()
    }

    /// Drivers list a program's kernels in different orders.
    pub(super) fn handle_by_name(&self, kernel: Object, recorded: &Value) -> Option<Handle> {
        let name = self.name_of(kernel);
        recorded
            .handles()
            .find(|handle| self.kernels.names.get(handle) == Some(&&name))
    }

    /// `original` is the kernel that it is a clone of.
    pub(super) fn kernel_made(&mut self, handle: Handle, original: Handle) {
        let name = self
            .objects
            .find(handle)
            .map(|it| self.name_of(it))
            .unwrap_or_default();
        let times = &mut self.kernels.times;
        let row = *self
            .kernels
            .rows_by_name
            .entry(name.clone())
            .or_insert_with_key(|name| {
                times.push(KernelTime {
                    kernel: name.clone(),
                    ..KernelTime::default()
                });
                times.len() - 1
            });
        let program = self.objects.ancestor(handle, Kind::Program);
        let build = self.programs.built_by.get(&program).copied();
        let kernel = self
            .objects
            .kernels
            .get(&original)
            .cloned()
            .unwrap_or(Kernel {
                identity: Rc::new(Identity { name, build }),
                arguments: Vec::new(),
                row,
            });
        kernel.held().for_each(|held| _ = self.objects.hold(held));
        self.objects.kernels.insert(handle, kernel);
        if self.process.has_data {
            self.kernels.rows_by_handle.insert(handle, row);
        }
    }

    #[inline]
    pub(super) fn kernel_argument(
        &mut self,
        call: &Call,
        position: usize,
        size: usize,
        frame: &mut Frame,
    ) -> Tried<()> {
        if matches!(
            call.status,
            Some(CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER | CL_INVALID_DEVICE_QUEUE)
        ) {
            return Err(Skip::Unsafe(
                "its value is not an object of the argument's kind",
            ));
        }
        let (value, length) = (call.arg(position), frame.words[size]);
        let is_pointer_sized = length == self.process.pointer_size.into();
        match *value {
            Value::Handle(handle) => {
                let object = self
                    .objects
                    .get(handle, handle.kind().unwrap_or(Kind::Mem))?;
                frame.list(position, &[object.0], 0);
                frame.words[size] = if is_pointer_sized { 8 } else { length.min(8) };
                return Ok(());
            }
            Value::Bytes(ref bytes)
                if length == 8
                    && bytes.iter().any(|&byte| byte != 0)
                    && self.takes_a_handle(call, Object(frame.words[0]), bytes) =>
            {
                return Err(Skip::Missing);
            }
            _ => {}
        }
        self.content(value, position, length, frame)?;
        if self
            .memory
            .holds_pointers(bytemuck::cast_slice(frame.slot(position)))
        {
            self.go_blind(call, HAS_POINTERS)?;
        }
        Ok(())
    }

    /// A stale handle is recorded as plain bytes, so only the driver can tell it from a number.
    fn takes_a_handle(&mut self, call: &Call, kernel: Object, value: &[u8]) -> bool {
        let (device, index) = (self.device, call.arg(1).int().unwrap_or(0));
        // No address has its top bits set, and nearly every `double` has.
        let could_be_an_address = !call.succeeded() || value.ends_with(&[0, 0]);
        let ask = || {
            let subject = [kernel, Object(index)];
            let about = |query| device.info(Function::clGetKernelArgInfo, &subject, query);
            match (
                about(CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                about(CL_KERNEL_ARG_TYPE_NAME),
            ) {
                (Ok(space), Ok(name)) => {
                    let is_space = |it: u32| space == it.to_ne_bytes();
                    is_space(CL_KERNEL_ARG_ADDRESS_GLOBAL)
                        || is_space(CL_KERNEL_ARG_ADDRESS_CONSTANT)
                        || name == b"sampler_t\0"
                }
                _ if !could_be_an_address => false,
                // SAFETY: a null value is allowed, and accepted only for memory.
                _ => unsafe { device.call(Function::clSetKernelArg, &[kernel.0, index, 8, 0]) }
                    .is_ok(),
            }
        };
        self.setting(call)
            .is_some_and(|setting| *setting.is_handle.get_or_insert_with(ask))
    }

    #[inline]
    fn setting(&mut self, call: &Call) -> Option<&mut Setting> {
        let index = call.arg(1).int().filter(|&index| index < MOST_ARGUMENTS)? as usize;
        let arguments = &mut self
            .objects
            .kernels
            .get_mut(&call.arg(0).handle())?
            .arguments;
        if arguments.len() <= index {
            arguments.resize_with(index + 1, Setting::default);
        }
        arguments.get_mut(index)
    }

    #[inline]
    pub(super) fn set_argument(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let status = self.prepare(call, frame).and_then(|()| self.invoke(frame));
        let is_set = matches!(status, Ok(CL_SUCCESS));
        let has_effect =
            call.function != Function::clSetKernelExecInfo && (is_set || call.succeeded());
        let Some(setting) = has_effect.then(|| self.setting(call)).flatten() else {
            return status;
        };
        setting.is_lost = !is_set;
        let value = call.arg(call.function.params().len() - 1);
        if is_set && setting.value != *value {
            let old = std::mem::replace(&mut setting.value, value.clone());
            if let Value::Handle(new) = value {
                self.objects.hold(*new);
            }
            if let Value::Handle(old) = old {
                self.objects.let_go(old);
            }
        }
        status
    }

    pub(super) fn launch(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.prepare(call, frame)?;
        if let Err(refusal) = self.worker.guard.permit_launch(&self.worker.name) {
            match self.is_blind {
                true => self.findings.adapted(refusal.to_string())?,
                false => self.go_blind(call, &refusal.to_string())?,
            }
            return self.stand_in_for(call, frame);
        }
        if self.is_left_out(call) {
            return self.stand_in_for(call, frame);
        }
        let handle = call.named(Arg::kernel).handle();
        let row = self.note_uses(call, handle)?;
        if self.is_blind && self.kernels.blind_since.is_none() {
            self.findings.tell(Finding::Blind(call.number))?;
            self.kernels.blind_since = Some(Instant::now());
        }
        let launches = row.map(|row| {
            self.kernels.times[row].launches += 1;
            self.kernels.times[row].launches
        });
        if self.plan.pass.is_step() {
            return self.step(call, frame, launches);
        }
        let timed = row.filter(|_| !self.is_blind);
        let (status, event) = self.submit(call, frame, timed.is_some())?;
        self.follow(
            Command {
                event,
                timed,
                ..Command::default()
            },
            None,
        )?;
        Ok(status)
    }

    /// Notes the launch as the latest use of its memory, and returns its kernel's row.
    fn note_uses(&mut self, call: &Call, handle: Handle) -> Tried<Option<usize>> {
        let Some(kernel) = self.objects.kernels.get(&handle) else {
            return Ok(None);
        };
        if kernel.arguments.iter().any(|setting| setting.is_lost) {
            return Err(Skip::Missing);
        }
        for (index, memory) in kernel.memory() {
            self.objects.find(memory).ok_or(Skip::Missing)?;
            if self.process.has_data {
                let used = Use {
                    call: call.number,
                    kernel: handle,
                    identity: kernel.identity.clone(),
                    index,
                };
                self.objects.uses.insert(self.objects.root(memory), used);
            }
        }
        Ok(Some(kernel.row))
    }

    fn is_left_out(&mut self, call: &Call) -> bool {
        let is_late = self
            .kernels
            .blind_since
            .is_some_and(|since| since.elapsed() > BLIND_BUDGET);
        if is_late {
            self.findings
                .tally
                .launches_ended
                .get_or_insert(call.number);
        }
        // A launch that was refused runs nothing.
        let was_refused = call
            .status
            .is_some_and(|status| status != CL_SUCCESS && !could_be_from_a_kernel(status));
        (is_late || call.number >= self.plan.launches_end) && !was_refused
    }

    /// A marker takes the place of a launch, for the commands that wait for it.
    fn stand_in_for(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.is_blind = true;
        let queue = match call.function.subject() {
            Some(Kind::Queue) => frame.words[0],
            _ => self.objects.queues.first().map_or(0, |queue| queue.0),
        };
        let count = call.function.params().len();
        if frame.words[count - 1] != 0 && queue != 0 {
            let events = frame.slot(count - 2).to_vec();
            frame.function = Function::clEnqueueMarkerWithWaitList;
            frame.words[..3].copy_from_slice(&[queue, events.len() as u64, 0]);
            if !events.is_empty() {
                frame.list(2, &events, 0);
            }
            frame.room(3, 1);
            self.submit(call, frame, false)?;
        }
        Err(Skip::LeftOut)
    }
}
