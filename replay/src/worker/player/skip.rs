//! Why a call is not given to the driver.

use clrr_format::Value;

use crate::Error;

pub enum Skip {
    /// Its recorded status holds on any driver, as when the loader gives it.
    AsRecorded,
    /// An argument would be a wild pointer, or would let the driver past the end of memory.
    Unsafe(&'static str),
    /// It needs an object that is not there.
    Missing,
    /// A launch, when those are no longer run.
    LeftOut,
    Cannot(String),
    Error(Box<Error>),
}

pub type Tried<T> = Result<T, Skip>;

pub const TOO_LONG: Skip = Skip::Unsafe("a count or a size is larger than what was recorded");

pub fn cannot(why: &str) -> Skip {
    Skip::Cannot(why.into())
}

pub fn too_short(value: &Value) -> Skip {
    let scrubbed = "the trace does not hold what it was given, as after `clrr scrub`";
    match value {
        Value::Opaque => Skip::Unsafe(scrubbed),
        _ => TOO_LONG,
    }
}

impl<E: Into<Error>> From<E> for Skip {
    fn from(error: E) -> Skip {
        match error.into() {
            error @ Error::Io(_) => Skip::Error(error.into()),
            error => Skip::Cannot(error.to_string()),
        }
    }
}
