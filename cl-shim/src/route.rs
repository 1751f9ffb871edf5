//! Where calls go next, and the shim's own calls to the same place.
//!
//! A process can hold several loaders, and each platform has its own extension functions. Each
//! gets a route: a table of next addresses, and a set of wrappers that know its number.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::*};

use clrr_format::api::{Answer, Function, Query, gather_texts, size_not_to_ask_for};
use clrr_format::objects_in;

use crate::raw::{RawCall, out};
use crate::{alter, system};

pub const ROUTES: usize = 12;
/// Routes before this are whole loaders. The others hold functions fetched by address.
const FIRST_EXTENSION_ROUTE: usize = 6;
/// No answer is longer. It guards against a driver that leaves the size unwritten.
const LONGEST_ANSWER: usize = clrr_format::limits::TEXT;
/// A driver that writes a little more than it announced must not harm the application's heap.
const SLACK: usize = 256;

static NEXT: [[AtomicUsize; Function::ALL.len()]; ROUTES] =
    [const { [const { AtomicUsize::new(0) }; Function::ALL.len()] }; ROUTES];

thread_local! {
    static IN_OWN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a call that the application did not make.
pub fn in_own_call() -> bool {
    IN_OWN_CALL.get()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route(pub usize);

impl Route {
    /// The route of the shim's own symbols, which finds its loader on first use.
    pub const EXPORTS: Route = Route(0);

    /// A route to the loader whose functions `find` gives. `None` if there are too many.
    pub fn to_loader(find: impl Fn(Function) -> Option<usize>) -> Option<Route> {
        let first = Function::clGetPlatformIDs;
        let route = Route::claim(1..FIRST_EXTENSION_ROUTE, first, find(first)?)?;
        for &function in Function::ALL
            .iter()
            .filter(|function| function.signature().export.is_some())
        {
            route
                .slot(function)
                .store(find(function).unwrap_or(0), Release);
        }
        Some(route)
    }

    pub fn to_extension(function: Function, address: usize) -> Option<Route> {
        Route::claim(FIRST_EXTENSION_ROUTE..ROUTES, function, address)
    }

    fn claim(routes: std::ops::Range<usize>, function: Function, address: usize) -> Option<Route> {
        routes.map(Route).find(|route| {
            let before = route
                .slot(function)
                .compare_exchange(0, address, AcqRel, Acquire);
            before.is_ok() || before == Err(address)
        })
    }

    #[inline(always)]
    fn slot(self, function: Function) -> &'static AtomicUsize {
        &NEXT[self.0][function as usize]
    }

    /// The address that this route has for `function`, if it has been looked up.
    #[inline(always)]
    pub fn known(self, function: Function) -> Option<usize> {
        Some(self.slot(function).load(Acquire)).filter(|address| *address != 0)
    }

    pub fn next(self, function: Function) -> Option<usize> {
        self.known(function).or_else(|| {
            // The shim's own calls about an extension's objects can go through any loader.
            let mut loaders = (0..FIRST_EXTENSION_ROUTE)
                .map(Route)
                .filter(|_| self != Route::EXPORTS);
            loaders
                .find_map(|loader| loader.known(function))
                .or_else(|| {
                    let address = system::find_in_loader(function)?;
                    Route::EXPORTS.slot(function).store(address, Release);
                    Some(address)
                })
        })
    }

    /// Whether this is the only other loader that the process has reached.
    pub fn is_the_only_one_before(self, route: Route) -> bool {
        route.0 == self.0 + 1
    }

    /// Sends the shim's own symbols straight to where `layer` leads, past the loader and the layer.
    pub fn shorten_exports_to(layer: Route) {
        for &function in Function::ALL {
            if let Some(address) = layer.known(function) {
                Route::EXPORTS.slot(function).store(address, Release);
            }
        }
    }

    /// Has the shim's own symbols look their loader up again.
    pub fn forget_exports() {
        Function::ALL
            .iter()
            .for_each(|&function| Route::EXPORTS.slot(function).store(0, Release));
    }

    /// The route to the same loader for the shim's own calls, which get what the application would.
    pub fn own(self) -> Own {
        Own {
            route: self,
            send: alter::forward,
        }
    }

    /// Like [`Route::own`], but past everything that alters answers.
    pub fn direct(self) -> Own {
        Own {
            route: self,
            send: |call| call.pass_on(),
        }
    }
}

/// Makes calls of the shim's own. They are given only objects that a driver has just accepted.
#[derive(Clone, Copy)]
pub struct Own {
    route: Route,
    send: fn(RawCall) -> u64,
}

impl Own {
    /// Returns the result's word, which for most functions is their status.
    pub fn call(self, function: Function, words: &[u64]) -> u64 {
        let before = IN_OWN_CALL.replace(true);
        // SAFETY: the shim passes live objects and its own buffers.
        let result = (self.send)(unsafe { RawCall::new(function, self.route, words) });
        IN_OWN_CALL.set(before);
        result
    }

    fn status(self, function: Function, parts: &[&[u64]]) -> Result<(), i32> {
        let words: smallvec::SmallVec<[u64; 8]> =
            parts.iter().copied().flatten().copied().collect();
        match self.call(function, &words) as i32 {
            0 => Ok(()),
            status => Err(status),
        }
    }

    /// The whole answer to an info query about `subject`. Strings stand in place of pointers to them.
    pub fn ask(self, function: Function, subject: &[u64], query: u32) -> Result<Vec<u8>, i32> {
        let mut size = 0_usize;
        match size_not_to_ask_for(query) {
            Some(known) => size = known,
            None => self.status(function, &[subject, &[query.into(), 0, 0, out(&mut size)]])?,
        }
        let size = size.min(LONGEST_ANSWER);
        let mut answer = vec![0; size + SLACK];
        if size > 0 {
            self.status(
                function,
                &[
                    subject,
                    &[query.into(), size as u64, out(&mut answer[..]), 0],
                ],
            )?;
        }
        answer.truncate(size);
        if Query::find(query).is_some_and(|query| query.answer == Answer::Texts) {
            // SAFETY: the driver has just answered with pointers to strings.
            answer = unsafe { gather_texts(&answer) };
        }
        Ok(answer)
    }

    /// An answer of at most eight bytes.
    pub fn number(self, function: Function, subject: &[u64], query: u32) -> Option<u64> {
        let mut answer = [0; 8];
        self.status(
            function,
            &[subject, &[query.into(), 8, out(&mut answer), 0]],
        )
        .ok()?;
        Some(u64::from_le_bytes(answer))
    }

    /// An answer that is a list of objects.
    pub fn objects(self, function: Function, subject: &[u64], query: u32) -> Vec<u64> {
        objects_in(&self.ask(function, subject, query).unwrap_or_default()).collect()
    }

    /// What `clGetPlatformIDs` or `clGetDeviceIDs` lists after these first arguments.
    pub fn list(self, function: Function, subject: &[u64]) -> Vec<u64> {
        let mut count = 0_u32;
        let _ = self.status(function, &[subject, &[0, 0, out(&mut count)]]);
        let mut objects = vec![0_usize; count as usize];
        if count > 0
            && self
                .status(
                    function,
                    &[subject, &[count.into(), out(&mut objects[..]), 0]],
                )
                .is_err()
        {
            objects.clear();
        }
        objects.into_iter().map(|object| object as u64).collect()
    }
}
