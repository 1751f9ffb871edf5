//! `clrr bisect` on real applications, and each of its modes.

use crate::support::*;

fn record_source(
    dir: &Scratch,
    trace: &str,
    source: impl AsRef<[u8]>,
    options: &str,
    driver: impl Icd,
) {
    dir.write("app/kernel.cl", source);
    dir.write("app/options", options);
    clbuild(&dir.path("app"))
        .recorded(dir.path(trace))
        .on(driver)
        .run();
    dir.remove("app");
}

#[test]
fn a_failing_build_of_il_has_its_options_searched() {
    let dir = Scratch::new();
    dir.record("il", program("extensions"))
        .arg("core-il")
        .arg("-w -cl-no-such-option -cl-mad-enable")
        .on(Driver::Pocl7)
        .run();
    let bisect = |words: &str, driver| dir.clrr(words).on(driver).run();
    let report = bisect("bisect il -o out --json", Driver::Pocl7)
        .exits(0)
        .json();
    assert_eq!(report["needed_options"][0], "-cl-no-such-option");
    assert_eq!(report["minimal"]["confirmed"], true);
    assert_eq!(dir.read("out/minimal/options"), "-cl-no-such-option");
    assert_eq!(dir.read("out/fixed/options"), "-w -cl-mad-enable");
    let module = std::fs::read(dir.path("out/minimal/program.spv")).unwrap();
    assert_eq!(module[..4], 0x0723_0203u32.to_le_bytes());
    assert_eq!(report["minimal"]["bytes"], module.len());
    assert!(!dir.path("out/minimal/kernel.cl").exists());

    let without_il = bisect("bisect il -o other --json", Driver::Pocl3).exits(125);
    without_il.stdout_has("this device takes no IL");
}

