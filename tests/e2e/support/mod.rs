//! What the tests share. A typical test:
//!
//! ```ignore
//! let dir = Scratch::new();
//! Case::named("missing-fp64").record(&dir, "t.cltrace").on(Driver::Rusticl).run().exits(1);
//! dir.clrr("replay t.cltrace").on(Driver::Pocl3).run().exits(0).stdout_has("passes here");
//! ```

mod cases;
mod command;
mod driver;
mod gromacs;
mod places;
mod programs;
mod scratch;
mod traces;
mod ways_in;
mod wine;

pub use cases::*;
pub use command::*;
pub use driver::*;
pub use gromacs::*;
pub use places::*;
pub use programs::*;
pub use scratch::*;
pub use traces::*;
pub use ways_in::*;
pub use wine::*;
