//! Info queries, and how their answers compare with the recorded ones.

use clrr_format::api::{Answer, Arg, Function, Kind, Query, Returns, gather_texts, split_texts};
use clrr_format::{Call, Value, until_nul};
use opencl_sys::*;
use rustc_hash::FxHashSet;

use super::frame::Frame;
use super::{Player, Skip, Tried};
use crate::plan::Finding;
use crate::worker::driver::Object;

/// The answers by which an application decides what else it may ask.
const CAPABILITIES: [u32; 6] = [
    CL_PLATFORM_VERSION,
    CL_PLATFORM_EXTENSIONS,
    CL_DEVICE_VERSION,
    CL_DEVICE_NUMERIC_VERSION,
    CL_DEVICE_EXTENSIONS,
    CL_DEVICE_EXTENSIONS_WITH_VERSION,
];

#[derive(Default)]
pub struct Queries {
    /// Those whose size the application asks first, so that it would make room for any answer.
    sized: FxHashSet<u32>,
    /// Those whose difference has been told of.
    told: FxHashSet<u32>,
}

impl Player<'_> {
    #[inline]
    pub(super) fn query(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        // The recording's loader found no driver, and here there is one.
        if call.function == Function::clGetPlatformIDs
            && call.status == Some(CL_PLATFORM_NOT_FOUND_KHR)
        {
            return Ok(CL_SUCCESS);
        }
        if call.function == Function::clGetPlatformIDs
            || call.function.returns() == Returns::Address
        {
            return Err(Skip::AsRecorded);
        }
        self.prepare(call, frame)?;
        let Some(query) = call.query() else {
            if call.function == Function::clGetDeviceIDs && call.succeeded() {
                self.note_device_type(call)?;
                frame.set(Arg::device_type, CL_DEVICE_TYPE_ALL);
            }
            return self.invoke(frame);
        };
        // Each info call ends with the room, the answer and its size.
        let at = call.function.params().len() - 2;
        self.before_query(call, query, at, frame)?;
        let mut status = self.invoke(frame)?;
        if !call.succeeded() {
            return Ok(status);
        }
        if status == CL_INVALID_VALUE && frame.words[at] != 0 && self.would_make_room(query) {
            status = self.ask_with_room(at, frame)?;
        }
        self.judge_answer(call, query, status, frame)
    }

    #[inline]
    fn before_query(&mut self, call: &Call, query: u32, at: usize, frame: &mut Frame) -> Tried<()> {
        let subject = Object(frame.words[0]);
        if frame.words[at] == 0 {
            self.queries.sized.insert(query);
            return Ok(());
        }
        let is_complete = || matches!(call.named_output(Arg::value), Value::Bytes(status) if status[..] == [0; 4]);
        match call.function {
            Function::clGetEventInfo
                if query == CL_EVENT_COMMAND_EXECUTION_STATUS && is_complete() =>
            {
                self.wait(subject)
            }
            Function::clGetEventProfilingInfo if call.succeeded() => self.wait(subject),
            // Queues are profiled for the kernels' times, and an event may be early or late.
            Function::clGetEventProfilingInfo
                if call.status == Some(CL_PROFILING_INFO_NOT_AVAILABLE) =>
            {
                return Err(Skip::AsRecorded);
            }
            Function::clGetMemObjectInfo if query == CL_MEM_DEVICE_ADDRESS_EXT => {
                self.note_device_addresses(call, subject)?
            }
            Function::clGetProgramInfo if query == CL_PROGRAM_BINARIES && call.succeeded() => {
                let sizes = self
                    .device
                    .info(call.function, &[subject], CL_PROGRAM_BINARY_SIZES);
                let sizes = sizes.unwrap_or_default();
                let sizes = sizes
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(usize::from_ne_bytes);
                frame.texts.extend(sizes.map(|size| vec![0; size + 1]));
                let pointers: Vec<_> = frame
                    .texts
                    .iter_mut()
                    .map(|it| it.as_mut_ptr() as u64)
                    .collect();
                frame.list(at, &pointers, 0);
                frame.words[at - 1] = 8 * pointers.len() as u64;
            }
            _ => {}
        }
        // An answer is as long as the driver says, which it says only if asked.
        if call.succeeded() {
            frame.room(at + 1, 1);
        }
        Ok(())
    }

    fn would_make_room(&self, query: u32) -> bool {
        // Of other objects, the size can be learned in other ways, such as by counting devices.
        let is_of_a_device = (CL_PLATFORM_PROFILE..CL_CONTEXT_REFERENCE_COUNT).contains(&query);
        self.queries.sized.contains(&query) || self.process.pointer_size != 8 || !is_of_a_device
    }

    #[cold]
    fn ask_with_room(&self, at: usize, frame: &mut Frame) -> Tried<i32> {
        (frame.words[at - 1], frame.words[at]) = (0, 0);
        let status = self.invoke(frame)?;
        if status != CL_SUCCESS {
            return Ok(status);
        }
        frame.words[at - 1] = frame.output(Arg::size_ret);
        frame.byte_room(at, frame.words[at - 1] as usize);
        self.invoke(frame)
    }

    /// Follows a query that succeeded in the recording. Returns the status that counts.
    #[inline]
    fn judge_answer(&mut self, call: &Call, query: u32, status: i32, frame: &Frame) -> Tried<i32> {
        let subject = call.arg(0).handle();
        let is_of_a_device = match call.function.subject() {
            Some(Kind::Device) if subject != self.plan.device => return Ok(CL_SUCCESS),
            Some(Kind::Platform) if !self.is_compared_platform(subject) => return Ok(CL_SUCCESS),
            Some(Kind::Device | Kind::Platform) => true,
            _ => false,
        };
        if status != CL_SUCCESS {
            // An application that was told of other capabilities might never have asked.
            let has_diverged = CAPABILITIES.iter().any(|it| self.queries.told.contains(it));
            if self.plan.is_same_device || (is_of_a_device && !has_diverged) {
                return Ok(status);
            }
        } else if !is_of_a_device && call.function != Function::clGetKernelWorkGroupInfo {
            return Ok(status);
        }
        self.compare_answer(call, query, status, frame)?;
        Ok(CL_SUCCESS)
    }

    fn is_compared_platform(&self, platform: clrr_format::Handle) -> bool {
        let device = self.outline.description(self.plan.device);
        platform.kind().is_none() || device.is_some_and(|device| device.platform == platform)
    }

    fn compare_answer(&mut self, call: &Call, query: u32, status: i32, frame: &Frame) -> Tried<()> {
        let (recorded, known) = (call.named_output(Arg::value), Query::find(query));
        if recorded.content_length().is_none()
            || known.is_some_and(Query::is_volatile)
            || self.queries.told.contains(&query)
            || !self.findings.is_asked_about(call.number)
        {
            return Ok(());
        }
        let recorded = self.trace.content(recorded)?;
        let room: &[u8] = bytemuck::cast_slice(frame.slot(call.function.params().len() - 2));
        let here = &room[..room.len().min(frame.output(Arg::size_ret) as usize)];
        let answer = known.map(|query| query.answer);
        // SAFETY: the driver has just answered with pointers to strings.
        let texts = (answer == Some(Answer::Texts) && status == CL_SUCCESS)
            .then(|| unsafe { gather_texts(here) });
        let here = texts.as_deref().unwrap_or(here);
        let is_equal = match answer {
            Some(Answer::Texts) if split_texts(&recorded).is_none() => true,
            Some(Answer::Text) => until_nul(here) == until_nul(&recorded),
            Some(Answer::Size) if self.process.pointer_size == 4 => here
                .chunks(8)
                .map(|wide| wide.get(..4))
                .eq(recorded.chunks(4).map(Some)),
            _ => here == recorded,
        };
        if status == CL_SUCCESS && is_equal {
            return Ok(());
        }
        self.queries.told.insert(query);
        Ok(self
            .findings
            .tell(Finding::Answer(crate::plan::OtherAnswer {
                query,
                recorded,
                here: if status == CL_SUCCESS {
                    Ok(here.into())
                } else {
                    Err(status)
                },
            }))?)
    }
}