#[test]
fn mdrun_on_pocl3_is_fixed_by_removing_quotes() {
    let dir = Scratch::new();
    mdrun(&dir).recorded("md.cltrace").on(Driver::Pocl3).run();
    dir.remove(GROMACS_KERNELS);
    let run = dir
        .clrr("bisect md.cltrace -o out")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    run.stdout_has("The cause is the quotes around the -I folders");
    clbuild(&dir.path("out/fixed"))
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    // The reproducer shows the driver's fault, not just a header that is absent.
    clbuild(&dir.path("out/minimal"))
        .on(Driver::Pocl3)
        .run()
        .stdout_has("file not found");
    clbuild(&dir.path("out/minimal"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
}

#[test]
fn mdrun_on_pocl7_shrinks_to_a_few_lines() {
    let dir = Scratch::new();
    mdrun(&dir).recorded("md.cltrace").on(&pocl7_on_amd()).run();
    dir.remove(GROMACS_KERNELS);
    let report = dir
        .clrr("bisect md.cltrace -o out --json")
        .on(Driver::Pocl7)
        .run()
        .exits(0)
        .json();
    assert!(report["builds"].as_u64().unwrap() <= 450);
    assert!(report["minimal"]["bytes"].as_u64().unwrap() <= 150);
    assert_eq!(report["minimal"]["files"], 1);
    assert!(
        dir.read("out/report.md")
            .contains("The cause is `-D_AMD_SOURCE_`")
    );
    let minimal = clbuild(&dir.path("out/minimal")).on(Driver::Pocl7).run();
    minimal
        .stdout_has("pointer to integer conversion")
        .stderr_has("1 error generated");
    clbuild(&dir.path("out/fixed"))
        .on(Driver::Pocl7)
        .run()
        .exits(0);
}

#[test]
fn doubled_spaces_are_named_with_or_without_a_good_trace() {
    let (dir, source) = (Scratch::new(), "kernel void k(global int *p) { *p = N; }");
    let driver = faulty_driver(Driver::Oclgrind, Fault::RefusesDoubledSpaces);
    record_source(&dir, "good.cltrace", source, "-DN=1 -DA -w -DOLD", &driver);
    record_source(&dir, "bad.cltrace", source, "-DN=2 -DB  -w -DNEW", &driver);

    let run = dir
        .clrr("bisect bad.cltrace -o out")
        .icd(&driver)
        .run()
        .exits(0);
    run.stdout_has("two spaces in a row").stdout_has("␣␣");
    assert_eq!(dir.read("out/fixed/options"), "-DN=2 -DB -w -DNEW");

    let against = dir.clrr("bisect bad.cltrace --good good.cltrace -o against --json");
    let report = against.icd(&driver).run().exits(0).json();
    assert_eq!(
        report["differences"],
        serde_json::json!([{"place": "options", "good": "", "bad": " "}])
    );
}

#[test]
fn a_computed_include_through_a_quoted_folder_with_a_space_is_fixed() {
    let dir = Scratch::new();
    let header = dir.write("Program Files/kernels/flavour.h", "kernel void k() {}\n");
    let options = format!("-DWIDTH=4 -I\"{}\"", header.parent().unwrap().display());
    record_source(
        &dir,
        "t.cltrace",
        "#define FLAVOUR \"flavour.h\"\n#include FLAVOUR\n",
        &options,
        Driver::Pocl3,
    );
    dir.remove("Program Files");
    let run = dir
        .clrr("bisect t.cltrace -o out")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    run.stdout_has("the space in the name of an -I folder");
    clbuild(&dir.path("out/fixed"))
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    clbuild(&dir.path("out/minimal"))
        .on(Driver::Pocl3)
        .run()
        .exits(1);
}

#[test]
fn missing_newlines_and_a_lacking_extension_are_both_named() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("no_newlines"))
        .on(Driver::Pocl3)
        .run();
    let run = dir
        .clrr("bisect t.cltrace -o out")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    run.stdout_has("source strings with no newlines")
        .stdout_has("the type half, which this device lacks");
    clbuild(&dir.path("out/fixed"))
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn an_embedded_header_and_a_link_are_reduced() {
    for (option, function) in [
        ("-DBREAK_HEADER", "clCompileProgram"),
        ("-DOMIT_BODY", "clLinkProgram"),
    ] {
        let dir = Scratch::new();
        dir.record("t.cltrace", program("compile_link"))
            .arg(option)
            .on(Driver::Pocl3)
            .run();
        let report = dir
            .clrr("bisect t.cltrace -o out --json")
            .on(Driver::Pocl3)
            .run()
            .exits(0)
            .json();
        assert_eq!(report["function"], function);
        assert_eq!(report["fix"]["steps"][0]["cause"], option);
        assert!(
            report["minimal"]["bytes"].as_u64().unwrap() < 100,
            "{report}"
        );
        clbuild(&dir.path("out/minimal"))
            .on(Driver::Pocl3)
            .run()
            .exits(1);
    }
}

#[test]
fn the_first_failing_driver_is_found_and_a_good_one_keeps_building() {
    let dir = Scratch::new();
    Case::named("builtin-needs-newer-std")
        .record(&dir, "t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    let bisect = dir
        .clrr("bisect t.cltrace -o out --json")
        .icd(Driver::Pocl3)
        .icd(Driver::Oclgrind)
        .icd(Driver::Intel);
    let report = bisect
        .arg("--good-icd")
        .arg(Driver::Pocl3.icd())
        .run()
        .exits(0)
        .json();
    assert_eq!(report["device"]["platform"], "Oclgrind");
    assert_eq!(report["passed_on"].as_array().unwrap().len(), 1);
    clbuild(&dir.path("out/minimal"))
        .on(Driver::Oclgrind)
        .run()
        .stdout_has("ctz")
        .exits(1);
    clbuild(&dir.path("out/minimal"))
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn files_as_people_save_them_reduce_as_clean_ones_do() {
    let clean_header =
        "#if defined(WIDE)\n#define REAL float4\n#endif\nREAL scale(REAL v) { return v.q; }\n";
    let messy_header = b"\xEF\xBB\xBF# /* caf\xE9 */ if defined(WI\\\r\nDE)\r\n#define REAL /* a\r\n b */ \\\r\n float4\r\n#endif\r\nREAL scale(REAL v) { return v.q; } // \xE9";
    let reduce = |folder: &str, header: &[u8], source: &[u8]| {
        let dir = Scratch::new();
        dir.write(format!("app/{folder}/scale.h"), header);
        record_source(
            &dir,
            "t.cltrace",
            source,
            &format!("-DWIDE -I \"{folder}\""),
            Driver::Oclgrind,
        );
        dir.clrr("bisect t.cltrace -o out")
            .on(Driver::Oclgrind)
            .run()
            .exits(0);
        dir.read("out/minimal/kernel.cl")
    };
    let clean = reduce(
        "inc",
        clean_header.as_bytes(),
        b"#include \"scale.h\"\nkernel void k() {}\n",
    );
    let messy = reduce(
        "mes en-têtes",
        messy_header,
        b"\xEF\xBB\xBF#include /* \xE9 */ \\\r\n\"scale.h\"\rkernel void k() {}",
    );
    assert_eq!(messy, clean);
    assert!(clean.len() < 40 && clean.contains(".q"), "{clean}");
}

#[test]
fn what_passes_or_comes_and_goes_is_not_reduced() {
    let dir = Scratch::new();
    Case::named("include-path-quoted")
        .record(&dir, "t.cltrace")
        .on(Driver::Pocl3)
        .run();
    dir.clrr("bisect t.cltrace -o out")
        .on(Driver::Oclgrind)
        .run()
        .exits(1)
        .stdout_has("does not reproduce");
    let flaky = faulty_driver(Driver::Oclgrind, Fault::FailsEveryOtherBuild);
    dir.clrr("bisect t.cltrace -o out")
        .icd(&flaky)
        .run()
        .exits(1)
        .stdout_has("comes and goes");
    dir.clrr("bisect t.cltrace -o out")
        .run()
        .exits(125)
        .stdout_has("install");
    dir.clrr("bisect t.cltrace -o out --call 0")
        .run()
        .exits(2)
        .stderr_has("not a build");
    assert!(!dir.path("out").exists());
}

#[test]
fn earlier_results_are_not_overwritten_unasked() {
    let dir = Scratch::new();
    record_source(
        &dir,
        "t.cltrace",
        "kernel void k() { oops; }",
        "",
        Driver::Oclgrind,
    );
    dir.write("out/report.md", "mine");
    dir.clrr("bisect t.cltrace -o out")
        .on(Driver::Oclgrind)
        .run()
        .exits(2)
        .stderr_has("--force");
    assert_eq!(dir.read("out/report.md"), "mine");
    let forced = dir
        .clrr("bisect t.cltrace -o out --force")
        .on(Driver::Oclgrind)
        .run();
    forced.exits(0).stdout_has("No fix was found");
}

#[test]
fn a_reproducer_shows_the_real_fault_and_no_other() {
    let reduce = |source: &str, options: &str| {
        let dir = Scratch::new();
        record_source(&dir, "t.cltrace", source, options, Driver::Oclgrind);
        dir.clrr("bisect t.cltrace -o out")
            .on(Driver::Oclgrind)
            .run()
            .exits(0);
        clbuild(&dir.path("out/minimal"))
            .on(Driver::Oclgrind)
            .run()
            .exits(1)
            .stdout_lacks("expected '}'");
        (
            dir.read("out/minimal/kernel.cl"),
            dir.read("out/minimal/options"),
        )
    };
    let (source, options) = reduce(
        "kernel void k() { float rate = RATE; }",
        "-DN=1 -DRATE=0,25f",
    );
    assert!(
        source.contains("= RATE") && options == "-DRATE=0,25f",
        "{source} {options}"
    );
    let (source, _) = reduce(
        "kernel void k(global int *p) { if (*p) { *p = 1; local int t; *p = t; }",
        "",
    );
    assert!(source.contains("local"), "{source}");
    let (source, _) = reduce("/* closed */ kernel void k() {} /* open\n\n to the end", "");
    assert!(source.len() < 20, "{source}");
}
