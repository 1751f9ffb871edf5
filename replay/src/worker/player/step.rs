//! Running one launch alone, and showing its memory before and after.

use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Handle, fingerprint};
use opencl_sys::CL_SUCCESS;

use super::frame::Frame;
use super::kernels::Use;
use super::read_backs::may_hold_nan;
use super::{Player, Skip, Tried};
use crate::Error;
use crate::compare::{Compared, Comparison, Element};
use crate::plan::{Access, Launched, Moment, Pass, STRETCH, Step, Touched};
use crate::protocol::{Reply, Work};
use crate::report::{Argument, FirstNan, Parting};
use crate::worker::driver::Object;

struct Buffer {
    handle: Handle,
    object: Object,
    access: Access,
    used: Use,
    before: Vec<u8>,
    after: Vec<u8>,
    again: Option<Vec<u8>>,
}

fn unreadable(_: i32) -> Skip {
    Skip::Cannot("the driver does not give access to the memory of its arguments".into())
}

impl Player<'_> {
    /// `launch` counts the launches of its kernel; it is `None` for a command buffer.
    pub(super) fn step(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        launch: Option<u64>,
    ) -> Tried<i32> {
        let can_stop = !self.waits.has_open_user_event() && !self.is_blind && call.succeeded();
        let Some(launch) = launch.filter(|_| can_stop) else {
            if call.succeeded() {
                self.findings.unjudged(
                    call,
                    "it waits for a user event, or is a command buffer".into(),
                )?;
            }
            return Ok(self.submit(call, frame, false)?.0);
        };
        self.before_blocking();
        for &queue in &self.objects.queues {
            self.undo_flush(queue);
            let _ = self.device.on(Function::clFinish, queue);
        }
        let queue = self.own_queue(call.arg(0).handle())?;
        let mut buffers = self.buffers_of(call);
        for buffer in &mut buffers {
            self.transfer(
                queue,
                buffer.object,
                buffer.access,
                &mut buffer.before,
                false,
            )
            .map_err(unreadable)?;
        }
        let (status, _) = self.submit(call, frame, false)?;
        if status != CL_SUCCESS {
            return Ok(status);
        }
        if let Err(status) = self.device.on(Function::clFinish, Object(frame.words[0])) {
            return Ok(status);
        }
        for buffer in &mut buffers {
            buffer.after = self.contents(queue, buffer)?;
        }
        if self.plan.pass == (Pass::Step { reruns: true }) {
            self.run_again(queue, &mut buffers, frame)?;
        }
        let touched = |buffer: &Buffer| Touched {
            handle: buffer.handle,
            access: buffer.access,
            length: buffer.before.len(),
            before: fingerprint(&buffer.before),
            after: fingerprint(&buffer.after),
        };
        let launched = Launched {
            call: call.number,
            launch,
            buffers: buffers.iter().map(touched).collect(),
            nan: self
                .new_nan(&buffers, launch, |it| Some(&it.after))
                .or_else(|| self.new_nan(&buffers, launch, |it| it.again.as_ref())),
            unrepeatable: buffers
                .iter()
                .find_map(|it| self.change_on_rerun(it, launch)),
        };
        self.answer_until_next(Reply::Launched(launched.into()), queue, &mut buffers, frame)?;
        Ok(status)
    }

    fn answer_until_next(
        &mut self,
        mut reply: Reply,
        queue: Object,
        buffers: &mut [Buffer],
        frame: &mut Frame,
    ) -> Tried<()> {
        loop {
            self.worker.channel.send(&reply)?;
            reply = match self.worker.channel.receive() {
                Work::Step(Step::Next) => return Ok(()),
                Work::Step(Step::Describe(at)) => {
                    let (argument, element) = self.describe(&buffers[at]);
                    Reply::Described(argument, element)
                }
                Work::Step(Step::Fetch(at, moment, offset)) => {
                    if matches!(moment, Moment::Again) && buffers[at].again.is_none() {
                        self.run_again(queue, buffers, frame)?;
                    }
                    let bytes = match (moment, &buffers[at]) {
                        (Moment::Before, buffer) => &buffer.before,
                        (
                            Moment::Again,
                            Buffer {
                                again: Some(again), ..
                            },
                        ) => again,
                        (_, buffer) => &buffer.after,
                    };
                    Reply::Bytes(bytes[offset..bytes.len().min(offset + STRETCH)].into())
                }
                Work::Step(Step::Put(at, offset, bytes)) => {
                    let Buffer {
                        object,
                        access,
                        after,
                        ..
                    } = &mut buffers[at];
                    after[offset..][..bytes.len()].copy_from_slice(&bytes);
                    if offset + bytes.len() == after.len() {
                        self.transfer(queue, *object, *access, after, true)
                            .map_err(unreadable)?;
                    }
                    Reply::Bytes(Default::default())
                }
                _ => {
                    return Err(Skip::Error(
                        Error::Unable("a replay is under way".into()).into(),
                    ));
                }
            };
        }
    }

    /// Leaves memory as the first run left it.
    fn run_again(&mut self, queue: Object, buffers: &mut [Buffer], frame: &mut Frame) -> Tried<()> {
        for buffer in buffers.iter_mut() {
            self.transfer(
                queue,
                buffer.object,
                buffer.access,
                &mut buffer.before,
                true,
            )
            .map_err(unreadable)?;
        }
        for name in [Arg::num_events, Arg::wait_list, Arg::event] {
            frame.set(name, 0);
        }
        self.invoke(frame)?;
        let _ = self.device.on(Function::clFinish, Object(frame.words[0]));
        for buffer in buffers.iter_mut() {
            buffer.again = Some(self.contents(queue, buffer)?);
        }
        for buffer in buffers {
            self.transfer(queue, buffer.object, buffer.access, &mut buffer.after, true)
                .map_err(unreadable)?;
        }
        Ok(())
    }

    fn buffers_of(&self, call: &Call) -> Vec<Buffer> {
        let kernel_handle = call.named(Arg::kernel).handle();
        let mut buffers: Vec<Buffer> = Vec::new();
        let Some(kernel) = self.objects.kernels.get(&kernel_handle) else {
            return buffers;
        };
        for (index, handle) in kernel.memory() {
            let is_new = buffers.iter().all(|buffer| buffer.handle != handle);
            let object = self.objects.find(handle).filter(|_| is_new);
            if let Some((object, (access, length))) =
                object.and_then(|it| Some((it, self.access(handle, it)?)))
            {
                buffers.push(Buffer {
                    handle,
                    object,
                    access,
                    used: Use {
                        call: call.number,
                        kernel: kernel_handle,
                        identity: kernel.identity.clone(),
                        index,
                    },
                    before: vec![0; length as usize],
                    after: Vec::new(),
                    again: None,
                });
            }
        }
        buffers
    }

    fn contents(&self, queue: Object, buffer: &Buffer) -> Tried<Vec<u8>> {
        let mut bytes = vec![0; buffer.before.len()];
        self.transfer(queue, buffer.object, buffer.access, &mut bytes, false)
            .map_err(unreadable)?;
        Ok(bytes)
    }

    fn describe(&mut self, buffer: &Buffer) -> (Argument, Element) {
        let (argument, element) = self.argument(&buffer.used);
        (argument, self.channel_of(buffer.handle).unwrap_or(element))
    }

    fn change_on_rerun(&mut self, buffer: &Buffer, launch: u64) -> Option<Parting> {
        let again = buffer
            .again
            .as_ref()
            .filter(|again| **again != buffer.after)?;
        let (argument, element) = self.describe(buffer);
        let comparison = Comparison {
            element,
            tolerance: self.plan.tolerance,
            offset: 0,
            expected: &buffer.after,
            found: again,
            reruns: &[],
            is_poisoned: false,
        };
        match comparison.run() {
            Compared::Different(difference) => Some(Parting {
                argument,
                launch,
                difference,
            }),
            _ => None,
        }
    }

    fn new_nan(
        &mut self,
        buffers: &[Buffer],
        launch: u64,
        output: fn(&Buffer) -> Option<&Vec<u8>>,
    ) -> Option<FirstNan> {
        let (argument, element, count) = buffers.iter().find_map(|buffer| {
            let output = output(buffer).filter(|it| **it != buffer.before && may_hold_nan(it))?;
            let (argument, element) = self.describe(buffer);
            let pairs = element.floats(output).zip(element.floats(&buffer.before));
            let mut new =
                pairs.filter(|((_, after), (_, before))| after.is_nan() && !before.is_nan());
            Some((argument, new.next()?.0.0 as u64, new.count() as u64 + 1))
        })?;
        let from_finite_inputs = buffers.iter().all(|buffer| {
            let mut inputs = self.describe(buffer).1.floats(&buffer.before);
            inputs.all(|(_, number)| number.is_finite())
        });
        Some(FirstNan {
            argument,
            launch,
            element,
            count,
            from_finite_inputs,
        })
    }
}
