//! One device of the loaded driver, and the calls that the worker makes on its own account.

mod library;
mod object;

use std::cell::OnceCell;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use bstr::{BString, ByteSlice};
use clrr_analysis::with_messages;
use clrr_format::api::{
    Answer, Function, ImageKind, Kind, Query, gather_texts, size_not_to_ask_for, status_name,
};
use clrr_format::{Depth, Description, Handle, objects_in, until_nul};
use opencl_sys::*;

use self::library::Platform;
use self::object::check;
use crate::{Driver, Error};

pub use self::object::{Cl, ClObject, address_of};

pub struct ClDevice {
    pub id: ClObject,
    platform: Platform,
    addresses: Vec<OnceCell<Option<usize>>>,
    /// The platform's, such as `1.2`.
    version: OnceCell<[u8; 3]>,
    context: OnceCell<Cl<ClObject>>,
}

/// Each platform of a driver or of a loader, as a device that is null.
pub fn load(driver: &Driver, is_loader: bool) -> crate::Result<Vec<ClDevice>> {
    let platforms = library::platforms(driver, is_loader).map_err(Error::Driver)?;
    Ok(platforms.iter().map(|&it| ClDevice::new(it, 0)).collect())
}

impl ClDevice {
    fn new(platform: Platform, id: usize) -> ClDevice {
        ClDevice {
            id: ClObject(id as u64),
            platform,
            addresses: vec![OnceCell::new(); Function::ALL.len()],
            version: OnceCell::new(),
            context: OnceCell::new(),
        }
    }

    /// Every device of its platform.
    pub fn siblings(&self) -> Vec<ClDevice> {
        let (mut ids, mut count) = ([0usize; 256], 0u32);
        let (room, list) = (ids.len() as u64, address_of(&mut ids));
        let (platform, counted) = (self.platform.id.0, address_of(&mut count));
        let words = [platform, CL_DEVICE_TYPE_ALL, room, list, counted];
        // SAFETY: the array has the stated room.
        let listed = unsafe { self.call(Function::clGetDeviceIDs, &words) };
        let ids = ids.into_iter().take(listed.map_or(0, |()| count as usize));
        ids.map(|id| ClDevice::new(self.platform, id)).collect()
    }

    pub fn platform(&self) -> ClObject {
        self.platform.id
    }

    #[inline]
    fn address(&self, function: Function) -> Option<usize> {
        *self.addresses[function as usize].get_or_init(|| self.platform.find(function))
    }

    #[inline]
    fn version(&self) -> &[u8] {
        self.version.get_or_init(|| {
            let (function, query) = (Function::clGetPlatformInfo, CL_PLATFORM_VERSION);
            let text = self
                .text(function, &[self.platform()], query)
                .unwrap_or_default();
            let number = text.get(7..).and_then(<[u8]>::first_chunk);
            *number.unwrap_or(b"1.2")
        })
    }

    /// A driver's table need not have the functions of a later version than its own, unless it
    /// `was_recorded` and so is known to have those of the trace.
    #[inline]
    pub fn offered(&self, function: Function, was_recorded: bool) -> Option<usize> {
        // A driver may report version 3.1 and have no slot for this one.
        if function == Function::clGetKernelSuggestedLocalWorkSize {
            let by_name = self.address(Function::clGetKernelSuggestedLocalWorkSizeKHR);
            if by_name.is_some() || self.version() < &b"3.1"[..] {
                return by_name;
            }
        }
        let needed = function.signature().export.map(|it| it.0.as_bytes());
        let is_there = was_recorded || needed <= Some(self.version());
        let own = is_there.then(|| self.address(function)).flatten();
        own.or_else(|| self.promoted(function, was_recorded))
    }

    /// An extension's function may have become a core one, with the same arguments.
    #[cold]
    fn promoted(&self, function: Function, was_recorded: bool) -> Option<usize> {
        let core = function.name().strip_suffix("KHR")?;
        self.offered(Function::named(core.as_bytes())?, was_recorded)
    }

    /// Calls a function that returns a status.
    ///
    /// # Safety
    /// `words` are arguments that the function may be given.
    pub unsafe fn call(&self, function: Function, words: &[u64]) -> Cl<()> {
        let address = self.address(function).ok_or(CL_INVALID_OPERATION)?;
        // SAFETY: the caller vouches for the arguments.
        check(unsafe { function.invoke(address, words) } as i32)
    }

