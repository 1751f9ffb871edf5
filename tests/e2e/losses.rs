//! A shortage that passes loses nothing, and the trace tells of one that does not.

use std::fs;

use clrr_format::Stop;
use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use crate::support::*;

fn shortages(dir: &Scratch, words: &str) -> Cmd {
    dir.command(program("shortages")).words(words)
}

fn assert_has_the_failure(dir: &Scratch) {
    dir.clrr("show t").run().stdout_has("the_last_mistake");
    dir.clrr("replay t").on(Driver::Oclgrind).run().exits(1);
}

/// In every command, and in a scrubbed copy.
fn assert_tells_of_loss(dir: &Scratch, why: Stop) {
    dir.clrr("scrub t -o scrubbed").run().exits(0);
    for trace in ["t", "scrubbed"] {
        assert_eq!(dir.trace(trace).stop(), Some(why));
        for command in ["show", "export --as markdown", "export --as html"] {
            let run = dir.clrr(command).arg(trace).run().exits(0);
            let cause = why.to_string();
            let run = run.stdout_has(cause.split(['(', '\'']).next().unwrap());
            run.stdout_lacks("Nothing failed")
                .stdout_lacks("No OpenCL call failed");
        }
    }
}

#[test]
fn a_shortage_of_descriptors_that_passes_loses_nothing() {
    for without_mapping in ["0", "1"] {
        let dir = Scratch::new();
        let record = shortages(&dir, "descriptors 100000").recorded("t");
        let run = record
            .env("CLRR_NO_MAPPING", without_mapping)
            .on(Driver::Oclgrind)
            .run();
        run.exits(1).is_all_in(&dir, "t");
        assert_eq!(dir.trace("t").stop(), None);
        assert_has_the_failure(&dir);
    }
}

#[test]
fn a_shortage_of_descriptors_that_stays_is_in_the_trace() {
    for without_mapping in ["0", "1"] {
        let dir = Scratch::new();
        let record = shortages(&dir, "descriptors-stay 100000").recorded("t");
        let run = record
            .env("CLRR_NO_MAPPING", without_mapping)
            .on(Driver::Oclgrind)
            .run();
        assert_eq!(
            run.exits(0).stderr_has("ulimit -n").stderr.lines().count(),
            1
        );
        assert_tells_of_loss(&dir, Stop::NoDescriptors);
        dir.clrr("replay t").on(Driver::Oclgrind).run().exits(125);
    }
}

#[test]
fn a_process_that_has_no_descriptor_at_its_first_call_is_recorded_or_told_of() {
    let dir = Scratch::new();
    let record = |words| {
        shortages(&dir, words)
            .recorded_with("-f", "t")
            .on(Driver::Oclgrind)
    };
    record("descriptors-first 10")
        .run()
        .exits(1)
        .is_all_in(&dir, "t");
    assert_has_the_failure(&dir);
    record("child 1").run().exits(0).is_all_in(&dir, "t");
    assert_eq!(dir.trace("t").stop(), None);
    for without_mapping in ["0", "1"] {
        record("child 0")
            .env("CLRR_NO_MAPPING", without_mapping)
            .run()
            .exits(0);
        assert_eq!(dir.trace("t").stop(), Some(Stop::NoDescriptors));
    }
}

#[test]
fn a_header_is_stored_although_the_process_had_no_descriptor_to_read_it_with() {
    let dir = Scratch::new();
    dir.write("add.h", "kernel void add(global int *x) { x[0] += 2; }");
    // A file that has only just changed is read anew for each build anyway.
    std::thread::sleep(std::time::Duration::from_millis(50));
    shortages(&dir, "header 0")
        .recorded("t")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.remove("add.h");
    dir.clrr("replay t").on(Driver::Oclgrind).run().exits(0);
}

#[test]
fn data_that_was_overwritten_before_it_could_be_stored_is_told_of() {
    let dir = Scratch::new();
    let record = dir.command(program("undisturbed")).arg("one-staging-area");
    record
        .recorded_with("--data", "t")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("show t").run().stdout_has("memory was used again");
}

fn on_a_small_disk(dir: &Scratch, words: &str, without_mapping: &str) -> Run {
    let script = r#"mkdir disk && mount -t tmpfs -o size=4m none disk; "$@"; cp disk/t ."#;
    let record = shortages(dir, words).recorded("disk/t");
    let record = record.under(["unshare", "-rm", "sh", "-c", script, "sh"]);
    record
        .env("CLRR_NO_MAPPING", without_mapping)
        .on(Driver::Oclgrind)
        .run()
}

#[test]
fn a_full_disk_loses_nothing_once_it_has_room_and_is_in_the_trace_until_then() {
    for without_mapping in ["0", "1"] {
        let dir = Scratch::new();
        on_a_small_disk(&dir, "disk 50000", without_mapping).is_all_in(&dir, "t");
        assert_eq!(
            (dir.trace("t").stop(), dir.trace("t").damage()),
            (None, vec![])
        );
        assert_has_the_failure(&dir);

        let dir = Scratch::new();
        on_a_small_disk(&dir, "disk-stay 50000", without_mapping);
        assert_tells_of_loss(&dir, Stop::DiskFull);
    }
}

