use clrr_analysis::rules;
use clrr_source::{Built, Ending, Steps};

use crate::sample::*;

#[test]
fn reserved_word() {
    let rule = Tested("reserved-word");
    let message = "OpenCL C version 3.0 does not support the 'pipe' type qualifier";
    let facts = error(
        "void f(int pipe_, global int *^pipe) { *pipe = 1; }",
        "",
        message,
    );
    rule.explains(&facts, "has `*pipe`");
    assert_eq!(
        rule.sources(&facts),
        ["void f(int pipe_, global int *pipe__) { *pipe__ = 1; }"]
    );
    let message = "cannot combine with previous 'type-name' declaration specifier";
    rule.explains(
        &error("void f() { real ^half = 1; }", "", message),
        "`real half`",
    );
    let legal = "kernel void k(global half *h, local int *) { h[0] = 2 * ^; }";
    rule.is_silent(&error(legal, "", "expected expression"));
}

#[test]
fn redefined_built_in() {
    let rule = Tested("redefined-built-in");
    let message = "redeclaration of 'mix' must have the 'overloadable' attribute";
    let facts = error("int ^mix(int a) { return mix(a); }", "", message);
    rule.explains(&facts, "its own `mix`");
    assert_eq!(
        rule.sources(&facts),
        ["int mix_(int a) { return mix_(a); }"]
    );
    rule.is_silent(&error("int f() {} int ^f() {}", "", "redefinition of 'f'"));
}

#[test]
fn double_literal() {
    let rule = Tested("double-literal");
    let message = "call to 'pow' is ambiguous";
    for literal in ["0.45", "1e-3", "2.", "0x1p-2"] {
        let facts = error(&format!("a = ^pow(x, {literal});\nb = 0.5;"), "", message);
        rule.explains(&facts, &format!("Write {literal}f."));
        assert_eq!(
            rule.sources(&facts)[0],
            format!("a = pow(x, {literal}f);\nb = 0.5;")
        );
        assert_eq!(rule.options(&facts)[1], "-cl-single-precision-constant");
    }
    rule.gives_no_cause(&error("a = ^pow(0x1e3, 0.5f) * 0.5;", "", message));
    rule.is_silent(&error(
        "a = pow(^y, 0.5);",
        "",
        "use of undeclared identifier 'y'",
    ));
}

#[test]
fn wide_integer() {
    let rule = Tested("wide-integer");
    let log = "Cannot find symbol __umodti3 in kernel library";
    let facts = logged("ulong all = x % 7ULL;", "", log);
    rule.explains(&facts, "`7ULL` is a 128-bit");
    assert_eq!(rule.sources(&facts), ["ulong all = x % 7UL;"]);
    rule.is_silent(&logged("ulong all = x % 7UL;", "", log));
    rule.is_silent(&error("long a = 1LL + ^;", "", "expected expression"));
}

#[test]
fn missing_extension() {
    let rule = Tested("missing-extension");
    let (lacking, having) = (
        device("OpenCL 1.2", "cl_khr_icd"),
        device("OpenCL 1.2", "cl_khr_fp64"),
    );
    let message = "use of type 'double' requires cl_khr_fp64 support";
    let facts = error("^double a; double4 b, double1;", "", message);
    rule.explains(&on(&lacking, facts.clone()), "needs cl_khr_fp64");
    assert_eq!(rule.sources(&facts), ["float a; float4 b, double1;"]);
    rule.gives_no_cause(&on(&having, facts));

    let message = "use of undeclared identifier 'sub_group_any'";
    let call = on(&lacking, error("a = ^sub_group_any(b);", "", message));
    rule.explains(&call, "needs cl_khr_subgroups");
    rule.is_silent(&on(&lacking, error("a = ^sub_group_any;", "", message)));
}

#[test]
fn missing_pragma() {
    let rule = Tested("missing-pragma");
    let (lacking, having) = (
        device("OpenCL 1.2", "cl_khr_icd"),
        device("OpenCL 1.2", "cl_khr_fp16"),
    );
    let facts = error(
        "half ^a;",
        "",
        "declaring variable of type 'half' is not allowed",
    );
    rule.explains(
        &on(&having, facts.clone()),
        "cl_khr_fp16 without enabling it",
    );
    let enabled = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nhalf a;";
    assert_eq!(rule.sources(&facts), [enabled]);
    rule.gives_no_cause(&on(&lacking, facts));
    rule.is_silent(&error(
        "int a = ^halfway;",
        "",
        "use of undeclared identifier 'halfway'",
    ));
}

