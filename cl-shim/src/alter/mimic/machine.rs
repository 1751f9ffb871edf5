//! The recorded platforms and devices.

use clrr_format::api::{Answer, Arg, Kind, Query, split_texts};
use clrr_format::persona::Event;
use clrr_format::{Description, Handle};
use opencl_sys::*;

use super::state::Mimic;
use crate::call::RawCall;

/// Each is known to the application by the address of one of these. A loader that looks for a
/// dispatch table there finds none, rather than a wild one.
static ADDRESSES: [usize; 1024] = [0; 1024];

impl Mimic {
    fn all(&self) -> impl Iterator<Item = (u64, &Description)> {
        let addresses = ADDRESSES
            .iter()
            .map(|place| std::ptr::from_ref(place) as u64);
        addresses.zip(self.persona.platforms.iter().chain(&self.persona.devices))
    }

    pub(super) fn described(&self, address: u64) -> Option<&Description> {
        self.all()
            .find(|(found, _)| *found == address)
            .map(|(_, description)| description)
    }

    /// A null platform means the first, as it does to most loaders.
    pub(super) fn find(&self, kind: Kind, address: u64) -> Option<&Description> {
        match (kind, address) {
            (Kind::Platform, 0) if !self.persona.needs_a_platform => self.persona.platforms.first(),
            _ => self
                .described(address)
                .filter(|description| description.handle.kind() == Some(kind)),
        }
    }

    pub(super) fn first_platform(&self) -> u64 {
        self.all().next().map_or(0, |(address, _)| address)
    }

    fn address_of(&self, handle: Handle) -> u64 {
        self.all()
            .find(|(_, description)| description.handle == handle)
            .map_or(0, |(address, _)| address)
    }

    /// Refuses a call that neither the trace nor a local driver can answer, and reports it.
    pub(super) fn unanswered(&self, call: RawCall) -> u64 {
        let query = call.named(Arg::param_name) as u32;
        let subject = call.subject().and_then(|subject| self.described(subject));
        let about = subject.map_or_else(String::new, |subject| format!(" on {}", subject.name()));
        let (asked, status) = match Query::find(query) {
            Some(query) => (format!(" {}", query.name), CL_INVALID_VALUE),
            None if query != 0 => (format!(" {query:#x}"), CL_INVALID_VALUE),
            None => (String::new(), CL_INVALID_OPERATION),
        };
        let function = call.function;
        if !crate::call::in_own_call() {
            self.report(Event::Unanswered, format_args!("{function}{asked}{about}"));
        }
        call.finish(status)
    }

    pub(super) fn list_platforms(&self, call: RawCall) -> u64 {
        let platforms = self.persona.platforms.iter();
        let platforms = platforms.map(|it| self.address_of(it.handle)).collect();
        list(
            call,
            Arg::platforms,
            Ok(platforms),
            CL_PLATFORM_NOT_FOUND_KHR,
        )
    }

    pub(super) fn list_devices(&self, call: RawCall) -> u64 {
        let devices = self.devices_of(call.word(0), call.word(1));
        list(call, Arg::devices, devices, CL_DEVICE_NOT_FOUND)
    }

    pub(super) fn devices_of(&self, platform: u64, types: u64) -> Result<Vec<u64>, i32> {
        const KNOWN_TYPES: u64 = CL_DEVICE_TYPE_CUSTOM * 2 - 1;
        let platform = self
            .find(Kind::Platform, platform)
            .ok_or(CL_INVALID_PLATFORM)?;
        if types & KNOWN_TYPES == 0 {
            return Err(CL_INVALID_DEVICE_TYPE);
        }
        let is_root =
            |device: &&Description| device.platform == platform.handle && !device.is_sub_device();
        let is_wanted = |(index, device): &(usize, &Description)| {
            let own = device.number(CL_DEVICE_TYPE).unwrap_or(0) & !CL_DEVICE_TYPE_DEFAULT;
            own & types != 0 || (*index == 0 && types & CL_DEVICE_TYPE_DEFAULT != 0)
        };
        let roots = self.persona.devices.iter().filter(is_root);
        let wanted = roots.enumerate().filter(is_wanted);
        Ok(wanted.map(|(_, it)| self.address_of(it.handle)).collect())
    }

    pub(super) fn describe(&self, call: RawCall, kind: Kind) -> u64 {
        let Some(subject) = self.find(kind, call.word(0)) else {
            return call.finish(if kind == Kind::Platform {
                CL_INVALID_PLATFORM
            } else {
                CL_INVALID_DEVICE
            });
        };
        let query = call.word(1) as u32;
        let refusal =
            self.persona
                .refusals
                .get(&(subject.handle, query, call.named(Arg::value_size)));
        if let Some(status) = refusal.filter(|_| call.named(Arg::value) != 0) {
            return call.finish(*status);
        }
        match (
            subject.reply(query),
            Query::find(query).map(|query| query.answer),
        ) {
            (Some(Ok(handles)), Some(Answer::Handles(_))) => call.answer(&as_answer(
                handles
                    .as_chunks()
                    .0
                    .iter()
                    .map(|handle| self.address_of(Handle(u64::from_le_bytes(*handle)))),
            )),
            // They point into the persona, which lasts as long as the process.
            (Some(Ok(texts)), Some(Answer::Texts)) => match split_texts(texts) {
                Some(texts) => {
                    call.answer(&as_answer(texts.iter().map(|text| text.as_ptr() as u64)))
                }
                None => self.unanswered(call),
            },
            (Some(reply), _) => reply_with(call, reply),
            (None, _) => self.unanswered(call),
        }
    }
}

/// Pointer-sized numbers as the bytes of an answer.
pub fn as_answer(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words
        .into_iter()
        .flat_map(|word| (word as usize).to_ne_bytes())
        .collect()
}

pub fn reply_with(call: RawCall, reply: &Result<bstr::BString, i32>) -> u64 {
    reply
        .as_ref()
        .map_or_else(|status| call.finish(*status), |answer| call.answer(answer))
}

/// Answers `clGetPlatformIDs` or `clGetDeviceIDs`, whose list is the argument called `name`.
fn list(call: RawCall, name: Arg, objects: Result<Vec<u64>, i32>, if_none: i32) -> u64 {
    let (capacity, list, count) = (
        call.named(Arg::num_entries) as usize,
        call.named_pointer(name),
        call.named_pointer(Arg::count_ret),
    );
    let is_malformed = if list.is_null() {
        count.is_null()
    } else {
        capacity == 0
    };
    match objects {
        Err(status) => call.finish(status),
        Ok(_) if is_malformed => call.finish(CL_INVALID_VALUE),
        Ok(objects) => {
            for (index, object) in objects.iter().take(capacity).enumerate() {
                list.set(index, *object as usize);
            }
            count.set(0, objects.len() as u32);
            call.finish(if objects.is_empty() {
                if_none
            } else {
                CL_SUCCESS
            })
        }
    }
}
