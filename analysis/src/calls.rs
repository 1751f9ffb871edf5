//! A call as one line or as JSON, worked out from the roles in the API table.

use std::borrow::Cow;

use bstr::BString;
use clrr_format::api::{
    Answer, Arg, Class, Function, Kind, Property, Query, Returns, Role, Setting, Update,
    execution_status_name, status_name,
};
use clrr_format::{Call, Handle, Note, Trace, Value};
use opencl_sys::{CL_CONTEXT_PLATFORM, CL_PROGRAM_SOURCE};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::quote::push_quoted;
use crate::values::{SPELLED_BYTES, Shown, enum_text};

const IMAGE_DESC_FIELDS: [&str; 10] = [
    "type",
    "width",
    "height",
    "depth",
    "array_size",
    "row_pitch",
    "slice_pitch",
    "mip_levels",
    "samples",
    "mem_object",
];

/// Presents the calls of one process.
pub struct Calls<'a> {
    trace: &'a Trace,
    pointer_size: u8,
    kernel_names: FxHashMap<Handle, BString>,
}

/// A call as JSON has it.
#[derive(Serialize)]
pub struct CallObject<'a> {
    function: &'static str,
    arguments: Shown,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernel_name: Option<&'a BString>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Shown>,
    /// Null if the call never returned.
    status: Option<Cow<'static, str>>,
}

impl<'a> Calls<'a> {
    /// `process` is a position in [`Trace::processes`].
    pub fn of(trace: &'a Trace, process: usize) -> Self {
        let mut kernel_names = FxHashMap::default();
        if let Ok(outline) = trace.outline() {
            let outline = &outline.processes[process];
            for noted in &outline.notes {
                if let Note::KernelName { kernel, name } = &noted.note {
                    kernel_names.insert(*kernel, name.clone());
                }
            }
            for call in &outline.landmarks {
                if call.result().handle().kind() == Some(Kind::Kernel) {
                    let cloned = kernel_names.get(&call.arg(0).handle()).cloned();
                    let name = cloned.or_else(|| trace.content(call.named(Arg::kernel_name)).ok());
                    kernel_names.insert(call.result().handle(), name.unwrap_or_default());
                }
            }
        }
        Calls {
            trace,
            pointer_size: trace.processes()[process].pointer_size,
            kernel_names,
        }
    }

    pub fn kernel_name(&self, kernel: Handle) -> Option<&BString> {
        self.kernel_names.get(&kernel)
    }

    /// `clCreateKernel(program#1, kernel_name="add") = kernel#1`
    pub fn line(&self, call: &Call) -> String {
        let mut line = String::new();
        self.push_line(&mut line, call);
        line
    }

    /// Appends [`Calls::line`]. What the driver wrote into an argument has `&` before its name.
    pub fn push_line(&self, out: &mut String, call: &Call) {
        out.push_str(call.function.name());
        out.push('(');
        let start = out.len();
        for (name, role, shown) in self.arguments(call) {
            if out.len() > start {
                out.push_str(", ");
            }
            let explains_itself = match (role, &shown) {
                (Role::Handle(kind), Shown::Handle(handle)) => handle.kind() == Some(kind),
                (Role::Query | Role::Enum | Role::Flags(_), Shown::Name(name)) => {
                    name.starts_with('C')
                }
                _ => false,
            };
            if !explains_itself {
                if is_written(role) && shown != Shown::Null {
                    out.push('&');
                }
                out.push_str(name);
                out.push('=');
            }
            shown.push_to(out);
            if role == Role::Handle(Kind::Kernel)
                && let Some(name) = self.launched(call)
            {
                out.push(' ');
                push_quoted(out, name);
            }
        }
        out.push(')');
        match (call.status, result(call)) {
            (None, _) => out.push_str(" never returned"),
            (Some(0), None) if call.function.returns() == Returns::Nothing => {}
            (Some(0), Some(result)) => {
                out.push_str(" = ");
                result.push_to(out);
            }
            (Some(status), _) => out.extend([" = ", &status_name(status)]),
        }
    }

