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
fn a_look_alike_of_a_missed_header_is_named_and_not_read() {
    let dir = Scratch::new();
    dir.write(
        "home/ondine/other/config.h",
        "#include \"keys.h\" // FOREIGN-MARKER\n",
    );
    dir.write("home/ondine/other/keys.h", "// FOREIGN-MARKER\n");
    dir.write("home/ondine/app/run/kernel.cl", "#include \"config.h\"\n");
    dir.write("home/ondine/app/run/options", "");
    let build = clbuild(&dir.path("home/ondine/app/run"));
    build
        .recorded(dir.path("t"))
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    assert_holds(
        &dir,
        "t",
        &["other/config.h"],
        &["FOREIGN-MARKER", "keys.h"],
    );

    dir.clrr("scrub t -o s").run().exits(0);
    assert_holds(&dir, "s", &["/other/config.h"], &["ondine"]);
    for trace in ["t", "s"] {
        let summary = dir.clrr("show --json").arg(trace).run().json();
        let cause = &summary["failures"][0]["causes"][0];
        assert_eq!(cause["rule"], "misplaced-header");
        assert!(cause["fixed_options"].as_str().unwrap().ends_with("/other"));
    }
    dir.clrr("bisect t -o out")
        .on(Driver::Oclgrind)
        .run()
        .exits(0)
        .stdout_has("have the application pass -I/")
        .stdout_lacks("builds if you");
    assert!(!dir.path("out/fixed").exists());
}

