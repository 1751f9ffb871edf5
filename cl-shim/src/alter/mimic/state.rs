//! The recorded machine, and what has been made on it so far.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use bstr::BString;
use clrr_format::persona::{EVENTS_FILE, Event, KnownBuild, KnownKernel, PERSONA_FILE, Persona};
use clrr_format::{codec, lock};
use opencl_sys::CL_SUCCESS;
use rustc_hash::FxHashMap;

use crate::call::RawCall;
use crate::call::callback::Callback;
use crate::settings::SETTINGS;
use crate::system::out;

pub struct Mimic {
    pub persona: Persona,
    /// Found on first need, so that an application which only asks questions loads no driver.
    pub local: OnceLock<Option<LocalDevice>>,
    pub objects: Objects,
    events: PathBuf,
}

/// `None` if the persona has gone, as it has for a process that outlives `clrr mimic`.
pub static MIMIC: LazyLock<Option<Mimic>> = LazyLock::new(|| {
    let folder = SETTINGS.mimic.as_ref()?;
    let persona = codec::decode(&std::fs::read(folder.join(PERSONA_FILE)).ok()?).ok()?;
    Some(Mimic {
        persona,
        local: OnceLock::new(),
        objects: Objects::default(),
        events: folder.join(EVENTS_FILE),
    })
});

impl Mimic {
    pub fn report(&self, event: Event, subject: impl Display) {
        let subject = subject.to_string().replace('\n', " ");
        let line = format!("{}{subject}\n", event as u8 as char);
        let events = std::fs::File::options().append(true).open(&self.events);
        let _ = events.and_then(|mut events| events.write_all(line.as_bytes()));
    }
}

#[derive(Clone, Copy)]
pub struct LocalDevice {
    pub platform: u64,
    pub device: u64,
}

#[derive(Clone, Default)]
pub struct Object {
    pub devices: Vec<u64>,
    /// Whether it exists only here.
    pub is_stand_in: bool,
    /// A context's properties as the application gave them.
    pub properties: Vec<u64>,
    /// Its context's callback.
    pub listener: Callback,
    pub strings: Option<Arc<[BString]>>,
    /// The recorded build that a program's latest build was, and the options that it was given.
    pub build: Option<(&'static KnownBuild, BString)>,
    pub kernel: Option<&'static KnownKernel>,
}

/// By address. When the driver reuses one, the new object replaces the old.
#[derive(Default)]
pub struct Objects(Mutex<FxHashMap<u64, Arc<Object>>>);

impl Objects {
    pub fn get(&self, address: u64) -> Option<Arc<Object>> {
        lock(&self.0).get(&address).cloned()
    }

    pub fn put(&self, address: u64, object: Object) {
        lock(&self.0).insert(address, object.into());
    }

    /// Takes note of what a call made, or makes a stand-in if the local driver was not asked.
    pub fn add(&self, call: RawCall, made: Option<u64>, mut object: Object) -> u64 {
        let address = made.unwrap_or_else(|| {
            call.finish(CL_SUCCESS);
            out(Box::leak(Box::new(0_usize)))
        });
        if address != 0 {
            object.is_stand_in = made.is_none();
            self.put(address, object);
        }
        address
    }
}
