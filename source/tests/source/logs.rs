use clrr_source::log::{self, File};
use clrr_source::{Ending, FileId, Signature};

fn error_of(log: &str, stderr: &str) -> String {
    Signature::new(Ending::Status(-11), log.as_bytes(), stderr.as_bytes()).error
}

#[test]
fn every_driver_gives_the_same_place_and_signature() {
    for log in [
        "error: /c/tempfile_w9.cl:2:5 <Spelling=/i/r.h:164:24>: call to '_cl_pow' is ambiguous",
        "error: /c/tempfile_ab.cl:2:5: call to 'pow' is ambiguous\nDevice x failed to build",
        "Compilation started\n1:2:5: error: call to 'pow' is ambiguous\n    2 | error: x\n      | ^",
        "input.cl:1:1: warning: w\nerror: quoted\n^~~\ninput.cl:2:5: error: call to 'pow' is ambiguous",
        "<kernel>:2:5: error: call to 'pow' is ambiguous\r\n",
        "<program source>:2:5: error: call to 'pow' is ambiguous",
    ] {
        let errors = log::errors(log.as_bytes());
        let place = errors[0].place.as_ref().unwrap();
        assert_eq!(
            (errors.len(), &place.file, place.line, place.column),
            (1, &File::Main, 2, 5)
        );
        assert_eq!(error_of(log, ""), "call to 'pow' is ambiguous");
    }
}

#[test]
fn errors_without_a_place_have_signatures() {
    assert_eq!(
        error_of("ptxas fatal   : Unresolved extern function 'f'", ""),
        "Unresolved extern function 'f'"
    );
    assert_eq!(
        error_of("Error(s) while linking: \nCannot find symbol f", ""),
        "Cannot find symbol f"
    );
    assert_eq!(
        error_of(
            "",
            "1 warning generated.\nbad node 0x55d0c8a1b2c0 in /tmp/x/a.cpp:12"
        ),
        "bad node ADDRESS in a.cpp"
    );
    assert_eq!(
        error_of("1:1:1: fatal error: '/s/files/a.h' file not found", ""),
        "'a.h' file not found"
    );
}

#[test]
fn an_error_is_located_in_its_header() {
    let build = crate::on_unix(
        "#include <a.h>",
        "-I inc",
        &[("/run/here/inc/a.h", "one\r\nint two;")],
    );
    let errors = log::errors(b"./inc/a.h:2:5: error: no");
    let location = build.locate(errors[0].place.as_ref().unwrap()).unwrap();
    assert_eq!((location.file, location.offset), (FileId::Header(0), 9));
}

#[test]
fn an_error_with_a_caret_but_no_source_line_counts() {
    let log = b"input.cl:1:1: error: first\nx\n^\ninput.cl:6:1: error: expected '}'\n^\n";
    assert_eq!(log::errors(log).len(), 2);
}

#[test]
fn a_banner_is_not_the_error() {
    let log = "\nOclgrind - OpenCL runtime error detected\n\tFunction: clCreateKernel\n";
    let stderr = "OCLGRIND FATAL ERROR (./src/core/WorkItem.cpp:1)\nUndefined external function: f";
    assert_eq!(error_of(log, stderr), "Undefined external function: f");
}
