//! Calls that make objects, and what they need on a device other than the recorded one.

use clrr_format::api::{Arg, FlagSet, Function, Kind, Returns, Role};
use clrr_format::{Call, Handle, Value};
use opencl_sys::*;

use super::frame::Frame;
use super::{Player, Tried};
use crate::Result;
use crate::plan::HOST_ACCESS;
use crate::worker::driver::{Object, message_callback};

/// Whether the call makes memory that the application gives no contents.
fn is_fresh(call: &Call, kind: Kind) -> bool {
    let is_view = call
        .named(Arg::desc)
        .list()
        .get(9)
        .is_some_and(|&memory| memory != 0);
    let host = call
        .function
        .position(Arg::host_ptr)
        .map(|position| call.arg(position));
    kind == Kind::Svm || (host == Some(&Value::Null) && !is_view)
}

impl Player<'_> {
    pub(super) fn create(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.prepare(call, frame)?;
        let Returns::New(kind) = call.function.returns() else {
            return self.create_several(call, frame);
        };
        if call.function == Function::clCreateProgramWithBinary
            && let Some(status) = self.rebuild_binary(call, frame)?
        {
            return Ok(status);
        }
        if call.function.position(Arg::il).is_some() {
            self.worker.guard.permit("it loads IL")?;
        }
        match kind {
            _ if !call.succeeded() => {}
            Kind::Context => self.adapt_context(call, frame)?,
            Kind::Queue => self.adapt_queue(call, frame)?,
            Kind::Mem if self.plan.pass.is_step() => frame
                .word(Arg::flags)
                .into_iter()
                .for_each(|flags| *flags &= !HOST_ACCESS),
            Kind::Svm => self.check_allocation(call)?,
            _ => {}
        }
        let status = self.invoke(frame)?;
        let (handle, object) = (call.result().handle(), Object(frame.result));
        let parent = match call.function {
            Function::clCloneKernel => self.objects.ancestor(call.arg(0).handle(), Kind::Program),
            _ => call.arg(0).handle(),
        };
        if self.objects.adopt(handle, kind, object, parent) {
            match kind {
                Kind::Kernel => self.kernel_made(handle, call.named(Arg::kernel).handle()),
                Kind::Event => self.waits.open_user_event(handle),
                Kind::Mem => self.memory_made(call, object, frame),
                Kind::CommandBuffer => self.commands_made(call, handle, frame),
                Kind::Svm => self.allocation_made(call),
                _ => {}
            }
        }
        if is_fresh(call, kind) && self.objects.find(handle) == Some(object) {
            self.fill(handle, object);
        }
        self.recycle(frame);
        // An allocation that fails has no status of its own.
        let has_status = call.function.position_of(Role::OutError).is_some();
        match call.status {
            Some(recorded) if !has_status && object.0 == 0 && handle == Handle::NULL => {
                Ok(recorded)
            }
            _ => Ok(status),
        }
    }

    /// Sub-devices, or all the kernels of a program.
    fn create_several(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let status = self.invoke(frame)?;
        let params = call.function.params().iter().enumerate();
        for (position, param) in params.filter(|_| status == CL_SUCCESS) {
            let Role::OutHandles(kind, ..) = param.role else {
                continue;
            };
            let recorded = call.output(position);
            let made = frame.slot(position).iter().take_while(|&&it| it != 0);
            for (index, object) in made.copied().map(Object).enumerate() {
                let by_name = (kind == Kind::Kernel).then(|| self.handle_by_name(object, recorded));
                let handle = by_name.flatten().or(recorded.handles().nth(index));
                let handle = handle.unwrap_or_default();
                if self
                    .objects
                    .adopt(handle, kind, object, call.arg(0).handle())
                    && kind == Kind::Kernel
                {
                    self.kernel_made(handle, Handle::NULL);
                }
            }
        }
        Ok(status)
    }

    pub(super) fn note_device_type(&mut self, call: &Call) -> Result<()> {
        let asked = call.named(Arg::device_type).int().unwrap_or(0);
        let own = self
            .device
            .number(Function::clGetDeviceInfo, self.device.id, CL_DEVICE_TYPE);
        match asked & (own.unwrap_or(0) | CL_DEVICE_TYPE_DEFAULT) {
            0 => self.findings.adapted(format!(
                "this device stands for {}",
                FlagSet::DeviceType.describe(asked)
            )),
            _ => Ok(()),
        }
    }

    /// A context of a type becomes one of the chosen device. Each listens to the driver.
    fn adapt_context(&mut self, call: &Call, frame: &mut Frame) -> Result<()> {
        if frame.function == Function::clCreateContextFromType {
            self.note_device_type(call)?;
            frame.function = Function::clCreateContext;
            frame.words[1] = 1;
            frame.list(2, &[self.device.id.0], 0);
            frame.room(5, 1);
        }
        frame.set(Arg::pfn_notify, message_callback());
        frame.set(Arg::user_data, 0);
        Ok(())
    }

    /// Profiles the queue if kernels are timed, and uses the call of OpenCL 1.x if it must.
    fn adapt_queue(&mut self, call: &Call, frame: &mut Frame) -> Result<()> {
        let profiling = if self.process.has_data {
            CL_QUEUE_PROFILING_ENABLE
        } else {
            0
        };
        if call.function == Function::clCreateCommandQueue {
            frame.words[2] |= profiling;
            return Ok(());
        }
        let key = CL_QUEUE_PROPERTIES.into();
        let pairs = call.named(Arg::properties).list().chunks_exact(2);
        let (bits, others): (Vec<_>, Vec<_>) = pairs.partition(|pair| pair[0] == key);
        let bits = bits.first().map_or(0, |pair| pair[1]) | profiling;
        if self.address(call.function).is_none() {
            self.findings
                .adapted("queues were made with clCreateCommandQueue of OpenCL 1.x")?;
            (frame.function, frame.words[2]) = (Function::clCreateCommandQueue, bits);
        } else if profiling != 0 {
            frame.list(2, &[vec![key, bits], others.concat()].concat(), 0);
        }
        Ok(())
    }
}
