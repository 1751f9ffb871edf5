//! The OpenCL API, described once. Recording, printing, replay and export all derive from it.

/// A constant of `opencl-sys`, or the value given for one that it lacks or has wrong.
macro_rules! constant {
    ($name:ident) => {
        $name
    };
    ($name:ident $value:literal) => {
        $value
    };
}

#[macro_use]
mod table;

pub mod abi;
mod arg;
mod constants;
mod function;
mod names;
mod properties;
mod queries;
mod query;
mod role;
mod shape;
mod texts;
mod updates;

pub use arg::Arg;
pub use constants::FlagSet;
pub use function::{Class, Function, Keep, Param, Returns, Signature};
pub use names::{build_status_name, enum_name, execution_status_name, status_name};
pub use properties::{Property, property_list_length};
pub use queries::{DEVICE_QUERIES, OBJECT_QUERIES, PLATFORM_QUERIES, size_not_to_ask_for};
pub use query::{Answer, Query};
pub use role::{CallbackKind, Extent, Kind, Role};
pub use shape::{Arguments, ImageKind, Shape, element_size};
pub use texts::{gather_texts, split_texts};
pub use updates::{Setting, Update};
