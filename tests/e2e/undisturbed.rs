//! The application does what it would unrecorded, and its drivers are asked no more than it asks.

use std::collections::BTreeSet;

use clrr_format::api::{Arg, Function};
use clrr_format::{Entry, Note, Value};

use crate::support::*;

fn undisturbed(dir: &Scratch, words: &str) -> Cmd {
    dir.command(program("undisturbed")).words(words)
}

#[test]
fn a_child_can_use_a_driver_that_its_parent_only_listed() {
    for driver in [Driver::Pocl3, Driver::Pocl7, Driver::Rusticl] {
        let dir = Scratch::new();
        let record = undisturbed(&dir, "fork-after-listing").recorded("t");
        record.on(driver).run().exits(0).is_all_in(&dir, "t");
    }
    let dir = Scratch::new();
    let pool = dir
        .record("t", python())
        .arg(repo("tests/programs/forked_pool.py"));
    pool.on(Driver::Pocl3)
        .run()
        .exits(0)
        .stdout_has("result: 42");
}

/// PoCL 3, then Oclgrind, each logging what it is asked.
fn on_two_drivers(command: Cmd) -> Cmd {
    command
        .on(&faulty_driver(Driver::Pocl3, Fault::Logs("first")))
        .on(&faulty_driver(Driver::Oclgrind, Fault::Logs("second")))
        .env("OCL_ICD_PLATFORM_SORT", "none")
}

/// The distinct lines that the drivers logged in processes other than clrr's, and empties the log.
fn take_log(dir: &Scratch) -> BTreeSet<String> {
    let log = dir.read("driver-log");
    dir.write("driver-log", "");
    let lines = log.lines().filter_map(|line| line.split_once(' '));
    let lines = lines.filter(|(program, _)| *program != "clrr");
    lines.map(|(_, event)| event.to_owned()).collect()
}

#[test]
fn the_recorder_starts_no_driver_and_opens_no_device_that_the_application_did_not() {
    let dir = Scratch::new();
    let applications: [&dyn Fn() -> Cmd; 8] = [
        &|| dir.command(program("job")),
        &|| undisturbed(&dir, "fork-after-listing"),
        &|| undisturbed(&dir, "list-all"),
        &|| undisturbed(&dir, "context-from-type"),
        &|| undisturbed(&dir, "fetch-from-all"),
        &|| dir.command("clinfo").arg("--list"),
        &|| dir.command("clpeak").words("-p 0 --kernel-latency"),
        &|| dir.command(python()).arg(repo("tests/programs/saxpy.py")),
    ];
    for (index, application) in applications.iter().enumerate() {
        on_two_drivers(application()).run().exits(0);
        let alone = take_log(&dir);
        assert!(
            !alone.contains("second opens") && alone.len() > 1,
            "{alone:?}"
        );
        on_two_drivers(application().recorded_with("--data -f", "t"))
            .run()
            .exits(0);
        // What the application has listed is asked its name, and what it has opened anything.
        let is_allowed = |event: &&String| match event.split_once(' ') {
            Some((driver, "names")) => alone.contains(&format!("{driver} starts")),
            Some((driver, "answers" | "polls")) => alone.contains(&format!("{driver} opens")),
            _ => false,
        };
        let recorded = take_log(&dir);
        let added: Vec<_> = recorded
            .difference(&alone)
            .filter(|it| !is_allowed(it))
            .collect();
        assert!(added.is_empty(), "application {index}: {added:?}");
        assert!(alone.is_subset(&recorded), "application {index}");
    }
}