    pub fn object(&self, call: &Call) -> CallObject<'_> {
        let arguments = self
            .arguments(call)
            .map(|(name, _, shown)| (name.into(), shown));
        CallObject {
            function: call.function.name(),
            arguments: Shown::Fields(arguments.collect()),
            kernel_name: self.launched(call),
            result: result(call),
            status: call.status.map(status_name),
        }
    }

    /// The answer of an info call, as `value` holds it.
    pub fn answer(&self, query: u32, value: &Value) -> Shown {
        let holds_handles = |query: &Query| matches!(query.answer, Answer::Handles(_));
        match value {
            // Addresses, from a recorder that did not know the query.
            Value::Bytes(_) if Query::find(query).is_some_and(holds_handles) => plain(value),
            Value::List(_) if query != opencl_sys::CL_PROGRAM_BINARIES => match value.list() {
                [handle] => Shown::Handle(Handle(*handle)),
                _ => handles(value),
            },
            Value::Bytes(bytes) if query != CL_PROGRAM_SOURCE => {
                Shown::answer(query, bytes, self.pointer_size)
            }
            Value::Blob(_) if query != CL_PROGRAM_SOURCE => self.with_content(value, |bytes| {
                Shown::answer(query, &bytes, self.pointer_size)
            }),
            _ => plain(value),
        }
    }

    /// Content that is text, in full.
    pub fn text(&self, value: &Value) -> Shown {
        self.with_content(value, |text| Shown::Text(text.into()))
    }

    fn with_content(&self, value: &Value, show: impl FnOnce(BString) -> Shown) -> Shown {
        let content = value
            .content_length()
            .and_then(|_| self.trace.content(value).ok());
        content.map_or_else(|| plain(value), show)
    }

    /// The name of the kernel, where a call runs it or fails on it.
    fn launched(&self, call: &Call) -> Option<&BString> {
        if call.function.class() != Class::Launch && call.succeeded() {
            return None;
        }
        self.kernel_name(call.named(Arg::kernel).handle())
    }

    fn arguments(&self, call: &Call) -> impl Iterator<Item = (&'static str, Role, Shown)> {
        let params = call.function.params().iter().enumerate();
        params
            .filter(|(_, param)| param.role != Role::OutError)
            .map(|(position, param)| {
                let value = match (call.arg(position), call.output(position)) {
                    // A copy's data belongs to its other side.
                    (given @ Value::Pointer(..), _) | (given, Value::Null) => given,
                    (_, output) => output,
                };
                (
                    param.arg.name(),
                    param.role,
                    self.argument(call, param.role, value),
                )
            })
    }

    fn argument(&self, call: &Call, role: Role, value: &Value) -> Shown {
        match (role, value) {
            (_, Value::Null | Value::Opaque) => plain(value),
            (Role::Int, Value::Int(number)) => Shown::Signed((*number as i32).into()),
            (Role::Bool | Role::Blocking, Value::Int(number)) => Shown::Bool(*number != 0),
            (Role::Enum | Role::Query, Value::Int(number)) => Shown::enumerator(*number),
            (Role::ExecutionStatus, Value::Int(status)) => {
                Shown::Name(execution_status_name(*status as i32))
            }
            (Role::Flags(set), Value::Int(bits)) => Shown::Name(set.describe(*bits).into()),
            (Role::Handles(..) | Role::OutHandles(..) | Role::OutCommands(_), _) => handles(value),
            (Role::DeviceAddress, Value::Int(address)) => {
                Shown::Name(format!("{address:#x}").into())
            }
            (Role::Updates(..), _) => {
                self.with_content(value, |content| match Update::all_in(&content) {
                    Some(all) => Shown::List(all.iter().map(|it| self.update(call, it)).collect()),
                    None => plain(value),
                })
            }
            (Role::Properties | Role::ContextProperties, _) => properties(value.list()),
            (Role::Partition, Value::List(list)) => {
                let scheme = list.iter().take(1).copied().map(Shown::enumerator);
                Shown::List(
                    scheme
                        .chain(list.iter().skip(1).copied().map(Shown::Number))
                        .collect(),
                )
            }
            (Role::ImageFormat, _) => enumerators(value.list()),
            (Role::OutFormats(..), _) => {
                Shown::List(value.list().chunks(2).map(enumerators).collect())
            }
            (Role::ImageDesc, _) => image_desc(value.list()),
            (Role::OutStatuses(_), Value::List(list)) => Shown::List(
                list.iter()
                    .map(|&status| Shown::Name(status_name(status as i32)))
                    .collect(),
            ),
            (Role::Svms(_) | Role::ExecInfo(..), Value::List(list)) => {
                let pairs = list.as_chunks().0.iter();
                Shown::List(
                    pairs
                        .map(|&[handle, offset]| pointer(Handle(handle), offset))
                        .collect(),
                )
            }
            (Role::Text, _) => self.text(value),
            (Role::Strings(_, None), _) => {
                let names = self.trace.parts(value).unwrap_or_default().into_iter();
                Shown::List(
                    names
                        .map(|name| name.map_or(Shown::Null, |name| Shown::Text(name.into())))
                        .collect(),
                )
            }
            (Role::OutInfo(..), _) => self.answer(call.query().unwrap_or(0), value),
            _ => plain(value),
        }
    }

    /// What it leaves as it was is left out.
    fn update(&self, call: &Call, update: &Update) -> Shown {
        let mut fields = vec![("command".into(), Shown::Handle(update.command))];
        let lists = ["args", "svm_args", "exec_info"]
            .into_iter()
            .zip(Update::SETTERS);
        for ((name, setter), settings) in lists.zip(&update.settings) {
            let role = setter.params()[setter.params().len() - 1].role;
            let show = |setting: &Setting| {
                let key = match setter {
                    Function::clSetKernelExecInfo => enum_text(setting.key.into()),
                    _ => setting.key.to_string().into(),
                };
                match (&setting.value, role) {
                    (Value::Null, Role::KernelArgument(_)) => (
                        key,
                        Shown::Name(format!("NULL of {} bytes", setting.size).into()),
                    ),
                    (value, _) => (key, self.argument(call, role, value)),
                }
            };
            if !settings.is_empty() {
                fields.push((
                    name.into(),
                    Shown::Fields(settings.iter().map(show).collect()),
                ));
            }
        }
        if update.work_dim != 0 {
            fields.push(("work_dim".into(), Shown::Number(update.work_dim.into())));
        }
        let sizes = ["global_offset", "global_size", "local_size"]
            .into_iter()
            .zip(&update.sizes);
        let given = sizes.filter(|(_, sizes)| **sizes != Value::Null);
        fields.extend(given.map(|(name, sizes)| (name.into(), plain(sizes))));
        Shown::Fields(fields)
    }
}

