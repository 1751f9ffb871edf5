//! The causes that `show` names from a trace alone.

use crate::support::*;

fn rules(dir: &Scratch, trace: &str) -> Vec<String> {
    let summary = dir.clrr("show --json").arg(trace).run().exits(0).json();
    let failures = summary["failures"].as_array().unwrap().iter();
    let causes = failures.flat_map(|failure| failure["causes"].as_array().unwrap());
    causes
        .map(|cause| cause["rule"].as_str().unwrap().into())
        .collect()
}

/// `None` where the trace holds no evidence: the compiler crashed or hung, and said nothing.
fn right_rule(case: &str, status: &str) -> Option<&'static str> {
    Some(match case {
        "bom-after-prelude" => "byte-order-mark",
        "builtin-needs-newer-std" => "language-version",
        "builtin-redefinition" => "redefined-built-in",
        "crash-128-bit-literal" if status == "crash" => return None,
        "crash-128-bit-literal" => "wide-integer",
        "crash-inline-asm" => "inline-assembly",
        "define-quoted-spaces" => "quoted-spaces",
        "double-literal-ambiguous" => "double-literal",
        "generic-pointer-default-std" => "generic-pointer",
        "include-path-quoted" => "quoted-include",
        "include-path-space" => "spaced-include",
        "include-wrong-cwd" => "misplaced-header",
        "link-undefined-function" => "undefined-function",
        "missing-fp16" | "missing-fp64" => "missing-extension",
        "option-nvidia-only" => "vendor-option",
        "reserved-word-pipe" => "reserved-word",
        _ => panic!("{case} has no expected cause"),
    })
}

#[test]
fn each_case_gets_its_own_cause_on_each_driver_that_fails_it() {
    for case in Case::all() {
        for driver in Driver::ALL {
            let status = case.status(driver);
            if ["CL_SUCCESS", "hang"].contains(&status) {
                continue;
            }
            let dir = Scratch::new();
            case.record(&dir, "t").on(driver).run();
            let expected = Vec::from_iter(right_rule(&case.name, status));
            assert_eq!(rules(&dir, "t"), expected, "{} on {driver}", case.name);
        }
    }
}

#[test]
fn the_options_that_a_cause_proposes_do_build() {
    for name in [
        "include-path-quoted",
        "include-wrong-cwd",
        "option-nvidia-only",
    ] {
        let dir = Scratch::new();
        Case::named(name)
            .record(&dir, "t")
            .on(Driver::Pocl3)
            .run()
            .exits(1);
        let summary = dir.clrr("show --json t").run().json();
        let options = &summary["failures"][0]["causes"][0]["fixed_options"];
        dir.write(format!("{name}/options"), options.as_str().unwrap());
        clbuild(&dir.path(name)).on(Driver::Pocl3).run().exits(0);
    }
}

fn rules_of_build(driver: Driver, source: &str, options: &str) -> Vec<String> {
    let dir = Scratch::new();
    dir.write("kernel.cl", source);
    dir.write("options", options);
    clbuild(dir.root()).recorded("t").on(driver).run().exits(1);
    rules(&dir, "t")
}

#[test]
fn other_failures_of_builds_get_their_causes() {
    let scale = "kernel void scale(global float *x) { x[0] *= RATE; }\n";
    let power = "kernel void power(global float *x) { x[0] = pow(x[0], RATE); }\n";
    let generated = format!("#define RATE 0,25f\n{scale}");
    for (driver, source, options, rule) in [
        (Driver::Oclgrind, scale, "-DRATE=0,25f", "decimal-comma"),
        (Driver::Pocl3, power, "-DRATE=1,5", "decimal-comma"),
        (Driver::Oclgrind, &generated, "", "decimal-comma"),
        (Driver::Oclgrind, scale, "-DRATE=2\t-DOTHER", "white-space"),
        (Driver::Pocl3, scale, "-DRATE=1 + 2", "stray-word"),
        (Driver::Intel, scale, "-DRATE=1 -I", "dangling-flag"),
        (
            Driver::Pocl3,
            scale,
            "-DRATE=1 -cl-fast-math",
            "unknown-option",
        ),
        (
            Driver::Pocl7,
            scale,
            "-DRATE=1 -cl-std=CL2.0",
            "language-version",
        ),
        (Driver::Oclgrind, scale, "", "undefined-macro"),
        (
            Driver::Oclgrind,
            "#include \"nowhere.h\"\n",
            "-Iinclude",
            "missing-header",
        ),
        (Driver::Oclgrind, scale, "-cl-std=CL9.0", "language-version"),
        (
            Driver::Intel,
            "kernel void k(global long *x) { long y = x; }\n",
            "",
            "pointer-conversion",
        ),
    ] {
        assert_eq!(
            rules_of_build(driver, source, options),
            [rule],
            "{options} {source}"
        );
    }
}

#[test]
fn what_looks_suspect_is_not_blamed_for_an_unrelated_error() {
    let source = "\u{FEFF}#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
        constant int sizes[] = {SIZES};\n\
        kernel void k(global half *h, global float *x) { x[0] = vload_half(0, h) * 0.5 + missing; }\n";
    let options = "-DSIZES=1,2  -I\"include\" -DSUM=\"1 + 2\" -cl-std=CL1.2";
    assert_eq!(rules_of_build(Driver::Pocl7, source, options), [""; 0]);
}

