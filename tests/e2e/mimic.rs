//! An application under `clrr mimic` sees the machine of the trace.

use crate::support::*;

fn mimic(command: Cmd, trace: impl AsRef<std::ffi::OsStr>) -> Cmd {
    command
        .under([trace.as_ref(), "--".as_ref()])
        .under([CLRR, "mimic"])
}

#[test]
fn failure_d_fails_alike_on_another_machine_and_its_fix_passes() {
    let dir = Scratch::new();
    let recorded = dir
        .record("d.cltrace", program("clquery"))
        .on_five_platforms()
        .run()
        .exits(1);
    let clquery = || dir.command(program("clquery"));
    clquery().on(Driver::Pocl3).run().exits(0);
    let corrected = || {
        dir.command(compile(
            "cc",
            "clquery_corrected",
            "clquery_corrected",
            &["-lOpenCL"],
        ))
    };
    for with_driver in [true, false] {
        let here = |command: Cmd| {
            if with_driver {
                command.on(Driver::Pocl3)
            } else {
                command
            }
        };
        assert_eq!(
            here(mimic(clquery(), "d.cltrace")).run().exits(1).stdout,
            recorded.stdout
        );
        here(mimic(corrected(), "d.cltrace"))
            .run()
            .exits(0)
            .stdout_has("5 platforms");
    }
}

#[test]
fn clinfo_prints_what_it_did_on_the_recorded_machine() {
    let dir = Scratch::new();
    let recorded = dir
        .record("t.cltrace", "clinfo")
        .on(Driver::Pocl7)
        .on(Driver::Intel)
        .env("OCL_ICD_PLATFORM_SORT", "none")
        .run()
        .exits(0);
    for here in [
        dir.command("clinfo"),
        dir.command("clinfo").on(Driver::Pocl3),
    ] {
        assert_eq!(
            mimic(here, "t.cltrace")
                .run()
                .exits(0)
                .stderr_lacks("cannot answer")
                .stdout,
            recorded.stdout
        );
    }
}

#[test]
fn a_recorded_build_gets_its_result_from_any_install_folder_and_another_is_built_here() {
    let dir = Scratch::new();
    let build = |folder: &str, quote: &str| {
        let copy = dir.path(folder);
        copy_folder(&repo("tests/cases/include-path-quoted"), &copy);
        let options = dir.read(copy.join("options")).trim_end().replace(
            "\"include\"",
            &format!("{quote}{}/include{quote}", copy.display()),
        );
        dir.command(program("clbuild"))
            .arg(copy.join("kernel.cl"))
            .arg(options)
    };
    let recorded = build("theirs", "\"")
        .recorded("t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    for here in [
        build("ours", "\""),
        build("ours", "\"").on(Driver::Oclgrind),
    ] {
        assert_eq!(
            mimic(here, "t.cltrace")
                .run()
                .exits(1)
                .stderr_has("1 build got the recorded result")
                .stdout,
            recorded.stdout
        );
    }
    mimic(build("ours", ""), "t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stderr_has("went to the local driver");

    let edited = build("ours", "\"");
    dir.write(
        "ours/include/units.h",
        dir.read("ours/include/units.h") + "#define EDITED\n",
    );
    mimic(edited, "t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stderr_has("went to the local driver");
}

#[test]
fn kernels_run_on_the_local_driver_through_every_way_in_and_can_be_recorded() {
    let dir = Scratch::new();
    dir.record("intel.cltrace", program("job"))
        .on(Driver::Intel)
        .run()
        .exits(0);
    for way in WayIn::ALL
        .into_iter()
        .filter(|way| *way != WayIn::StaticNoLayers)
    {
        let job = way.job(&dir).under([
            CLRR,
            "mimic",
            "intel.cltrace",
            "--force",
            "-o",
            "again.cltrace",
            "--",
        ]);
        let run = job
            .on(Driver::Oclgrind)
            .run()
            .exits(0)
            .stdout_has("result: 42")
            .stderr_has("Oclgrind");
        run.is_all_in(&dir, "again.cltrace");
        dir.clrr("show again.cltrace")
            .run()
            .stdout_has("Intel")
            .stdout_has("Device        Oclgrind");
    }
    mimic(dir.command(program("callbacks")), "intel.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0)
        .stdout_has("destructor callback");
}

#[test]
fn a_query_that_the_trace_cannot_answer_is_reported() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("clquery"))
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    let ask = "import pyopencl as cl; cl.get_platforms()[0].get_devices()[0].warp_size_nv";
    let run = mimic(dir.command(python()).args(["-c", ask]), "t.cltrace").run();
    run.exits(1)
        .stderr_has("cannot answer")
        .stderr_has("CL_DEVICE_WARP_SIZE_NV");
}

#[test]
fn kernels_that_are_made_all_at_once_get_their_recorded_answers() {
    let dir = Scratch::new();
    let command = || dir.command(program("oddities")).arg("all_kernels");
    let there = command()
        .recorded("t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout;
    assert_ne!(command().on(Driver::Pocl3).run().exits(0).stdout, there);
    assert_eq!(
        mimic(command(), "t.cltrace")
            .on(Driver::Pocl3)
            .run()
            .exits(0)
            .stdout,
        there
    );
}

#[test]
fn a_mimicked_run_says_who_really_built_and_launched() {
    let dir = Scratch::new();
    let gpu = repo("traces/nvidia-h100.cltrace");
    let record =
        |command: Cmd, trace: &str| mimic(command, &gpu).recorded(trace).on(Driver::Pocl3).run();
    let device = |command: &str, pointer: &str| {
        let json = dir.clrr(command).on(Driver::Pocl3).run().json();
        json.pointer(pointer).unwrap().as_str().unwrap().to_owned()
    };
    record(dir.command(program("no_newlines")), "build").exits(1);
    record(dir.command(program("mistakes")).arg("work-group"), "launch").exits(1);
    for trace in ["build", "launch"] {
        let failed_on = device(&format!("show --json {trace}"), "/failures/0/device");
        assert!(
            failed_on.contains("Portable") && failed_on.contains("mimic"),
            "{failed_on}"
        );
        assert!(!failed_on.contains("NVIDIA"));
        let recorded_on = device(&format!("replay --json {trace}"), "/recorded_on/platform");
        assert_eq!(recorded_on, "Portable Computing Language");
    }

    // A result that was copied is the mimicked device's, and says that it is a copy.
    let fails = || dir.command(program("no_newlines"));
    fails().recorded("real").on(Driver::Oclgrind).run().exits(1);
    mimic(fails(), "real")
        .recorded("copy")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    let failed_on = device("show --json copy", "/failures/0/device");
    assert!(
        failed_on.contains("Oclgrind") && failed_on.contains("mimicked"),
        "{failed_on}"
    );

    // What PoCL built is not passed off as the GPU's result by a second mimic.
    let again = mimic(fails(), "build").on(Driver::Pocl3).run();
    again.stderr_has("went to the local driver");
}
