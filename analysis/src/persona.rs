//! What `clrr mimic` needs from a trace: one process's machine, and what it answered.

use bstr::BString;
use clrr_format::api::{Answer, Arg, Function, Kind, Query};
use clrr_format::persona::{KnownBuild, KnownKernel, Persona, likeness};
use clrr_format::{Call, Entry, Handle, RecordedBuild, Reply, Result, Trace, Value};
use opencl_sys::CL_INVALID_PLATFORM;
use rustc_hash::{FxHashMap, FxHashSet};

/// Applications ask about the machine as they start, so the rest of a long run is not read.
const CALLS_READ: u64 = 1_000_000;

/// Each kernel's work-group answers, by its handle, with the device that each is about.
type KernelReplies = FxHashMap<Handle, Vec<(Handle, Reply)>>;

/// `process` is a position in the trace; by default, the first that saw a platform.
/// `None` if there is no such process.
pub fn of(trace: &Trace, process: Option<usize>, local_device: String) -> Result<Option<Persona>> {
    let outlines = &trace.outline()?.processes;
    let process = process
        .or_else(|| {
            outlines
                .iter()
                .position(|outline| outline.platforms().next().is_some())
        })
        .unwrap_or(0);
    let Some(outline) = outlines.get(process) else {
        return Ok(None);
    };
    let mut persona = Persona {
        platforms: outline.platforms().cloned().collect(),
        devices: outline.devices().cloned().collect(),
        partly_described: outline
            .partly_described()
            .map(|it| it.name().into())
            .collect(),
        local_device,
        ..Persona::default()
    };
    let mut kernels = add_the_applications_queries(trace, process, &mut persona)?;

    let pointer_size = trace.processes()[process].pointer_size;
    let described = persona
        .platforms
        .iter_mut()
        .chain(&mut persona.devices)
        .flat_map(|description| &mut description.replies);
    described
        .chain(kernels.values_mut().flatten().map(|(_, reply)| reply))
        .for_each(|reply| resize(reply, pointer_size));

    let mut seen = FxHashSet::default();
    for build in trace.builds()? {
        // Another process of the same run has the same handles for the same devices.
        let is_same_machine = outlines[build.process].devices().eq(outline.devices());
        // What a stand-in built says nothing of the device that it stood in for.
        let is_genuine = build.is_copied || !outlines[build.process].is_mimicked();
        if is_same_machine && is_genuine && seen.insert((build.identity(), build.devices.clone())) {
            let replies = (build.process == process).then_some(&kernels);
            persona.builds.extend(known_build(trace, &build, replies)?);
        }
    }
    Ok(Some(persona))
}

/// Adds what the application's own queries show, such as vendors' answers, and returns those about kernels.
fn add_the_applications_queries(
    trace: &Trace,
    process: usize,
    persona: &mut Persona,
) -> Result<KernelReplies> {
    let mut kernels = KernelReplies::default();
    let mut entries = trace.entries_of(process)?;
    for _ in 0..CALLS_READ {
        let Some(entry) = entries.next_entry()? else {
            break;
        };
        let Entry::Call(call) = entry else { continue };
        let subject = call.arg(0).handle();
        persona.needs_a_platform |= call.function.subject() == Some(Kind::Platform)
            && subject == Handle::NULL
            && call.status == Some(CL_INVALID_PLATFORM);
        let Some(query) = call.query() else { continue };
        if call.function == Function::clGetKernelWorkGroupInfo {
            let (replies, device) = (
                kernels.entry(subject).or_default(),
                call.named(Arg::device).handle(),
            );
            if !replies
                .iter()
                .any(|(asked, reply)| *asked == device && reply.query == query)
            {
                replies.extend(reply_to(trace, call, query)?.map(|reply| (device, reply)));
            }
        } else if matches!(
            call.function,
            Function::clGetPlatformInfo | Function::clGetDeviceInfo
        ) {
            add_answer(trace, call, query, persona)?;
        }
    }
    Ok(kernels)
}

