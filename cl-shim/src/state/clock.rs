//! The cheapest clock that all threads agree on.

use std::time::{Duration, Instant};

/// The cycle counter's low bits are noise, which would be most of a sealed trace.
const DROPPED_BITS: u32 = 4;
/// Long enough to measure the counter's rate to a few parts in ten thousand.
const CALIBRATION: Duration = Duration::from_micros(300);

#[derive(Clone, Copy)]
pub struct Clock {
    start: Instant,
    /// The cycle counter at `start`, if it runs at a constant rate.
    first_cycle: Option<u64>,
}

impl Clock {
    pub fn start() -> Clock {
        let has_counter = has_steady_counter();
        Clock {
            start: Instant::now(),
            first_cycle: has_counter.then(cycles),
        }
    }

    #[inline(always)]
    pub fn ticks(&self) -> u64 {
        match self.first_cycle {
            Some(first) => cycles().saturating_sub(first) >> DROPPED_BITS,
            None => self.start.elapsed().as_nanos() as u64,
        }
    }

    pub fn nanoseconds_per_tick(&self) -> f64 {
        if self.first_cycle.is_none() {
            return 1.0;
        }
        std::thread::sleep(CALIBRATION.saturating_sub(self.start.elapsed()));
        self.start.elapsed().as_nanos() as f64 / self.ticks().max(1) as f64
    }
}

#[cfg(target_arch = "x86_64")]
fn has_steady_counter() -> bool {
    use std::arch::x86_64::__cpuid;
    const POWER_MANAGEMENT: u32 = 0x8000_0007;
    const INVARIANT_COUNTER: u32 = 1 << 8;
    __cpuid(0x8000_0000).eax >= POWER_MANAGEMENT
        && __cpuid(POWER_MANAGEMENT).edx & INVARIANT_COUNTER != 0
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
fn has_steady_counter() -> bool {
    false
}

#[cfg(not(target_arch = "x86_64"))]
fn cycles() -> u64 {
    0
}
