//! However a run ends, and whatever the disk does, the trace and the application survive.

use std::thread;
use std::time::Duration;

use clrr_format::api::{Arg, Function};
use clrr_format::{Stop, Trace};
use libc::{SIGKILL, SIGSEGV};

use crate::support::*;

#[test]
fn a_crash_or_a_sudden_exit_loses_nothing() {
    let dir = Scratch::new();
    let die = |mode: &str| {
        dir.record(mode, program("deaths"))
            .arg(mode)
            .on(Driver::Pocl3)
            .run()
    };
    die("segv").dies_of(SIGSEGV).is_all_in(&dir, "segv");
    die("_exit").exits(7).is_all_in(&dir, "_exit");
    die("segv-in-call")
        .dies_of(SIGSEGV)
        .is_all_in(&dir, "segv-in-call");

    let trace = dir.trace("segv-in-call");
    let build = &trace.builds().unwrap()[0];
    assert_eq!(build.call.status, None);
    assert_eq!(
        trace.load_build(build).unwrap().unwrap().options,
        "-DLAST_WORDS"
    );
}

#[test]
fn a_hung_run_can_be_shown_while_it_hangs_and_after_clrr_is_killed() {
    let dir = Scratch::new();
    let mut running = dir
        .record("t.cltrace", program("deaths"))
        .arg("hang")
        .on(Driver::Pocl3)
        .spawn();
    running.wait_for_stdout("calls: ");
    wait_until("the call", || {
        dir.calls("t.cltrace").last().unwrap().function == Function::clWaitForEvents
    });
    dir.clrr("show t.cltrace")
        .run()
        .exits(0)
        .stdout_has("clWaitForEvents");
    running.signal_group(SIGKILL);
    let calls = running.wait().dies_of(SIGKILL).is_all_in(&dir, "t.cltrace");
    assert_eq!(calls.last().unwrap().status, None);
}

/// Kills three busy threads after `delay`, and compares their own counts with the trace.
fn kill_after(delay: Duration, without_mapping: bool) {
    const THREADS: usize = 3;
    const FIRST_SIZE: u64 = 100;
    let dir = Scratch::new();
    let record = dir
        .record("t.cltrace", program("until_killed"))
        .args(["counts", "3"]);
    let mut running = record
        .env("CLRR_NO_MAPPING", if without_mapping { "1" } else { "0" })
        .on(Driver::Oclgrind)
        .spawn();
    running.wait_for_stdout("ready");
    thread::sleep(delay);
    running.signal_group(SIGKILL);
    running.wait();
    let status = format!("/proc/{}/task", dir.trace("t.cltrace").processes()[0].pid);
    wait_until("its threads to end", || {
        std::fs::read_dir(&status).map_or(0, Iterator::count) <= 1
    });

    let (trace, mut recorded) = (dir.trace("t.cltrace"), [0_u64; THREADS]);
    each_call(&trace, |call| {
        if call.function == Function::clGetDeviceInfo && call.succeeded() {
            recorded[(call.named(Arg::value_size).int().unwrap() - FIRST_SIZE) as usize] += 1;
        }
    });
    assert_eq!(trace.damage(), []);
    for (recorded, count) in recorded
        .into_iter()
        .zip(dir.read_bytes("counts").as_chunks().0)
    {
        let returned = u64::from_ne_bytes(*count);
        assert!(
            (returned..=returned + 1).contains(&recorded),
            "{returned} calls returned, and {recorded} are in the trace"
        );
    }
}

#[test]
fn two_hundred_kills_at_random_moments_lose_no_call_that_had_returned() {
    let mut random = 1_u64;
    for round in 0..200 {
        random = random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        kill_after(
            Duration::from_micros((random >> 33) % 30_000),
            round % 5 == 0,
        );
    }
}

fn assert_stopped_once(run: Run, trace: &Trace, stop: Stop) {
    let run = run.exits(0).stdout_has("calls: ");
    assert_eq!(run.stderr.lines().count(), 1, "{run}");
    run.stderr_has(&stop.to_string());
    assert_eq!(trace.stop(), Some(stop));
    assert_eq!(trace.damage(), []);
    assert!(trace.outline().unwrap().calls() > 100);
}

