//! `clrr replay` and `clrr devices`, on traces without data.

use crate::support::*;

const GOOD: &str = "kernel void good(global int *x) { x[0] = 1; }\n";

impl Cmd {
    fn with_every_icd(self) -> Self {
        Driver::ALL.into_iter().fold(self, Cmd::icd)
    }
}

/// The field of each device's last build.
fn last_builds(run: &Run, pointer: &str) -> Vec<String> {
    let report = run.json();
    let field = |device: &serde_json::Value| {
        let value = device["builds"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .pointer(pointer);
        value
            .and_then(|it| it.as_str())
            .unwrap_or("none")
            .to_owned()
    };
    report["devices"]
        .as_array()
        .unwrap()
        .iter()
        .map(field)
        .collect()
}

#[test]
fn mdrun_is_judged_on_each_driver_with_its_kernels_gone() {
    let dir = Scratch::new();
    let on_amd = faulty_driver(Driver::Pocl3, Fault::ReportsVendor("AuthenticAMD"));
    mdrun(&dir)
        .recorded("md.cltrace")
        .on(&on_amd)
        .run()
        .exits(1);
    dir.remove(GROMACS_KERNELS);
    let replay = || dir.clrr("replay md.cltrace");

    let run = replay().on(Driver::Pocl3).run().exits(1);
    run.stdout_has("reproduced")
        .stdout_has("Proved cause:")
        .stdout_has("'nbnxm_ocl_kernel_pruneonly.clh' file not found");
    let run = replay().icd(Driver::Oclgrind).run().exits(0);
    run.stdout_has("passes here")
        .stdout_has("seems to be used in -D_AMD_SOURCE_");
    let run = replay().arg("--json").with_every_icd().run().exits(1);
    assert_eq!(
        last_builds(&run, "/verdict"),
        [
            "reproduced",
            "fails_differently",
            "fails_differently",
            "passes_here",
            "passes_here"
        ]
    );
    assert_eq!(run.json()["devices"][3]["conclusion"], "nothing_fails");
}

#[test]
fn each_case_has_its_stated_status_on_every_driver_with_its_files_gone() {
    let dir = Scratch::new();
    for (case, turn) in Case::all().iter().zip(0..) {
        let mut recorders = Driver::ALL.into_iter().cycle().skip(turn);
        let recorder = recorders.find(|&it| case.status(it) != "hang").unwrap();
        let trace = format!("{}.cltrace", case.name);
        case.record(&dir, &trace).on(recorder).run();
        dir.remove(&case.name);

        let expected = Driver::ALL.map(|driver| case.status(driver));
        let timeout = if expected.contains(&"hang") { 20 } else { 120 };
        let replay = dir.clrr(&format!("replay {trace} --json --timeout {timeout}"));
        let fails = expected.iter().any(|&status| status != "CL_SUCCESS");
        let run = replay.with_every_icd().run().exits(fails.into());
        assert_eq!(last_builds(&run, "/here/status"), expected, "{run}");
        let own = Driver::ALL.iter().position(|&it| it == recorder).unwrap();
        let verdict = if expected[own] == "CL_SUCCESS" {
            "same_success"
        } else {
            "reproduced"
        };
        assert_eq!(last_builds(&run, "/verdict")[own], verdict, "{run}");
    }
}

#[test]
fn several_drivers_give_one_table() {
    let dir = Scratch::new();
    Case::named("missing-fp64")
        .record(&dir, "t")
        .on(Driver::Oclgrind)
        .run();
    let run = dir
        .clrr("replay t")
        .icd(Driver::Oclgrind)
        .icd(Driver::Rusticl)
        .run()
        .exits(1);
    let row = |name| {
        run.stdout
            .lines()
            .rfind(|line| line.starts_with(name))
            .unwrap()
    };
    assert!(row("[1] Oclgrind").contains("same success"), "{run}");
    assert!(row("[2] rusticl").contains("new failure"), "{run}");
}

#[test]
fn builds_after_a_crash_are_still_judged() {
    let dir = Scratch::new();
    let case = Case::named("crash-inline-asm");
    let find = |status| {
        Driver::ALL
            .into_iter()
            .rfind(|&it| case.status(it) == status)
            .unwrap()
    };
    let crashing = find("crash");
    let survivor = Driver::ALL
        .into_iter()
        .rfind(|&it| case.status(it) != "crash")
        .unwrap();
    dir.write("good.cl", GOOD);
    dir.record("t", program("several_builds"))
        .arg(case.copy_to(&dir).join("kernel.cl"))
        .arg(dir.read(format!("{}/options", case.name)).trim_end())
        .args(["good.cl", ""])
        .on(survivor)
        .run();
    let report = dir
        .clrr("replay t --json")
        .icd(crashing)
        .run()
        .exits(1)
        .json();
    let builds = &report["devices"][0]["builds"];
    assert_eq!(builds[0]["here"]["status"], "crash");
    assert_eq!(builds[1]["verdict"], "same_success");
    let second = format!("replay t --call {}", builds[1]["call"]);
    dir.clrr(&second).icd(crashing).run().exits(0);
    let after = format!(
        "replay t --call {}",
        builds[0]["call"].as_u64().unwrap() + 1
    );
    dir.clrr(&after)
        .icd(crashing)
        .run()
        .exits(125)
        .stdout_has("does not get past");
}

#[test]
fn a_build_that_the_application_retried_with_success_is_no_failure() {
    let dir = Scratch::new();
    dir.write("a.cl", "kernel void a(global int *x) { x[0] = VALUE; }\n");
    let record = dir.record("t", program("several_builds"));
    record
        .args(["a.cl", "", "a.cl", "-DVALUE=1"])
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    let run = dir.clrr("replay t").on(Driver::Oclgrind).run().exits(0);
    run.stdout_has("reproduced").stdout_has("carried on");
}

#[test]
fn a_fatal_query_is_reproduced_on_the_like_device_among_five_platforms() {
    let dir = Scratch::new();
    dir.record("t", program("clquery"))
        .on_five_platforms()
        .run()
        .exits(1);
    let run = dir
        .clrr("replay t")
        .on(Driver::Pocl3)
        .on(Driver::Pocl7)
        .run()
        .exits(1);
    run.stdout_has("clGetDeviceInfo(CL_DEVICE_HALF_FP_CONFIG): reproduced: CL_INVALID_VALUE")
        .stdout_has("Portable Computing Language 7");
    dir.clrr("replay t")
        .on(Driver::Pocl3)
        .run()
        .exits(0)
        .stdout_has("passes here");
}

#[test]
fn a_buffer_is_too_small_here_only_if_the_application_never_asked_the_size() {
    let dir = Scratch::new();
    dir.record("fixed", program("clquery"))
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    let run = dir.clrr("replay fixed").on(Driver::Intel).run().exits(1);
    run.stdout_has("(CL_DEVICE_EXTENSIONS): new failure");
    dir.record("asked", "clinfo")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("replay asked")
        .on(Driver::Intel)
        .run()
        .exits(0)
        .stdout_has("unlike the recorded");
}

#[test]
fn kernels_that_crash_or_hang_without_their_data_prove_nothing() {
    let dir = Scratch::new();
    for mode in ["gather", "spin"] {
        dir.record(mode, program("pipeline"))
            .arg(mode)
            .on(Driver::Pocl3)
            .run()
            .exits(0);
        let run = dir
            .clrr("replay")
            .arg(mode)
            .on(Driver::Pocl3)
            .run()
            .exits(0);
        run.stdout_has("proves nothing")
            .stdout_has("2 builds: same success");
    }
}

#[test]
fn a_binary_is_rebuilt_from_its_source_or_cannot_be_judged() {
    let dir = Scratch::new();
    let cached = program("binary_cache");
    let twice = format!("{0} cache && {0} cache", cached.display());
    dir.record("both", "sh")
        .args(["-c", &twice])
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("replay both")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout_has("rebuilt from the source");

    dir.record("binary", &cached)
        .arg("cache")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("replay binary").on(Driver::Pocl3).run().exits(0);
    dir.clrr("replay binary")
        .on(Driver::Oclgrind)
        .run()
        .exits(125)
        .stdout_has("--no-binaries");
}

#[test]
fn compiles_and_links_are_each_judged() {
    let dir = Scratch::new();
    for (options, function) in [
        ("-DBREAK_HEADER", "clCompileProgram"),
        ("-DOMIT_BODY", "clLinkProgram"),
    ] {
        dir.record(function, program("compile_link"))
            .arg(options)
            .on(Driver::Pocl3)
            .run()
            .exits(1);
        let run = dir
            .clrr("replay")
            .arg(function)
            .on(Driver::Pocl3)
            .run()
            .exits(1);
        run.stdout_has(&format!("{function}: reproduced"));
    }
}

#[test]
fn extension_functions_are_replayed() {
    let dir = Scratch::new();
    for mode in ["command-buffer", "usm", "sub-groups", "il"] {
        dir.record(mode, program("extensions"))
            .arg(mode)
            .on(Driver::Pocl7)
            .run()
            .exits(0);
        dir.clrr("replay")
            .arg(mode)
            .on(Driver::Pocl7)
            .run()
            .exits(0)
            .stdout_lacks("left out");
    }
    let run = dir.clrr("replay usm").on(Driver::Oclgrind).run().exits(125);
    run.stdout_has("this driver has no");
}

#[test]
fn the_ranks_of_a_job_are_judged_once() {
    let dir = Scratch::new();
    dir.command(mpi_program())
        .mpirun(3)
        .recorded("t")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    let report = dir
        .clrr("replay t --json")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .json();
    assert_eq!(report["builds"].as_array().unwrap().len(), 1);
    assert_eq!(report["builds"][0]["copies"], 3);
}

#[test]
fn other_options_or_edited_sources_can_be_tried() {
    let dir = Scratch::new();
    dir.write("a.cl", "kernel void a(global int *x) { x[0] = VALUE; }\n");
    dir.record("t", program("clbuild"))
        .arg("a.cl")
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    let replay = |words| dir.clrr("replay t").words(words).on(Driver::Oclgrind).run();
    replay("--options -DVALUE=1")
        .exits(0)
        .stdout_has("passes here");
    replay("--until 4").exits(0);
    replay("--call 3")
        .exits(0)
        .stdout_has("clCreateContext: same success");
    dir.clrr("export t --as files -o out").run().exits(0);
    replay("--sources out").exits(1).stdout_has("reproduced");
    dir.write("out/build-5/kernel.cl", GOOD);
    replay("--sources out").exits(0);
    replay("--sources out/build-5").exits(0);
    replay("--sources .").exits(2).stderr_has("holds no build");
}

#[test]
fn drivers_are_chosen_by_library_name_or_index() {
    let dir = Scratch::new();
    dir.record("t", program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    for (name, driver) in [("a", Driver::Rusticl), ("b", Driver::Oclgrind)] {
        dir.write(
            format!("vendors/{name}.icd"),
            format!("{}\r\n", driver.library()),
        );
    }
    let installed = |words| {
        dir.clrr(words)
            .env("OCL_ICD_VENDORS", dir.path("vendors"))
            .env_remove("RUSTICL_ENABLE")
            .run()
    };
    installed("devices")
        .exits(0)
        .stdout_has("--device 0  llvmpipe");
    installed("replay t")
        .exits(0)
        .stdout_has("Replayed on Oclgrind");
    installed("replay t --device RUSTICL")
        .exits(0)
        .stdout_has("Replayed on llvmpipe");
    installed("replay t --device 0")
        .exits(0)
        .stdout_has("Replayed on llvmpipe");
    installed("replay t --device 7")
        .exits(2)
        .stderr_has("matches none");
    dir.clrr("replay t --icd")
        .arg(Driver::Oclgrind.library())
        .run()
        .exits(0);

    dir.clrr("replay t")
        .run()
        .exits(125)
        .stderr_has("apt install");
    dir.clrr("replay t --icd missing.icd")
        .run()
        .exits(2)
        .stderr_has("cannot read missing.icd");
    dir.clrr("replay t --icd libm.so.6")
        .run()
        .exits(2)
        .stderr_has("not an OpenCL driver");
    dir.clrr("replay t --call 99")
        .run()
        .exits(2)
        .stderr_has("no call 99");
}
