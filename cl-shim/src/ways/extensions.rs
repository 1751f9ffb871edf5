//! Functions that the application fetches by address.

use std::sync::OnceLock;

use clrr_format::api::Function;
use clrr_format::until_nul;
use opencl_sys::{CL_DEVICE_EXTENSIONS_WITH_VERSION, cl_name_version};

use crate::alter;
use crate::call::{Own, Route};
use crate::record::omission;
use crate::state::{self, Thread, Writer};

/// Gives the address that records a call of a function and sends it along a route.
type Entries = fn(Function, Route) -> usize;

/// The address to hand out in place of `address`. `None` if the function cannot be recorded.
pub fn wrap(
    entries: Entries,
    route: Route,
    platform: u64,
    name: &[u8],
    address: usize,
) -> Option<usize> {
    let fetched = Fetched {
        function: Function::named(name)?,
        route,
        platform,
        address,
    };
    match fetched.row() {
        Some(row) => fetched.wrapper(entries, row),
        None => fetched.undecided(entries),
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Fetched {
    function: Function,
    route: Route,
    platform: u64,
    address: usize,
}

/// A function that was fetched before its row could be known, and what it leads to once that is.
type Undecided = (OnceLock<(Fetched, Entries)>, OnceLock<usize>);

static UNDECIDED: [Undecided; 24] = [const { (OnceLock::new(), OnceLock::new()) }; 24];

impl Fetched {
    /// Some functions' arguments depend on the extension's version, which only a device tells.
    /// `None` until the application has opened one.
    fn row(self) -> Option<Function> {
        if self.function.for_command_buffer_version(0) == self.function {
            return Some(self.function);
        }
        let devices = match alter::local_device() {
            Some(local) => vec![local.device],
            None => state::current_recorder()?
                .described
                .opened_devices(self.platform),
        };
        let mut versions = devices.into_iter();
        let version = versions.find_map(|it| command_buffer_version(self.route, it))?;
        Some(self.function.for_command_buffer_version(version))
    }

    fn wrapper(self, entries: Entries, row: Function) -> Option<usize> {
        Some(entries(row, Route::to_extension(row, self.address)?))
    }

    fn undecided(self, entries: Entries) -> Option<usize> {
        macro_rules! stand_ins {
            ($($slot:literal)*) => { [$(call_undecided::<$slot> as *const ()),*] };
        }
        let stand_ins = stand_ins!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
        let is_own = |(slot, _): &Undecided| slot.get_or_init(|| (self, entries)).0 == self;
        Some(stand_ins[UNDECIDED.iter().position(is_own)?] as usize)
    }
}

/// Stands for a function of either version. Every argument of those takes one word, and the words
/// past its last are only read from the caller's stack and handed on.
#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
unsafe extern "system" fn call_undecided<const SLOT: usize>(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize,
    i: usize, j: usize, k: usize, l: usize, m: usize, n: usize, o: usize, p: usize,
) -> i32 {
    type Words = unsafe extern "system" fn(
        usize, usize, usize, usize, usize, usize, usize, usize,
        usize, usize, usize, usize, usize, usize, usize, usize,
    ) -> i32;
    // SAFETY: the address is the fetched function's or its wrapper's, and gets the caller's arguments.
    unsafe { std::mem::transmute::<usize, Words>(decide(SLOT))(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p) }
}

/// A call needs a command buffer, so by now the application has opened a device.
fn decide(slot: usize) -> usize {
    let (fetched, decided) = &UNDECIDED[slot];
    let (fetched, entries) = *fetched.wait();
    *decided.get_or_init(|| {
        let inside = &Thread::current().inside;
        let was_inside = inside.replace(true);
        let wrapper = std::panic::catch_unwind(|| fetched.wrapper(entries, fetched.row()?));
        inside.set(was_inside);
        wrapper.ok().flatten().unwrap_or_else(|| {
            let note = |writer: &mut Writer| writer.note(omission(fetched.function));
            Thread::current().call_back(note, || {});
            fetched.address
        })
    })
}

fn command_buffer_version(route: Route, device: u64) -> Option<u32> {
    let (function, query) = (Function::clGetDeviceInfo, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    let list = Own::direct(route).ask(function, &[device], query).ok()?;
    let mut entries = list
        .chunks_exact(size_of::<cl_name_version>())
        .filter_map(|entry| entry.split_first_chunk());
    let (version, _) = entries.find(|(_, name)| until_nul(name) == "cl_khr_command_buffer")?;
    Some(u32::from_ne_bytes(*version))
}
