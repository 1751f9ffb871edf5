//! The types of a kernel's arguments, found only when a comparison needs them.

use std::rc::Rc;

use bstr::BString;
use clrr_format::Handle;
use clrr_format::api::{Function, Kind};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::Player;
use super::kernels::{Identity, Use};
use super::memory::image_kind;
use crate::compare::{Element, Number};
use crate::report::Argument;
use crate::typedefs::Typedefs;
use crate::worker::driver::Object;
use crate::{Job, Steps};

#[derive(Clone)]
struct Parameter {
    name: BString,
    type_name: BString,
    element: Element,
}

#[derive(Default)]
pub struct Types {
    parameters: FxHashMap<Rc<Identity>, Vec<Parameter>>,
    /// Programs built again to keep their arguments' types, by the call of their build.
    twins: FxHashMap<u64, Option<Object>>,
}

impl Player<'_> {
    /// The argument's name and type, and what its memory holds.
    pub(super) fn argument(&mut self, used: &Use) -> (Argument, Element) {
        if !self.types.parameters.contains_key(&used.identity) {
            let parameters = self.find_parameters(used).unwrap_or_default();
            self.types
                .parameters
                .insert(used.identity.clone(), parameters);
        }
        let parameter = self.types.parameters[&used.identity].get(used.index as usize);
        let argument = Argument {
            call: used.call,
            kernel: used.identity.name.clone(),
            index: used.index,
            name: parameter.map(|it| it.name.clone()).unwrap_or_default(),
            type_name: parameter.map(|it| it.type_name.clone()).unwrap_or_default(),
        };
        (argument, parameter.map_or(Element::BYTE, |it| it.element))
    }

    fn find_parameters(&mut self, used: &Use) -> Option<Vec<Parameter>> {
        let job = used
            .identity
            .build
            .and_then(|build| self.sources.job(build).ok()?);
        let told = self
            .objects
            .find(used.kernel)
            .and_then(|it| self.declarations(it));
        let declarations = told.or_else(|| {
            let twin = self.twin(used.identity.build?, job.clone()?)?;
            let kernel = self.device.new_kernel(twin, &used.identity.name).ok()?;
            let declarations = self.declarations(kernel);
            self.objects.give_back(Kind::Kernel, kernel);
            declarations
        })?;
        let typedefs = Typedefs::of(job.as_ref().map_or(&[], |job| &job.units));
        let parameter = |(name, type_name): (BString, BString)| Parameter {
            name,
            element: typedefs.element(&type_name).unwrap_or(Element::BYTE),
            type_name,
        };
        Some(declarations.into_iter().map(parameter).collect())
    }

    /// The name and the type of each argument.
    fn declarations(&self, kernel: Object) -> Option<Vec<(BString, BString)>> {
        let count = self
            .device
            .number(Function::clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)?;
        let text = |index, query| {
            self.device
                .text(
                    Function::clGetKernelArgInfo,
                    &[kernel, Object(index)],
                    query,
                )
                .ok()
        };
        let declaration =
            |index| text(index, CL_KERNEL_ARG_NAME).zip(text(index, CL_KERNEL_ARG_TYPE_NAME));
        (0..count).map(declaration).collect()
    }

    fn twin(&mut self, build: u64, mut job: Job) -> Option<Object> {
        *self.types.twins.entry(build).or_insert_with(|| {
            for unit in &mut job.units {
                let space = if unit.options.is_empty() { "" } else { " " };
                unit.options =
                    bstr::concat([b"-cl-kernel-arg-info", space.as_bytes(), &unit.options]).into();
            }
            if job.steps == Steps::Compile {
                return None;
            }
            let programs = self.compiler.make(&job).ok()?;
            let program = programs.program.ok()?;
            self.device.on(Function::clRetainProgram, program).ok()?;
            Some(program)
        })
    }

    /// The type of an image's channels; `None` for anything else.
    pub(super) fn channel_of(&self, memory: Handle) -> Option<Element> {
        let image = self
            .objects
            .get(memory, Kind::Mem)
            .ok()
            .filter(|_| self.process.has_data)?;
        image_kind(self.device, image)?;
        let format = self
            .device
            .number(Function::clGetImageInfo, image, CL_IMAGE_FORMAT)?;
        let normalised = |is_signed| Number::Normalised { is_signed };
        let (number, size) = match bytemuck::cast::<_, [u32; 2]>(format)[1] {
            CL_SNORM_INT8 => (normalised(true), 1),
            CL_SNORM_INT16 => (normalised(true), 2),
            CL_UNORM_INT8 => (normalised(false), 1),
            CL_UNORM_INT16 => (normalised(false), 2),
            CL_SIGNED_INT8 => (Number::Signed, 1),
            CL_SIGNED_INT16 => (Number::Signed, 2),
            CL_SIGNED_INT32 => (Number::Signed, 4),
            CL_UNSIGNED_INT16 => (Number::Unsigned, 2),
            CL_UNSIGNED_INT32 => (Number::Unsigned, 4),
            CL_HALF_FLOAT => (Number::Float, 2),
            CL_FLOAT => (Number::Float, 4),
            _ => (Number::Unsigned, 1),
        };
        Some(Element::new(number, size))
    }
}
