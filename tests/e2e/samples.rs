//! The traces in `traces/` open whole and replay, whichever version wrote them.

use std::fs;

use crate::support::*;

/// Each sample's last call, and how its replay on PoCL 3 ends.
const SAMPLES: [(&str, &str, i32); 8] = [
    (
        "decimal-comma",
        r#"options="-I kernels -DCELLS=8 -DRATE=0,25f -cl-mad-enable""#,
        1,
    ),
    (
        "five-platforms",
        "clGetDeviceInfo(device#1, CL_DEVICE_EXTENSIONS, value_size=1024",
        0,
    ),
    ("mimicked", "local_device=", 1),
    ("misplaced-header", "share/kernels/plate.h", 1),
    ("no-newlines", "clBuildProgram(program#1", 1),
    ("nvidia-h100", "clReleaseContext(context#1) = CL_SUCCESS", 0),
    ("unopened-device", "llvmpipe", 0),
    ("windows-quoted-include", "program#1", 1),
];

#[test]
fn every_sample_opens_whole_and_replays() {
    let files = fs::read_dir(repo("traces"))
        .unwrap()
        .map(|file| file.unwrap().path());
    assert_eq!(
        files
            .filter(|file| file.extension().unwrap() == "cltrace")
            .count(),
        SAMPLES.len()
    );
    let dir = Scratch::new();
    for (name, call, status) in SAMPLES {
        let path = repo(format!("traces/{name}.cltrace"));
        let trace = clrr_format::Trace::open(&path).unwrap();
        let mut calls = 0;
        each_call(&trace, |_| calls += 1);
        assert_eq!(
            (trace.damage(), trace.outline().unwrap().calls()),
            (vec![], calls),
            "{name}"
        );
        assert!(
            trace.run().is_some() && !trace.processes()[0].command.is_empty(),
            "{name}"
        );
        assert!(
            fs::read_to_string(repo("traces/README.md"))
                .unwrap()
                .contains(name)
        );
        dir.clrr("dump")
            .arg(&path)
            .run()
            .exits(0)
            .stdout_has(call)
            .stdout_lacks("gap");
        dir.clrr("replay")
            .arg(&path)
            .on(Driver::Pocl3)
            .run()
            .exits(status);
    }
}

#[test]
fn clinfo_prints_the_gpu_as_it_did_there() {
    let dir = Scratch::new();
    let printed = dir
        .clrr("mimic")
        .arg(repo("traces/nvidia-h100.cltrace"))
        .words("-- clinfo")
        .run()
        .exits(0)
        .stdout;
    // One is undefined on Linux, and the other comes from a build that the trace does not hold.
    let is_comparable = |line: &&str| !line.contains("LUID  ") && !line.contains("(kernel)");
    let device = printed
        .lines()
        .skip_while(|line| !line.starts_with("Number of devices"))
        .take_while(|line| !line.is_empty());
    let there = fs::read_to_string(repo("traces/nvidia-h100.clinfo.txt")).unwrap();
    assert_eq!(
        device.filter(is_comparable).collect::<Vec<_>>(),
        there.lines().collect::<Vec<_>>()
    );
}

#[test]
fn mdrun_takes_its_nvidia_path() {
    let dir = Scratch::new();
    let trace = repo("traces/nvidia-h100.cltrace");
    let mimicked = mdrun(&dir).env_remove("GMX_OCL_FORCE_CPU").under([
        CLRR,
        "mimic",
        trace.to_str().unwrap(),
        "-o",
        "t.cltrace",
        "--",
    ]);
    mimicked.on(Driver::Pocl3).run().stderr_has("NVIDIA H100");
    dir.clrr("dump t.cltrace")
        .run()
        .exits(0)
        .stdout_has("-D_NVIDIA_SOURCE_");
}
