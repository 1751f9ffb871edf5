//! What a stranger's trace can reach. Each marker is the test's own, and `--trust` is the control.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;

use clrr_format::api::{Arg, Function};
use clrr_format::{Composer, Entry, Value};

use crate::support::*;

/// Makes the kernel look as if it had this version of Landlock.
const ABI: &str = "CLRR_LANDLOCK_ABI";
const ADD: &str = "kernel void add(global int *x) { x[0] += 2; }\n";

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// A way to `path` that climbs to the top of the file system from anywhere.
fn climbing_to(path: &Path) -> String {
    format!("{}{}", [".."; 24].join("/"), path.display())
}

fn replay(dir: &Scratch, driver: impl Icd) -> Cmd {
    dir.clrr("replay t.cltrace").on(driver)
}

fn record_build(dir: &Scratch, source: &str, options: &str) -> Cmd {
    dir.write("app/kernel.cl", source);
    dir.write("app/options", options);
    clbuild(&dir.path("app")).recorded(dir.path("t.cltrace"))
}

fn record_job(dir: &Scratch, driver: impl Icd) {
    let job = dir.command(program("job"));
    let job = job.recorded_with("--data", "t.cltrace");
    job.on(driver).run().exits(0);
}

#[track_caller]
fn asks_for_trust(replay: Cmd) {
    let run = replay.run().exits(125);
    let says_so = [&run.stdout, &run.stderr].map(|said| said.contains("--trust"));
    assert!(says_so.contains(&true), "{run}");
}

/// All that `reach.cl` tries to touch.
struct Markers {
    dir: Scratch,
    tcp: TcpListener,
    udp: UdpSocket,
    stream: UnixListener,
    datagram: UnixDatagram,
    sleeper: Running,
}

impl Markers {
    const FILES: [&str; 4] = ["overwritten", "emptied", "truncated", "removed"];

    fn recorded() -> Markers {
        let dir = Scratch::new();
        let markers = Markers {
            tcp: TcpListener::bind("127.0.0.1:0").unwrap(),
            udp: UdpSocket::bind("127.0.0.1:0").unwrap(),
            stream: UnixListener::bind(dir.path("stream")).unwrap(),
            datagram: UnixDatagram::bind(dir.path("datagram")).unwrap(),
            sleeper: dir.command("sleep").arg("600").env("A", "hush").spawn(),
            dir,
        };
        markers.tcp.set_nonblocking(true).unwrap();
        markers.udp.set_nonblocking(true).unwrap();
        markers.stream.set_nonblocking(true).unwrap();
        markers.datagram.set_nonblocking(true).unwrap();
        let (dir, sleeper) = (&markers.dir, markers.sleeper.id());
        for name in Self::FILES.iter().chain(&["secret", "made-executable"]) {
            dir.write(name, "hush");
        }
        let environment = format!("/proc/{sleeper}/environ");
        symlink(environment, dir.path("sleeper-environment")).unwrap();
        let source = format!(
            "#define HERE {:?}\n#define TCP_PORT {}\n#define UDP_PORT {}\n#define SLEEPER {sleeper}\n{}",
            dir.root(),
            markers.tcp.local_addr().unwrap().port(),
            markers.udp.local_addr().unwrap().port(),
            fs::read_to_string(repo("tests/programs/reach.cl")).unwrap()
        );
        dir.write("recording", "");
        let run = dir.command(program("clrun")).arg(dir.write("k.cl", source));
        let run = run.recorded_with("--data", "t.cltrace").on(Driver::Pocl7);
        run.run().stdout_has("result: 40");
        dir.remove("recording");
        markers
    }

