//! End-to-end tests on real drivers and applications, which `scripts/setup` installs.
#![cfg(target_os = "linux")]

mod bisect;
mod bisect_cases;
mod support;

mod applications;
mod causes;
mod diff;
mod dump;
mod export;
mod faults;
mod lab;
mod mimic;
mod privacy;
mod processes;
mod show;
mod ways_in;
