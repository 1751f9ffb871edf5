//! A call's arguments as the application passed them, and the memory that they point to.
//!
//! This is the FFI edge. Each access trusts the application as far as the driver is about to:
//! a pointer is null, or points to what the specification says that it does.

use std::ffi::CStr;

use clrr_format::api::{Arg, Arguments, Function, ImageKind, Role, Shape};
use opencl_sys::{CL_IMAGE_ELEMENT_SIZE, CL_INVALID_VALUE, CL_MEM_TYPE, CL_SUCCESS};

use crate::route::Route;

/// Types that any bytes are a value of.
pub trait Plain: Copy {}
impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for usize {}

/// An address that came from the application or from a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(usize);

impl Pointer {
    /// # Safety
    /// Whatever is read or written through the result is valid at that moment.
    #[inline(always)]
    pub unsafe fn new(address: usize) -> Pointer {
        Pointer(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The `index`th element.
    #[inline(always)]
    pub fn get<T: Plain>(self, index: usize) -> Option<T> {
        // SAFETY: by the contract of `new`.
        (!self.is_null()).then(|| unsafe { (self.0 as *const T).add(index).read_unaligned() })
    }

    /// Writes the `index`th element, unless the pointer is null.
    #[inline(always)]
    pub fn set<T: Plain>(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: by the contract of `new`.
            unsafe { (self.0 as *mut T).add(index).write_unaligned(value) }
        }
    }

    pub fn elements<T: Plain>(self, count: usize) -> impl Iterator<Item = T> + Clone {
        (0..count).map_while(move |index| self.get(index))
    }

    /// The `index`th of an array of pointers.
    pub fn pointer(self, index: usize) -> Pointer {
        Pointer(self.get(index).unwrap_or(0))
    }

    #[inline(always)]
    pub fn bytes<'a>(self, length: usize) -> Option<&'a [u8]> {
        // SAFETY: by the contract of `new`.
        (!self.is_null())
            .then(|| unsafe { std::slice::from_raw_parts(self.0 as *const u8, length) })
    }

    pub fn text<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: by the contract of `new`.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0 as *const _) }.to_bytes())
    }

    pub fn rows<'a>(self, shape: Shape) -> impl Iterator<Item = &'a [u8]> {
        shape
            .rows()
            .filter_map(move |row| Pointer(self.0 + row.start).bytes(row.len()))
    }

    /// The bytes, unless they cannot be a value. A driver checks a size before it reads, so an
    /// application survives a wrong one.
    #[inline(always)]
    pub fn claimed_bytes<'a>(self, length: usize) -> Option<&'a [u8]> {
        let is_plain = length <= size_of::<u64>() && self.0 > usize::from(u16::MAX);
        (is_plain || crate::system::may_hold_a_value(self.0..self.0.checked_add(length)?))
            .then(|| self.bytes(length))?
    }
}

/// The word for an output of the shim's own.
#[inline(always)]
pub fn out<T: ?Sized>(place: &mut T) -> u64 {
    std::ptr::from_mut(place).expose_provenance() as u64
}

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
        RawCall {
            function: self.function,
            route: self.route,
            words: &words[..self.words.len()],
        }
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
        Pointer(self.size(position))
    }

    /// The argument called `name` in the table; 0 if the function has none.
    pub fn named(self, name: Arg) -> u64 {
        self.function
            .position(name)
            .map_or(0, |position| self.word(position))
    }

    pub fn named_pointer(self, name: Arg) -> Pointer {
        Pointer(self.named(name) as usize)
    }

    /// The objects in the list argument called `name`.
    pub fn objects(self, name: Arg) -> Vec<u64> {
        let Some(position) = self.function.position(name) else {
            return Vec::new();
        };
        let Role::Handles(_, count) = self.function.params()[position].role else {
            return Vec::new();
        };
        self.pointer(position)
            .elements::<usize>(self.size(count))
            .map(|object| object as u64)
            .collect()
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
        answer
            .iter()
            .enumerate()
            .for_each(|(index, byte)| value.set(index, *byte));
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

impl Arguments for RawCall<'_> {
    fn number(&self, position: usize) -> u64 {
        self.word(position)
    }

    fn numbers<const N: usize>(&self, position: usize) -> Option<[u64; N]> {
        crate::record::structure(*self, position)?
            .first_chunk()
            .copied()
    }

    fn image(&self, position: usize) -> Option<ImageKind> {
        let image = [self.word(position)];
        Some(ImageKind {
            object_type: self.route.own().number(
                Function::clGetMemObjectInfo,
                &image,
                CL_MEM_TYPE,
            )? as u32,
            element_size: self.route.own().number(
                Function::clGetImageInfo,
                &image,
                CL_IMAGE_ELEMENT_SIZE,
            )?,
        })
    }
}
