//! The code that each function's calls arrive at, once for each route.

use clrr_format::api::Function;
use clrr_format::api::abi::{self, Word};
use clrr_format::for_each_function;

use super::extensions;
use super::intercept::intercept;
use super::symbols::export;
use crate::call::{ROUTES, Route};

macro_rules! entry_points {
    ($(
        $name:ident [$($version:tt)?] $class:ident
        ($($param:ident: $role:ident $(($($detail:tt)*))?),*) -> $returns:ident $(($kind:ident))?;
    )*) => {
        $(
            #[allow(non_snake_case, clippy::too_many_arguments)]
            pub mod $name {
                use super::*;

                #[inline(never)]
                pub unsafe extern "system" fn body($($param: abi::$role,)* route: usize) -> abi::$returns {
                    // SAFETY: these are the arguments that the caller passed.
                    Word::from_word(unsafe { intercept::<{ Function::$name as usize }, _>(Route(route), &[$($param.into_word()),*], wrap) })
                }

                pub unsafe extern "system" fn wrapper<const ROUTE: usize>($($param: abi::$role),*) -> abi::$returns {
                    // SAFETY: these are the arguments that the caller passed.
                    unsafe { body($($param,)* ROUTE) }
                }

                export!($name [$($version)?] ($($param: abi::$role),*) -> abi::$returns);
            }
        )*

        /// The address that records a call of `function` and sends it along `route`.
        pub fn wrapper(function: Function, route: Route) -> usize {
            let wrappers: [*const (); ROUTES] = match function {
                $(Function::$name => wrappers!($name: 0 1 2 3 4 5 6 7 8 9 10 11),)*
            };
            wrappers[route.0] as usize
        }
    };
}

macro_rules! wrappers {
    ($name:ident: $($route:literal)*) => { [$($name::wrapper::<$route> as *const ()),*] };
}

for_each_function!(entry_points);

/// An entry hands out other entries, so the layers below are passed this.
fn wrap(route: Route, platform: u64, name: &[u8], address: usize) -> Option<usize> {
    extensions::wrap(wrapper, route, platform, name, address)
}
