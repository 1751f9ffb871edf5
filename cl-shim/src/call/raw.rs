//! A call's arguments as the application passed them.

use clrr_format::api::{Arg, Function, Role};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};

use super::Route;
use crate::system::Pointer;

/// One call, with a word for each argument.
#[derive(Clone, Copy)]
pub struct RawCall<'a> {
    pub function: Function,
    pub route: Route,
    words: &'a [u64],
}

impl<'a> RawCall<'a> {
    /// # Safety
    /// `words` are arguments that `function` may be given, and stay so while the result lives.
    #[inline(always)]
    pub unsafe fn new(function: Function, route: Route, words: &'a [u64]) -> Self {
        RawCall {
            function,
            route,
            words,
        }
    }

    /// The same call with some arguments replaced by the shim's own.
    #[inline(always)]
    pub fn with<'b>(self, words: &'b [u64]) -> RawCall<'b> {
        let words = &words[..self.words.len()];
        RawCall { words, ..self }
    }

    #[inline(always)]
    pub fn words(self) -> &'a [u64] {
        self.words
    }

    #[inline(always)]
    pub fn copy_words<const COUNT: usize>(self) -> [u64; COUNT] {
        let mut words = [0; COUNT];
        words[..self.words.len()].copy_from_slice(self.words);
        words
    }

    #[inline(always)]
    pub fn word(self, position: usize) -> u64 {
        self.words[position]
    }

    #[inline(always)]
    pub fn size(self, position: usize) -> usize {
        self.words[position] as usize
    }

    #[inline(always)]
    pub fn pointer(self, position: usize) -> Pointer {
        // SAFETY: by the contract of `new`.
        unsafe { Pointer::new(self.size(position)) }
    }

    /// The first argument, which is the object that most calls are about.
    pub fn subject(self) -> Option<u64> {
        self.words.first().copied()
    }

    /// The argument called `name` in the table; 0 if the function has none.
    pub fn named(self, name: Arg) -> u64 {
        self.function
            .position(name)
            .map_or(0, |position| self.word(position))
    }

    pub fn named_pointer(self, name: Arg) -> Pointer {
        // SAFETY: by the contract of `new`.
        unsafe { Pointer::new(self.named(name) as usize) }
    }

    /// The string argument called `name`; empty if it is null.
    pub fn text(self, name: Arg) -> &'a [u8] {
        self.named_pointer(name).text().unwrap_or_default()
    }

    /// The objects in the list argument called `name`.
    pub fn objects(self, name: Arg) -> Vec<u64> {
        let Some(position) = self.function.position(name) else {
            return Vec::new();
        };
        let Role::Handles(_, count) = self.function.params()[position].role else {
            return Vec::new();
        };
        self.pointer(position).words(self.size(count)).collect()
    }

    /// Ends the call with `status` and no object, in the way that its function reports one.
    pub fn finish(self, status: i32) -> u64 {
        self.named_pointer(Arg::errcode_ret).set(0, status);
        if self.function.has_result() {
            0
        } else {
            u64::from(status as u32)
        }
    }

    /// Answers an info query under the specification's rules for sizes.
    pub fn answer(self, answer: &[u8]) -> u64 {
        let value = self.named_pointer(Arg::value);
        if !value.is_null() && (self.named(Arg::value_size) as usize) < answer.len() {
            return self.finish(CL_INVALID_VALUE);
        }
        for (index, byte) in answer.iter().enumerate() {
            value.set(index, *byte);
        }
        self.named_pointer(Arg::size_ret).set(0, answer.len());
        self.finish(CL_SUCCESS)
    }

    /// Hands the call to the loader or driver that it was meant for.
    pub fn pass_on(self) -> u64 {
        match self.route.next(self.function) {
            // SAFETY: the address is this function's, and the words are by the contract of `new`.
            Some(next) => unsafe { self.function.invoke(next, self.words) },
            None => self.finish(opencl_sys::CL_PLATFORM_NOT_FOUND_KHR),
        }
    }
}

/// Visits each argument. Written out, so that for a known function each role is a constant.
#[inline(always)]
pub fn each_role(function: Function, mut visit: impl FnMut(usize, Role)) {
    let params = function.params();
    macro_rules! unrolled {
        ($($position:literal)*) => {$(
            if let Some(param) = params.get($position) {
                visit($position, param.role);
            }
        )*};
    }
    const { assert!(Function::MAX_PARAMS == 16) };
    unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
