//! Which branches the scan takes, and which files it leaves alone.

use clrr_source::{Build, Header};

use crate::on_unix;

/// Whether `h.h` is stored, where `@` in the source and in `other.h` includes it.
#[track_caller]
fn is_read(source: &str, options: &str, other: &str) -> bool {
    let [source, other] =
        [source, other].map(|text| text.replace('@', "#include \"h.h\"").replace(';', "\n"));
    let other = ("/run/here/other.h", other.as_str());
    let build = on_unix(&source, options, &[other, ("/run/here/h.h", "text")]);
    assert_eq!(build.reachable(), build.includes);
    let is_stored = build.includes.headers.iter().any(|it| it.text == "text");
    let without = on_unix(&source, options, &[other]).includes;
    assert_eq!(without.missing.contains(&"h.h".into()), is_stored);
    is_stored
}

#[test]
fn a_condition_that_holds_for_no_compiler_brings_in_nothing() {
    for condition in [
        "0",
        "false",
        "(1 - 1) * 7 /* off */",
        "!defined __OPENCL_VERSION__",
        "!defined(__OPENCL_C_VERSION__) && !defined(ANY)",
        "!(defined(ANY) || defined(__OPENCL_VERSION__))",
        "!__OPENCL_VERSION__",
        "__OPENCL_VERSION__ < 100 || __OPENCL_C_VERSION__ == 0",
        "defined(__CUDACC__) || defined(__HIPCC__) || __cplusplus >= 201103L",
        "ANY(1, (2)) && 0",
        "__has_feature(x) && 0",
        "ANY ? 0 : 0",
        "0 && 1 / 0",
    ] {
        assert!(
            !is_read(&format!("#if {condition};@;#endif"), "", ""),
            "{condition}"
        );
    }
}

#[test]
fn a_condition_that_is_in_doubt_may_go_either_way() {
    for condition in [
        "ANY",
        "defined GIVEN",
        "GIVEN == 1",
        "__OPENCL_VERSION__ >= 200",
        "__OPENCL_C_VERSION__ < CL_VERSION_1_2",
        "defined(cl_khr_fp64) && defined(__OPENCL_VERSION__)",
        "defined(__CUDACC__) || defined(__NV_CL_C_VERSION)",
        "defined _WIN32",
        "defined __CUDA_ARCH__",
        "__has_builtin(x)",
        "__has_include(<of_the_driver.h>)",
        "-1 > 0u",
        "1 +",
    ] {
        for branch in ["@", "#else;@"] {
            let source = format!("#if {condition};{branch};#endif");
            assert!(is_read(&source, "-DGIVEN=1", ""), "{source}");
        }
    }
}

#[test]
fn branches_and_macros_are_followed_in_order() {
    let dead = [
        "#ifdef __OPENCL_VERSION__;#else;@;#endif",
        "#if ANY;#elif 1;#elif OTHER;@;#else;@;#endif",
        "#if 0;#if 1;@;#else;@;#endif;@;#endif",
        "#ifdef ANY;#ifndef ANY;@;#endif;#endif",
        "#ifdef __OPENCL_VERSION__;#define IS_CL;#endif;#ifndef IS_CL;@;#endif",
        "#ifndef __OPENCL_VERSION__;#define IS_HOST;#endif;#ifdef IS_HOST;@;#endif",
        "#define OVER(n) (n > 2);#define N 2;#if OVER(N);@;#endif",
        "#if ANY;#define N 1;#else;#define N 2;#endif;#ifndef N;@;#endif",
        "#undef ANY;#if ANY;@;#endif",
        "#if 0;#define H \"h.h\";#endif;#include H",
        "#define H \"h.h\";#undef H;#define H \"other.h\";#include H",
        "#if 0;@",
    ];
    let live = [
        "#if 0;#else;@;#endif",
        "#if 0;#elif ANY;@;#endif",
        "#if 0;#elifdef ANY;@;#endif",
        "#if 0;#endif;#endif;@",
        "#ifndef LATER;@;#endif;#define LATER",
        "#if ANY;#define N;#endif;#ifndef N;@;#endif",
        "#define N 0;#if ANY;#undef N;#define N 1;#endif;#if N;@;#endif",
        "#ifndef N;#define N 0;#endif;#if N;@;#endif",
        "#undef __OPENCL_VERSION__;#ifndef __OPENCL_VERSION__;@;#endif",
        "#ifdef __CUDACC__;#define M_PI_F 3.14f;#endif;#ifdef M_PI_F;@;#endif",
        "#if ANY;#define X A || B;#endif;#if 0 && X;@;#endif",
        "#define N;#pragma push_macro(\"N\");#undef N;#pragma pop_macro(\"N\");#ifdef N;@;#endif",
    ];
    for source in dead {
        assert!(!is_read(source, "", ""), "{source}");
    }
    for source in live {
        assert!(is_read(source, "", ""), "{source}");
    }
}

