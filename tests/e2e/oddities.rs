//! Odd and invalid calls get the same answers recorded as unrecorded, and the trace is right.

use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Entry, Note, Value};

use crate::support::*;

/// Runs one part of `oddities.c` with and without `--data` recording it to `t.cltrace`.
#[track_caller]
fn unchanged_by_recording(part: &str, driver: Driver) -> (Scratch, Vec<Call>) {
    let dir = Scratch::new();
    let command = || dir.command(program("oddities")).arg(part).on(driver);
    let plain = command().run().exits(0);
    let recorded = command()
        .recorded_with("--data", "t.cltrace")
        .run()
        .exits(0);
    assert_eq!(recorded.stdout, plain.stdout, "{driver}");
    let calls = recorded.is_all_in(&dir, "t.cltrace");
    (dir, calls)
}

fn calls_of(calls: &[Call], function: Function) -> impl Iterator<Item = &Call> {
    calls.iter().filter(move |call| call.function == function)
}

/// The bytes of the transfers that did not block, in the order of their calls.
fn late_data(dir: &Scratch) -> Vec<String> {
    let trace = dir.trace("t.cltrace");
    let (mut entries, mut found) = (trace.entries(), Vec::new());
    while let Some(entry) = entries.next_entry().unwrap() {
        if let Entry::Note(noted) = entry
            && let Note::Data { ticket, bytes, .. } = &noted.note
        {
            found.push((*ticket, trace.content(bytes).unwrap().to_string()));
        }
    }
    found.sort();
    found.into_iter().map(|(_, bytes)| bytes).collect()
}

#[test]
fn a_wrong_size_neither_crashes_nor_stores_the_environment() {
    let (_, calls) = unchanged_by_recording("wrong_sizes", Driver::Pocl3);
    let (accepted, refused): (Vec<_>, Vec<_>) =
        calls_of(&calls, Function::clSetKernelArg).partition(|call| call.succeeded());
    assert!(matches!(
        accepted[0].named(Arg::arg_value),
        Value::Handle(_)
    ));
    let values: Vec<_> = refused
        .iter()
        .map(|call| call.named(Arg::arg_value))
        .collect();
    assert_eq!(values, [&Value::Opaque; 4]);
}

#[test]
fn a_bad_queue_is_refused_and_reported_once() {
    for driver in [Driver::Pocl3, Driver::Intel] {
        let (_, calls) = unchanged_by_recording("bad_queues", driver);
        let mut twice = calls_of(&calls, Function::clCreateCommandQueueWithProperties);
        assert!(!twice.next().unwrap().succeeded(), "{driver}");
    }
}

#[test]
fn callbacks_on_commands_do_not_deadlock_and_come_after_the_data_is_read() {
    for driver in [Driver::Pocl3, Driver::Pocl7, Driver::Intel, Driver::Rusticl] {
        let (dir, _) = unchanged_by_recording("callbacks_on_commands", driver);
        assert_eq!(late_data(&dir), ["read out"], "{driver}");
    }
}

#[test]
fn a_write_behind_a_user_event_survives_a_read_into_its_memory() {
    let (dir, _) = unchanged_by_recording("gated_write", Driver::Pocl3);
    assert_eq!(late_data(&dir), ["write in", "read out"]);
}

#[test]
fn tiles_that_are_read_side_by_side_are_both_kept() {
    let (dir, _) = unchanged_by_recording("tiles", Driver::Oclgrind);
    assert_eq!(late_data(&dir), ["left", "rite"]);
}

#[test]
fn an_unmap_ends_the_mapping_of_its_own_thread() {
    let (_, calls) = unchanged_by_recording("shared_map", Driver::Pocl3);
    let made = calls_of(&calls, Function::clEnqueueMapBuffer).map(Call::result);
    let ended =
        calls_of(&calls, Function::clEnqueueUnmapMemObject).map(|call| call.named(Arg::ptr));
    assert_eq!(made.collect::<Vec<_>>(), ended.collect::<Vec<_>>());
}

#[test]
fn a_header_rewritten_within_one_tick_of_the_file_system_is_read_again() {
    let (dir, _) = unchanged_by_recording("rewritten_header", Driver::Oclgrind);
    let trace = dir.trace("t.cltrace");
    let builds = trace.builds().unwrap();
    let headers: Vec<_> = builds
        .iter()
        .map(|build| {
            trace
                .load_build(build)
                .unwrap()
                .unwrap()
                .includes
                .headers
                .remove(0)
                .text
        })
        .collect();
    assert_eq!(headers, ["#define WIDTH 16\n", "#define WIDTH 32\n"]);
}

#[test]
fn a_descriptor_that_the_application_has_taken_over_is_left_alone() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("oddities"))
        .arg("closed_descriptors")
        .env(clrr_format::settings::NO_MAPPING, "1")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout_has("has 0 bytes")
        .is_all_in(&dir, "t.cltrace");
}
