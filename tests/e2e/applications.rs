//! Real applications give the same results recorded, and their builds replay elsewhere.

use crate::support::*;

/// Runs `command` unrecorded under an independent counter, then recorded, and compares the two.
fn record_and_compare(
    dir: &Scratch,
    command: impl Fn() -> Cmd,
    result: impl Fn(&Run) -> String,
) -> Run {
    let counted = command().env("OPENCL_LAYERS", counting_layer()).run();
    let counted_calls = dir.read("counted-calls").len() as u64;
    let recorded = command().recorded("t.cltrace").run();
    assert_eq!(recorded.status, counted.status, "{recorded}");
    assert_eq!(result(&recorded), result(&counted));
    assert_ne!(result(&recorded), "", "{recorded}");
    assert_eq!(
        dir.trace("t.cltrace").outline().unwrap().calls(),
        counted_calls
    );
    recorded
}

fn lines_with(text: &str, part: &str) -> String {
    text.lines()
        .filter(|line| line.contains(part) && !line.starts_with("calls: "))
        .collect()
}

#[test]
fn clinfo() {
    let dir = Scratch::new();
    record_and_compare(
        &dir,
        || dir.command("clinfo").arg("--raw").on(Driver::Oclgrind),
        |run| lines_with(&run.stdout, ""),
    );
    dir.clrr("replay t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn clpeak() {
    let dir = Scratch::new();
    record_and_compare(
        &dir,
        || {
            dir.command("clpeak")
                .arg("--kernel-latency")
                .on(Driver::Pocl3)
        },
        |run| lines_with(&run.stdout, "Device"),
    );
    dir.clrr("replay t.cltrace")
        .on(Driver::Pocl7)
        .run()
        .exits(0);
}

#[test]
fn pyopencl() {
    let dir = Scratch::new();
    let saxpy = || {
        dir.command(python())
            .arg(repo("tests/programs/saxpy.py"))
            .on(Driver::Pocl3)
    };
    record_and_compare(&dir, saxpy, |run| {
        lines_with(&run.stdout, "result: 1498500")
    });
    dir.clrr("replay t.cltrace")
        .on(Driver::Intel)
        .run()
        .exits(0);
}

#[test]
fn openmm() {
    let dir = Scratch::new();
    let water = || {
        dir.command(python())
            .arg(repo("bench/openmm_water.py"))
            .arg("1")
            .on(Driver::Pocl3)
    };
    record_and_compare(&dir, water, |run| {
        lines_with(&run.stdout, "kJ/mol").chars().take(5).collect()
    });
    dir.clrr("replay t.cltrace")
        .on(Driver::Pocl7)
        .run()
        .exits(0);
}

#[test]
fn hashcat() {
    let dir = Scratch::new();
    let crack = || {
        // Without hashcat's own cache, and with its tuning fixed, each run makes the same calls.
        let _ = std::fs::remove_dir_all(dir.path("hashcat"));
        dir.command("hashcat")
            .words("--force --quiet -O -m 0 -a 3 -n 1 -u 1 -T 1 --potfile-disable")
            .words("a1d0c6e83f027327d8461063f4ac58a6 4?d")
            .env("XDG_CACHE_HOME", dir.root())
            .env("XDG_DATA_HOME", dir.root())
            .env("POCL_KERNEL_CACHE", "1")
            .env("POCL_CACHE_DIR", dir.path("pocl"))
            .on(Driver::Pocl3)
    };
    record_and_compare(&dir, crack, |run| lines_with(&run.stdout, "58a6:42")).exits(0);
    let hide_headers = r#"mount -t tmpfs none /usr/share/hashcat/OpenCL && exec "$@""#;
    dir.clrr("replay t.cltrace --timeout 600")
        .under(["unshare", "-rm", "sh", "-c", hide_headers, "sh"])
        .on(Driver::Intel)
        .run()
        .exits(0)
        .stdout_has("builds: same success");
}

#[test]
fn gromacs() {
    let dir = Scratch::new();
    let run = record_and_compare(
        &dir,
        || mdrun(&dir).on(Driver::Pocl3),
        |run| lines_with(&run.stderr, "Could not build"),
    );
    run.exits(1);
    assert!(dir.trace("t.cltrace").size() <= 100_000);
}

#[test]
fn cached_binaries_can_be_made_to_look_stale() {
    let dir = Scratch::new();
    let cache = || {
        dir.command(program("binary_cache"))
            .arg("cache.bin")
            .on(Driver::Pocl3)
    };
    cache().run().exits(0).stdout_has("from source");
    cache()
        .recorded("binary.cltrace")
        .run()
        .exits(0)
        .stdout_has("from binary")
        .stderr_has("record with --no-binaries");
    dir.clrr("show binary.cltrace")
        .run()
        .stdout_has("the source of 1 program that the application had cached")
        .stdout_has("clrr record --no-binaries");
    dir.clrr("replay binary.cltrace")
        .on(Driver::Intel)
        .run()
        .exits(125)
        .stdout_has("--no-binaries");
    cache()
        .recorded_with("--no-binaries", "t.cltrace")
        .run()
        .exits(0)
        .stdout_has("from source")
        .stdout_has("result: 42")
        .stderr_lacks("--no-binaries");
    dir.clrr("replay t.cltrace")
        .on(Driver::Intel)
        .run()
        .exits(0);
}

#[test]
fn a_cache_that_is_keyed_by_the_drivers_version_misses() {
    let dir = Scratch::new();
    let saxpy = || {
        let python = dir
            .command(python())
            .arg(repo("tests/programs/saxpy.py"))
            .on(Driver::Oclgrind);
        python
            .env_remove("PYOPENCL_NO_CACHE")
            .env("XDG_CACHE_HOME", dir.path("cache"))
    };
    saxpy().run().exits(0);
    for (flags, is_from_source) in [
        ("", false),
        ("--no-binaries", true),
        ("--no-binaries", true),
    ] {
        saxpy()
            .recorded_with(&format!("--force {flags}"), "t.cltrace")
            .run()
            .exits(0)
            .stderr_lacks("Warning");
        assert_eq!(
            dir.trace("t.cltrace").builds().unwrap()[0].is_from_source(),
            is_from_source
        );
    }
}