#[test]
fn mimic_has_the_devices_that_the_application_never_touched() {
    let dir = Scratch::new();
    let devices = |command: Cmd| {
        let printed = command.run().exits(0).stdout;
        let is_telling = |line: &&str| line.contains("_NAME ") || line.contains("_MAX_WORK_ITEM");
        let lines = printed
            .lines()
            .take_while(|it| !it.contains("NULL platform"));
        lines
            .filter(is_telling)
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let real = devices(on_two_drivers(dir.command("clinfo").arg("--raw")));
    assert!(real.iter().any(|line| line.contains("Oclgrind Simulator")));
    let job = program("job");
    let job = job.to_str().unwrap();
    for script in [
        format!("{CLRR} record -f -o t {job}"),
        format!(
            "{CLRR} record -f -o t {} list-all",
            program("undisturbed").display()
        ),
        // The drivers are chosen inside the command, where clrr's own variables do not reach.
        format!("OCL_ICD_VENDORS=none {CLRR} record -f -o t env OCL_ICD_VENDORS=$both {job}"),
        format!("rm t; eval \"$({CLRR} env -o t)\"; {job}; {CLRR} seal t"),
    ] {
        let script = format!("both=$OCL_ICD_VENDORS; {script}");
        on_two_drivers(dir.command("sh").args(["-c", &script]))
            .run()
            .exits(0);
        assert_eq!(devices(dir.clrr("mimic t clinfo --raw")), real, "{script}");
    }
}

#[test]
fn a_driver_that_aborts_as_it_starts_costs_only_its_own_description() {
    let dir = Scratch::new();
    let record = dir.record("t", program("job")).on(Driver::Pocl3);
    let record = record.on(&faulty_driver(Driver::Oclgrind, Fault::AbortsOnStart));
    let record = record
        .on(Driver::Rusticl)
        .env("OCL_ICD_PLATFORM_SORT", "none");
    record.run().exits(0).is_all_in(&dir, "t");
    let listed = dir.clrr("mimic t clinfo --list").run().exits(0);
    listed
        .stdout_has("llvmpipe")
        .stderr_has("of Oclgrind, the trace has only");
}

#[test]
fn a_function_that_is_fetched_before_any_device_is_open_is_recorded() {
    let dir = Scratch::new();
    let record = dir
        .record("t", program("extensions"))
        .arg("early-command-buffer");
    let calls = record
        .on(Driver::Pocl7)
        .run()
        .exits(0)
        .stdout_has("result: 42")
        .is_all_in(&dir, "t");
    assert!(
        calls
            .iter()
            .any(|it| it.function == Function::clCommandNDRangeKernelKHR)
    );
}

#[test]
fn memory_on_the_device_is_not_read_as_the_hosts() {
    let dir = Scratch::new();
    let record = |trace| undisturbed(&dir, "device-pointers").recorded_with("--data", trace);
    let calls = record("gpu")
        .on_intel_gpu("dg1")
        .run()
        .exits(0)
        .is_all_in(&dir, "gpu");
    let pointers = calls.iter().map(|call| call.named(Arg::ptr));
    assert_eq!(
        pointers
            .filter(|it| matches!(it, Value::Pointer(..)))
            .count(),
        8
    );

    record("cpu").on(Driver::Intel).run().exits(0);
    dir.clrr("replay cpu").on(Driver::Intel).run().exits(0);
}

#[test]
fn polling_costs_the_same_however_many_reads_are_pending() {
    const READS: usize = 2000;
    for mode in ["pending-reads", "unordered-reads"] {
        let dir = Scratch::new();
        let record = undisturbed(&dir, &format!("{mode} {READS}")).recorded_with("--data", "t");
        record
            .on(&faulty_driver(Driver::Pocl3, Fault::Logs("pocl")))
            .run()
            .exits(0);
        let polls = dir.read("driver-log").matches("polls").count();
        assert!((READS..10 * READS).contains(&polls), "{mode}: {polls}");

        // Each was stored before the application overwrote it.
        let (trace, mut values) = (dir.trace("t"), BTreeSet::new());
        let mut entries = trace.entries();
        while let Some(entry) = entries.next_entry().unwrap() {
            if let Entry::Note(noted) = entry
                && let Note::Data {
                    bytes: Value::Bytes(bytes),
                    ..
                } = &noted.note
            {
                values.insert(u32::from_ne_bytes(bytes[..].try_into().unwrap()) as usize);
            }
        }
        assert!(values.into_iter().eq(1..=READS), "{mode}");
    }
}
