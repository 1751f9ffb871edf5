//! `--data`: turns profiling on in every queue, to time kernels, and hides that it has.

use std::collections::BTreeMap;
use std::sync::Mutex;

use clrr_format::api::Function::*;
use clrr_format::lock;
use opencl_sys::*;

use super::mimic::{own, to_driver};
use crate::call::{Own, RawCall, structure};
use crate::state;
use crate::system::out;

/// The queues that the application made without profiling, and the property list that it gave.
static UNPROFILED: Mutex<BTreeMap<u64, Vec<u64>>> = Mutex::new(BTreeMap::new());

pub fn handle(call: RawCall) -> Option<u64> {
    let is_asked = |query: u32| call.word(1) == query.into();
    let list_of = |queue| lock(&UNPROFILED).get(&queue).cloned();
    let direct = Own::direct(call.route);
    let number = |function, query| direct.number(function, &[call.word(0)], query);
    match call.function {
        clCreateCommandQueue
        | clCreateCommandQueueWithProperties
        | clCreateCommandQueueWithPropertiesKHR => Some(create_queue(call)),
        clGetCommandQueueInfo if is_asked(CL_QUEUE_PROPERTIES) => {
            list_of(call.word(0))?;
            let flags = number(call.function, CL_QUEUE_PROPERTIES)?;
            Some(call.answer(&(flags & !CL_QUEUE_PROFILING_ENABLE).to_ne_bytes()))
        }
        clGetCommandQueueInfo if is_asked(CL_QUEUE_PROPERTIES_ARRAY) => {
            let list = list_of(call.word(0))?;
            direct
                .ask(call.function, &[call.word(0)], CL_QUEUE_PROPERTIES_ARRAY)
                .ok()?;
            let answer: Vec<_> = list.into_iter().flat_map(u64::to_ne_bytes).collect();
            Some(call.answer(&answer))
        }
        clGetEventProfilingInfo => {
            list_of(number(clGetEventInfo, CL_EVENT_COMMAND_QUEUE)?)?;
            Some(call.finish(CL_PROFILING_INFO_NOT_AVAILABLE))
        }
        // The shim holds the event of each command whose bytes or time it awaits.
        clGetEventInfo if is_asked(CL_EVENT_REFERENCE_COUNT) => {
            lock(&state::current_recorder()?.data.pending).get(call.word(0))?;
            let count = number(call.function, CL_EVENT_REFERENCE_COUNT)? as u32;
            Some(call.answer(&count.saturating_sub(1).to_ne_bytes()))
        }
        _ => None,
    }
}

fn create_queue(call: RawCall) -> u64 {
    const PROPERTIES: usize = 2;
    let given = structure(call, PROPERTIES).unwrap_or_default().to_vec();
    let mut pairs = given.as_chunks::<2>().0.to_vec();
    let is_flags = |[key, _]: &[u64; 2]| *key == CL_QUEUE_PROPERTIES.into();
    let listed = pairs.iter().position(is_flags).unwrap_or_else(|| {
        pairs.push([CL_QUEUE_PROPERTIES.into(), 0]);
        pairs.len() - 1
    });
    let is_list = call.function != clCreateCommandQueue;
    let flags = if is_list {
        pairs[listed][1]
    } else {
        call.word(PROPERTIES)
    };
    if flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE) == 0 {
        let flags = flags | CL_QUEUE_PROFILING_ENABLE;
        pairs[listed][1] = flags;
        let mut list = [pairs.as_flattened(), &[0]].concat();
        let mut words = call.copy_words::<4>();
        words[PROPERTIES] = if is_list { out(&mut list[..]) } else { flags };
        // As the shim's own call, so that the application hears of a refusal once.
        let queue = own(call.route).call(call.function, &words);
        if queue != 0 {
            lock(&UNPROFILED).insert(queue, given);
            return queue;
        }
    }
    let queue = to_driver(call);
    lock(&UNPROFILED).remove(&queue);
    queue
}