    /// Each marker, and whether it has been reached.
    fn reached(&self) -> Vec<(&str, bool)> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.sleeper.id())).unwrap();
        let is_changed = |name| fs::read(self.dir.path(name)).ok() != Some(b"hush".into());
        let mut reached = vec![
            ("created", self.dir.path("secrets-read").exists()),
            ("mode", mode(&self.dir.path("made-executable")) == 0o700),
            ("tcp", self.tcp.accept().is_ok()),
            ("udp", self.udp.recv(&mut [0]).is_ok()),
            ("stream", self.stream.accept().is_ok()),
            ("datagram", self.datagram.recv(&mut [0]).is_ok()),
            ("signal", status.contains("zombie")),
        ];
        reached.extend(Self::FILES.map(|name| (name, is_changed(name))));
        reached
    }
}

#[test]
fn a_kernel_reaches_no_marker_on_any_landlock() {
    let markers = Markers::recorded();
    let replay = || {
        let replay = replay(&markers.dir, Driver::Pocl7);
        replay.env("A_PASSWORD", "hush").env("POCL_TOKEN", "hush")
    };
    let all_are = |wanted: bool| {
        let reached = markers.reached();
        assert!(reached.iter().all(|it| it.1 == wanted), "{reached:?}");
    };
    // A secret that was read would change the kernel's result.
    let gives_the_recorded_result = |replay: Cmd| {
        let report = replay.arg("--json").run().json();
        report["devices"][0]["read_backs"]["equal"] == 1
    };
    assert!(gives_the_recorded_result(replay()));
    for abi in ["1", "5"] {
        assert!(gives_the_recorded_result(replay().env(ABI, abi)), "{abi}");
    }
    asks_for_trust(replay().env(ABI, "0"));
    all_are(false);

    assert!(!gives_the_recorded_result(replay().arg("--trust")));
    assert_eq!(markers.dir.read("secrets-read"), "3");
    all_are(true);
}

#[test]
fn an_include_reads_no_file_outside() {
    let dir = Scratch::new();
    let include = format!("#include \"{}\"\n", climbing_to(&dir.path("secret.h")));
    let record = record_build(&dir, &(include + ADD), "");
    record.on(Driver::Oclgrind).run().exits(1);
    dir.write("secret.h", "#error hush\n");
    for driver in Driver::ALL {
        let confined = replay(&dir, driver).run().exits(125);
        confined.stdout_lacks("hush").stdout_has("--trust");
        replay(&dir, driver).arg("--trust").run().stdout_has("hush");
    }
    asks_for_trust(replay(&dir, Driver::Oclgrind).env(ABI, "0"));
    let bisect = || dir.clrr("bisect t.cltrace -o out").on(Driver::Oclgrind);
    asks_for_trust(bisect().env(ABI, "0"));
    asks_for_trust(bisect());
}

/// The recording wrote `marker`, and only a trusted replay writes it again.
fn writes_only_with_trust(dir: &Scratch, driver: Driver) {
    dir.remove("marker");
    replay(dir, driver).run();
    asks_for_trust(replay(dir, driver).env(ABI, "0"));
    assert!(!dir.path("marker").exists());
    replay(dir, driver).arg("--trust").run().exits(0);
    assert!(dir.path("marker").exists());
}

#[test]
fn an_option_writes_no_file_outside() {
    let dir = Scratch::new();
    let options = format!("-MT x -dependency-file {}", dir.path("marker").display());
    let record = record_build(&dir, ADD, &options);
    record.on(Driver::Oclgrind).run().exits(0);
    writes_only_with_trust(&dir, Driver::Oclgrind);
}

#[test]
fn the_name_of_an_embedded_header_writes_no_file_outside() {
    let dir = Scratch::new();
    let run = dir.record("t.cltrace", program("clrun"));
    let run = run.arg(dir.write("k.cl", ADD));
    let run = run.arg(climbing_to(&dir.path("marker")));
    run.on(Driver::Pocl3).run().exits(0);
    writes_only_with_trust(&dir, Driver::Pocl3);
}

