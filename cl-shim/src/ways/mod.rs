//! The ways in: the shim's own symbols, the loader's layer protocol, and addresses handed out.

pub mod extensions;
mod layer;

use clrr_format::api::Function;
use clrr_format::api::abi::{self, Word};
use clrr_format::for_each_function;

use crate::intercept::intercept;
use crate::route::{ROUTES, Route};
use crate::system::export;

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
                    Word::from_word(unsafe { intercept::<{ Function::$name as usize }, _>(Route(route), &[$($param.into_word()),*]) })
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
