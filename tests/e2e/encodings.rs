//! Sources and headers as people save them record, replay and bisect as clean ones do.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::*;

const SOURCE: &str = "// A rod that cools.
#define TABLE \"table.h\"
#include \"rod.h\"
#include TABLE
#if defined(SIDES) && SIDES > 1
kernel void cool(global float *t) {
    t[0] = loss(t[0]) * SCALE;
}
#endif
";
const ROD: &str = "// The loss at one point.
#pragma once
#include \"units.h\"
float loss(float t) {
#ifdef FAST
    return t * missing_rate;
#else
    return t * RATE;
#endif
}
";
const FILES: [(&str, &str); 4] = [
    ("kernel.cl", SOURCE),
    ("rod.h", ROD),
    ("table.h", "// Scales.\n#define SCALE 2\n"),
    ("units.h", "// Units.\n#define RATE 0.5f\n"),
];

/// `save` gives each file's bytes, and `folder` is where the application runs.
fn behaves_as_clean(folder: &[u8], save: impl Fn(&str) -> Vec<u8>) {
    let dir = Scratch::new();
    let folder = Path::new(OsStr::from_bytes(folder));
    for (name, text) in FILES {
        let inside = if name == "kernel.cl" { "" } else { "include" };
        dir.write(folder.join(inside).join(name), save(text));
    }
    dir.write(folder.join("options"), "-Iinclude -DSIDES=2 -DFAST");
    let record = clbuild(&dir.path(folder)).recorded(dir.path("t.cltrace"));
    (record.on(Driver::Oclgrind).run().exits(1)).stdout_has("missing_rate");
    dir.remove(folder);

    let rod = save(ROD);
    let mut lines = rod.split(|&byte| byte == b'\n');
    let line = lines.position(|line| String::from_utf8_lossy(line).contains("missing_rate"));
    let place = format!("rod.h:{}:", line.unwrap() + 1);
    dir.clrr("show t.cltrace").run().stdout_has(&place);
    let replay = |driver| dir.clrr("replay t.cltrace").on(driver).run().exits(1);
    replay(Driver::Oclgrind).stdout_has("reproduced");
    replay(Driver::Pocl3).stdout_has("missing_rate");

    let bisect = dir.clrr("bisect t.cltrace -o out").on(Driver::Oclgrind);
    bisect.run().exits(0).stdout_has("-DFAST");
    let build = |name| clbuild(&dir.path(name)).on(Driver::Oclgrind).run();
    build("out/minimal").exits(1).stdout_has("missing_rate");
    build("out/fixed").exits(0);
    let minimal = dir.read("out/minimal/kernel.cl");
    assert!(minimal.len() <= 60, "{minimal}");
    assert_eq!(fs::read_dir(dir.path("out/minimal")).unwrap().count(), 2);
}

#[test]
fn clean() {
    behaves_as_clean(b"app", |text| text.into());
}

#[test]
fn crlf() {
    behaves_as_clean(b"app", |text| text.replace('\n', "\r\n").into());
}

#[test]
fn a_bom_before_a_directive() {
    behaves_as_clean(b"app", |text| {
        format!("\u{FEFF}{}", text.split_once('\n').unwrap().1).into()
    });
}

#[test]
fn latin_1() {
    behaves_as_clean(b"app", |text| {
        let text = text.replace("// ", "// 20 °C, für Ångström: ");
        let text = text.replace("missing_rate;", "missing_rate; /* µs */");
        text.chars().map(|it| it.try_into().unwrap()).collect()
    });
}

#[test]
fn continued_lines() {
    for newline in ["\n", "\r\n"] {
        behaves_as_clean(b"app", |text| {
            let text = text.replace("#include ", "#inc\\\nlude \\\n");
            let text = text.replace(".h\"", "\\\n.h\"").replace("&& ", "&& \\\n");
            text.replace('\n', newline).into()
        });
    }
}

#[test]
fn comments_inside_directives() {
    behaves_as_clean(b"app", |text| {
        let text = text.replace("#include ", "/* a */ # /* b */ include /* c\n d */ ");
        let text = text.replace("#ifdef ", "#ifdef /* \"e\" */ ");
        text.replace(".h\"", ".h\" // it's <f>").into()
    });
}

#[test]
fn spaced_and_non_ascii_paths() {
    behaves_as_clean("Jürgen's Projekte/模拟 2".as_bytes(), |text| text.into());
    behaves_as_clean(b"caf\xE9 latin", |text| text.into());
}

/// Records a source that the driver builds at once, since it does not take the costly branch.
fn costs_only_a_note(files: &[(&str, &str)], note: &str) {
    let dir = Scratch::new();
    for (name, text) in files {
        dir.write(name, text);
    }
    let run = || dir.command(program("clrun")).arg("kernel.cl");
    let alone = run().on(Driver::Oclgrind).run().exits(0);
    let capped = run()
        .recorded("t.cltrace")
        .under(["prlimit", "--data=1000000000", "--cpu=30"]);
    let recorded = capped.on(Driver::Oclgrind).run().exits(0);
    assert_eq!(recorded.stdout, alone.stdout);
    dir.clrr("show t.cltrace").run().stdout_has(note);
    dir.clrr("replay t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
}

const ADD: &str = "kernel void add(global int *x) { x[0] += 2; }\n";

#[test]
fn an_include_cycle_costs_only_a_note() {
    let source = format!("#ifdef NEVER\n#include \"a.h\"\n#endif\n{ADD}");
    let files = [
        ("kernel.cl", source.as_str()),
        ("a.h", "#include \"./b.h\"\n#include \"./a.h\"\n"),
        ("b.h", "#include \"./a.h\"\n#include \"./b.h\"\n"),
    ];
    costs_only_a_note(&files, "cycle");
}

#[test]
fn an_exponential_macro_costs_only_a_note() {
    let doubling = |n: u32| format!("#define M{} M{n} M{n}\n", n + 1);
    let macros: String = (0..64).map(doubling).collect();
    let source = format!("#define M0 x\n{macros}#ifdef NEVER\n#include M64\n#endif\n{ADD}");
    costs_only_a_note(&[("kernel.cl", &source)], "M64");
}
