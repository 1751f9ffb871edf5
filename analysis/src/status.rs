//! What a call returned.

use std::fmt;

use clrr_format::api::status_name;
use serde::{Serialize, Serializer};

/// It prints as its name, also in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Returned(pub i32);

impl fmt::Display for Returned {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&status_name(self.0))
    }
}

impl Serialize for Returned {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
