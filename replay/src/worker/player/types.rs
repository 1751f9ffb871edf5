//! The types of a kernel's arguments, found only when a comparison needs them.

use std::cell::RefCell;
use std::rc::Rc;

use bstr::BString;
use clrr_format::api::{Function, Kind};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::kernel::{Identity, Passed};
use super::playback::Playback;
use crate::compare::{Element, Number};
use crate::report::Argument;
use crate::typedefs::Typedefs;
use crate::worker::compiler::Compilation;
use crate::worker::driver::ClObject;
use crate::{Job, Steps};

struct Parameter {
    name: BString,
    type_name: BString,
    element: Element,
}

pub struct ArgumentTypes<'a> {
    playback: &'a Playback<'a>,
    parameters: RefCell<FxHashMap<Rc<Identity>, Vec<Parameter>>>,
    /// Programs built again to keep their arguments' types, by the call of their build.
    twins: RefCell<FxHashMap<u64, Option<ClObject>>>,
}

impl<'a> ArgumentTypes<'a> {
    pub fn new(playback: &'a Playback) -> Self {
        let (parameters, twins) = Default::default();
        ArgumentTypes {
            playback,
            parameters,
            twins,
        }
    }

    /// `live` is the kernel, unless it has been released.
    pub fn argument(&self, passed: &Passed, live: Option<ClObject>) -> (Argument, Element) {
        let find = || self.find_parameters(&passed.identity, live);
        let mut known = self.parameters.borrow_mut();
        let entry = known.entry(passed.identity.clone());
        let parameters = entry.or_insert_with(|| find().unwrap_or_default());
        let parameter = parameters.get(passed.index as usize);
        let argument = Argument {
            call: passed.call,
            kernel: passed.identity.name.clone(),
            index: passed.index,
            name: parameter.map(|it| it.name.clone()).unwrap_or_default(),
            type_name: parameter.map(|it| it.type_name.clone()).unwrap_or_default(),
        };
        (argument, parameter.map_or(Element::BYTE, |it| it.element))
    }

    fn find_parameters(&self, of: &Identity, live: Option<ClObject>) -> Option<Vec<Parameter>> {
        let Playback { device, builds, .. } = self.playback;
        let job = of.build.and_then(|build| builds.job(build).ok()?);
        let typedefs = Typedefs::of(job.as_ref().map_or(&[], |job| &job.units));
        live.and_then(|it| self.ask(it, &typedefs)).or_else(|| {
            let mut twins = self.twins.borrow_mut();
            let twin = (*twins.entry(of.build?).or_insert_with(|| self.twin(job?)))?;
            let kernel = device.new_kernel(twin, &of.name).ok()?;
            let parameters = self.ask(kernel, &typedefs);
            device.release(Kind::Kernel, kernel);
            parameters
        })
    }

    fn ask(&self, kernel: ClObject, typedefs: &Typedefs) -> Option<Vec<Parameter>> {
        let device = self.playback.device;
        let count = device.number(Function::clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)?;
        let parameter = |index| {
            let subject = [kernel, ClObject(index)];
            let text = |query| device.text(Function::clGetKernelArgInfo, &subject, query);
            let type_name = text(CL_KERNEL_ARG_TYPE_NAME).ok()?;
            Some(Parameter {
                name: text(CL_KERNEL_ARG_NAME).ok()?,
                element: typedefs.element(&type_name).unwrap_or(Element::BYTE),
                type_name,
            })
        };
        (0..count).map(parameter).collect()
    }

    fn twin(&self, mut job: Job) -> Option<ClObject> {
        if job.steps == Steps::Compile {
            return None;
        }
        for unit in &mut job.units {
            let space = if unit.options.is_empty() { "" } else { " " };
            let option = format!("-cl-kernel-arg-info{space}");
            unit.options.splice(..0, option.into_bytes());
        }
        let (workplace, device) = (self.playback.workplace, self.playback.device);
        let compilation = Compilation::of(workplace, device, device.own_context().ok()?, &job);
        compilation.ok()?.keep()
    }

    /// The type of an image's channels; `None` for anything else.
    pub fn channel_of(&self, image: ClObject) -> Option<Element> {
        let device = self.playback.device;
        device.image_kind(image)?;
        let format = device.number(Function::clGetImageInfo, image, CL_IMAGE_FORMAT)?;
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
