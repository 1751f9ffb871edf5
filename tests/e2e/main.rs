//! End-to-end tests on real drivers and applications, which `scripts/setup` installs.
#![cfg(target_os = "linux")]

mod support;

mod lab;
