//! What a trace does not hold by default, and what `clrr scrub` takes out.

use std::fs;

use bstr::ByteSlice;

use crate::support::*;

const DATA: &str = "DATA-MARKER-0417";

/// The file, and every Zstandard frame in it decompressed, whatever the reader makes of them.
fn unpacked(dir: &Scratch, trace: &str) -> Vec<u8> {
    let bytes = dir.read_bytes(trace);
    let frames = bytes.find_iter(b"\x28\xB5\x2F\xFD").flat_map(|start| {
        let mut frame = Vec::new();
        let mut decoder = zstd::Decoder::new(&bytes[start..]).unwrap().single_frame();
        std::io::copy(&mut decoder, &mut frame).unwrap();
        frame
    });
    frames.chain(bytes.iter().copied()).collect()
}

#[track_caller]
fn assert_holds(dir: &Scratch, trace: &str, held: &[&str], absent: &[&str]) {
    let bytes = unpacked(dir, trace);
    for text in held {
        assert!(bytes.contains_str(text), "{trace} lacks {text}");
    }
    for text in absent {
        let found = bytes
            .find(text)
            .map(|at| bytes[at.saturating_sub(60)..at + text.len()].as_bstr());
        assert_eq!(found, None, "in {trace}");
    }
}

#[test]
fn a_default_trace_holds_no_data_no_other_variable_or_file_and_no_host_name() {
    let dir = Scratch::new();
    dir.write("include/wanted.h", "// WANTED-MARKER\n");
    dir.write("include/beside.h", "// FILE-MARKER\n");
    dir.write("kernel.cl", "#include <wanted.h>\nkernel void k(void) {}\n");
    let script = r#""$0" && "$1" kernel.cl "-I include""#;
    let run = || {
        let both = dir
            .command("sh")
            .args(["-c", script])
            .arg(program("marked_data"))
            .arg(program("clbuild"));
        both.env("UNRELATED", "VARIABLE-MARKER")
            .env("HOSTNAME", "HOST-MARKER")
            .on(Driver::Pocl3)
    };
    let host = gethostname::gethostname().into_string().unwrap();
    // A short name is bound to turn up by chance.
    let host = if host.len() < 8 {
        format!("\0{host}\0")
    } else {
        host
    };
    let private = [
        "FILE-MARKER",
        "beside.h",
        "VARIABLE-MARKER",
        "HOST-MARKER",
        &host,
    ];

    run().recorded("default.cltrace").run().exits(0);
    assert_holds(
        &dir,
        "default.cltrace",
        &["WANTED-MARKER"],
        &[&private[..], &[DATA]].concat(),
    );
    run().recorded_with("--data", "data.cltrace").run().exits(0);
    assert_holds(&dir, "data.cltrace", &[DATA, "-I include"], &private);
    dir.clrr("scrub data.cltrace -o scrubbed.cltrace")
        .run()
        .exits(0)
        .stdout_has("of data");
    assert_holds(
        &dir,
        "scrubbed.cltrace",
        &["WANTED-MARKER"],
        &[DATA, "MARKER-", "kernel.cl \""],
    );
    dir.clrr("replay scrubbed.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn scrubbed_mdrun_holds_no_home_and_still_reproduces() {
    let dir = Scratch::new();
    let run = mdrun(&dir);
    let home = dir.path("home/ondine");
    fs::create_dir_all(&home).unwrap();
    fs::rename(dir.path(GROMACS_KERNELS), home.join("kernels")).unwrap();
    run.env("GMX_OCL_FILE_PATH", home.join("kernels"))
        .recorded("t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    dir.remove("home");
    assert_holds(&dir, "t.cltrace", &["/home/ondine/", "md.tpr"], &[]);

    dir.clrr("scrub t.cltrace -o s.cltrace")
        .run()
        .exits(0)
        .stdout_has("\"ondine\"")
        .stdout_lacks("other headers");
    let own_home = format!("{}/", std::env::home_dir().unwrap().display());
    assert_holds(
        &dir,
        "s.cltrace",
        &["-I\"", "/home/user"],
        &["ondine", &own_home, "md.tpr"],
    );
    dir.clrr("replay s.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(1)
        .stdout_has("reproduced");
    dir.clrr("replay s.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
}

#[test]
fn a_space_in_the_name_still_breaks_the_build() {
    let dir = Scratch::new();
    let header = dir.write(
        "Users/Zoë Quillfeather/k/a.h",
        "// by Quillfeather\n#define ONE 1\n",
    );
    dir.write(
        "kernel.cl",
        "#include <a.h>\nkernel void k(global int *root) { *root = ONE; }\n",
    );
    let folder = header.parent().unwrap().display();
    dir.write("options", format!("-I{folder}"));
    clbuild(dir.root())
        .recorded("t.cltrace")
        .on(Driver::Pocl7)
        .run()
        .exits(1);

    dir.clrr("scrub t.cltrace -o s.cltrace").run().exits(0);
    assert_holds(
        &dir,
        "s.cltrace",
        &["é user", "*root = ONE"],
        &["Zoë", "Quillfeather"],
    );
    dir.clrr("replay s.cltrace")
        .on(Driver::Pocl7)
        .run()
        .exits(1)
        .stdout_has("reproduced");
}

#[test]
fn binaries_are_dropped_unless_asked_for() {
    let dir = Scratch::new();
    let run = || {
        dir.command(program("binary_cache"))
            .arg("cache")
            .on(Driver::Pocl3)
    };
    run().run().exits(0);
    run().recorded("t.cltrace").run().exits(0);
    dir.clrr("scrub t.cltrace -o s.cltrace")
        .run()
        .exits(0)
        .stdout_has("Dropped 1 program binary");
    assert_holds(&dir, "s.cltrace", &[], &["poclbin"]);
    dir.clrr("replay s.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(125);
    dir.clrr("scrub t.cltrace -o k.cltrace --keep-binaries")
        .run()
        .exits(0)
        .stdout_has("may hold paths");
    assert_holds(&dir, "k.cltrace", &["poclbin"], &[]);
    dir.clrr("replay k.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn a_scrubbed_trace_has_the_same_calls_and_no_device_uuid() {
    let dir = Scratch::new();
    let uuid = |trace| {
        let dump = dir.clrr("dump").arg(trace).run().exits(0).stdout;
        let line = dump
            .lines()
            .find(|line| line.contains("CL_DEVICE_UUID_KHR"))
            .unwrap();
        (
            dump.lines().count(),
            line.split("&value=").nth(1).unwrap().to_owned(),
        )
    };
    dir.record("t.cltrace", "clinfo")
        .on(Driver::Intel)
        .run()
        .exits(0);
    dir.clrr("scrub t.cltrace -o s.cltrace").run().exits(0);
    let (before, after) = (uuid("t.cltrace"), uuid("s.cltrace"));
    assert_eq!(before.0, after.0);
    assert_ne!(before.1, after.1);
}
