//! Forks, wrappers, ranks and signals.

use libc::{SIGINT, SIGTERM, SIGUSR1};

use crate::support::*;

#[test]
fn forks_execs_and_destructors_lose_no_call() {
    for (mode, processes) in [
        ("fork", 2),
        ("fork-first", 2),
        ("fork-exec", 2),
        ("exec", 2),
        ("destructors", 1),
    ] {
        let dir = Scratch::new();
        let run = dir
            .record("t.cltrace", program("processes"))
            .arg(mode)
            .on(Driver::Oclgrind)
            .run();
        run.exits(0).is_all_in(&dir, "t.cltrace");
        assert_eq!(
            dir.trace("t.cltrace").processes().len(),
            processes,
            "{mode}"
        );
    }
}

#[test]
fn a_child_that_outlives_its_parent_adds_itself_to_the_sealed_trace() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("processes"))
        .arg("orphan")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    wait_until("the orphan", || dir.path("orphan-done").exists());
    assert_eq!(dir.trace("t.cltrace").outline().unwrap().calls(), 32);
}

#[test]
fn a_trace_that_a_child_still_writes_is_left_unsealed() {
    let dir = Scratch::new();
    let script = r#""$0" counts 1 >out & until grep -q ready out; do sleep 0.01; done"#;
    let record = dir
        .command("sh")
        .args(["-c", script])
        .arg(program("until_killed"))
        .recorded_with("--max-size 4MB", "t.cltrace");
    record
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stderr_has("still recording");
    dir.clrr("seal t.cltrace")
        .run()
        .exits(2)
        .stderr_has("still recording");
    let pid = dir.trace("t.cltrace").processes()[0].pid.to_string();
    dir.command("sh")
        .args(["-c", r#"kill -9 "$0""#, &pid])
        .run()
        .exits(0);
    wait_until("the seal", || {
        dir.clrr("seal t.cltrace").run().status.success()
    });
    assert!(dir.trace("t.cltrace").is_sealed());
}

#[test]
fn ranks_under_one_record_share_a_trace_and_show_their_build_once() {
    let dir = Scratch::new();
    let run = dir
        .command(mpi_program())
        .mpirun(3)
        .recorded("t.cltrace")
        .on(Driver::Pocl3)
        .run();
    run.exits(0);
    // mpirun asks OpenCL about the hardware too, as a process with no rank.
    let trace = dir.trace("t.cltrace");
    let processes = trace
        .processes()
        .iter()
        .zip(&trace.outline().unwrap().processes);
    let mut ranks: Vec<_> = processes
        .filter_map(|(process, outline)| Some((process.rank?, outline.calls)))
        .collect();
    ranks.sort();
    assert_eq!(ranks, [(0, 16), (1, 16), (2, 16)]);
    assert_eq!(
        dir.clrr("show --json t.cltrace").run().json()["builds"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn ranks_that_each_run_record_get_a_file_each() {
    let dir = Scratch::new();
    dir.record("t.cltrace", mpi_program())
        .mpirun(3)
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    for rank in 0..3 {
        assert_eq!(dir.calls(&format!("t.rank{rank}.cltrace")).len(), 16);
    }
    let task = dir
        .record("s.cltrace", program("job"))
        .env("SLURM_PROCID", "5");
    task.env("SLURM_STEP_ID", "0")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .is_all_in(&dir, "s.rank5.cltrace");
    // A batch script is task 0 of no step.
    let script = dir
        .record("s.cltrace", program("job"))
        .env("SLURM_PROCID", "0");
    script
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .is_all_in(&dir, "s.cltrace");
}

#[test]
fn input_output_and_exit_status_pass_through() {
    let dir = Scratch::new();
    let script = dir
        .record("t.cltrace", "sh")
        .args(["-c", r#"cat; "$0" >/dev/null; exit 42"#])
        .arg(program("job"));
    let run = script.stdin("typed\n").on(Driver::Oclgrind).run().exits(42);
    assert_eq!(run.stdout, "typed\n");
    assert_eq!(
        dir.trace("t.cltrace").run().unwrap().exit,
        clrr_format::Exit::Code(42)
    );
}

#[test]
fn the_application_keeps_the_terminal() {
    let dir = Scratch::new();
    let line =
        format!("{CLRR} record -- sh -c 'test -t 0 && test -t 1 && echo on-a-terminal >/dev/tty'");
    dir.command("script")
        .args(["-qec", &line, "/dev/null"])
        .run()
        .exits(0)
        .stdout_has("on-a-terminal");
}

#[test]
fn signals_sent_to_clrr_reach_the_application_and_come_back() {
    for signal in [SIGTERM, SIGINT, SIGUSR1] {
        let dir = Scratch::new();
        // The shell that starts a background job, such as a test run, has it ignore SIGINT.
        let record = dir
            .record("t.cltrace", program("deaths"))
            .arg("hang")
            .under(["env", "--default-signal"]);
        let mut running = record.on(Driver::Oclgrind).spawn();
        running.wait_for_stdout("calls: ");
        running.signal(signal);
        running.wait().dies_of(signal);
        let trace = dir.trace("t.cltrace");
        assert!(trace.is_sealed());
        assert_eq!(trace.run().unwrap().exit, clrr_format::Exit::Signal(signal));
    }
}

#[test]
fn mistakes_are_named_and_nothing_is_overwritten() {
    let dir = Scratch::new();
    dir.write("t.cltrace", "precious");
    dir.record("t.cltrace", program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(2)
        .stderr_has("--force")
        .stdout_lacks("result");
    dir.clrr("record --force -o t.cltrace -- no-such-program")
        .run()
        .exits(2)
        .stderr_has("no such command");
    dir.clrr("env -o t.cltrace")
        .run()
        .exits(2)
        .stderr_has("exists");
    assert_eq!(dir.read("t.cltrace"), "precious");
    dir.record("missing/t.cltrace", "true")
        .run()
        .exits(2)
        .stderr_has("there is no folder");

    dir.record("none.cltrace", "false")
        .run()
        .exits(1)
        .stderr_has("made no OpenCL call");
    assert!(!dir.path("none.cltrace").exists());
    for name in ["job.cltrace", "job.2.cltrace"] {
        dir.clrr("record")
            .arg(program("job"))
            .on(Driver::Oclgrind)
            .run()
            .exits(0)
            .is_all_in(&dir, name);
    }
}