fn is_written(role: Role) -> bool {
    role.is_read_back() || (role.has_output() && role.extent().is_none())
}

fn result(call: &Call) -> Option<Shown> {
    call.function
        .has_result()
        .then(|| match (call.function.returns(), call.result()) {
            (Returns::Address, Value::Int(0)) => Shown::Null,
            (Returns::Address, Value::Int(_)) => Shown::Opaque,
            (_, result) => plain(result),
        })
}

/// A value whose role adds nothing to it.
pub fn plain(value: &Value) -> Shown {
    match value {
        Value::Null => Shown::Null,
        Value::Opaque | Value::Later(_) => Shown::Opaque,
        Value::Int(number) => Shown::Number(*number),
        Value::Handle(handle) => Shown::Handle(*handle),
        Value::Pointer(handle, offset) => pointer(*handle, *offset),
        Value::List(numbers) => Shown::List(numbers.iter().copied().map(Shown::Number).collect()),
        Value::Bytes(bytes) if bytes.len() <= SPELLED_BYTES => Shown::bytes(bytes),
        _ => Shown::Content(value.content_length().unwrap_or(0)),
    }
}

fn pointer(allocation: Handle, offset: u64) -> Shown {
    match offset {
        0 => Shown::Handle(allocation),
        _ => Shown::Name(format!("{allocation}+{offset}").into()),
    }
}

fn handles(value: &Value) -> Shown {
    Shown::List(value.handles().map(Shown::Handle).collect())
}

fn enumerators(values: &[u64]) -> Shown {
    Shown::List(values.iter().copied().map(Shown::enumerator).collect())
}

fn properties(list: &[u64]) -> Shown {
    let field = |property: Property| {
        let name = enum_text(property.key);
        let show = |&value: &u64| match property.flag_set() {
            Some(set) => Shown::Name(set.describe(value).into()),
            None if property.key == CL_CONTEXT_PLATFORM as u64 => Shown::Handle(Handle(value)),
            // Format 1 has a device's address.
            None if property.holds_devices() && Handle(value).kind() != Some(Kind::Device) => {
                Shown::Handle(Handle::UNKNOWN)
            }
            None if property.holds_devices() => Shown::Handle(Handle(value)),
            None if property.is_list() || name.ends_with("_MODE") => Shown::enumerator(value),
            None => Shown::Number(value),
        };
        let value = match &list[property.values.clone()] {
            [value] if !property.is_list() => show(value),
            values => Shown::List(values.iter().map(show).collect()),
        };
        (name, value)
    };
    Shown::Fields(Property::all_in(list).into_iter().map(field).collect())
}

/// Fields that are 0 are left out.
fn image_desc(values: &[u64]) -> Shown {
    let fields = IMAGE_DESC_FIELDS
        .into_iter()
        .zip(values)
        .filter(|(_, value)| **value != 0);
    let field = |(name, &value): (&'static str, &u64)| match name {
        "type" => (name.into(), Shown::enumerator(value)),
        "mem_object" => (name.into(), Shown::Handle(Handle(value))),
        _ => (name.into(), Shown::Number(value)),
    };
    Shown::Fields(fields.map(field).collect())
}