#[test]
fn options_can_revive_a_branch() {
    for (source, options) in [
        ("#ifdef __CUDACC__;@;#endif", "-D __CUDACC__"),
        (
            "#ifndef __OPENCL_VERSION__;@;#endif",
            "-U__OPENCL_VERSION__",
        ),
        ("#ifdef __cplusplus;@;#endif", "-cl-std=CLC++"),
        (
            "#if 0;#define DEBUG;#endif;#ifdef DEBUG;@;#endif",
            "-DDEBUG",
        ),
    ] {
        assert!(!is_read(source, "-I c++", ""), "{source}");
        assert!(is_read(source, options, ""), "{source}");
    }
}

#[test]
fn headers_pass_on_what_they_define_each_time_they_are_read() {
    let twice = "#include \"other.h\";#include \"other.h\";#ifndef IS_CL;@;#endif";
    let sets = "#ifdef __OPENCL_VERSION__;#define IS_CL;#endif";
    for guarded in [
        format!("#ifndef __OTHER_H__;#define __OTHER_H__;{sets};#endif"),
        format!("#pragma once;#include \"other.h\";{sets}"),
    ] {
        assert!(!is_read(twice, "", &guarded), "{guarded}");
    }
    let emulates = "#ifndef cl_khr_fp64;#define cl_khr_fp64;#define IS_CL;#endif";
    assert!(is_read(twice, "", emulates));

    let first = "#define PASS 1;#include \"other.h\";#undef PASS;#define PASS 2";
    let (both, on_second) = (
        format!("{first};#include \"other.h\""),
        "#if PASS == 2;@;#endif",
    );
    assert!(!is_read(first, "", on_second));
    assert!(is_read(&both, "", on_second));
    assert!(!is_read(&both, "", &format!("#pragma once;{on_second}")));
}

#[test]
fn a_source_too_tangled_to_follow_loses_no_header_and_keeps_plain_branches_dead() {
    let tangle = "#if A;#include \"other.h\";#endif;#if B;#include \"other.h\";#endif";
    let after = |rest: &str| is_read(&format!("#include \"other.h\";{rest}"), "", tangle);
    assert!(after("#define H \"h.h\";#if ANY;#include H;#endif"));
    assert!(!after("#if 0;@;#elif !defined __OPENCL_VERSION__;@;#endif"));
}

fn texts(build: &Build) -> Vec<String> {
    let headers = build.reachable().headers;
    headers.iter().map(|it| it.text.to_string()).collect()
}

#[test]
fn a_header_that_is_only_asked_about_is_stored_empty() {
    let files = [("/i/a.h", "A"), ("/j/a.h", "hidden"), ("/i/b.h", "B")];
    let asks = "#if !__has_include(<a.h>)\n#include <b.h>\n#endif\n";
    let build = on_unix(asks, "-I/i -I/j", &files);
    assert_eq!(build.includes.headers[0].path, "/i/a.h");
    assert_eq!(texts(&build), [""]);
    let includes = format!("{asks}#include <a.h>");
    assert_eq!(texts(&on_unix(&includes, "-I/i -I/j", &files)), ["A"]);
}

#[test]
fn a_header_that_another_hides_is_left_out() {
    let next = "#include_next <a.h>";
    let files = [("/i/a.h", next), ("/j/a.h", "J"), ("/k/a.h", "K")];
    let build = |options| on_unix("#include <a.h>", options, &files);
    assert_eq!(texts(&build("-I/i -I/j -I/k")), [next, "J"]);
    assert_eq!(texts(&build("-idirafter /i -isystem /j -I/k")), ["K"]);
    assert_eq!(texts(&build("-iquote /j -I/k")), ["K"]);

    let mut compile = build("-I/j");
    for (path, text) in [("a.h", ""), ("unused.h", "#include \"/j/a.h\"")] {
        let (path, text) = (path.into(), text.into());
        compile.embedded.push(Header { path, text });
    }
    assert_eq!(texts(&compile), [""; 0]);
}

#[test]
fn a_dead_branch_still_counts_as_reaching_outside() {
    let build = on_unix("#if 0\n#include \"../../../x\"\n#endif", "", &[]);
    assert!(!build.reaches_outside().is_empty());
}

#[test]
fn rare_spellings_that_compilers_take_are_followed() {
    let popped = r#"#define X;#pragma push_macro("X");#undef X;_Pragma("pop_macro(\"X\")");#ifdef X;@;#endif"#;
    assert!(is_read(popped, "", ""));
    assert!(is_read("??=include \"h.h\"", "", ""));
}