    /// Calls a function whose last argument, which `words` leaves out, takes the status.
    /// A link that fails may still give a program, for its log.
    ///
    /// # Safety
    /// As for [`ClDevice::call`].
    pub unsafe fn try_create(&self, function: Function, words: &[u64]) -> (ClObject, Cl<()>) {
        let mut status = CL_INVALID_OPERATION;
        let words = [words, &[address_of(&mut status)]].concat();
        let address = self.address(function);
        // SAFETY: the caller vouches for the arguments.
        let object = address.map(|address| unsafe { function.invoke(address, &words) });
        (ClObject(object.unwrap_or(0)), check(status))
    }

    /// # Safety
    /// As for [`ClDevice::try_create`].
    pub unsafe fn create(&self, function: Function, words: &[u64]) -> Cl<ClObject> {
        // SAFETY: the caller vouches for the arguments.
        let (object, status) = unsafe { self.try_create(function, words) };
        status.map(|()| object)
    }

    /// Calls a function that takes `object` alone, such as `clFinish`.
    pub fn on(&self, function: Function, object: ClObject) -> Cl<()> {
        // SAFETY: the object is alive.
        unsafe { self.call(function, &[object.0]) }
    }

    pub fn release(&self, kind: Kind, object: ClObject) {
        let _ = release_function(kind).map(|release| self.on(release, object));
    }

    /// Returns whether the driver has given one more reference.
    pub fn retain_event(&self, event: ClObject) -> bool {
        event.0 != 0 && self.on(Function::clRetainEvent, event).is_ok()
    }

    /// The whole answer. `subject` is the arguments before the query.
    pub fn info(&self, function: Function, subject: &[ClObject], query: u32) -> Cl<Vec<u8>> {
        let ask = |rest: [u64; 3]| {
            let subject = subject.iter().map(|object| object.0);
            let words: Vec<_> = subject.chain([query.into()]).chain(rest).collect();
            // SAFETY: the objects are alive, and both callers below give room for what is written.
            unsafe { self.call(function, &words) }
        };
        let mut length = 0usize;
        match size_not_to_ask_for(query) {
            Some(known) => length = known,
            None => ask([0, 0, address_of(&mut length)])?,
        }
        let mut answer = vec![0; length];
        if length > 0 {
            ask([length as u64, address_of(&mut answer[..]), 0])?;
        }
        Ok(answer)
    }

    pub fn text(&self, function: Function, subject: &[ClObject], query: u32) -> Cl<BString> {
        Ok(until_nul(&self.info(function, subject, query)?).into())
    }

    pub fn has(&self, extension: &str) -> bool {
        let listed = self.text(Function::clGetDeviceInfo, &[self.id], CL_DEVICE_EXTENSIONS);
        listed.is_ok_and(|listed| listed.split_str(" ").any(|it| it == extension.as_bytes()))
    }

    /// An answer of up to eight bytes.
    pub fn number(&self, function: Function, subject: ClObject, query: u32) -> Option<u64> {
        let answer = self.info(function, &[subject], query).ok()?;
        let mut word = [0; 8];
        word.get_mut(..answer.len())?.copy_from_slice(&answer);
        Some(u64::from_le_bytes(word))
    }

    pub fn own_number(&self, query: u32) -> u64 {
        let number = self.number(Function::clGetDeviceInfo, self.id, query);
        number.unwrap_or(0)
    }

    /// An answer that lists sizes or objects. Empty if there is none.
    pub fn words(&self, function: Function, subject: ClObject, query: u32) -> Vec<u64> {
        let answer = self.info(function, &[subject], query).unwrap_or_default();
        objects_in(&answer).collect()
    }

    /// `None` for a buffer.
    pub fn image_kind(&self, memory: ClObject) -> Option<ImageKind> {
        let memory = Some(memory).filter(|it| it.0 != 0)?;
        let object_type = self.number(Function::clGetMemObjectInfo, memory, CL_MEM_TYPE)? as u32;
        if [CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE].contains(&object_type) {
            return None;
        }
        Some(ImageKind {
            object_type,
            element_size: self.number(Function::clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE)?,
        })
    }

    /// Describes it, or its platform if `own` is the handle of that.
    pub fn gather(&self, own: Handle, platform: Handle, depth: Depth) -> Description {
        let object = if own == platform {
            self.platform()
        } else {
            self.id
        };
        let ask = |function, query| {
            let answer = self.info(function, &[object], query)?;
            Ok(match Query::find(query).map(|it| it.answer) {
                // SAFETY: the driver has just answered with pointers to strings.
                Some(Answer::Texts) => unsafe { gather_texts(&answer) },
                _ => answer,
            })
        };
        let handle_of = |it| match it == self.platform().0 {
            true => platform,
            false => Handle::NULL,
        };
        Description::gather(own, depth, ask, handle_of)
    }

