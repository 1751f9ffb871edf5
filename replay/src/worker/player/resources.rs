//! What the application holds: its objects, and the host memory and mappings that its data goes through.

use clrr_format::api::{Arg, Function, Kind, Shape};
use clrr_format::{Call, Handle, Note, Value, limits};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::allocations::HAS_POINTERS;
use super::frame::{Frame, HostMemory, Pages};
use super::objects::LiveObjects;
use super::playback::Playback;
use super::read_backs::{Landing, ReadBack, ReadBackChecker};
use super::skip::{Skip, Tried};
use crate::Result;
use crate::worker::driver::ClObject;

/// How much used host memory is kept for the next transfers, as new pages are slow.
const SPARE_BLOCKS: usize = 4;
const SPARE_BYTES: usize = 128 << 20;

pub struct Resources<'a> {
    pub playback: &'a Playback<'a>,
    pub objects: LiveObjects<'a>,
    checker: ReadBackChecker,
    /// By mapping, or by allocation and offset.
    mappings: FxHashMap<(Handle, u64), MappedRegion>,
    spare: Vec<Pages>,
    /// The data of writes that was not yet valid when they were enqueued, by ticket.
    late_inputs: FxHashMap<u64, &'a Value>,
}

#[derive(Clone, Copy)]
pub struct MappedRegion {
    pub address: u64,
    shape: Shape,
    is_writable: bool,
    /// The buffer or image, which is held until it is unmapped.
    memory: Handle,
    /// The command that maps it, if that may not be over.
    event: Option<ClObject>,
}

/// The argument that a command takes data from.
fn source_of(call: &Call) -> &Value {
    use Arg::*;
    let names = [src_buffer, src_image, src_ptr, buffer, image, ptr];
    let position = names.into_iter().find_map(|it| call.function.position(it));
    call.arg(position.unwrap_or(usize::MAX))
}

fn mapping_key(pointer: &Value) -> (Handle, u64) {
    match *pointer {
        Value::Pointer(handle, offset) => (handle, offset),
        _ => (pointer.handle(), 0),
    }
}

impl<'a> Resources<'a> {
    pub fn new(playback: &'a Playback) -> Self {
        let notes = playback.outline.notes.iter();
        let late_inputs = notes.filter_map(|noted| match &noted.note {
            Note::Data { ticket, bytes, .. } => Some((*ticket, bytes)),
            _ => None,
        });
        Resources {
            playback,
            objects: LiveObjects::new(playback),
            checker: ReadBackChecker::default(),
            mappings: FxHashMap::default(),
            spare: Vec::new(),
            late_inputs: late_inputs.collect(),
        }
    }

    /// Host memory for the argument at `position`, with the recorded data if it is an input.
    pub fn host_memory(&mut self, call: &Call, position: usize, shape: Shape) -> Tried<HostMemory> {
        let length = shape.padded_span();
        let fitting = length..=length.saturating_mul(2).max(1 << 16);
        let used = self.spare.iter().position(|it| fitting.contains(&it.len()));
        let mut pages = match used {
            Some(at) => self.spare.remove(at),
            None => Pages::map_anon(length.max(4096))
                .map_err(|_| Skip::Unsafe("it needs more host memory than there is here"))?,
        };
        let is_filled = call.function.params()[position].role.is_read_back()
            || self.put_input(call, call.output(position), shape, &mut pages)?;
        if !is_filled && used.is_some() {
            pages.fill(0);
        }
        Ok(HostMemory {
            position,
            pages,
            shape,
        })
    }