#[test]
fn the_look_alikes_of_format_1_still_build_until_they_are_scrubbed() {
    let dir = Scratch::new();
    fs::copy(repo("traces/misplaced-header.cltrace"), dir.path("t")).unwrap();
    dir.clrr("bisect t -o out")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    clbuild(&dir.path("out/fixed"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);

    dir.clrr("scrub t -o s")
        .run()
        .exits(0)
        .stdout_has("that no build could read");
    let header = fs::read_to_string(repo("tests/cases/include-wrong-cwd/share/kernels/plate.h"));
    let header = header.unwrap();
    assert_holds(&dir, "t", &[&header], &[]);
    assert_holds(&dir, "s", &["share/kernels/plate.h"], &[&header]);
    let summary = dir.clrr("show --json s").run().json();
    assert_eq!(
        summary["failures"][0]["causes"][0]["rule"],
        "misplaced-header"
    );
}

#[test]
fn dead_branches_bring_in_nothing_and_show_names_the_rest() {
    let dir = Scratch::new();
    for name in ["host", "old", "cuda", "probed"] {
        dir.write(format!("include/{name}.h"), "#error PRIVATE-MARKER\n");
    }
    for name in ["intel", "others", "fast"] {
        dir.write(format!("include/{name}.h"), "#define VALUE 1\n");
    }
    dir.write(
        "include/language.h",
        "#ifndef LANGUAGE_H\n#define LANGUAGE_H\n\
         #ifdef __OPENCL_C_VERSION__\n#define IS_CL\n#endif\n#endif\n",
    );
    let source = r#"
        #include "language.h"
        #ifndef __OPENCL_VERSION__
        #include "host.h"
        #include <stdint.h>
        #elif 0
        #include "old.h"
        #elif !defined(IS_CL) || defined(__CUDACC__) || !__has_include("probed.h")
        #include "cuda.h"
        #elif defined(FAST)
        #include "fast.h"
        #elif defined(cl_intel_subgroups)
        #include "intel.h"
        #else
        #include "others.h"
        #endif
        kernel void k(global int *x) { *x = VALUE; }
    "#;
    dir.write("kernel.cl", source);
    dir.write("options", "-Iinclude");
    clbuild(dir.root())
        .recorded("t")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.remove("include");
    assert_holds(
        &dir,
        "t",
        &["#define VALUE"],
        &["PRIVATE-MARKER", "include/host.h"],
    );

    let screen = dir.clrr("show t").run().exits(0).stdout;
    let last_lines = screen.split_once("\nHeaders ").unwrap().1;
    let names = "fast.h, intel.h, language.h, others.h and probed.h in";
    assert!(last_lines.contains(names), "{screen}");
    for driver in Driver::ALL {
        dir.clrr("replay t").on(driver).run().exits(0);
    }
    let other_options = dir.clrr("replay t").arg("--options=-Iinclude -DFAST");
    other_options.on(Driver::Oclgrind).run().exits(0);
}

#[test]
fn kept_data_is_compared_as_it_was_before() {
    for (name, arguments) in [
        ("marked_data", "-I/home/ondine/k"),
        ("two_queues", "ondine"),
    ] {
        let dir = Scratch::new();
        let run = dir.command(program(name)).arg(arguments);
        run.recorded_with("--data", "t")
            .on(Driver::Pocl3)
            .run()
            .exits(0);
        dir.clrr("scrub t -o s --keep-data")
            .run()
            .exits(0)
            .stdout_has("The data stays in the copy");
        dir.clrr("show --json s").run().stdout_lacks("ondine");
        let [before, after] = ["t", "s"].map(|trace| {
            let replay = dir.clrr("replay --json").arg(trace).on(Driver::Pocl3);
            replay.run().exits(0).json()["devices"][0]["read_backs"].clone()
        });
        assert!(before["equal"].as_u64() > Some(0), "{before}");
        assert_eq!(before, after);
    }
}

#[test]
fn a_name_in_kept_data_is_reported() {
    let dir = Scratch::new();
    let run = dir.command(program("marked_data"));
    run.recorded_with("--data", "t")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("scrub t -o s --keep-data --name MARKER")
        .run()
        .exits(0)
        .stdout_has("\"marker\"")
        .stdout_has("cannot be replaced there");
    assert_holds(&dir, "s", &[DATA], &[]);
}

#[test]
fn kept_data_still_shows_a_wrong_result_and_a_right_one() {
    let dir = Scratch::new();
    let script = r#"
import numpy, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
source = 'constant char key[] = "ondine"; kernel void mix_in(global int *x) { x[get_global_id(0)] += key[1]; }'
program = cl.Program(context, source).build("-I/home/ondine -cl-mad-enable")
numbers = numpy.arange(700_000, dtype="int32")
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
program.mix_in(queue, (64,), None, buffer)
cl.enqueue_copy(queue, numbers, buffer, is_blocking=False).wait()
"#;
    let run = dir.command(python()).args(["-c", script]);
    run.recorded_with("--data", "t")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    dir.clrr("scrub t -o s --keep-data")
        .run()
        .exits(0)
        .stdout_has("there it stays");
    assert_holds(&dir, "s", &[], &["home/ondine", "numpy.arange"]);
    let right = dir.clrr("replay s").on(Driver::Pocl3).run();
    right.exits(0).stdout_has("1 read-back: 1 equal");
    let fault = Fault::Miscompiles {
        kernel: "mix_in",
        option: "-cl-mad-enable",
    };
    dir.clrr("replay s")
        .on(&faulty_driver(Driver::Pocl3, fault))
        .run()
        .exits(1);
}

#[test]
fn a_name_inside_a_longer_word_of_a_path_goes_and_the_build_still_works() {
    let dir = Scratch::new();
    let header = dir.write("scratch/ondine2024/myondinedefs.h", "#define ONE 1\n");
    let source = "#include <myondinedefs.h>\nkernel void k(global int *x) { *x = ONE; }\n";
    dir.write("home/ondine/kernel.cl", source);
    dir.write(
        "home/ondine/options",
        format!("-I{}", header.parent().unwrap().display()),
    );
    let build = clbuild(&dir.path("home/ondine"));
    build
        .recorded(dir.path("t"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("scrub t -o s")
        .run()
        .exits(0)
        .stdout_lacks("other headers");
    assert_holds(&dir, "s", &["2024/myuser"], &["ondine"]);
    dir.clrr("replay s").on(Driver::Oclgrind).run().exits(0);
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
