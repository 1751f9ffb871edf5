//! How much text a command goes through. Content is stored once, so a tiny file can name terabytes.

use clrr_format::{Error, Result, Trace, limits};

pub struct Allowance(u64);

impl Allowance {
    pub fn of(trace: &Trace) -> Allowance {
        let expanded = trace.size().saturating_mul(limits::EXPANSION);
        Allowance(expanded.saturating_add(4 * limits::TEXT as u64))
    }

    pub fn take(&mut self, bytes: u64) -> Result<()> {
        let why = "it repeats far more content than any recording of its size";
        self.0 = self
            .0
            .checked_sub(bytes)
            .ok_or_else(|| Error::Limit(why.into()))?;
        Ok(())
    }
}