    /// Spreads recorded data over the rows of `memory`. Returns whether the trace has it.
    fn put_input(
        &mut self,
        call: &Call,
        value: &Value,
        shape: Shape,
        memory: &mut [u8],
    ) -> Tried<bool> {
        let value = match value {
            Value::Later(ticket) => self.late_inputs.get(ticket).copied().unwrap_or(value),
            _ => value,
        };
        if value.content_length() != Some(shape.packed_length() as u64) {
            self.playback.reporter.lack_data(call)?;
            return Ok(false);
        }
        let (mut rows, mut row) = (shape.rows(), 0..0);
        for (index, piece) in self.playback.trace.pieces(value).enumerate() {
            let piece = piece?;
            self.checker
                .look_for_host_nan(call, &piece, index * limits::PIECE, &self.objects)?;
            if self.objects.allocations.hold_pointers(&piece) {
                self.playback.reporter.go_blind(call, HAS_POINTERS)?;
            }
            let mut rest = &piece[..];
            while !rest.is_empty() {
                if row.is_empty() {
                    row = rows.next().expect("the lengths are equal");
                }
                let (now, later) = rest.split_at(rest.len().min(row.len()));
                memory[row.start..][..now.len()].copy_from_slice(now);
                (row.start, rest) = (row.start + now.len(), later);
            }
        }
        Ok(true)
    }

    fn keep_spare(&mut self, pages: Pages) {
        self.spare.push(pages);
        while self.spare.len() > SPARE_BLOCKS
            || self.spare.iter().map(|it| it.len()).sum::<usize>() > SPARE_BYTES
        {
            self.spare.remove(0);
        }
    }

    /// Takes back the host memory of a call that is done with it.
    pub fn recycle(&mut self, frame: &mut Frame) {
        for host in frame.hosts.drain(..) {
            self.keep_spare(host.pages);
        }
    }

    /// Host memory that an object lives in is freed when the driver says that it is gone.
    pub fn memory_made(&self, call: &Call, memory: ClObject, frame: &mut Frame) {
        unsafe extern "system" fn free(_: usize, pages: *mut Pages) {
            // SAFETY: the pointer is the box below, and the driver calls this once.
            drop(unsafe { Box::from_raw(pages) });
        }
        let flags = call.named(Arg::flags).int().unwrap_or(0);
        if let Some(host) = frame.hosts.pop_if(|_| flags & CL_MEM_USE_HOST_PTR != 0) {
            let (device, pages) = (self.playback.device, Box::into_raw(Box::new(host.pages)));
            let words = [memory.0, free as *const () as u64, pages as u64];
            // SAFETY: the callback has the right signature. If this fails, the pages just stay.
            let _ = unsafe { device.call(Function::clSetMemObjectDestructorCallback, &words) };
        }
    }

    /// `None` if the recording has no data at all.
    fn read_back(&self, call: &Call, expected: &Value, landing: Landing) -> Option<ReadBack> {
        let source = source_of(call);
        let offset = call.named(Arg::offset).int();
        self.playback.process.has_data.then(|| ReadBack {
            call: call.number,
            function: call.function,
            expected: expected.clone(),
            is_blind: self.playback.reporter.is_blind.get(),
            landing,
            offset: offset.unwrap_or(mapping_key(source).1) as usize,
            channel: self.objects.channel_of(source.handle()),
            last_use: self.objects.last_use(source.handle()).cloned(),
        })
    }

    /// Follows the end of a command: checks what it read back, and takes back its host memory.
    pub fn complete(&mut self, read_back: Option<ReadBack>, hosts: Vec<HostMemory>) -> Result<()> {
        let landed = |read_back: &ReadBack| match read_back.landing {
            Landing::Host(at) => Some((&hosts[at].pages[..], hosts[at].shape)),
            Landing::Mapping(key) => {
                let &MappedRegion { address, shape, .. } = self.mappings.get(&key)?;
                // SAFETY: the region is still mapped, and stays so while it is compared.
                let memory = unsafe { std::slice::from_raw_parts(address as _, shape.span()) };
                Some((memory, shape))
            }
        };
        if let Some(read_back) = &read_back
            && let Some((memory, shape)) = landed(read_back)
        {
            self.checker
                .check(read_back, memory, shape, &self.objects)?;
        }
        hosts.into_iter().for_each(|it| self.keep_spare(it.pages));
        Ok(())
    }

    pub fn free(&mut self, allocation: Handle) {
        if self.objects.allocations.forget(allocation) {
            self.mappings.retain(|key, _| key.0 != allocation);
            self.objects.forget(allocation);
        }
    }