fn add_answer(trace: &Trace, call: &Call, query: u32, persona: &mut Persona) -> Result<()> {
    let subject = call.arg(0).handle();
    let mut described = persona.platforms.iter_mut().chain(&mut persona.devices);
    let Some(description) = described.find(|found| found.handle == subject) else {
        return Ok(());
    };
    let known = description
        .replies
        .iter_mut()
        .find(|known| known.query == query);
    match (known, reply_to(trace, call, query)?, call.status) {
        (None, reply, _) => description.replies.extend(reply),
        (Some(Reply { answer: Ok(_), .. }), _, Some(status @ ..0))
            if *call.named(Arg::value) != Value::Null =>
        {
            persona.refusals.insert(
                (
                    subject,
                    query,
                    call.named(Arg::value_size).int().unwrap_or(0),
                ),
                status,
            );
        }
        // A driver may leave bytes of an answer unwritten. These are the ones that the application saw.
        (
            Some(Reply {
                answer: Ok(known), ..
            }),
            Some(Reply {
                answer: Ok(seen), ..
            }),
            _,
        ) if seen.len() == known.len() => *known = seen,
        _ => {}
    }
    Ok(())
}

/// `None` if the call asked only for the size. A failure counts unless a short buffer explains it.
fn reply_to(trace: &Trace, call: &Call, query: u32) -> Result<Option<Reply>> {
    let value = call.named_output(Arg::value);
    let had_room = call
        .named(Arg::value_size)
        .int()
        .is_some_and(|size| size == 0 || size >= 8);
    let answer = match call.status {
        Some(0) if value.content_length().is_some() => Ok(trace.content(value)?),
        Some(status @ ..0) if had_room => Err(status),
        _ => return Ok(None),
    };
    Ok(Some(Reply { query, answer }))
}

/// Gives the sizes that a 32-bit process saw this machine's width.
fn resize(reply: &mut Reply, pointer_size: u8) {
    let is_size = Query::find(reply.query).is_some_and(|query| query.answer == Answer::Size);
    if let (Ok(bytes), true, 4) = (&mut reply.answer, is_size, pointer_size) {
        *bytes = bytes
            .as_chunks()
            .0
            .iter()
            .flat_map(|size| (u32::from_le_bytes(*size) as usize).to_ne_bytes())
            .collect();
    }
}

/// `None` for a build that is not of source, or that never returned.
fn known_build(
    trace: &Trace,
    recorded: &RecordedBuild,
    replies: Option<&KernelReplies>,
) -> Result<Option<KnownBuild>> {
    let (Some(mut build), Some(status)) = (trace.load_build(recorded)?, recorded.call.status)
    else {
        return Ok(None);
    };
    build.includes = build.reachable();
    let mut results = Vec::new();
    for result in &recorded.results {
        results.push((result.device, result.status, trace.content(result.log)?));
    }
    let mut kernels = Vec::new();
    for call in recorded
        .kernels
        .iter()
        .filter(|call| call.function == Function::clCreateKernel)
    {
        let mut replies = replies
            .and_then(|replies| replies.get(&call.result().handle()))
            .cloned()
            .unwrap_or_default();
        // With one device, the application need not name it.
        replies
            .iter_mut()
            .filter(|(device, _)| *device == Handle::NULL)
            .for_each(|(device, _)| {
                *device = recorded.devices.first().copied().unwrap_or_default()
            });
        let name = trace.content(call.named(Arg::kernel_name))?;
        kernels.extend(call.status.map(|status| KnownKernel {
            name,
            status,
            replies,
        }));
    }
    let messages: clrr_format::Result<Vec<BString>> = recorded
        .messages
        .iter()
        .map(|message| trace.content(message))
        .collect();
    Ok(Some(KnownBuild {
        likeness: likeness(recorded.call.function, &build),
        call: recorded.call.number,
        status,
        results,
        messages: messages?,
        kernels,
    }))
}