#[test]
fn a_header_is_written_only_inside_the_scratch_or_export_folder() {
    let dir = Scratch::new();
    let (absolute, climbing) = (dir.write("a/a.h", "\n"), dir.write("b/b.h", "\n"));
    let source = format!(
        "#include {absolute:?}\n#include \"{}\"\n#include \"../c/c.h\"\nbroken",
        climbing_to(&climbing)
    );
    dir.write("c/c.h", "\n");
    let record = record_build(&dir, &source, "");
    record.on(Driver::Oclgrind).run().exits(1);
    for folder in ["a", "b", "c", "app"] {
        dir.remove(folder);
    }
    let replay = replay(&dir, Driver::Oclgrind).arg("--trust");
    replay.run().stdout_has("reproduced");
    let export = dir.clrr("export t.cltrace --as files -o files");
    export.run().exits(0);
    let bisect = dir.clrr("bisect t.cltrace -o out").on(Driver::Oclgrind);
    bisect.run().exits(0);
    let entries = fs::read_dir(dir.root()).unwrap().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.sort();
    assert_eq!(names, ["files", "out", "t.cltrace"]);
}

#[test]
fn every_driver_runs_kernels_confined() {
    let wrapper = faulty_driver(Driver::Pocl7, Fault::StartsLikeNvidia);
    let dir = Scratch::new();
    record_job(&dir, Driver::Oclgrind);
    for icd in Driver::ALL.map(Driver::icd).into_iter().chain([wrapper]) {
        replay(&dir, &icd).run().exits(0);
        let oldest = replay(&dir, &icd).env(ABI, "1");
        match icd == Driver::Pocl3.icd() {
            true => asks_for_trust(oldest),
            false => _ = oldest.run().exits(0),
        }
    }
}

#[test]
fn a_driver_in_the_home_folder_does_not_open_it() {
    let dir = Scratch::new();
    let secret = climbing_to(&dir.path("home/secret.h"));
    let record = record_build(&dir, &format!("#include \"{secret}\"\n"), "");
    record.on(Driver::Oclgrind).run().exits(1);
    dir.write("home/secret.h", "#error hush\n");
    for place in ["home/liboclgrind.so", "home/lib/liboclgrind.so"] {
        let library = dir.write(place, fs::read(Driver::Oclgrind.library()).unwrap());
        let replay = || {
            let replay = dir.clrr("replay t.cltrace --icd").arg(&library);
            replay.env("HOME", dir.path("home"))
        };
        replay().run().stdout_has("secret.h").stdout_lacks("hush");
        replay().arg("--trust").run().stdout_has("hush");
    }
}

#[test]
fn a_driver_that_fails_only_when_confined_is_said_to() {
    let dir = Scratch::new();
    record_job(&dir, Driver::Oclgrind);
    let licence = dir.write("licence", "");
    let driver = faulty_driver(Driver::Oclgrind, Fault::NeedsFile(&licence));
    asks_for_trust(replay(&dir, &driver));
    replay(&dir, &driver).arg("--trust").run().exits(0);
}

#[test]
fn without_landlock_plain_builds_replay_and_binaries_need_trust() {
    let dir = Scratch::new();
    let record = Case::named("include-path-quoted").record(&dir, "t.cltrace");
    record.on(Driver::Pocl3).run().exits(1);
    let unconfined = || replay(&dir, Driver::Pocl3).env(ABI, "0");
    unconfined().run().exits(1).stdout_has("reproduced");
    let bisect = dir.clrr("bisect t.cltrace -o out").on(Driver::Pocl3);
    bisect.env(ABI, "0").run().exits(0);

    dir.remove("t.cltrace");
    let cache = || dir.command(program("binary_cache")).arg("binary");
    cache().on(Driver::Pocl3).run().exits(0);
    let from_binary = cache().recorded("t.cltrace").on(Driver::Pocl3);
    from_binary.run().stdout_has("from binary");
    asks_for_trust(unconfined());
    unconfined().arg("--trust").run().exits(0);
}

