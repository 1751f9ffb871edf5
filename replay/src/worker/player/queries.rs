//! Info queries, and how their answers compare with the recorded ones.

use clrr_format::api::{Answer, Arg, Function, Kind, Query, Returns, gather_texts, split_texts};
use clrr_format::{Call, Value, until_nul};
use opencl_sys::*;
use rustc_hash::FxHashSet;

use super::creation::note_device_type;
use super::frame::Frame;
use super::objects::LiveObjects;
use super::playback::Playback;
use super::skip::{Skip, Tried};
use crate::plan::{Finding, OtherAnswer};

/// The answers by which an application decides what else it may ask.
const CAPABILITIES: [u32; 6] = [
    CL_PLATFORM_VERSION,
    CL_PLATFORM_EXTENSIONS,
    CL_DEVICE_VERSION,
    CL_DEVICE_NUMERIC_VERSION,
    CL_DEVICE_EXTENSIONS,
    CL_DEVICE_EXTENSIONS_WITH_VERSION,
];

pub struct Queries<'a> {
    playback: &'a Playback<'a>,
    /// Those whose size the application asks first, so that it would make room for any answer.
    sized: FxHashSet<u32>,
    /// Those whose difference has been told of.
    told: FxHashSet<u32>,
}

/// Whether the recording's loader answered the call, and no driver.
#[inline]
pub fn is_for_the_loader(call: &Call) -> bool {
    call.function == Function::clGetPlatformIDs || call.function.returns() == Returns::Address
}

pub fn answer_as_loader(call: &Call) -> Tried<i32> {
    match (call.function, call.status) {
        // The recording's loader found no driver, and here there is one.
        (Function::clGetPlatformIDs, Some(CL_PLATFORM_NOT_FOUND_KHR)) => Ok(CL_SUCCESS),
        _ => Err(Skip::AsRecorded),
    }
}

impl<'a> Queries<'a> {
    pub fn new(playback: &'a Playback) -> Self {
        let (sized, told) = Default::default();
        Queries {
            playback,
            sized,
            told,
        }
    }

    #[inline]
    pub fn ask(&mut self, call: &Call, frame: &mut Frame, objects: &mut LiveObjects) -> Tried<i32> {
        let Some(query) = call.query() else {
            if call.function == Function::clGetDeviceIDs && call.succeeded() {
                note_device_type(self.playback, call)?;
                frame.set(Arg::device_type, CL_DEVICE_TYPE_ALL);
            }
            return self.playback.invoke(frame);
        };
        // Each info call ends with the room, the answer and its size.
        let at = call.function.params().len() - 2;
        match frame.words[at] {
            0 => _ = self.sized.insert(query),
            _ => self.before_answer(call, query, frame, objects)?,
        }
        let mut status = self.playback.invoke(frame)?;
        if !call.succeeded() {
            return Ok(status);
        }
        if status == CL_INVALID_VALUE && frame.words[at] != 0 && self.would_make_room(query) {
            status = self.ask_with_room(at, frame)?;
        }
        self.judge_answer(call, query, status, frame)
    }