    /// Asks only what names the platform and the device. Some drivers crash on other queries.
    pub fn describe(&self) -> (Description, Description) {
        let [platform, device] = [Kind::Platform, Kind::Device].map(|kind| Handle::new(kind, 1));
        let gather = |own| self.gather(own, platform, Depth::Name);
        (gather(platform), gather(device))
    }

    /// One that no call of the application knows of.
    pub fn own_context(&self) -> crate::Result<ClObject> {
        let context = self.context.get_or_init(|| {
            let mut devices = [self.id.0 as usize];
            let words = [0, 1, address_of(&mut devices), message_callback(), 0];
            // SAFETY: the list has one live device, and the callback has the right signature.
            unsafe { self.create(Function::clCreateContext, &words) }
        });
        let why = |status| format!("the driver gives no context: {}", status_name(status));
        context.map_err(|status| Error::Driver(why(status)))
    }

    pub fn new_program(&self, context: ClObject, strings: &[BString]) -> Cl<ClObject> {
        let texts: Vec<_> = strings.iter().map(|text| c_string(text)).collect();
        let mut pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
        let mut lengths: Vec<_> = strings.iter().map(|text| text.len()).collect();
        let (pointers, lengths) = (address_of(&mut pointers[..]), address_of(&mut lengths[..]));
        let words = [context.0, strings.len() as u64, pointers, lengths];
        // SAFETY: both arrays have an entry for each string.
        unsafe { self.create(Function::clCreateProgramWithSource, &words) }
    }

    /// An error on a device that takes no IL, whose refusal would say nothing of the module.
    pub fn new_program_of_il(&self, context: ClObject, il: &[u8]) -> crate::Result<Cl<ClObject>> {
        let taken = self.text(Function::clGetDeviceInfo, &[self.id], CL_DEVICE_IL_VERSION);
        if taken.unwrap_or_default().trim_ascii().is_empty() {
            return Err(Error::Unable("this device takes no IL".into()));
        }
        let function = match self.offered(Function::clCreateProgramWithIL, false) {
            Some(_) => Function::clCreateProgramWithIL,
            None => Function::clCreateProgramWithILKHR,
        };
        // SAFETY: the context is alive, and the module has the stated length.
        Ok(unsafe { self.create(function, &[context.0, il.as_ptr() as u64, il.len() as u64]) })
    }

    pub fn new_kernel(&self, program: ClObject, name: &[u8]) -> Cl<ClObject> {
        let mut name = c_string(name);
        let words = [program.0, address_of(&mut name[..])];
        // SAFETY: the program is alive and the name is a C string.
        unsafe { self.create(Function::clCreateKernel, &words) }
    }

    /// The build log, then what the driver has said through the context callback and not in it.
    pub fn log(&self, program: ClObject) -> BString {
        let (function, query) = (Function::clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG);
        let log = (program.0 != 0).then(|| self.text(function, &[program, self.id], query));
        with_messages(log.and_then(Cl::ok).unwrap_or_default(), take_messages())
    }
}

fn release_function(kind: Kind) -> Option<Function> {
    Some(match kind {
        Kind::Context => Function::clReleaseContext,
        Kind::Queue => Function::clReleaseCommandQueue,
        Kind::Mem => Function::clReleaseMemObject,
        Kind::Sampler => Function::clReleaseSampler,
        Kind::Program => Function::clReleaseProgram,
        Kind::Kernel => Function::clReleaseKernel,
        Kind::Event => Function::clReleaseEvent,
        Kind::CommandBuffer => Function::clReleaseCommandBufferKHR,
        Kind::Semaphore => Function::clReleaseSemaphoreKHR,
        Kind::Platform | Kind::Device | Kind::Mapping | Kind::Svm | Kind::MutableCommand => {
            return None;
        }
    })
}

pub fn c_string(text: &[u8]) -> Vec<u8> {
    [text, &[0]].concat()
}

static MESSAGES: Mutex<Vec<BString>> = Mutex::new(Vec::new());
const MOST_MESSAGES: usize = 100;

pub fn take_messages() -> Vec<BString> {
    std::mem::take(&mut clrr_format::lock(&MESSAGES))
}

/// The context callback that feeds [`take_messages`].
pub fn message_callback() -> u64 {
    unsafe extern "system" fn keep(text: *const c_char, _: usize, _: usize, _: usize) {
        let mut messages = clrr_format::lock(&MESSAGES);
        if !text.is_null() && messages.len() < MOST_MESSAGES {
            // SAFETY: the driver passes a C string.
            messages.push(unsafe { CStr::from_ptr(text) }.to_bytes().into());
        }
    }
    keep as *const () as u64
}
