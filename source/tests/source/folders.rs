use std::collections::HashSet;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use clrr_source::{Build, Header, PathStyle, scan_includes};

use crate::{on_unix, scanned};

/// How many headers a compiler would find after `lay_out`, and the options that it would get.
fn laid_out(build: &Build, root: &Path) -> (usize, String) {
    let laid = build.lay_out(root).unwrap();
    let found = scan_includes(&laid.strings, &laid.options, &[], &laid.working_directory);
    assert_eq!(found.missing, [""; 0]);
    let distinct: HashSet<_> = found
        .headers
        .iter()
        .map(|h| found.style.key(&h.path))
        .collect();
    (
        distinct.len(),
        laid.restore_paths(&laid.options).to_string(),
    )
}

fn written(build: &Build) -> (usize, String) {
    let folder = tempfile::tempdir().unwrap();
    build.write_folder(folder.path()).unwrap();
    assert!(
        build.write_folder(folder.path()).is_err(),
        "must not overwrite"
    );
    let read = build.with_edits_from(folder.path()).unwrap();
    assert_eq!(read.includes.missing, [""; 0]);
    (read.includes.headers.len(), read.options.to_string())
}

#[test]
fn only_prefixes_change() {
    let options =
        "-I\"/opt/my app/cl\"  -I\t../inc -DHOME=/opt -DDIR=/opt/k -DS(x)=#x -DX(x)=S(x) ";
    let source = "#include \"a.h\"\n#include <b.h>\n#include X(DIR/c.h)\n#include \"/opt/d.h\"";
    let files = [
        ("/opt/my app/cl/a.h", ""),
        ("/run/inc/b.h", ""),
        ("/opt/k/c.h", ""),
        ("/opt/d.h", ""),
    ];
    let build = on_unix(source, options, &files);
    let root = tempfile::tempdir().unwrap();
    assert_eq!(laid_out(&build, root.path()), (4, options.into()));
    assert_eq!(
        laid_out(&build, &root.path().join("a space")),
        (4, options.into())
    );
    let (count, relative) = written(&build);
    assert_eq!(count, 4);
    assert!(
        relative.starts_with("-I\"headers/opt/my app/cl\"  -I\theaders/run/inc"),
        "{relative}"
    );
}

#[test]
fn a_windows_build_works_anywhere() {
    let source = "#define H \"Sub\\a.h\"\n#include H\n#include \"sub\\B.h\"\n#include <c.h>";
    let files = [
        (r"C:\My App\sub\A.h", ""),
        (r"c:\my app\sub\b.h", ""),
        (r"\\host\share\c.h", ""),
    ];
    let options = r#"-I"C:\My App\" -I \\host\share"#;
    let build = scanned(PathStyle::Windows, r"D:\run", source, options, &files);
    let root = tempfile::tempdir().unwrap();
    assert_eq!(
        laid_out(&build, root.path()),
        (3, r#"-I"C:/My App/" -I //host/share"#.into())
    );
    assert_eq!(written(&build).0, 3);
}

#[test]
fn headers_in_the_working_directory_stay_in_place() {
    let build = on_unix(
        "#include \"a.h\"",
        "-I\"include\"",
        &[("/run/here/include/a.h", "")],
    );
    assert_eq!(written(&build), (1, "-I\"include\"".into()));
    let build = on_unix("#include \"../a.h\"", "-w", &[("/run/a.h", "")]);
    assert_eq!(written(&build), (1, "-w -I headers/here".into()));
}

#[test]
fn no_header_escapes_or_outlives_its_build() {
    let outer = tempfile::tempdir().unwrap();
    let root = outer.path().join("root");
    let mut build = Build::of("", "");
    build.includes.headers.push(Header {
        path: "/../../a.h".into(),
        text: "a".into(),
    });
    build.lay_out(&root).unwrap();
    assert_eq!(fs::read(root.join("files/a.h")).unwrap().as_bstr(), "a");
    Build::of("", "").lay_out(&root).unwrap();
    assert_eq!(fs::read_dir(root.join("files")).unwrap().count(), 0);
    assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 1);
}
