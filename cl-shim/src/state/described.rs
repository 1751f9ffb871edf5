//! How far the platforms and devices have been described.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use clrr_format::{Handle, lock};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::system;

#[derive(Default)]
pub struct Described {
    pub has_listed_platforms: AtomicBool,
    pub has_local_device: AtomicBool,
    /// Where the libraries that hold the platforms' dispatch tables start.
    pub drivers: Mutex<Vec<usize>>,
    /// The devices that have had a context, by handle, each with its address and its platform's.
    pub opened: Mutex<FxHashMap<Handle, (u64, u64)>>,
    /// The platforms of which the application has listed every device.
    pub listed: Mutex<FxHashSet<u64>>,
}

impl Described {
    pub fn is_called_by_a_driver(&self) -> bool {
        let drivers = lock(&self.drivers).clone();
        !drivers.is_empty() && system::is_called_by(&drivers)
    }

    /// A device that has had a context, of `platform` or, if that is null, of each platform.
    pub fn opened_devices(&self, platform: u64) -> Vec<u64> {
        let opened = lock(&self.opened);
        // A sub-device, which may be gone by now, has a later handle than some whole device.
        let mut devices: Vec<_> = opened.iter().map(|(it, at)| (at.1, *it, at.0)).collect();
        devices.sort_unstable();
        devices.dedup_by_key(|(own, ..)| *own);
        devices.retain(|(own, ..)| platform == 0 || *own == platform);
        devices.into_iter().map(|(.., device)| device).collect()
    }
}