/// Under `clrr env`, so that the file is seen at its largest.
fn record_within_two_mib(dir: &Scratch, words: &str) {
    let script = format!(r#"eval "$({CLRR} env --max-size 2MiB -o t)"; exec "$@""#);
    let record = shortages(dir, words).under(["sh", "-c", &script, "sh"]);
    assert_eq!(
        record
            .on(Driver::Oclgrind)
            .run()
            .exits(1)
            .stderr
            .matches("clrr")
            .count(),
        0
    );
    let size = dir.trace("t").size();
    assert!((1 << 20..=2 << 20).contains(&size), "{size}");
    assert_eq!(dir.trace("t").damage(), []);
    assert_has_the_failure(dir);
}

#[test]
fn the_bound_holds_with_many_threads() {
    let dir = Scratch::new();
    record_within_two_mib(&dir, "threads 256");
    dir.clrr("show t").run().stdout_has("Not recorded");
}

#[test]
fn the_bound_holds_with_many_processes_and_the_one_that_fails_stays() {
    let dir = Scratch::new();
    record_within_two_mib(&dir, "processes 1200");
    assert_tells_of_loss(&dir, Stop::Bound);
}

#[test]
fn force_never_merges_two_runs() {
    let dir = Scratch::new();
    let job = || {
        dir.command(program("job"))
            .recorded_with("-f", "t")
            .on(Driver::Oclgrind)
    };
    let mut hung = dir
        .record("t", program("deaths"))
        .arg("hang")
        .on(Driver::Oclgrind)
        .spawn();
    hung.wait_for_stdout("calls: ");
    job().run().exits(2).stderr_has("still recording");
    hung.signal(SIGTERM);
    hung.wait();

    // This one has made no call yet when its trace is replaced.
    let script = r#"echo ready; until test -e go; do sleep 0.01; done; "$0" -DEARLIER"#;
    let late = dir.command("sh").args(["-c", script]).arg(program("job"));
    let mut late = late.recorded_with("-f", "t").on(Driver::Oclgrind).spawn();
    late.wait_for_stdout("ready");
    let run = job().run().exits(0);
    dir.write("go", "");
    late.wait()
        .exits(0)
        .stdout_has("result: 42")
        .stderr_has("replaced");
    run.is_all_in(&dir, "t");
    assert_eq!(dir.trace("t").run().unwrap().command.len(), 1);
}

#[test]
fn no_write_meets_a_lock_where_locks_are_mandatory() {
    let dir = Scratch::new();
    let locks = compile(
        "cc",
        "mandatory_locks",
        "liblocks.so",
        &["-shared", "-fPIC"],
    );
    let record = shortages(&dir, "processes 16")
        .recorded("t")
        .env("LD_PRELOAD", locks);
    let run = record
        .env("CLRR_NO_MAPPING", "1")
        .on(Driver::Oclgrind)
        .run();
    run.is_all_in(&dir, "t");
    assert!(!dir.path("refused-writes").exists());
}

#[test]
fn an_interrupted_command_leaves_no_hidden_copy() {
    let dir = Scratch::new();
    let script = format!(r#"eval "$({CLRR} env -o long)"; exec "$0" 3000000"#);
    let long = dir
        .command("sh")
        .args(["-c", &script])
        .arg(program("long_run"));
    long.on(Driver::Oclgrind).run().exits(0);
    let hang = Case::named("hang-nested-inlining").record(&dir, "hang");
    let hang = hang.on(Driver::Pocl3).spawn();
    let has_build = |trace: clrr_format::Trace| !trace.builds().unwrap().is_empty();
    wait_until("the build", || {
        clrr_format::Trace::open(&dir.path("hang")).is_ok_and(has_build)
    });
    hang.signal_group(SIGTERM);
    hang.wait();

    let has_hidden = || {
        let mut entries = fs::read_dir(dir.root()).unwrap();
        entries.any(|it| {
            it.unwrap()
                .file_name()
                .as_encoded_bytes()
                .starts_with(b".clrr-")
        })
    };
    for command in [
        "seal long",
        "scrub long -o out",
        "export long --as perfetto -o out",
        "bisect hang -o out",
    ] {
        for signal in [SIGINT, SIGHUP, SIGKILL] {
            if signal == SIGINT && command.starts_with("bisect") {
                continue;
            }
            let clrr = dir.clrr(command).under(["env", "--default-signal"]);
            let running = clrr.on(Driver::Pocl3).spawn();
            wait_until(command, has_hidden);
            std::thread::sleep(std::time::Duration::from_millis(50));
            running.signal_group(signal);
            running.wait().dies_of(signal);
            if signal == SIGKILL {
                wait_until("the janitor", || !has_hidden());
            }
            assert!(
                !has_hidden() && !dir.path("out").exists(),
                "{command}, {signal}"
            );
        }
    }
}
