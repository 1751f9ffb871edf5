//! A driver's objects, statuses and pointers, as the words that calls pass.

/// What a call gave, or its status.
pub type Cl<T> = Result<T, i32>;

/// An object that the driver made, and that the holder keeps alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClObject(pub u64);

/// The word that lets a driver write to `place`.
pub fn address_of<T: ?Sized>(place: &mut T) -> u64 {
    std::ptr::from_mut(place).cast::<u8>().expose_provenance() as u64
}

pub fn check(status: i32) -> Cl<()> {
    if status == 0 { Ok(()) } else { Err(status) }
}