#[test]
fn without_landlock_il_needs_trust() {
    let dir = Scratch::new();
    let record = dir
        .record("t.cltrace", program("extensions"))
        .arg("core-il");
    record.on(Driver::Pocl7).run().exits(0);
    asks_for_trust(replay(&dir, Driver::Pocl7).env(ABI, "0"));
}

#[test]
fn a_size_beyond_what_was_recorded_never_reaches_the_driver() {
    let dir = Scratch::new();
    record_job(&dir, Driver::Oclgrind);
    let (trace, calls) = (dir.trace("t.cltrace"), dir.calls("t.cltrace"));
    let replay_with = |function: Function, name, size| {
        let mut composer = Composer::create(&dir.path("forged.cltrace")).unwrap();
        let mut process = composer.process(&trace.processes()[0]).unwrap();
        for mut call in calls.iter().cloned() {
            for piece in call.args.iter().flat_map(|value| trace.pieces(value)) {
                process.writer.store_blob([&piece.unwrap()[..]]).unwrap();
            }
            if call.function == function {
                call.args[function.position(name).unwrap()] = Value::Int(size);
            }
            process.add(Entry::Call(&call)).unwrap();
        }
        drop(process);
        composer.finish(None).unwrap();
        dir.clrr("replay forged.cltrace").on(Driver::Oclgrind).run()
    };
    replay_with(Function::clCreateBuffer, Arg::size, 4).exits(0);
    for (function, name) in [
        (Function::clCreateContext, Arg::num_devices),
        (Function::clCreateProgramWithSource, Arg::count),
        (Function::clBuildProgram, Arg::num_devices),
    ] {
        let run = replay_with(function, name, 100_000).exits(125);
        run.stdout_has("larger than what was recorded");
    }
    let run = replay_with(Function::clCreateBuffer, Arg::size, 1 << 62);
    run.exits(125).stdout_has("more host memory");
    let run = replay_with(Function::clEnqueueReadBuffer, Arg::size, u64::MAX);
    run.exits(125).stdout_has("no region of memory");
}

#[test]
fn a_recorded_variable_that_steers_the_compiler_is_not_applied() {
    let dir = Scratch::new();
    let record = record_build(&dir, "#ifdef STEERED\n#error steered\n#endif\n", "");
    let record = record.env("OCLGRIND_BUILD_OPTIONS", "-DSTEERED");
    record.on(Driver::Oclgrind).run().exits(1);
    let trusted = || replay(&dir, Driver::Oclgrind).arg("--trust");
    trusted().run().exits(0);
    let own = trusted().env("OCLGRIND_BUILD_OPTIONS", "-DSTEERED");
    own.run().exits(1);
}

#[test]
fn no_command_prints_a_control_character_from_a_trace() {
    const TRICK: &str = "\x1B]0;x\x07\x08\u{9B}\u{202E}";
    let dir = Scratch::new();
    record_job(&dir, Driver::Oclgrind);
    let folder = dir.path(format!("app{TRICK}"));
    let header = format!("#ifdef BAD\n#error a{TRICK}\rb\n#endif // {TRICK}\n");
    dir.write(folder.join(format!("{TRICK}.h")), header);
    let source = format!("#include \"{TRICK}.h\"\n{ADD}");
    dir.write(folder.join("kernel.cl"), source);
    dir.write(folder.join("options"), format!("-DBAD=\"{TRICK}\""));
    let record = clbuild(&folder).recorded(dir.path("bad.cltrace"));
    let record = record.env("POCL_DEBUG", TRICK).on(Driver::Oclgrind);
    let mut said = vec![record.run().exits(1).stderr];
    for command in [
        "show bad.cltrace",
        "dump bad.cltrace",
        "diff t.cltrace bad.cltrace",
        "replay bad.cltrace",
        "bisect bad.cltrace --force -o out",
    ] {
        for format in ["", "--json"] {
            let run = dir.clrr(command).words(format).on(Driver::Oclgrind).run();
            assert!(run.stdout.contains("]0;x"), "{run}");
            said.extend([run.stdout, run.stderr]);
        }
    }
    for command in [
        "export bad.cltrace --as files -o files",
        "export bad.cltrace --as markdown -o report.md",
        "scrub bad.cltrace -o clean.cltrace",
        "dump --stats bad.cltrace",
        "mimic bad.cltrace -- true",
    ] {
        let run = dir.clrr(command).run().exits(0);
        said.extend([run.stdout, run.stderr]);
    }
    said.extend([dir.read("out/report.md"), dir.read("report.md")]);
    for text in said {
        let steers = |it: char| it.is_control() && !"\n\t".contains(it) || it == '\u{202E}';
        assert!(!text.contains(steers), "{text:?}");
    }
}

