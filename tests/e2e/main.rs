//! End-to-end tests on real drivers and applications, which `scripts/setup` installs.
#![cfg(target_os = "linux")]

mod bisect;
mod bisect_cases;
mod support;

mod agreement;
mod applications;
mod causes;
mod confinement;
mod diff;
mod dump;
mod encodings;
mod export;
mod faults;
mod lab;
mod losses;
mod macos;
mod mimic;
mod newer_api;
mod oddities;
mod pointer_size;
mod privacy;
mod processes;
mod readme;
mod remote;
mod replay;
mod replay_data;
mod samples;
mod show;
mod signals;
mod undisturbed;
mod usage;
mod ways_in;
mod windows;
