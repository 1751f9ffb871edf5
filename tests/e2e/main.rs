//! End-to-end tests on real drivers and applications, which `scripts/setup` installs.
#![cfg(target_os = "linux")]

mod bisect;
mod bisect_cases;
mod support;

mod causes;
mod diff;
mod dump;
mod export;
mod lab;
mod privacy;
mod show;
mod applications;
mod faults;
mod lab;
mod mimic;
mod processes;
mod ways_in;