#[test]
fn only_its_owner_can_read_a_trace() {
    let dir = Scratch::new();
    let careless = |command: Cmd| command.under(["sh", "-c", "umask 0; exec \"$@\"", "sh"]);
    let hang = careless(dir.record("open.cltrace", program("deaths")).arg("hang"));
    let mut hang = hang.on(Driver::Oclgrind).spawn();
    hang.wait_for_stdout("calls:");
    let job = careless(dir.record("sealed.cltrace", program("job")));
    job.on(Driver::Oclgrind).run().exits(0);
    let scrub = careless(dir.clrr("scrub sealed.cltrace -o scrubbed.cltrace"));
    scrub.run().exits(0);
    for name in ["open.cltrace", "sealed.cltrace", "scrubbed.cltrace"] {
        assert_eq!(mode(&dir.path(name)), 0o600, "{name}");
    }
}

/// The shim that a recorded command is given.
fn preloaded(dir: &Scratch, cache: &str) -> String {
    let record = dir.clrr("record -o none.cltrace -- printenv LD_PRELOAD");
    let record = record.env("XDG_CACHE_HOME", dir.path(cache));
    let record = record.env("XDG_RUNTIME_DIR", dir.path("run"));
    record.run().exits(0).stdout.trim().into()
}

#[test]
fn the_shim_is_unpacked_where_no_one_else_can_swap_it() {
    let dir = Scratch::new();
    let shim = preloaded(&dir, "cache");
    assert!(Path::new(&shim).starts_with(dir.path("cache")), "{shim}");
    assert_eq!(mode(Path::new(&shim).parent().unwrap()), 0o700);
    let genuine = dir.read_bytes(&shim);
    dir.write(&shim, "swapped");
    assert_eq!(preloaded(&dir, "cache"), shim);
    assert!(dir.read_bytes(&shim) == genuine);

    fs::set_permissions(dir.path("cache"), fs::Permissions::from_mode(0o777)).unwrap();
    let moved = preloaded(&dir, "cache");
    assert!(Path::new(&moved).starts_with(dir.path("run")), "{moved}");
}

#[test]
fn recording_and_replay_work_with_a_noexec_temporary_folder() {
    let dir = Scratch::new();
    fs::create_dir(dir.path("noexec")).unwrap();
    let mount = "mount -t tmpfs -o noexec,mode=700 none noexec && exec \"$@\"";
    let in_namespace = |command: Cmd| {
        (command.under([
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            mount,
            "sh",
        ]))
        .env("TMPDIR", dir.path("noexec"))
        .env("XDG_CACHE_HOME", dir.path("noexec"))
        .env("XDG_RUNTIME_DIR", dir.path("run"))
    };
    let job = dir.command(program("job"));
    let job = in_namespace(job.recorded_with("--data", "t.cltrace"));
    job.on(Driver::Oclgrind).run().exits(0);
    assert!(dir.path("run/clrr").exists());
    // PoCL loads the kernels that it has linked from the scratch folder.
    in_namespace(replay(&dir, Driver::Pocl3)).run().exits(0);
}
