use super::{HOSTILE, record_hostile};
use crate::support::*;

/// Exports `t.cltrace`, and compiles it with trigraphs on.
fn export(dir: &Scratch, flags: &str) {
    dir.clrr("export t.cltrace --as c -o out")
        .words(flags)
        .run()
        .exits(0);
    let compile = "-std=c99 -Wall -Wextra -Werror reproduce.c -o reproduce -lOpenCL";
    dir.command("cc").cd("out").words(compile).run().exits(0);
}

fn reproduce(dir: &Scratch) -> Cmd {
    dir.command(dir.path("out/reproduce")).cd("out")
}

#[test]
fn each_case_gives_its_status() {
    for case in Case::all() {
        let dir = Scratch::new();
        let mut drivers = Driver::ALL
            .into_iter()
            .rev()
            .filter(|driver| case.status(*driver) != "hang");
        let fails = |driver: &Driver| case.status(*driver) != "CL_SUCCESS";
        let failing = drivers.clone().find(fails);
        let passing = drivers.find(|driver| !fails(driver));
        case.record(&dir, "t.cltrace")
            .on(failing.or(passing).unwrap())
            .run();
        dir.remove(&case.name);
        export(&dir, "");
        for driver in failing.into_iter().chain(passing) {
            let run = reproduce(&dir).on(driver).run();
            assert_eq!(
                run.build_status(),
                case.status(driver),
                "{} on {driver}\n{run}",
                case.name
            );
            assert_eq!(run.status.success(), !fails(&driver), "{run}");
        }
    }
}

#[test]
fn cmake_builds_a_program_that_runs_from_any_folder() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("clquery"))
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    dir.clrr("export t.cltrace --as c -o")
        .arg("my export")
        .run()
        .exits(0);
    dir.command("cmake")
        .args(["-S", "my export", "-B", "build"])
        .run()
        .exits(0);
    dir.command("cmake").words("--build build").run().exits(0);
    let reproduce = || dir.command(dir.path("build/reproduce"));
    reproduce()
        .on(Driver::Oclgrind)
        .run()
        .exits(1)
        .stdout_has("CL_INVALID_VALUE");
    reproduce()
        .on(Driver::Pocl3)
        .run()
        .exits(0)
        .stdout_has("CL_SUCCESS");
    reproduce()
        .on_five_platforms()
        .run()
        .exits(1)
        .stderr_has("device: Oclgrind");
    reproduce()
        .arg("llvmpipe")
        .on_five_platforms()
        .run()
        .stderr_has("device: llvmpipe");
    reproduce().run().exits(125).stderr_has("no OpenCL device");
}

#[test]
fn a_compile_a_link_and_a_kernel_fail_as_they_did() {
    for (name, option, status) in [
        (
            "compile_link",
            "-DBREAK_HEADER",
            "the embedded header is broken",
        ),
        ("compile_link", "-DOMIT_BODY", "CL_LINK_PROGRAM_FAILURE"),
        ("job", "-Dadd=renamed", "CL_INVALID_KERNEL_NAME"),
    ] {
        let dir = Scratch::new();
        dir.record("t.cltrace", program(name))
            .arg(option)
            .on(Driver::Intel)
            .run()
            .exits(1);
        export(&dir, "");
        reproduce(&dir)
            .on(Driver::Intel)
            .run()
            .exits(1)
            .stdout_has(status);
    }
}

#[test]
fn a_run_with_data_checks_what_it_reads_back() {
    let dir = Scratch::new();
    let run = dir.command(program("marked_data")).arg("-DFAST");
    run.recorded_with("--data", "t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    export(&dir, "");
    for driver in [Driver::Pocl3, Driver::Intel] {
        reproduce(&dir)
            .on(driver)
            .run()
            .exits(0)
            .stdout_has("5 of 5 read-backs");
    }
    let faulty = faulty_driver(
        Driver::Pocl3,
        Fault::Miscompiles {
            kernel: "add",
            option: "-DFAST",
        },
    );
    reproduce(&dir)
        .on(&faulty)
        .run()
        .exits(1)
        .stdout_has("2048 of 4096 bytes differ");
}

#[test]
fn hostile_options_reach_the_driver_byte_for_byte() {
    let dir = Scratch::new();
    record_hostile(&dir);
    export(&dir, "");
    reproduce(&dir)
        .recorded(dir.path("again.cltrace"))
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    let build =
        |trace| dir.clrr("show --json").arg(trace).run().json()["builds"][0]["options"].take();
    assert_eq!(build("again.cltrace"), build("t.cltrace"));
    assert!(build("again.cltrace").as_str().unwrap().contains(HOSTILE));
}

#[test]
fn deliberately_invalid_calls_stay_invalid() {
    for name in [
        "create-context-from-type",
        "compile-program",
        "get-event-info",
    ] {
        let dir = Scratch::new();
        let piglit = format!("/usr/lib/x86_64-linux-gnu/piglit/bin/cl-api-{name}");
        dir.record("t.cltrace", piglit).on(Driver::Oclgrind).run();
        let summary = dir.clrr("show --json t.cltrace").run().json();
        let failures = summary["failures"].as_array().unwrap();
        let invalid: Vec<_> = failures
            .iter()
            .filter(|failure| failure["status"] == "CL_INVALID_VALUE")
            .collect();
        assert!(!invalid.is_empty(), "{name}");
        for failure in invalid {
            export(&dir, &format!("--force --call {}", failure["call"]));
            reproduce(&dir)
                .on(Driver::Oclgrind)
                .run()
                .exits(1)
                .stdout_has("CL_INVALID_VALUE");
        }
    }
}
