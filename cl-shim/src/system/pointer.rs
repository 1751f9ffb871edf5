//! The application's and the drivers' memory.
//!
//! This is the FFI edge. Each access trusts the application as far as the driver is about to:
//! a pointer is null, or points to what the specification says that it does.

use std::ffi::CStr;

use clrr_format::api::Shape;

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

    /// The `index`th of an array of sizes or objects; 0 if there is no array.
    #[inline(always)]
    pub fn word(self, index: usize) -> u64 {
        self.get::<usize>(index).unwrap_or(0) as u64
    }

    pub fn words(self, count: usize) -> impl Iterator<Item = u64> {
        self.elements::<usize>(count).map(|word| word as u64)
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
}

/// The word for an output of the shim's own.
#[inline(always)]
pub fn out<T: ?Sized>(place: &mut T) -> u64 {
    std::ptr::from_mut(place).expose_provenance() as u64
}
