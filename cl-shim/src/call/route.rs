//! Where calls go next.
//!
//! A process can hold several loaders, and each platform has its own extension functions. Each
//! gets a route: a table of next addresses, and a set of wrappers that know its number.

use std::sync::atomic::{AtomicUsize, Ordering::*};

use clrr_format::api::Function;

use crate::system;

pub const ROUTES: usize = 12;
/// Routes before this are whole loaders. The others hold functions fetched by address.
const FIRST_EXTENSION_ROUTE: usize = 6;

static NEXT: [[AtomicUsize; Function::ALL.len()]; ROUTES] =
    [const { [const { AtomicUsize::new(0) }; Function::ALL.len()] }; ROUTES];

/// Gives the address to hand out for a function that was fetched along a route, from its platform,
/// name and address. `None` if it cannot be recorded. Such an address is a way in, so this is
/// passed down from there.
pub type Wrap = fn(Route, u64, &[u8], usize) -> Option<usize>;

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
}