#[test]
fn a_limit_on_file_size_stops_the_recording_and_not_the_application() {
    let dir = Scratch::new();
    dir.clrr("env").run().exits(0);
    let record = dir
        .record("t.cltrace", program("long_run"))
        .arg("100000")
        .under(["prlimit", "--fsize=400000"]);
    assert_stopped_once(
        record.on(Driver::Oclgrind).run(),
        &dir.trace("t.cltrace"),
        Stop::FileTooLarge,
    );
}

/// Runs `script` where `disk` is a small file system of its own, mounted with `options`.
fn on_own_disk(dir: &Scratch, options: &str, script: &str) -> Cmd {
    let script = format!("mkdir -p disk && mount -t tmpfs -o {options} none disk && {script}");
    dir.command("unshare")
        .args(["-rm", "sh", "-c", &script, CLRR])
        .arg(program("long_run"))
        .on(Driver::Oclgrind)
}

#[test]
fn a_full_disk_stops_the_recording_and_not_the_application() {
    for without_mapping in ["0", "1"] {
        let dir = Scratch::new();
        let record = on_own_disk(
            &dir,
            "size=500k",
            r#""$0" record -o disk/t -- "$1" 100000 && cp disk/t ."#,
        );
        assert_stopped_once(
            record.env("CLRR_NO_MAPPING", without_mapping).run(),
            &dir.trace("t"),
            Stop::DiskFull,
        );
    }
}

#[test]
fn an_unwritable_folder_costs_one_message() {
    for script in [
        r#""$0" record -o disk/t -- "$1" 3"#,
        r#"eval "$("$0" env -o disk/t)" && "$1" 3"#,
    ] {
        let run = on_own_disk(&Scratch::new(), "ro", script)
            .run()
            .exits(0)
            .stdout_has("calls: ")
            .stderr_has("Read-only file system");
        assert_eq!(run.stderr.lines().count(), 1, "{run}");
    }
}

#[test]
fn a_file_system_that_is_not_known_to_be_local_is_not_mapped() {
    let dir = Scratch::new();
    let script = r#"mkdir disk && mount -t ramfs none disk && "$0" record -o disk/t -- "$1" hang"#;
    let mut running = dir
        .command("unshare")
        .args(["-rm", "sh", "-c", script, CLRR])
        .arg(program("deaths"))
        .on(Driver::Oclgrind)
        .spawn();
    running.wait_for_stdout("calls: ");
    let trace = Trace::open(format!("/proc/{}/cwd/disk/t", running.id()).as_ref()).unwrap();
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", trace.processes()[0].pid)).unwrap();
    assert!(maps.contains("clrr_shim") && !maps.contains("disk/t"));
    assert!(trace.outline().unwrap().calls() >= 5);
}

#[test]
fn a_long_run_keeps_its_set_up_builds_failures_and_newest_calls() {
    let dir = Scratch::new();
    let record = dir
        .command(program("long_run"))
        .arg("600000")
        .recorded_with("--max-size 1MiB", "t.cltrace");
    let run = record
        .under(["prlimit", "--fsize=1048576"])
        .on(Driver::Oclgrind);
    dir.clrr("env").run().exits(0);
    let run = run.run().exits(0).stderr_has("gave way");

    let (trace, calls) = (dir.trace("t.cltrace"), dir.calls("t.cltrace"));
    let gaps = &trace.outline().unwrap().processes[0].gaps;
    assert_eq!(trace.stop(), None);
    assert_eq!(
        calls.len() as u64 + gaps.iter().map(|gap| gap.calls.unwrap()).sum::<u64>(),
        run.own_call_count()
    );
    assert_eq!(calls.iter().filter(|call| !call.succeeded()).count(), 3);
    assert_eq!(calls[0].function, Function::clGetPlatformIDs);
    assert_eq!(
        *calls[calls.len() - 3].named(Arg::arg_value),
        clrr_format::Value::Bytes(199_999_i32.to_ne_bytes()[..].into())
    );
    let replay = dir.clrr("replay t.cltrace").on(Driver::Pocl3).run();
    replay.stdout_has("3 builds: same success");
    assert_eq!(trace.builds().unwrap().len(), 3);
}
