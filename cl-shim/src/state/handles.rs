//! From a driver's addresses to the trace's handles. Looking one up takes no lock.
//!
//! Nothing is removed: when a driver reuses an address, the new object's handle replaces the old.

use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::*};

use clrr_format::api::Kind;
use clrr_format::{Handle, lock};

const FIRST_CAPACITY: usize = 1024;

#[derive(Default)]
struct Slot {
    address: AtomicU64,
    handle: AtomicU64,
}

/// Open addressing, at most half full, with a power of two slots.
struct Table(Box<[Slot]>);

impl Table {
    /// Never freed, as a reader may still be in it when it is outgrown.
    fn leak(capacity: usize) -> &'static mut Table {
        Box::leak(Box::new(Table(
            (0..capacity).map(|_| Slot::default()).collect(),
        )))
    }

    /// The slot that has `address`, or the empty one where it belongs, and which of the two.
    #[inline(always)]
    fn probe(&self, address: u64) -> (&Slot, bool) {
        let mut index = (address.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize;
        loop {
            let slot = &self.0[index & (self.0.len() - 1)];
            match slot.address.load(Acquire) {
                0 => return (slot, false),
                found if found == address => return (slot, true),
                _ => index += 1,
            }
        }
    }

    /// Returns whether the address is new.
    fn put(&self, address: u64, handle: u64) -> bool {
        let (slot, is_known) = self.probe(address);
        slot.handle.store(handle, Release);
        slot.address.store(address, Release);
        !is_known
    }
}

#[derive(Default)]
struct Counts {
    addresses: usize,
    serials: [u64; 16],
}

impl Counts {
    fn next_handle(&mut self, kind: Kind) -> Handle {
        self.serials[kind as usize] += 1;
        Handle::new(kind, self.serials[kind as usize])
    }
}

pub struct Handles {
    table: AtomicPtr<Table>,
    counts: Mutex<Counts>,
}

impl Default for Handles {
    fn default() -> Handles {
        Handles {
            table: AtomicPtr::new(Table::leak(FIRST_CAPACITY)),
            counts: Mutex::default(),
        }
    }
}

impl Handles {
    #[inline(always)]
    fn table(&self) -> &Table {
        // SAFETY: it always points to a leaked table.
        unsafe { &*self.table.load(Acquire) }
    }

    #[inline(always)]
    pub fn get(&self, address: u64) -> Handle {
        match self.table().probe(address) {
            (slot, true) => Handle(slot.handle.load(Acquire)),
            _ if address == 0 => Handle::NULL,
            _ => Handle::UNKNOWN,
        }
    }

    /// A handle for something that is not looked up by its address.
    pub fn reserve(&self, kind: Kind) -> Handle {
        lock(&self.counts).next_handle(kind)
    }

    /// Gives the object that now lives at `address` a handle of its own.
    pub fn create(&self, kind: Kind, address: u64) -> Handle {
        self.insert(kind, address, true).unwrap_or(Handle::NULL)
    }

    /// Gives a platform or a device a handle. `None` if it had one.
    pub fn adopt(&self, kind: Kind, address: u64) -> Option<Handle> {
        self.insert(kind, address, false)
    }

    fn insert(&self, kind: Kind, address: u64, is_new: bool) -> Option<Handle> {
        let mut counts = lock(&self.counts);
        if address == 0 || (!is_new && self.get(address).kind() == Some(kind)) {
            return None;
        }
        let handle = counts.next_handle(kind);
        let table = self.table();
        counts.addresses += usize::from(table.put(address, handle.0));
        if counts.addresses > table.0.len() / 2 {
            let larger = Table::leak(table.0.len() * 2);
            let is_used = |slot: &&Slot| slot.address.load(Relaxed) != 0;
            for slot in table.0.iter().filter(is_used) {
                larger.put(slot.address.load(Relaxed), slot.handle.load(Relaxed));
            }
            self.table.store(larger, Release);
        }
        Some(handle)
    }
}