    /// Follows a command that is neither a map nor an unmap.
    pub fn copied(&mut self, call: &Call, frame: &Frame) -> Option<ReadBack> {
        if call.function == Function::clEnqueueSVMFree && *call.named(Arg::pfn_free) == Value::Null
        {
            let handles = call.named(Arg::pointers).handles().step_by(2);
            handles.for_each(|handle| self.free(handle));
        }
        let names = [Arg::dst_buffer, Arg::dst_ptr].map(|name| call.named(name).handle());
        if let Some(&copy) = names.iter().find(|handle| handle.kind().is_some()) {
            self.objects.note_copy(source_of(call).handle(), copy);
        }
        let is_read = |host: &HostMemory| call.function.params()[host.position].role.is_read_back();
        let at = frame.hosts.iter().position(is_read)?;
        let expected = call.output(frame.hosts[at].position);
        self.read_back(call, expected, Landing::Host(at))
    }

    pub fn mapped(
        &mut self,
        call: &Call,
        frame: &Frame,
        event: Option<ClObject>,
    ) -> Option<ReadBack> {
        let device = self.playback.device;
        let (pointer, address, memory) = match call.function {
            Function::clEnqueueSVMMap => (call.named(Arg::ptr), frame.words[3], Handle::NULL),
            _ => (call.result(), frame.result, call.arg(1).handle()),
        };
        let shape = match call.named(Arg::region).list().first_chunk() {
            Some(&region) => {
                let kind = device.image_kind(ClObject(frame.words[1]))?;
                let [row, slice] = [Arg::row_pitch, Arg::slice_pitch].map(|it| frame.output(it));
                Shape::image(kind, region, row, slice)
            }
            None => Shape::linear(call.named(Arg::size).int()?),
        };
        let (key, flags) = (mapping_key(pointer), call.named(Arg::map_flags).int()?);
        let mapping = MappedRegion {
            address,
            shape: shape.filter(|_| address != 0)?,
            is_writable: flags != CL_MAP_READ,
            memory,
            event: event.filter(|&event| device.retain_event(event)),
        };
        self.objects.hold(memory);
        self.mappings.insert(key, mapping);
        let expected = call.output_attachment();
        let is_readable = flags & CL_MAP_WRITE_INVALIDATE_REGION == 0 && *expected != Value::Null;
        is_readable.then(|| self.read_back(call, expected, Landing::Mapping(key)))?
    }

    /// The region that `call` unmaps.
    pub fn mapping(&self, call: &Call) -> Tried<MappedRegion> {
        let key = mapping_key(call.named(Arg::ptr));
        self.mappings.get(&key).copied().ok_or(Skip::Missing)
    }

    /// Writes what the application could have written to a mapping, before `call` unmaps it.
    pub fn write_mapped(&mut self, call: &Call, can_wait: bool) -> Tried<()> {
        let data = call.input_attachment();
        // `Null` is for a mapping that the application could not yet have written to.
        let has_data = self.playback.process.has_data && *data != Value::Null;
        let mapping = self.mapping(call).ok();
        let Some(mapping) = mapping.filter(|it| it.is_writable && has_data) else {
            return Ok(());
        };
        if data.content_length().is_none() && !can_wait {
            return Ok(self.playback.reporter.lack_data(call)?);
        }
        mapping
            .event
            .inspect(|&event| self.objects.queues.wait(event));
        let MappedRegion { address, shape, .. } = mapping;
        // SAFETY: the driver has mapped this region, and the map is complete.
        let memory = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, shape.span()) };
        self.put_input(call, data, shape, memory).map(drop)
    }

    pub fn unmapped(&mut self, call: &Call) -> Option<ReadBack> {
        let mapping = self.mappings.remove(&mapping_key(call.named(Arg::ptr)))?;
        if let Some(event) = mapping.event {
            self.playback.device.release(Kind::Event, event);
        }
        self.objects.let_go(mapping.memory);
        None
    }
}
