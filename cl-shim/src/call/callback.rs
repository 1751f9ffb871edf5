//! Calling the application back, as a driver would.

use clrr_format::api::Arg;

use super::RawCall;

/// The application's function and the data that it wants back.
#[derive(Clone, Copy, Default)]
pub struct Callback {
    pub function: usize,
    pub user_data: usize,
}

/// Calls the application's function, whose C arguments are of these types and then its data.
macro_rules! call_application {
    ($callback:expr, $($argument:ident: $type:ty),*) => {
        // SAFETY: the application registered this function for this kind of callback.
        unsafe {
            std::mem::transmute::<usize, unsafe extern "system" fn($($type,)* usize)>($callback.function)($($argument,)* $callback.user_data)
        }
    };
}
pub(crate) use call_application;

impl Callback {
    /// The one that `call` gives for a context or a build.
    pub fn of(call: RawCall) -> Callback {
        Callback {
            function: call.named(Arg::pfn_notify) as usize,
            user_data: call.named(Arg::user_data) as usize,
        }
    }

    pub fn tell_context(self, text: usize, details: usize, size: usize) {
        if self.function != 0 {
            call_application!(self, text: usize, details: usize, size: usize);
        }
    }

    pub fn tell_build_done(self, program: usize) {
        if self.function != 0 {
            call_application!(self, program: usize);
        }
    }
}
