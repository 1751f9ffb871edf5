//! A trace in forms that need no clrr.

pub mod c;
pub mod files;
pub mod html;
pub mod perfetto;
