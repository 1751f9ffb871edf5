//! One launch, with its inputs and the outputs that it should have, as a trace of its own.

use std::path::Path;

use clrr_analysis::slice::Slice;
use clrr_format::api::{Arg, Class, Function, Kind, Role};
use clrr_format::{Call, Composer, Entry, Handle, Note, Noted, ProcessComposer, Trace, Value};
use opencl_sys::*;

use crate::Result;
use crate::plan::Access;

/// The flags that tie an object to the application's memory, or keep it from being filled.
const HOST_FLAGS: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR | crate::plan::HOST_ACCESS;

/// The memory of one launch.
pub struct Snapshot {
    pub(crate) process: usize,
    pub(crate) call: u64,
    pub(crate) buffers: Vec<Contents>,
}

pub(crate) struct Contents {
    pub handle: Handle,
    pub access: Access,
    pub before: Vec<u8>,
    /// `None` if it is of no interest.
    pub after: Option<Vec<u8>>,
}

fn without_host_memory(mut call: Call) -> Call {
    if let Some(flags) = call.named(Arg::flags).int() {
        call.set(Arg::flags, Value::Int(flags & !HOST_FLAGS));
    }
    if *call.named(Arg::host_ptr) != Value::Null {
        call.set(Arg::host_ptr, Value::Null);
        call.set(Arg::row_pitch, Value::Int(0));
        call.set(Arg::slice_pitch, Value::Int(0));
        let mut description = call.named(Arg::desc).list().to_vec();
        description
            .iter_mut()
            .skip(5)
            .take(2)
            .for_each(|pitch| *pitch = 0);
        call.set(Arg::desc, Value::List(description.into()));
        call.outputs[0] = Value::Null;
    }
    call
}

/// A blocking transfer of all of a buffer.
fn transfer(queue: Handle, buffer: &Contents, is_write: bool, data: Value) -> Call {
    let function = buffer.access.transfer(is_write);
    let is_host = |role: Role| role.extent().is_some() && role.is_read_back() != is_write;
    let argument = |param: &clrr_format::api::Param| match (param.role, param.arg, buffer.access) {
        (role, ..) if is_host(role) => Value::Opaque,
        (Role::HostOrSvmIn(_) | Role::HostOrSvmOut(_), ..) => Value::Pointer(buffer.handle, 0),
        (Role::Handle(Kind::Queue), ..) => Value::Handle(queue),
        (Role::Handle(_), ..) => Value::Handle(buffer.handle),
        (Role::Blocking, ..) => Value::Int(1),
        (_, Arg::size, _) => Value::Int(buffer.before.len() as u64),
        (_, Arg::region, Access::Image(region)) => Value::List(region.into()),
        (Role::Origin(_), ..) => Value::List([0; 3].into()),
        (Role::Size | Role::Uint, ..) => Value::Int(0),
        _ => Value::Null,
    };
    let outputs = function
        .params()
        .iter()
        .filter(|param| param.role.has_output());
    Call {
        function,
        args: function.params().iter().map(argument).collect(),
        outputs: outputs
            .map(|it| {
                if is_host(it.role) {
                    data.clone()
                } else {
                    Value::Null
                }
            })
            .collect(),
        status: Some(CL_SUCCESS),
        ..Call::default()
    }
}

struct Writer<'a> {
    trace: &'a Trace,
    out: ProcessComposer,
}

impl Writer<'_> {
    /// Content is stored under its hash, so a value names it in the new trace as in the old.
    fn copy_content(&self, value: &Value) -> Result<()> {
        if matches!(value, Value::Blob(_) | Value::Parts(_)) {
            for piece in self.trace.pieces(value) {
                self.out.writer.store_blob([&piece?[..]])?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, call: Call) -> Result<()> {
        call.args
            .iter()
            .chain(&call.outputs)
            .try_for_each(|value| self.copy_content(value))?;
        if call.function.class() == Class::Build {
            let includes = self.trace.stored_includes(call.input_attachment())?;
            for header in includes.unwrap_or_default().headers {
                self.copy_content(&Value::Blob(header.text.into()))?;
            }
        }
        self.add(call)
    }

    fn add(&mut self, call: Call) -> Result<()> {
        Ok(self.out.add(Entry::Call(&Call {
            thread: 1,
            time: 0,
            duration: 0,
            ..call
        }))?)
    }

    fn note(&mut self, note: Note) -> Result<()> {
        Ok(self.out.add(Entry::Note(&Noted {
            after: 0,
            thread: 1,
            time: 0,
            note,
        }))?)
    }
}

impl Snapshot {
    /// `outputs_from` says in words where the read-backs come from.
    pub fn write_trace(&self, trace: &Trace, outputs_from: &str, path: &Path) -> Result<()> {
        let slice = Slice::of(trace, self.process, self.call)?;
        let Slice {
            set_up,
            call: mut launch,
            ..
        } = slice.ok_or(clrr_format::Error::Replaced)?;
        launch.set(Arg::event, Value::Null);
        launch.outputs.fill(Value::Null);
        let queue = launch.arg(0).handle();

        let mut composer = Composer::create(path)?;
        let out = composer.process(&trace.processes()[self.process])?;
        let mut writer = Writer { trace, out };
        for noted in &trace.outline()?.processes[self.process].notes {
            if !noted.note.descriptions().is_empty()
                || matches!(noted.note, Note::KernelName { .. })
            {
                writer.note(noted.note.clone())?;
            }
        }
        writer.note(Note::Omitted(format!(
            "all but the launch of call {}, whose outputs are those {outputs_from}",
            self.call
        )))?;
        set_up
            .into_iter()
            .try_for_each(|call| writer.copy(without_host_memory(call)))?;
        for buffer in &self.buffers {
            let data = writer.out.writer.store(&buffer.before)?;
            writer.add(transfer(queue, buffer, true, data))?;
        }
        writer.add(launch)?;
        // The queue may be out of order.
        writer.add(Call {
            function: Function::clFinish,
            args: vec![Value::Handle(queue)],
            status: Some(CL_SUCCESS),
            ..Call::default()
        })?;
        for buffer in &self.buffers {
            if let Some(data) = buffer.after.as_ref().map(|it| writer.out.writer.store(it)) {
                writer.add(transfer(queue, buffer, false, data?))?;
            }
        }
        writer.out.finish()?;
        Ok(composer.finish(None)?)
    }
}
