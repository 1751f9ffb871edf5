//! Tests that need no driver.

mod backend;
mod compare;
mod judging;
mod recording;
mod typedefs;
