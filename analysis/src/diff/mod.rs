//! What differs between two traces. Addresses, times and scratch paths do not.

mod builds;
mod changes;
mod devices;
mod noise;
mod pairs;
mod runs;
mod side;

use clrr_format::Result;

pub use changes::{Change, Comparison, Detail, Section};
pub use side::Side;

pub fn compare(sides: [Side; 2]) -> Result<Comparison> {
    let mut sections = vec![runs::compare(&sides)?];
    sections.extend(builds::compare(&sides)?);
    sections.extend(devices::compare(&sides)?);
    sections.push(runs::compare_kernels(&sides)?);
    sections.push(runs::compare_calls(&sides)?);
    Ok(Comparison::new(
        sides.map(|side| side.summary.trace),
        sections,
    ))
}
