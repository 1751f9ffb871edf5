//! Running one launch alone, and showing its memory before and after.

use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Handle, fingerprint};
use opencl_sys::CL_SUCCESS;

use super::contents::WholeMemory;
use super::frame::Frame;
use super::kernel::Passed;
use super::objects::LiveObjects;
use super::read_backs::may_hold_nan;
use super::skip::{Skip, Tried, cannot};
use crate::Error;
use crate::compare::{Agreement, Comparer, Element};
use crate::plan::{Launched, Moment, PassKind, STRETCH, StepOrder, Touched};
use crate::protocol::{Response, Work};
use crate::report::{Argument, Divergence, FirstNan};

struct Buffer<'a> {
    handle: Handle,
    memory: WholeMemory<'a>,
    passed: Passed,
    before: Vec<u8>,
    after: Vec<u8>,
    again: Option<Vec<u8>>,
}

/// A launch that has run, and at which the worker stands.
struct Standstill<'a> {
    objects: &'a LiveObjects<'a>,
    frame: &'a mut Frame,
    /// Counts the launches of its kernel.
    launch: u64,
    buffers: Vec<Buffer<'a>>,
}

fn unreadable(_: i32) -> Skip {
    cannot("the driver does not give access to the memory of its arguments")
}

pub fn run_alone(
    call: &Call,
    launch: u64,
    frame: &mut Frame,
    objects: &mut LiveObjects,
) -> Tried<i32> {
    objects.queues.finish_all();
    let queue = objects.own_queue(call.arg(0).handle())?;
    let (kernel, mut buffers) = (call.named(Arg::kernel).handle(), Vec::<Buffer>::new());
    let known = objects.kernel(kernel).into_iter();
    for (handle, passed) in known.flat_map(|it| it.memory(call.number, kernel)) {
        if buffers.iter().all(|buffer| buffer.handle != handle)
            && let Some(memory) = WholeMemory::of(handle, queue, objects)
        {
            buffers.push(Buffer {
                handle,
                before: memory.read().map_err(unreadable)?,
                after: Vec::new(),
                again: None,
                memory,
                passed,
            });
        }
    }
    let (status, _) = objects.submit(call, frame, false)?;
    if status != CL_SUCCESS {
        return Ok(status);
    }
    if let Err(status) = objects
        .playback
        .device
        .on(Function::clFinish, frame.subject())
    {
        return Ok(status);
    }
    for buffer in &mut buffers {
        buffer.after = buffer.memory.read().map_err(unreadable)?;
    }
    let mut standstill = Standstill {
        objects,
        frame,
        launch,
        buffers,
    };
    if objects.playback.plan.pass == (PassKind::Step { reruns: true }) {
        standstill.run_again()?;
    }
    standstill.answer_until_next(call.number)?;
    Ok(status)
}

impl Standstill<'_> {
    fn answer_until_next(&mut self, call: u64) -> Tried<()> {
        let touched = |buffer: &Buffer| Touched {
            handle: buffer.handle,
            access: buffer.memory.access,
            length: buffer.before.len(),
            before: fingerprint(&buffer.before),
            after: fingerprint(&buffer.after),
        };
        let nan = self.new_nan(|it| Some(&it.after));
        let mut reply = Response::Launched(Box::new(Launched {
            call,
            launch: self.launch,
            buffers: self.buffers.iter().map(touched).collect(),
            nan: nan.or_else(|| self.new_nan(|it| it.again.as_ref())),
            unrepeatable: self.buffers.iter().find_map(|it| self.change_on_rerun(it)),
        }));
        let channel = &self.objects.playback.workplace.channel;
        loop {
            channel.send(&reply)?;
            reply = match channel.receive() {
                Work::Step(StepOrder::Next) => return Ok(()),
                Work::Step(StepOrder::Describe(at)) => {
                    let (argument, element) = self.describe(&self.buffers[at]);
                    Response::Described(argument, element)
                }
                Work::Step(StepOrder::Fetch(at, moment, offset)) => {
                    let bytes = self.contents(at, moment)?;
                    Response::Bytes(bytes[offset..bytes.len().min(offset + STRETCH)].into())
                }
                Work::Step(StepOrder::Put(at, offset, bytes)) => {
                    let Buffer { memory, after, .. } = &mut self.buffers[at];
                    after[offset..][..bytes.len()].copy_from_slice(&bytes);
                    if offset + bytes.len() == after.len() {
                        memory.write(after).map_err(unreadable)?;
                    }
                    Response::Bytes(Default::default())
                }
                Work::Build(_) | Work::Play(_) => {
                    let error = Error::Unable("a replay is under way".into());
                    return Err(Skip::Error(error.into()));
                }
            };
        }
    }

    fn contents(&mut self, at: usize, moment: Moment) -> Tried<&[u8]> {
        if matches!(moment, Moment::Again) && self.buffers[at].again.is_none() {
            self.run_again()?;
        }
        let buffer = &self.buffers[at];
        Ok(match (moment, &buffer.again) {
            (Moment::Before, _) => &buffer.before,
            (Moment::Again, Some(again)) => again,
            _ => &buffer.after,
        })
    }

    /// Leaves memory as the first run left it.
    fn run_again(&mut self) -> Tried<()> {
        for buffer in &mut self.buffers {
            buffer
                .memory
                .write(&mut buffer.before)
                .map_err(unreadable)?;
        }
        for name in [Arg::num_events, Arg::wait_list, Arg::event] {
            self.frame.set(name, 0);
        }
        self.objects.playback.invoke(self.frame)?;
        let _ = self
            .objects
            .playback
            .device
            .on(Function::clFinish, self.frame.subject());
        for buffer in &mut self.buffers {
            buffer.again = Some(buffer.memory.read().map_err(unreadable)?);
        }
        for buffer in &mut self.buffers {
            buffer.memory.write(&mut buffer.after).map_err(unreadable)?;
        }
        Ok(())
    }

    fn describe(&self, buffer: &Buffer) -> (Argument, Element) {
        self.objects.describe(&buffer.passed, buffer.handle)
    }

    fn change_on_rerun(&self, buffer: &Buffer) -> Option<Divergence> {
        let again = buffer.again.as_ref().filter(|it| **it != buffer.after)?;
        let (argument, element) = self.describe(buffer);
        match Comparer::of(
            element,
            self.objects.playback.plan.tolerance,
            [&buffer.after, again],
        )
        .run()
        {
            Agreement::Different(difference) => Some(Divergence {
                argument,
                launch: self.launch,
                difference,
            }),
            _ => None,
        }
    }

    fn new_nan(&self, output: for<'b> fn(&'b Buffer) -> Option<&'b Vec<u8>>) -> Option<FirstNan> {
        let (argument, element, count) = self.buffers.iter().find_map(|buffer| {
            let output = output(buffer).filter(|it| **it != buffer.before && may_hold_nan(it))?;
            let (argument, element) = self.describe(buffer);
            let pairs = element.floats(output).zip(element.floats(&buffer.before));
            let mut new =
                pairs.filter(|((_, after), (_, before))| after.is_nan() && !before.is_nan());
            Some((argument, new.next()?.0.0 as u64, new.count() as u64 + 1))
        })?;
        let from_finite_inputs = self.buffers.iter().all(|buffer| {
            let mut inputs = self.describe(buffer).1.floats(&buffer.before);
            inputs.all(|(_, number)| number.is_finite())
        });
        Some(FirstNan {
            argument,
            launch: self.launch,
            element,
            count,
            from_finite_inputs,
        })
    }
}
