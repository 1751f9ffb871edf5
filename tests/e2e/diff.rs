//! `clrr diff`.

use crate::support::*;

fn assert_same(dir: &Scratch) {
    assert_eq!(
        dir.clrr("diff a b --exit-code").run().exits(0).stdout,
        "No difference.\n"
    );
    assert_eq!(dir.clrr("diff a b --json").run().json()["same"], true);
}

#[test]
fn two_recordings_of_mdrun_in_different_folders_do_not_differ() {
    let dir = Scratch::new();
    for trace in ["a", "b"] {
        mdrun(&Scratch::new())
            .recorded(dir.path(trace))
            .on(Driver::Pocl3)
            .run()
            .exits(1);
    }
    assert_same(&dir);
}

#[test]
fn the_order_of_threads_is_no_difference() {
    let dir = Scratch::new();
    for trace in ["a", "b"] {
        dir.record(trace, program("reused_addresses"))
            .on(Driver::Rusticl)
            .run()
            .exits(0);
    }
    assert_same(&dir);
}

#[test]
fn options_sources_headers_and_results_are_compared() {
    let dir = Scratch::new();
    let many: String = (0..40).map(|n| format!(" -DN{n}")).collect();
    for (trace, value, factor, option) in [("a", "1", "2", " -DX"), ("b", "uno", "3", "\t-DX")] {
        dir.write("one.h", format!("#define ONE {value}\n"));
        dir.write("kernel.cl", format!("#include \"one.h\"\nkernel void k(global int *x) {{\n    *x = {factor} * ONE;\n}}\n"));
        dir.write("options", format!("-I.{many}{option}{many}"));
        clbuild(dir.root()).recorded(trace).on(Driver::Pocl3).run();
    }
    dir.clrr("diff a b --exit-code")
        .run()
        .exits(1)
        .stdout_has("ending: exited with status 0 → exited with status 1")
        .stdout_has("CL_BUILD_PROGRAM_FAILURE: use of undeclared identifier 'uno'")
        .stdout_has("+ … -DN39⇥-DX -DN0 …")
        .stdout_has("-    *x = 2 * ONE;\n    +    *x = 3 * ONE;")
        .stdout_has("one.h\n")
        .stdout_has("+#define ONE uno")
        .stdout_lacks("Device");
    let report = dir.clrr("diff a b --json").run().exits(0).json();
    assert_eq!(
        report["sections"][1]["changes"][1]["b"],
        format!("-I.{many}\t-DX{many}")
    );
}

#[test]
fn builds_are_paired_by_what_they_are_and_not_by_their_order() {
    let dir = Scratch::new();
    for name in ["first", "second", "third"] {
        dir.write(name, format!("kernel void {name}(void) {{}}\n"));
    }
    dir.write("a.sh", "$1 first -DA; $1 second -DB");
    dir.write("b.sh", "$1 third -DC; $1 second -DB=2; $1 first -DA");
    for trace in ["a", "b"] {
        dir.record(trace, "sh")
            .arg(format!("{trace}.sh"))
            .arg(program("clbuild"))
            .on(Driver::Oclgrind)
            .run()
            .exits(0);
    }
    let run = dir
        .clrr("diff a b")
        .run()
        .stdout_has("- -DB\n    + -DB=2\n");
    run.stdout_has("Builds in only one of the traces")
        .stdout_lacks("-DA")
        .stdout_lacks("kernel void");
}

#[test]
fn a_working_directory_differs_when_it_decides_what_is_found() {
    let dir = Scratch::new();
    let case = Case::named("include-wrong-cwd").copy_to(&dir);
    for (trace, folder) in [("a", case.join("share")), ("b", case.clone())] {
        let build = dir.record(dir.path(trace).to_str().unwrap(), program("clbuild"));
        build
            .arg(case.join("kernel.cl"))
            .arg(dir.read("include-wrong-cwd/options").trim())
            .cd(folder)
            .on(Driver::Oclgrind)
            .run();
    }
    dir.clrr("diff a b")
        .run()
        .stdout_has("working directory")
        .stdout_has("+ plate.h");
}

#[test]
fn devices_are_compared_by_their_answers() {
    let dir = Scratch::new();
    for (trace, driver) in [("a", Driver::Pocl3), ("b", Driver::Pocl7)] {
        dir.record(trace, program("clquery")).on(driver).run();
    }
    dir.clrr("diff a b")
        .run()
        .stdout_has("+ clGetDeviceInfo(CL_DEVICE_HALF_FP_CONFIG) returned CL_INVALID_VALUE")
        .stdout_has("CL_DEVICE_HALF_FP_CONFIG: 0 → CL_INVALID_VALUE")
        .stdout_has("CL_DEVICE_EXTENSIONS\n    - cl_khr_spir\n");
}

#[test]
fn recorded_results_are_compared() {
    let dir = Scratch::new();
    let driver = faulty_driver(
        Driver::Pocl3,
        Fault::Miscompiles {
            kernel: "add",
            option: "-cl-mad-enable",
        },
    );
    for (trace, options) in [("a", ""), ("b", ""), ("wrong", "-cl-mad-enable")] {
        dir.command(program("job"))
            .arg(options)
            .recorded_with("--data", trace)
            .on(&driver)
            .run()
            .exits(0);
    }
    assert_same(&dir);
    dir.clrr("diff a wrong")
        .run()
        .stdout_has("data read back only in the second\n    + 1 result, the first by call 11");
}
