//! Each argument of a call as a C expression, by its role.

use anyhow::{Context, Result, bail, ensure};
use clrr_analysis::slice::objects;
use clrr_format::api::{Arg, Class, Extent, FlagSet, Kind, Property, Role, enum_name};
use clrr_format::{Call, Handle, Value};
use opencl_sys::CL_CONTEXT_PLATFORM;

use super::body::Body;
use super::syntax::{array, number, string, type_of, variable};

/// Longer content goes into a file.
const SPELLED_BYTES: u64 = 64;

impl Body<'_> {
    pub fn arguments(&mut self, call: &Call) -> Result<Vec<String>> {
        let params = call.function.params();
        let mut arguments = Vec::new();
        for (position, param) in params.iter().enumerate() {
            let argument = self.argument(call, position, param.role);
            arguments.push(argument.with_context(|| format!("its argument {}", param.arg.name()))?);
        }
        for (position, param) in params.iter().enumerate() {
            let is_given = *call.arg(position) != Value::Null;
            match param.role {
                Role::Handles(Kind::Device, count) if is_given && arguments[count] != "0" => {
                    arguments[count] = "1".into()
                }
                Role::Strings(count, Some(lengths)) if is_given && arguments[count] != "0" => {
                    (arguments[count], arguments[lengths]) = ("1".into(), "&size".into())
                }
                Role::Binaries(_, lengths) if is_given => arguments[lengths] = "&size".into(),
                Role::KernelArgument(size) if matches!(call.arg(position), Value::Handle(_)) => {
                    arguments[size] = "sizeof(void *)".into()
                }
                _ => {}
            }
        }
        Ok(arguments)
    }

    fn argument(&mut self, call: &Call, position: usize, role: Role) -> Result<String> {
        let value = call.arg(position);
        let int = |position| call.arg(position).int().unwrap_or(0);
        let numbers = |element, least: u64| {
            ensure!(
                value.list().len() as u64 >= least,
                "the trace does not hold all of it"
            );
            Ok(array(
                element,
                value.list().iter().map(|item| number(*item)),
            ))
        };
        Ok(match role {
            Role::Uint => number((int(position) as u32).into()),
            Role::Size => number(int(position)),
            Role::Int | Role::ExecutionStatus => (int(position) as i32).to_string(),
            Role::Blocking if self.is_held_up() => "CL_FALSE".into(),
            Role::Bool | Role::Blocking => {
                ["CL_FALSE", "CL_TRUE"][usize::from(int(position) != 0)].into()
            }
            Role::Enum | Role::Query => self.constant(int(position)),
            Role::Flags(FlagSet::DeviceType) if call.succeeded() => "CL_DEVICE_TYPE_ALL".into(),
            Role::Flags(set) => {
                let of_extensions = set
                    .named(int(position))
                    .filter(|(name, _)| name.ends_with("_EXT"));
                self.constants.extend(of_extensions);
                set.describe(int(position)).replace('|', " | ")
            }
            Role::OutError => "&status".into(),
            // The others name objects of the recording's own OpenGL or Direct3D.
            Role::ContextProperties if call.succeeded() => {
                let platform = Handle::new(Kind::Platform, 1);
                self.context_properties(&[CL_CONTEXT_PLATFORM as u64, platform.0])?
            }
            Role::Text if call.function.class() == Class::Build => self.options(call)?,
            // User data with no callback is an error of its own.
            Role::UserData if *value != Value::Null && *call.arg(position - 1) == Value::Null => {
                "&status".into()
            }
            Role::Callback(_) | Role::UserData | Role::Opaque => "NULL".into(),
            _ if *value == Value::Null => "NULL".into(),

            Role::ContextProperties => self.context_properties(value.list())?,
            Role::Handle(kind) => self.object(value.handle(), kind)?,
            Role::Mapped(_) => self.object(value.handle(), Kind::Mapping)?,
            Role::Handles(Kind::Device, _) => "&device".into(),
            Role::Handles(kind, count) => {
                numbers("", int(count))?;
                let objects: Result<Vec<_>> = value
                    .handles()
                    .map(|handle| self.object(handle, kind))
                    .collect();
                array(type_of(kind), objects?)
            }
            Role::Sizes(count) => numbers("size_t", int(count))?,
            Role::Uints(count) => numbers("cl_uint", int(count))?,
            Role::WorkSizes(count) => numbers("size_t", int(count).min(3))?,
            Role::Triple | Role::Origin(_) => numbers("size_t", 3)?,
            Role::BufferRegion(_) => numbers("size_t", 2)?,
            Role::Properties
                if Property::all_in(value.list())
                    .iter()
                    .any(|it| it.is_external() || it.holds_devices()) =>
            {
                bail!("its object is shared with another API")
            }
            Role::Payloads(_) | Role::Updates(..) | Role::DeviceAddress | Role::OutCommands(_) => {
                bail!("only an extension's function has it")
            }
            Role::Properties | Role::Partition => {
                let mut items: Vec<String> = value
                    .list()
                    .iter()
                    .map(|item| self.constant(*item))
                    .collect();
                items.truncate(items.len() - usize::from(value.list().last() == Some(&0)));
                let element = if role == Role::Partition {
                    "cl_device_partition_property"
                } else {
                    properties_type(call)
                };
                array(element, items.into_iter().chain(["0".into()]))
            }
            Role::ImageFormat => {
                let &[order, channel_type] =
                    value.list().first_chunk().context("it is cut short")?;
                format!(
                    "&(cl_image_format){{{}, {}}}",
                    self.constant(order),
                    self.constant(channel_type)
                )
            }
            Role::ImageDesc => self.image_desc(value.list())?,

            Role::Text => string(&self.trace.content(value)?),
            Role::Strings(_, Some(_)) => self.source(call, value)?,
            Role::Strings(count, None) => {
                let names = self.trace.parts(value)?;
                ensure!(
                    names.len() as u64 >= int(count),
                    "the trace does not hold all of it"
                );
                array(
                    "const char *",
                    names
                        .iter()
                        .map(|name| name.as_ref().map_or("NULL".into(), |name| string(name))),
                )
            }
            Role::Binaries(..) => {
                let binary = self
                    .trace
                    .parts(value)?
                    .into_iter()
                    .flatten()
                    .next()
                    .context("the trace holds no binary")?;
                let file = self.files.packed(
                    &format!("call-{}.bin", call.number),
                    &Value::Bytes(binary[..].into()),
                )?;
                self.load(&file, "const unsigned char *")
            }
            Role::KernelArgument(_) if matches!(value, Value::Handle(_)) => {
                let kind = value.handle().kind().unwrap_or(Kind::Mem);
                array(type_of(kind), [self.object(value.handle(), kind)?])
            }
            Role::Svms(_) | Role::ExecInfo(..) if matches!(value, Value::List(_)) => {
                let pointers = value.list().as_chunks().0.iter();
                let pointers = pointers.map(|&[handle, offset]| {
                    self.pointer(&Value::Pointer(Handle(handle), offset), 0)
                });
                array("void *", pointers.collect::<Result<Vec<_>>>()?)
            }
            Role::Bytes(size)
            | Role::KernelArgument(size)
            | Role::ExecInfo(_, size)
            | Role::Pattern(size) => self.bytes(call, value, int(size))?,
            Role::FillColor(_) => self.bytes(call, value, 16)?,
            Role::Svm | Role::Svms(_) => self.pointer(value, 0)?,
            role if role.extent().is_some() && matches!(value, Value::Pointer(..)) => {
                self.pointer(value, 0)?
            }
            Role::HostIn(extent) | Role::HostOut(extent) | Role::HostInit(_, extent) => {
                self.host_memory(call, position, extent)?
            }
            Role::HostOrSvmIn(size) | Role::HostOrSvmOut(size) => {
                self.host_memory(call, position, Extent::Linear(size))?
            }

            Role::OutUint => "&(cl_uint){0}".into(),
            Role::OutSize => "&(size_t){0}".into(),
            Role::OutUlong => "&(cl_ulong){0}".into(),
            Role::OutHandle(kind) => format!(
                "&{}",
                self.declare_before(call.output(position).handle(), kind)?
            ),
            Role::OutInfo(_, capacity, _) => zeroes(int(capacity)),
            Role::OutHandles(_, count, _)
            | Role::OutFormats(count, _)
            | Role::OutStatuses(count)
            | Role::OutWorkSizes(count) => zeroes(int(count).saturating_mul(8)),
        })
    }

    /// Its name if it has one, which the program defines in case the SDK is older.
    fn constant(&mut self, value: u64) -> String {
        let name = enum_name(value).inspect(|name| _ = self.constants.insert(name, value));
        name.map_or_else(|| number(value), String::from)
    }

    fn object(&self, handle: Handle, wanted: Kind) -> Result<String> {
        let Some(kind) = handle.kind() else {
            return Ok("NULL".into());
        };
        let is_known =
            matches!(kind, Kind::Platform | Kind::Device) || self.declared.contains(&handle);
        ensure!(
            is_known,
            "{handle} comes from a call that the export cannot write"
        );
        let cast = if kind == wanted {
            String::new()
        } else {
            format!("({})", type_of(wanted))
        };
        Ok(cast + &variable(handle, kind))
    }

    /// A pointer into a mapping or an allocation that has room for `length` bytes there.
    pub fn pointer(&self, value: &Value, length: u64) -> Result<String> {
        let (handle, offset) = match *value {
            Value::Pointer(handle, offset) => (handle, offset),
            Value::Handle(handle) => (handle, 0),
            _ => bail!("it points into memory that OpenCL did not allocate"),
        };
        ensure!(
            handle.kind() != Some(Kind::Mem),
            "it is the device address of a buffer"
        );
        let name = self.object(handle, handle.kind().unwrap_or(Kind::Svm))?;
        let size = self.sizes.get(&handle).copied().unwrap_or(0);
        ensure!(
            offset.saturating_add(length) <= size,
            "it points past the end of {handle}"
        );
        Ok(if offset == 0 {
            name
        } else {
            format!("{name} + {}", number(offset))
        })
    }

    fn context_properties(&mut self, list: &[u64]) -> Result<String> {
        let mut items = Vec::new();
        for &[key, value] in list.as_chunks().0 {
            items.push(self.constant(key));
            items.push(match key == CL_CONTEXT_PLATFORM as u64 {
                true => format!(
                    "(cl_context_properties){}",
                    self.object(Handle(value), Kind::Platform)?
                ),
                false => number(value),
            });
        }
        Ok(array(
            "cl_context_properties",
            items.into_iter().chain(["0".into()]),
        ))
    }

    fn image_desc(&mut self, fields: &[u64]) -> Result<String> {
        let [object_type, sizes @ .., buffer] = fields else {
            bail!("it is cut short")
        };
        let names = [
            "image_width",
            "image_height",
            "image_depth",
            "image_array_size",
            "image_row_pitch",
            "image_slice_pitch",
            "num_mip_levels",
            "num_samples",
        ];
        let mut set = vec![format!(".image_type = {}", self.constant(*object_type))];
        let given = names.iter().zip(sizes).filter(|(_, size)| **size != 0);
        set.extend(given.map(|(name, size)| format!(".{name} = {}", number(*size))));
        if *buffer != 0 {
            set.push(format!(
                ".buffer = {}",
                self.object(Handle(*buffer), Kind::Mem)?
            ));
        }
        Ok(format!("&(cl_image_desc){{{}}}", set.join(", ")))
    }

    /// Zeroes stand for what the trace does not hold.
    fn bytes(&mut self, call: &Call, value: &Value, size: u64) -> Result<String> {
        if value.content_length() != Some(size) {
            return Ok(zeroes(size));
        }
        if size > SPELLED_BYTES {
            let file = self
                .files
                .packed(&format!("call-{}.bin", call.number), value)?;
            return Ok(format!("load({file}, NULL)"));
        }
        let bytes = self.trace.content(value)?;
        Ok(match bytes.as_chunks() {
            (words, []) => array(
                "cl_uint",
                words
                    .iter()
                    .map(|word| hexadecimal(u32::from_le_bytes(*word))),
            ),
            _ => array(
                "cl_uchar",
                bytes.iter().map(|byte| hexadecimal((*byte).into())),
            ),
        })
    }

    fn host_memory(&mut self, call: &Call, position: usize, extent: Extent) -> Result<String> {
        let Some(shape) = call.shape(extent, |image| self.images.get(&image).copied()) else {
            ensure!(!call.succeeded(), "its size is not known");
            return Ok(zeroes(0));
        };
        let (content, span) = (call.output(position), shape.padded_span() as u64);
        if content.content_length() != Some(shape.packed_length() as u64) {
            return Ok(zeroes(span));
        }
        let file = self
            .files
            .spread(&format!("call-{}.bin", call.number), content, shape)?;
        if !call.function.params()[position].role.is_read_back() {
            return Ok(format!("load({file}, NULL)"));
        }
        let name = format!("read{}", call.number);
        self.line(format_args!("void *{name} = {};", zeroes(span)));
        self.expect(call, &name, &file)?;
        Ok(name)
    }

    /// Waits for the queue of `call`, then compares what is at `pointer` with a file.
    pub fn expect(&mut self, call: &Call, pointer: &str, file: &str) -> Result<()> {
        let queue = self.object(call.arg(0).handle(), Kind::Queue)?;
        self.checks.push(
            match objects(call).any(|object| self.blank.contains(&object)) {
                true => format!(
                    "CHECK(clFinish({queue})); /* Nothing has written what {pointer} holds. */"
                ),
                false => format!("EXPECT({queue}, {pointer}, {file});"),
            },
        );
        Ok(())
    }

    /// An array of one text, whose length is in the variable `size`.
    pub fn load(&mut self, file: &str, element: &str) -> String {
        self.line(format_args!("text = load({file}, &size);"));
        array(element, ["text".into()])
    }
}

fn properties_type(call: &Call) -> &'static str {
    match call.function.returns() {
        clrr_format::api::Returns::New(Kind::Queue) => "cl_queue_properties",
        clrr_format::api::Returns::New(Kind::Sampler) => "cl_sampler_properties",
        _ if call.function.position(Arg::packet_size).is_some() => "cl_pipe_properties",
        _ => "cl_mem_properties",
    }
}

/// Small numbers are likely counts, and large ones the bits of a float.
fn hexadecimal(word: u32) -> String {
    if word < 1 << 23 {
        word.to_string()
    } else {
        format!("{word:#x}")
    }
}

fn zeroes(size: u64) -> String {
    format!("zeroes({})", number(size))
}
