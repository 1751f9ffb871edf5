//! The driver's queues, and blocking on one without holding up another.

use clrr_format::Handle;
use clrr_format::api::{Function, Kind};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::playback::Playback;
use super::skip::{Tried, cannot};
use crate::worker::driver::{ClObject, address_of};

pub struct Queues<'a> {
    playback: &'a Playback<'a>,
    /// Those of the application.
    pub all: Vec<ClObject>,
    /// A queue of the worker's own in each context that needed one.
    own: FxHashMap<Handle, ClObject>,
}

impl<'a> Queues<'a> {
    pub fn new(playback: &'a Playback) -> Self {
        let (all, own) = Default::default();
        Queues { playback, all, own }
    }

    /// A queue that no command of the application holds up.
    pub fn own_in(&mut self, handle: Handle, context: ClObject) -> Tried<ClObject> {
        if let Some(&queue) = self.own.get(&handle) {
            return Ok(queue);
        }
        // The context may be one of sub-devices.
        let device = self.playback.device;
        let members = device.words(Function::clGetContextInfo, context, CL_CONTEXT_DEVICES);
        let words = [context.0, *members.first().unwrap_or(&device.id.0), 0];
        // SAFETY: the context and its device are alive.
        let queue = unsafe { device.create(Function::clCreateCommandQueue, &words) };
        let queue = queue.map_err(|_| cannot("the driver gives no second queue"))?;
        Ok(*self.own.entry(handle).or_insert(queue))
    }

    /// The queue would keep a context alive that the application releases.
    pub fn release_own(&mut self, context: Handle) {
        if let Some(queue) = self.own.remove(&context) {
            self.playback.device.release(Kind::Queue, queue);
        }
    }

    /// The event's command may need one of another queue, which was to be flushed later.
    pub fn wait(&self, mut event: ClObject) {
        let device = self.playback.device;
        if self.all.len() > 1 {
            let own = device.number(Function::clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
            self.flush_all_but(own.map(ClObject));
        }
        self.playback.workplace.heartbeat.beat();
        // SAFETY: the list has one live event.
        let _ = unsafe { device.call(Function::clWaitForEvents, &[1, address_of(&mut event.0)]) };
    }

    fn flush_all_but(&self, own: Option<ClObject>) {
        for &queue in self.all.iter().filter(|&&it| Some(it) != own) {
            let _ = self.playback.device.on(Function::clFlush, queue);
        }
    }

    /// Another thread's flush may come later in the trace, and a last release may be held back.
    pub fn before_blocking(&self) {
        if self.all.len() > 1 {
            self.flush_all_but(None);
        }
    }

    /// Some drivers' `clFinish` waits only for what has not been flushed, as rusticl 22's does.
    /// A marker keeps the flushes that replay adds from changing what it waits for.
    pub fn undo_flush(&self, queue: ClObject) {
        if self.all.len() > 1
            && self.all.contains(&queue)
            && let Ok(event) = self.marker(queue)
        {
            self.playback.device.release(Kind::Event, event);
        }
    }

    pub fn finish_all(&self) {
        self.before_blocking();
        for &queue in &self.all {
            self.undo_flush(queue);
            let _ = self.playback.device.on(Function::clFinish, queue);
        }
    }

    pub fn marker(&self, queue: ClObject) -> Tried<ClObject> {
        let (device, mut event) = (self.playback.device, ClObject(0));
        let words = [queue.0, 0, 0, address_of(&mut event.0)];
        // SAFETY: the queue is alive, and the event has room.
        let marked = unsafe { device.call(Function::clEnqueueMarkerWithWaitList, &words) };
        marked.map_err(|_| cannot("the driver refuses a marker"))?;
        Ok(event)
    }
}
