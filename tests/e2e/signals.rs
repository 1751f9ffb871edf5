//! Each signal reaches the application once, and it inherits what it would have.

use std::time::Duration;
use std::{fs, thread};

use libc::*;

use crate::support::*;

/// Well past the time for which clrr holds a signal back.
const SETTLED: Duration = Duration::from_millis(400);

fn children(pid: i32) -> Vec<i32> {
    let list = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
    list.split_whitespace()
        .map(|it| it.parse().unwrap())
        .collect()
}

fn state(pid: i32) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next()
}

/// A recorded application that counts `signal`, and its process id.
fn counter(dir: &Scratch, mode: &str, signal: i32) -> (Running, i32) {
    let record = dir
        .record("t", program("undisturbed"))
        .args([mode, &signal.to_string()]);
    let mut running = record
        .under(["env", "--default-signal"])
        .on(Driver::Oclgrind)
        .spawn();
    let said = running.wait_for_stdout("\n");
    (
        running,
        said.trim()
            .strip_prefix("ready: ")
            .unwrap()
            .parse()
            .unwrap(),
    )
}

/// Each of `senders` in turn, which is given clrr, must make the count go up by one.
fn assert_each_arrives_once(mode: &str, signal: i32, senders: &[&dyn Fn(&Running)]) {
    let dir = Scratch::new();
    let (mut running, _) = counter(&dir, mode, signal);
    for (count, send) in (1..).zip(senders) {
        send(&running);
        running.wait_for_stdout(&format!("arrivals: {count}\n"));
        thread::sleep(SETTLED);
    }
    dir.write("stop", "");
    running
        .wait()
        .exits(0)
        .stdout_has(&format!("total: {}\n", senders.len()));
    assert!(dir.trace("t").is_sealed());
}

#[test]
fn a_signal_arrives_once_whomever_it_was_sent_to() {
    thread::scope(|scope| {
        let usual = [
            SIGTERM,
            SIGINT,
            SIGUSR1,
            SIGXCPU,
            SIGPIPE,
            SIGWINCH,
            SIGRTMIN() + 3,
        ];
        let modes = usual.map(|signal| ("count-signals", signal));
        for (mode, signal) in modes.into_iter().chain([("count-signals-apart", SIGTERM)]) {
            let to_each = move |pids: Vec<i32>| {
                pids.into_iter()
                    .for_each(|it| crate::support::kill(it, signal))
            };
            scope.spawn(move || {
                assert_each_arrives_once(
                    mode,
                    signal,
                    &[
                        &|clrr| clrr.signal(signal),
                        &|clrr| clrr.signal_group(signal),
                        &|clrr| clrr.signal(signal),
                        &|clrr| to_each([vec![clrr.id()], children(clrr.id())].concat()),
                        &|clrr| to_each([children(clrr.id()), vec![clrr.id()]].concat()),
                    ],
                )
            });
        }
    });
}

#[test]
fn timeout_signals_both_clrr_and_its_group_and_the_application_hears_once() {
    let dir = Scratch::new();
    let record = dir
        .record("t", program("undisturbed"))
        .args(["count-signals", &SIGTERM.to_string()]);
    let mut running = record
        .under(["timeout", "600"])
        .on(Driver::Oclgrind)
        .spawn();
    running.wait_for_stdout("ready");
    running.signal(SIGALRM);
    running.wait_for_stdout("arrivals");
    thread::sleep(SETTLED);
    dir.write("stop", "");
    running.wait().stdout_has("total: 1\n");
}

#[test]
fn real_time_signals_do_not_merge() {
    let (dir, signal) = (Scratch::new(), SIGRTMIN());
    let (mut running, _) = counter(&dir, "count-signals", signal);
    for _ in 0..20 {
        running.signal(signal);
        running.signal_group(signal);
    }
    running.wait_for_stdout("arrivals: 40\n");
    thread::sleep(SETTLED);
    dir.write("stop", "");
    running.wait().stdout_has("total: 40\n");
}

#[test]
fn stopping_continuing_and_killing_clrr_does_the_same_to_the_application() {
    let dir = Scratch::new();
    let (running, application) = counter(&dir, "count-signals", SIGUSR1);
    let are_stopped = || [running.id(), application].map(|it| state(it) == Some('T'));
    for send in [Running::signal, Running::signal_group] {
        send(&running, SIGTSTP);
        wait_until("both to stop", || are_stopped() == [true; 2]);
        send(&running, SIGCONT);
        wait_until("both to go on", || are_stopped() == [false; 2]);
        thread::sleep(SETTLED);
        assert_eq!(are_stopped(), [false; 2]);
    }
    // The shell sees the application stop and go on, although no one has told clrr.
    for (signal, is_stopped) in [(SIGSTOP, true), (SIGCONT, false)] {
        crate::support::kill(application, signal);
        wait_until("clrr to follow", || are_stopped() == [is_stopped; 2]);
    }
    let all = children(running.id());
    let file = |pid| fs::read_link(format!("/proc/{pid}/exe")).unwrap();
    // Or `killall` would pick the witnesses with clrr, and not the application.
    assert!(all.iter().all(|it| file(*it) != file(running.id())));
    running.signal(SIGKILL);
    wait_until("all to end", || {
        all.iter().all(|it| matches!(state(*it), None | Some('Z')))
    });
}

#[test]
fn the_application_inherits_what_was_ignored_blocked_and_closed() {
    let dir = Scratch::new();
    for flags in [
        "--default-signal",
        "--ignore-signal=PIPE,XFSZ,CHLD,HUP --block-signal=USR2",
    ] {
        let print = |wrapper: &str| {
            let grep =
                "grep -s -e ^SigIgn -e ^SigBlk -e ^pos /proc/self/status /proc/self/fdinfo/0";
            let script = format!("env {flags} {wrapper} {grep} <&-");
            dir.command("sh")
                .args(["-c", &script])
                .run()
                .stdout_has("SigIgn")
                .stdout
        };
        assert_eq!(print(&format!("{CLRR} record")), print(""));
    }
}