#[test]
fn names_that_resemble_built_ins_and_lists_that_resemble_numbers_get_no_cause() {
    for body in [
        "*x = work_group_size;",
        "*x = sub_group_count;",
        "int sizes[] = {SIZES} *x = 1;",
    ] {
        let source = format!("kernel void k(global int *x) {{ {body} }}\n");
        assert_eq!(
            rules_of_build(Driver::Oclgrind, &source, "-DSIZES=1,2"),
            [""; 0],
            "{body}"
        );
    }
}

#[test]
fn an_optional_built_in_is_told_apart_from_a_newer_one() {
    let source = "kernel void k(global int *x) { *x = work_group_reduce_add(*x); }\n";
    assert_eq!(
        rules_of_build(Driver::Intel, source, ""),
        ["language-version"]
    );
    assert_eq!(
        rules_of_build(Driver::Pocl3, source, ""),
        ["missing-extension"]
    );
}

#[test]
fn failed_calls_get_their_causes() {
    for (mode, rule) in [
        ("small-buffer", "small-buffer"),
        ("device-type", "no-such-device"),
        ("buffer", "oversized-buffer"),
        ("kernel-name", "absent-kernel"),
        ("work-group", "work-group-size"),
    ] {
        let dir = Scratch::new();
        dir.record("t", program("mistakes"))
            .arg(mode)
            .on(Driver::Pocl3)
            .run()
            .exits(1);
        assert_eq!(rules(&dir, "t"), [rule]);
    }
}

#[test]
fn a_machine_without_a_driver_is_told_so() {
    let dir = Scratch::new();
    dir.record("t", program("job")).run().exits(1);
    assert_eq!(rules(&dir, "t"), ["no-driver"]);
}

#[test]
fn a_stale_binary_is_a_cause_only_if_the_application_stops_at_it() {
    let dir = Scratch::new();
    dir.command(program("binary_cache"))
        .arg("cache")
        .on(Driver::Pocl7)
        .run()
        .exits(0);
    dir.record("stopped", program("mistakes"))
        .words("binary cache")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    assert_eq!(rules(&dir, "stopped"), ["stale-binary"]);
    dir.clrr("show stopped")
        .run()
        .stdout_has("clrr record --no-binaries");
    dir.record("rebuilt", program("binary_cache"))
        .arg("cache")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("show rebuilt")
        .run()
        .stdout_has("Carried on")
        .stdout_lacks("Likely cause");
}

#[test]
fn healthy_applications_get_no_cause_and_no_remark() {
    let dir = Scratch::new();
    dir.record("clinfo", "clinfo")
        .on(Driver::Intel)
        .run()
        .exits(0);
    dir.record("probe", program("mistakes"))
        .arg("probe")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    for trace in ["clinfo", "probe"] {
        let shown = dir.clrr("show").arg(trace).run().exits(0);
        shown
            .stdout_has("Nothing failed")
            .stdout_lacks("Likely cause")
            .stdout_lacks("Remark");
    }
}

#[test]
fn doubled_spaces_that_the_driver_took_get_a_remark() {
    let dir = Scratch::new();
    Case::named("options-double-space")
        .record(&dir, "t")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("show t")
        .run()
        .stdout_has("-DMIXING_RULE=2␣␣-DTIME_STEP")
        .stdout_lacks("Likely cause");
}

#[test]
fn doubled_spaces_that_the_driver_refused_are_the_cause_and_the_difference() {
    let dir = Scratch::new();
    let driver = faulty_driver(Driver::Pocl3, Fault::RefusesDoubledSpaces);
    dir.record("good", program("job"))
        .arg("-DA=1 -DPME -DB=2")
        .on(&driver)
        .run()
        .exits(0);
    dir.record("bad", program("job"))
        .arg("-DA=1  -DB=2")
        .on(&driver)
        .run()
        .exits(1);
    let shown = dir
        .clrr("show bad")
        .run()
        .stdout_has("CL_INVALID_BUILD_OPTIONS");
    shown.stdout_has("The options have two spaces in a row");
    dir.clrr("diff good bad")
        .run()
        .stdout_has("- -DA=1 -DPME -DB=2")
        .stdout_has("+ -DA=1␣␣-DB=2");
}

#[test]
fn a_computed_include_is_traced_to_its_quoted_folder() {
    let dir = Scratch::new();
    dir.write("kernels/pme.clh", "kernel void spread(void) {}\n");
    dir.write("kernel.cl", "#define SOURCE \"pme.clh\"\n#include SOURCE\n");
    dir.write(
        "options",
        format!("-I\"{}\"", dir.path("kernels").display()),
    );
    clbuild(dir.root())
        .recorded("t")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    dir.clrr("show t")
        .run()
        .stdout_has("does not read the quotes around an -I folder")
        .stdout_has("computed");
}

#[test]
fn strings_without_newlines_and_a_missing_extension_are_both_named() {
    let dir = Scratch::new();
    dir.record("t", program("no_newlines"))
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    let shown = dir
        .clrr("show t")
        .run()
        .stdout_has("error: use of undeclared identifier");
    shown
        .stdout_has("has no newline after it")
        .stdout_has("needs cl_khr_fp16, which this device lacks");
}

#[test]
fn the_query_and_the_device_are_named_among_five_platforms() {
    let dir = Scratch::new();
    dir.record("t", program("clquery"))
        .on_five_platforms()
        .run()
        .exits(1);
    dir.clrr("show t")
        .run()
        .stdout_has("clGetDeviceInfo(CL_DEVICE_HALF_FP_CONFIG) returned CL_INVALID_VALUE")
        .stdout_has("on cpu-")
        .stdout_has("This device does not support the query")
        .stdout_has("clrr mimic t");
}
