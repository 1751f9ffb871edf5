//! Builds: a recorded one gets its recorded result, and any other the local driver's.

use bstr::{BString, ByteSlice};
use clrr_format::Handle;
use clrr_format::api::{Arg, Function};
use clrr_format::persona::{Event, KnownBuild, likeness};
use clrr_source::{Build, scan_includes};
use opencl_sys::*;

use super::machine::reply_with;
use super::state::{Mimic, Object};
use crate::call::callback::Callback;
use crate::call::{Own, RawCall, embedded_headers};

impl Mimic {
    pub(super) fn build(&'static self, call: RawCall) -> u64 {
        let address = call.word(0);
        let Some(program) = self.objects.get(address) else {
            return call.finish(CL_INVALID_PROGRAM);
        };
        let options = BString::from(call.text(Arg::options));
        let known = self.known_build(call, &program, &options);
        self.objects.put(
            address,
            Object {
                build: known.map(|known| (known, options.clone())),
                ..Object::clone(&program)
            },
        );
        let Some(known) = known else {
            self.report(Event::LocalBuild, format_args!("options {options:?}"));
            return self
                .send_to_local(call)
                .unwrap_or_else(|| call.finish(CL_COMPILER_NOT_AVAILABLE));
        };

        self.report(Event::RecordedBuild, known.call);
        if known.status == CL_SUCCESS {
            // Its kernels are to run here, so it is built here too.
            let mut words = call.copy_words::<{ Function::MAX_PARAMS }>();
            words[call.words().len() - 2..].fill(0);
            if self
                .send_to_local(call.with(&words))
                .is_some_and(|status| status != 0)
            {
                self.report(
                    Event::Unanswered,
                    format_args!(
                        "the kernels of call {}, which the local driver cannot build",
                        known.call
                    ),
                );
            }
        }
        for message in &known.messages {
            let text = [message.as_bytes(), b"\0"].concat();
            program.listener.tell_context(text.as_ptr() as usize, 0, 0);
        }
        if [
            CL_SUCCESS,
            CL_BUILD_PROGRAM_FAILURE,
            CL_COMPILE_PROGRAM_FAILURE,
        ]
        .contains(&known.status)
        {
            Callback::of(call).tell_build_done(address as usize);
        }
        call.finish(known.status)
    }

    fn known_build(
        &'static self,
        call: RawCall,
        program: &Object,
        options: &BString,
    ) -> Option<&'static KnownBuild> {
        let strings = program.strings.as_deref()?;
        let embedded = embedded_headers(call, |header| self.objects.get(header)?.strings.clone());
        let includes = scan_includes(
            strings,
            options,
            &embedded,
            &std::env::current_dir().unwrap_or_default(),
        );
        let likeness = likeness(
            call.function,
            &Build {
                strings: strings.into(),
                options: options.clone(),
                includes,
                embedded,
                il: None,
            },
        );
        let listed = call.objects(Arg::devices);
        let devices = if listed.is_empty() {
            &program.devices
        } else {
            &listed
        };
        let is_for_them = |known: &KnownBuild| {
            devices.iter().all(|device| {
                known
                    .results
                    .iter()
                    .any(|result| result.0 == self.handle_of(*device))
            })
        };
        self.persona
            .builds
            .iter()
            .find(|known| known.likeness == likeness && is_for_them(known))
    }

    fn handle_of(&self, device: u64) -> Handle {
        self.described(device)
            .map_or(Handle::NULL, |device| device.handle)
    }

    pub(super) fn create_kernel(&self, call: RawCall) -> u64 {
        let Some((program, known)) = self
            .objects
            .get(call.word(0))
            .and_then(|program| Some((program.clone(), program.build.as_ref()?.0)))
        else {
            return self.use_object(call);
        };
        let name = call.text(Arg::kernel_name);
        let kernel = known.kernels.iter().find(|kernel| kernel.name == name);
        match kernel {
            _ if known.status != CL_SUCCESS => call.finish(CL_INVALID_PROGRAM_EXECUTABLE),
            Some(kernel) if kernel.status != CL_SUCCESS => call.finish(kernel.status),
            None if program.is_stand_in => self.unanswered(call),
            _ => {
                let made = self
                    .send_to_local(call)
                    .filter(|made| *made != 0 || kernel.is_none());
                let object = Object {
                    devices: program.devices.clone(),
                    kernel,
                    ..Object::default()
                };
                self.objects.add(call, made, object)
            }
        }
    }

    /// The local driver makes them. Each is noted, or it would get the answers of whichever kernel
    /// had its address before.
    pub(super) fn create_all_kernels(&self, call: RawCall) -> u64 {
        let (status, direct) = (self.use_object(call), Own::direct(call.route));
        let Some(program) = self.objects.get(call.word(0)).filter(|_| status == 0) else {
            return status;
        };
        let count = direct.number(
            Function::clGetProgramInfo,
            &[call.word(0)],
            CL_PROGRAM_NUM_KERNELS,
        );
        let count = count.unwrap_or(0).min(call.named(Arg::num_entries)) as usize;
        let known = program
            .build
            .as_ref()
            .map_or(&[][..], |&(known, _)| &known.kernels);
        for address in call.named_pointer(Arg::kernels).words(count) {
            let (function, query) = (Function::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME);
            let name = direct.text(function, &[address], query);
            let object = Object {
                devices: program.devices.clone(),
                kernel: known.iter().find(|kernel| kernel.name == name),
                ..Object::default()
            };
            self.objects.put(address, object);
        }
        status
    }

    /// What the recorded driver said of a recorded build or of one of its kernels.
    pub(super) fn recorded_answer(&self, call: RawCall) -> Option<u64> {
        let (object, query) = (
            self.objects.get(call.subject()?)?,
            call.named(Arg::param_name) as u32,
        );
        let device = self.handle_of(
            Some(call.named(Arg::device))
                .filter(|device| *device != 0)
                .or(object.devices.first().copied())?,
        );
        if call.function == Function::clGetKernelWorkGroupInfo {
            let (_, reply) = object
                .kernel?
                .replies
                .iter()
                .find(|(asked, reply)| *asked == device && reply.query == query)?;
            return Some(reply_with(call, &reply.answer));
        }
        let (known, options) = object
            .build
            .as_ref()
            .filter(|_| call.function == Function::clGetProgramBuildInfo)?;
        let (_, status, log) = known.results.iter().find(|result| result.0 == device)?;
        let text = |text: &BString| [text.as_bytes(), b"\0"].concat();
        Some(call.answer(&match query {
            CL_PROGRAM_BUILD_STATUS => status.to_ne_bytes().into(),
            CL_PROGRAM_BUILD_LOG => text(log),
            CL_PROGRAM_BUILD_OPTIONS => text(options),
            _ => return None,
        }))
    }
}