#[test]
fn unsupported_pragma() {
    let rule = Tested("unsupported-pragma");
    let message = "unknown OpenCL extension 'cl_amd_printf' - ignoring";
    let source = "#pragma OPENCL EXTENSION ^cl_amd_printf : enable\nint a;";
    assert_eq!(
        rule.sources(&error(source, "-Werror", message)),
        ["\nint a;"]
    );
    let later = "#pragma OPENCL EXTENSION cl_amd_printf : enable\nint a = ^;";
    rule.is_silent(&error(later, "", "expected expression"));
}

#[test]
fn language_version() {
    let rule = Tested("language-version");
    let (old, new) = (device("OpenCL 1.2", ""), device("OpenCL 3.0", ""));
    let too_new = refused("-w -cl-std=CL2.0", "");
    rule.explains_and_fixes(&on(&old, too_new.clone()), "`-cl-std=CL2.0` asks for", "-w");
    rule.is_silent(&on(&new, too_new));

    let message = "implicit declaration of function 'ctz' is invalid in OpenCL";
    let newer = error("a = ^ctz(b);", "-cl-std=CL1.2 -w", message);
    rule.explains_and_fixes(
        &on(&new, newer.clone()),
        "`ctz` came with",
        "-w -cl-std=CL3.0",
    );
    assert_eq!(
        rule.explains(&on(&old, newer), "Do without it")
            .fixed_options,
        None
    );
}

#[test]
fn dialect() {
    let options = Tested("dialect").options(&unrelated("-w -cl-std=CL2.0"));
    assert_eq!(options, ["-w -cl-std=CL1.2", "-w -cl-std=CL3.0"]);

    // A linker takes no such option.
    let mut job = unrelated("").job;
    job.steps = Steps::Link("".into());
    let fixes = rules::repairs(&job, &Built::of(Ending::Signal(11), ""), None);
    assert!(!fixes.is_empty() && fixes.iter().all(|fix| fix.program.steps == job.steps));
}

#[test]
fn generic_pointer() {
    let rule = Tested("generic-pointer");
    let passing = |from: &str, to: &str| {
        let source = format!("void f(int n, {to}p) {{}} void g({from}q) {{ f(1, ^q); }}");
        let message = format!(
            "passing '{from}' to parameter of type '{to}' changes address space of pointer"
        );
        error(&source, "", &message)
    };
    let facts = passing("__global int *", "const int *");
    rule.explains(&facts, "With no -cl-std option");
    let fixed = "void f(int n, __global const int *p) {} void g(__global int *q) { f(1, q); }";
    assert_eq!(rule.sources(&facts), [fixed]);
    rule.is_silent(&passing("__global int *", "__local int *"));
}

#[test]
fn undefined_function() {
    let rule = Tested("undefined-function");
    let missed = |source| logged(source, "", "Cannot find symbol heat in kernel library");
    rule.explains(
        &missed("\nint heat(int a);"),
        "first named at kernel.cl:2. Define it",
    );
    rule.explains(
        &missed("inline\nint heat(int a) { return a; }"),
        "`static inline`",
    );
    rule.explains(
        &missed("int heat(); inline int f() { return heat(); }"),
        "Define it",
    );
    rule.is_silent(&missed("int heater();"));
}

#[test]
fn pointer_conversion() {
    let rule = Tested("pointer-conversion");
    let message = "incompatible pointer to integer conversion initializing 'long' with an expression of type 'int *'";
    rule.explains(&error("long ^a = p;", "", message), "mixes a pointer");
    rule.is_silent(&error(
        "float *^a = p;",
        "",
        "incompatible pointer types initializing",
    ));
}

#[test]
fn inline_assembly() {
    let rule = Tested("inline-assembly");
    let named = error("^asm(\"brev\");", "", "invalid instruction mnemonic 'brev'");
    rule.explains(&named, "The first error is about it");

    let under =
        |head: &str, options| crashed(&format!("{head}\nasm(\"brev\");\n#endif\n"), options);
    rule.explains(
        &under("#if ARCH >= 50 && !defined(SAFE)", "-DARCH=70"),
        "kernel.cl:2",
    );
    rule.explains(&under("#ifdef SAFE\n#else", ""), "kernel.cl:3");
    rule.explains(&under("#ifndef _BITS_H_", ""), "kernel.cl:2");
    rule.is_silent(&under("#if ARCH >= 50", "-DARCH=30"));
    // Only the driver knows its own macros, and those that follow from them.
    rule.is_silent(&under("#ifndef __SPIR__", ""));
    rule.is_silent(&under("#ifdef __SPIR__\n#else", ""));
    rule.is_silent(&under(
        "#if __SPIR__\n#define SAFE\n#endif\n#ifndef SAFE",
        "",
    ));
}
