use std::fs;

use clrr_source::{Build, find_look_alikes, scan_includes};

use crate::on_unix;

fn paths(build: &Build) -> Vec<String> {
    let mut paths: Vec<_> = build
        .includes
        .headers
        .iter()
        .map(|h| h.path.to_string())
        .collect();
    paths.sort();
    paths
}

#[test]
fn takes_every_possible_branch_and_nothing_else() {
    let source = "#if A\n#include \"a.h\"\n#elif __has_include(<b.h>)\n#include <gone.h>\n#endif";
    let files = [
        ("/i/a.h", "#include \"../c.h\""),
        ("/i/b.h", ""),
        ("/c.h", ""),
        ("/i/private.h", ""),
        ("/shadowed/a.h", ""),
        ("/run/here/first.h", ""),
    ];
    let build = on_unix(source, "-I/i -I /shadowed -include first.h", &files);
    assert_eq!(
        paths(&build),
        ["/i/../c.h", "/i/a.h", "/i/b.h", "/run/here/first.h"]
    );
    assert_eq!(build.includes.missing, ["gone.h"]);
}

#[test]
fn follows_each_definition_of_a_computed_include() {
    let source = "#include M2S(DIR/pick.h)\n#include WHICH";
    let pick = "#if A\n#define WHICH \"a.h\"\n#else\n#define WHICH <b.h>\n#endif";
    let files = [
        ("/k/pick.h", pick),
        ("/run/here/a.h", ""),
        ("/run/here/b.h", ""),
    ];
    let build = on_unix(source, "-D DIR=/k -D XM2S(x)=#x -D M2S(x)=XM2S(x)", &files);
    assert_eq!(
        paths(&build),
        ["/k/pick.h", "/run/here/a.h", "/run/here/b.h"]
    );
    assert!(build.includes.missing.is_empty() && build.includes.limits.is_empty());
}

#[test]
fn tries_an_unquoted_folder_with_its_space() {
    let build = on_unix(
        "#include \"a.h\"",
        "-I my dir -w",
        &[("/run/here/my dir/a.h", "")],
    );
    assert_eq!(paths(&build), ["/run/here/my dir/a.h"]);
}

#[test]
fn runaway_input_ends_with_a_note() {
    let cycle = on_unix(
        "#include \"a.h\"",
        "",
        &[("/run/here/a.h", "#include \"../here/./a.h\"")],
    );
    assert_eq!(cycle.includes.headers.len(), 1);
    assert!(cycle.includes.limits[0].contains("cycle"));

    let guarded = [("/run/here/a.h", "#pragma once\n#include \"a.h\"")];
    assert!(
        on_unix("#include \"a.h\"", "", &guarded)
            .includes
            .limits
            .is_empty()
    );

    let doubling: String = (0..60)
        .map(|n| format!("#define M{n} M{0} M{0}\n", n + 1))
        .collect();
    let exponential = on_unix(&format!("{doubling}#include M0"), "", &[]);
    assert!(exponential.includes.limits[0].contains("expands too far"));
}

#[test]
fn a_huge_header_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("a.h"))
        .unwrap()
        .set_len(1 << 27)
        .unwrap();
    let includes = scan_includes(&["#include \"a.h\"".into()], b"", &[], folder.path());
    assert!(includes.headers.is_empty() && includes.limits[0].contains("larger"));
}

#[cfg(unix)]
#[test]
fn a_fifo_is_not_opened() {
    let folder = tempfile::tempdir().unwrap();
    let made = std::process::Command::new("mkfifo")
        .arg(folder.path().join("a.h"))
        .status();
    assert!(made.unwrap().success());
    let includes = scan_includes(&["#include \"a.h\"".into()], b"", &[], folder.path());
    assert_eq!(includes.missing, ["a.h"]);
}

#[test]
fn names_a_look_alike_only_of_a_header_that_the_compiler_missed() {
    let folder = tempfile::tempdir().unwrap();
    let kernels = folder.path().join("share").join("kernels");
    fs::create_dir_all(&kernels).unwrap();
    for (name, text) in [("a.h", "#include \"b.h\""), ("b.h", ""), ("other.h", "")] {
        fs::write(kernels.join(name), text).unwrap();
    }
    let source = "#if ANY\n#include \"other.h\"\n#endif\n#include \"a.h\"";
    let includes = scan_includes(&[source.into()], b"-I kernels", &[], folder.path());
    let found = find_look_alikes(&includes, b"-I kernels", b"'a.h' file not found", &[]);
    assert_eq!(found, [kernels.join("a.h").to_str().unwrap()]);
}

#[test]
fn tells_what_reaches_outside() {
    let files = [("/i/a.h", "#include \"../b.h\""), ("/b.h", "")];
    let reasons = |source, options| on_unix(source, options, &files).reaches_outside();
    assert_eq!(
        reasons(
            "#include <a.h>\n#include \"/gone.h\"",
            "-I/i -DX=1 -cl-mad-enable"
        ),
        [""; 0]
    );
    for (source, options) in [
        ("#include \"../../../x\"", ""),
        ("#include __FILE__", ""),
        ("#define S(x) #x\n#define R(x) S(/x)\n#include R(gone)", ""),
        ("", "-Xclang -load"),
        ("", "-o out"),
    ] {
        assert!(!reasons(source, options).is_empty(), "{source} {options}");
    }
}