    #[inline]
    fn before_answer(
        &self,
        call: &Call,
        query: u32,
        frame: &mut Frame,
        objects: &mut LiveObjects,
    ) -> Tried<()> {
        let (device, subject) = (self.playback.device, frame.subject());
        let at = call.function.params().len() - 2;
        let is_complete = || matches!(call.named_output(Arg::value), Value::Bytes(status) if status[..] == [0; 4]);
        match call.function {
            Function::clGetEventInfo
                if query == CL_EVENT_COMMAND_EXECUTION_STATUS && is_complete() =>
            {
                objects.queues.wait(subject)
            }
            Function::clGetEventProfilingInfo if call.succeeded() => objects.queues.wait(subject),
            // Queues are profiled for the kernels' times, and an event may be early or late.
            Function::clGetEventProfilingInfo
                if call.status == Some(CL_PROFILING_INFO_NOT_AVAILABLE) =>
            {
                return Err(Skip::AsRecorded);
            }
            // Once the application knows where a buffer lies, its data may point there.
            Function::clGetMemObjectInfo if query == CL_MEM_DEVICE_ADDRESS_EXT => {
                let size = device.number(call.function, subject, CL_MEM_SIZE);
                let answer = self.playback.trace.content(call.named_output(Arg::value))?;
                for start in answer.as_chunks().0.iter().copied().map(u64::from_le_bytes) {
                    objects
                        .allocations
                        .note_range(start, start.saturating_add(size.unwrap_or(0)));
                }
            }
            Function::clGetProgramInfo if query == CL_PROGRAM_BINARIES && call.succeeded() => {
                let sizes = device.words(call.function, subject, CL_PROGRAM_BINARY_SIZES);
                frame.texts(at, sizes.iter().map(|&it| Some(vec![0; it as usize + 1])));
                frame.words[at - 1] = 8 * sizes.len() as u64;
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
        self.sized.contains(&query) || self.playback.process.pointer_size != 8 || !is_of_a_device
    }

    #[cold]
    fn ask_with_room(&self, at: usize, frame: &mut Frame) -> Tried<i32> {
        (frame.words[at - 1], frame.words[at]) = (0, 0);
        let status = self.playback.invoke(frame)?;
        if status != CL_SUCCESS {
            return Ok(status);
        }
        frame.words[at - 1] = frame.output(Arg::size_ret);
        frame.byte_room(at, frame.words[at - 1] as usize);
        self.playback.invoke(frame)
    }

    /// Follows a query that succeeded in the recording. Returns the status that counts.
    #[inline]
    fn judge_answer(&mut self, call: &Call, query: u32, status: i32, frame: &Frame) -> Tried<i32> {
        let subject = call.arg(0).handle();
        let is_of_a_device = match call.function.subject() {
            Some(Kind::Device) if subject != self.playback.plan.device => return Ok(CL_SUCCESS),
            Some(Kind::Platform) if !self.is_compared_platform(subject) => return Ok(CL_SUCCESS),
            Some(Kind::Device | Kind::Platform) => true,
            _ => false,
        };
        if status != CL_SUCCESS {
            // An application that was told of other capabilities might never have asked.
            let has_diverged = CAPABILITIES.iter().any(|it| self.told.contains(it));
            if self.playback.plan.is_same_device || (is_of_a_device && !has_diverged) {
                return Ok(status);
            }
        } else if !is_of_a_device && call.function != Function::clGetKernelWorkGroupInfo {
            return Ok(status);
        }
        self.compare_answer(call, query, status, frame)?;
        Ok(CL_SUCCESS)
    }

    fn is_compared_platform(&self, platform: clrr_format::Handle) -> bool {
        let device = self.playback.outline.description(self.playback.plan.device);
        platform.kind().is_none() || device.is_some_and(|device| device.platform == platform)
    }

    fn compare_answer(&mut self, call: &Call, query: u32, status: i32, frame: &Frame) -> Tried<()> {
        let (recorded, known) = (call.named_output(Arg::value), Query::find(query));
        if recorded.content_length().is_none()
            || known.is_some_and(Query::is_volatile)
            || self.told.contains(&query)
            || !self.playback.plan.is_about(call.number)
        {
            return Ok(());
        }
        let recorded = self.playback.trace.content(recorded)?;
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
            Some(Answer::Size) if self.playback.process.pointer_size == 4 => here
                .chunks(8)
                .map(|wide| wide.get(..4))
                .eq(recorded.chunks(4).map(Some)),
            _ => here == recorded,
        };
        if status == CL_SUCCESS && is_equal {
            return Ok(());
        }
        self.told.insert(query);
        let here = (status == CL_SUCCESS).then(|| here.into()).ok_or(status);
        let answer = OtherAnswer {
            query,
            recorded,
            here,
        };
        Ok(self.playback.reporter.tell(Finding::Answer(answer))?)
    }
}
