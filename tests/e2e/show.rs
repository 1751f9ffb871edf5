//! `clrr show`, and what every command that reads a trace does with a bad one.

use crate::support::*;

const SCREEN_LINES: usize = 40;
const READERS: [&str; 4] = ["show", "dump", "dump --stats", "diff good"];

fn fits_a_screen(run: Run) -> Run {
    assert!(run.stdout.lines().count() <= SCREEN_LINES, "{}", run.stdout);
    assert!(run.stdout.lines().any(|line| line.starts_with("Contains")));
    run
}

#[test]
fn mdrun_is_shown_with_its_failing_build_its_error_and_the_next_command() {
    let dir = Scratch::new();
    mdrun(&dir)
        .recorded("md run.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    dir.remove(GROMACS_KERNELS);
    fits_a_screen(dir.clrr("show").arg("md run.cltrace").run().exits(0))
        .stdout_has("clBuildProgram returned CL_BUILD_PROGRAM_FAILURE")
        .stdout_has("on pthread-")
        .stdout_has("error: 'nbnxm_ocl_kernel_pruneonly.clh' file not found")
        .stdout_has("| #include \"nbnxm_ocl_kernel_pruneonly.clh\"")
        .stdout_has("does not read the quotes")
        .stdout_has("clrr bisect 'md run.cltrace' -o 'md run.bisect'")
        .stdout_has("no buffer, image or SVM data")
        .stdout_lacks("tempfile");
}

#[test]
fn an_error_in_a_header_is_shown_under_the_name_of_the_header() {
    let dir = Scratch::new();
    dir.write(
        "include/terms.h",
        b"// caf\xE9\r\nint one(void) {\r\n\treturn uno;\r\n}\r\n",
    );
    dir.write("kernel.cl", "#include \"terms.h\"\n");
    dir.write("options", "-Iinclude");
    clbuild(dir.root())
        .recorded("t")
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    dir.remove("include");
    dir.clrr("show t")
        .run()
        .stdout_has("include/terms.h:3:9")
        .stdout_has("return uno;")
        .stdout_has(" ^^^\n");
}

#[test]
fn a_thousand_failed_builds_in_sixty_four_ranks_fit_one_screen() {
    let dir = Scratch::new();
    let ranks = r#"for rank in $(seq 0 63); do PMI_RANK=$rank "$0" builds; done"#;
    dir.record("t", "sh")
        .args(["-c", ranks])
        .arg(program("mistakes"))
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    fits_a_screen(dir.clrr("show t").run().exits(0))
        .stdout_has("1,024 builds (520 distinct)")
        .stdout_has("CL_INVALID_BUILD_OPTIONS, in ranks 0-63");
    let summary = dir.clrr("show --json t").run().json();
    assert_eq!(summary["devices"].as_array().unwrap().len(), 1);
    assert_eq!(summary["builds"][0]["count"], 64);
    assert_eq!(summary["builds"][0]["options"], "-no-such-option-0-0");
    dir.clrr("dump t --rank 63 --range 0-")
        .run()
        .stdout_has("rank=63")
        .stdout_lacks("rank=62");
}

#[test]
fn an_error_that_the_application_carried_on_from_is_listed_as_that() {
    let dir = Scratch::new();
    dir.record("t", program("mistakes"))
        .arg("probe")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("show t")
        .run()
        .stdout_has("Carried on    call 5: clGetDeviceIDs returned CL_DEVICE_NOT_FOUND")
        .stdout_lacks("Failed");
}

#[test]
fn a_build_that_was_retried_is_listed_with_its_error() {
    let scenes = scenes();
    let dir = Scratch::new();
    dir.record("t", &scenes)
        .arg("retry")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("show t")
        .run()
        .stdout_has("Carried on")
        .stdout_has("'vendor_trick'")
        .stdout_lacks("Failed");
    let bisect = dir.clrr("bisect t -o out").on(Driver::Oclgrind);
    bisect.run().exits(1).stdout_has("--call 6");
}

#[test]
fn a_crash_is_placed_inside_or_outside_a_call() {
    let dir = Scratch::new();
    for (mode, finding) in [
        ("segv-in-call", "clBuildProgram never returned"),
        ("segv", "outside any OpenCL call"),
    ] {
        dir.record(mode, program("deaths"))
            .arg(mode)
            .on(Driver::Oclgrind)
            .run();
        dir.clrr("show")
            .arg(mode)
            .run()
            .stdout_has("died of SIGSEGV")
            .stdout_has(finding)
            .stdout_lacks("Likely cause");
    }
}

#[test]
fn a_live_trace_shows_the_call_in_flight() {
    let dir = Scratch::new();
    let mut running = dir
        .record("t", program("deaths"))
        .arg("hang")
        .on(Driver::Pocl3)
        .spawn();
    running.wait_for_stdout("calls:");
    let show = || dir.clrr("show t").run().exits(0);
    wait_until("the call is in flight", || {
        show().stdout.contains("clWaitForEvents never returned")
    });
    show().stdout_has("carry no checksum");
    running.signal_group(libc::SIGTERM);
    running.wait();
    show()
        .stdout_has("clWaitForEvents never returned")
        .stdout_lacks("checksum");
}

#[test]
fn an_extension_function_that_is_not_recorded_is_named() {
    let dir = Scratch::new();
    dir.record("t", "clinfo")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("show t")
        .run()
        .stdout_has("Not recorded  any calls of clGetICDLoaderInfoOCLICD");
}

#[test]
fn no_control_character_of_a_trace_reaches_any_output() {
    let dir = Scratch::new();
    let steering = "\x1b]0;title\x07\x1b[2J\x7f\u{9b}\u{202e}";
    dir.record("good", program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.write("kernel.cl", format!("/* {steering} */ #error {steering}\n"));
    dir.write("options", format!("-DA={steering}"));
    clbuild(dir.root())
        .recorded("t")
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    for (reader, flag) in ["show", "dump", "diff good"]
        .into_iter()
        .flat_map(|reader| [(reader, ""), (reader, "--json")])
    {
        // With colour on, nothing is stripped on the way out.
        let run = dir
            .clrr(&format!("{reader} t {flag}"))
            .env_remove("NO_COLOR")
            .env("CLICOLOR_FORCE", "1")
            .run();
        ["\x1b]", "\x1b[2J", "\x07", "\x7f", "\u{9b}", "\u{202e}"]
            .into_iter()
            .fold(run.exits(0).stdout_has("[2J"), Run::stdout_lacks);
    }
}

#[test]
fn colour_is_for_terminals() {
    let dir = Scratch::new();
    dir.record("t", program("no_newlines"))
        .on(Driver::Pocl3)
        .run();
    for reader in ["show t", "dump t"] {
        let forced = || {
            dir.clrr(reader)
                .env_remove("NO_COLOR")
                .env("CLICOLOR_FORCE", "1")
        };
        forced().run().stdout_has("\x1b[");
        forced().env("NO_COLOR", "1").run().stdout_lacks("\x1b");
        dir.clrr(reader)
            .env_remove("NO_COLOR")
            .run()
            .stdout_lacks("\x1b");
    }
}

#[test]
fn a_file_that_is_no_trace_gets_a_message_that_says_why() {
    let dir = Scratch::new();
    dir.record("good", program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    let good = dir.read_bytes("good");
    dir.write("empty", "");
    dir.write("foreign", "kernel void k(void) {}\n".repeat(20));
    dir.write("cut", &good[..20]);
    let mut newer = good.clone();
    newer[8] = 99;
    dir.write("newer", newer);
    for reader in READERS {
        for (file, reason) in [
            ("missing", "No such file"),
            ("empty", "the file is empty"),
            ("foreign", "not a clrr trace"),
            ("cut", "truncated"),
            ("newer", "format version 99"),
            (".", "it is a folder"),
        ] {
            let run = dir.clrr(reader).arg(file).run().exits(2);
            assert_eq!(
                run.stderr_has(&format!("cannot read {file}"))
                    .stderr_has(reason)
                    .stdout,
                ""
            );
        }
    }
}

#[test]
fn a_truncated_trace_is_read_as_far_as_it_goes() {
    let dir = Scratch::new();
    dir.record("good", program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    let good = dir.read_bytes("good");
    for tenths in 1..10 {
        dir.write("cut", &good[..good.len() * tenths / 10]);
        for reader in READERS {
            dir.clrr(reader)
                .arg("cut")
                .run()
                .exits(0)
                .stderr_has("truncated");
        }
        dir.clrr("show cut")
            .run()
            .stdout_has("Damaged")
            .stdout_lacks("Nothing failed.");
    }
}
