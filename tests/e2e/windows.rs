//! `clrr.exe` and Windows programs, under Wine.

use std::fs;
use std::path::Path;

use clrr_format::Exit;

use crate::support::*;

const WAVES: &str = r"C:\Program Files\Wave Lab";

fn record(dir: &Scratch, program: impl AsRef<std::ffi::OsStr>) -> Cmd {
    let command = dir.windows_clrr("record -o t.cltrace --");
    command.arg(program).on(Driver::Pocl3)
}

#[track_caller]
fn assert_records_the_job(dir: &Scratch, command: Cmd) {
    let run = command.run().exits(0).stdout_has("result: 42");
    run.is_all_in(dir, "t.cltrace");
    assert_eq!(dir.trace("t.cltrace").processes()[0].os, "windows");
}

/// Puts the job in `app`, with a loader of its own beside it.
fn ship_job_with_a_loader(dir: &Scratch) {
    let loader = compile_for_windows("windows/layered_loader", "OpenCL.dll", &["-shared"]);
    dir.write("app/OpenCL.dll", fs::read(loader).unwrap());
    dir.write("app/job.exe", fs::read(windows_program("job")).unwrap());
}

#[test]
fn a_linked_program_is_recorded_and_only_the_sealed_trace_is_left() {
    let dir = Scratch::new();
    // Wine takes TMP from the registry, so cmd has to set it.
    let line = format!(
        "set TMP=.\r\nset TEMP=.\r\n\"Z:{}\" record -o t.cltrace -- job\r\n",
        windows_clrr().display().to_string().replace('/', "\\")
    );
    dir.write("run.bat", line);
    dir.write("job.exe", fs::read(windows_program("job")).unwrap());
    assert_records_the_job(&dir, dir.wine("cmd").words("/c run.bat").on(Driver::Pocl3));
    assert_eq!(fs::read_dir(dir.root()).unwrap().count(), 3);
    assert!(dir.trace("t.cltrace").is_sealed());
}

#[test]
fn a_program_that_loads_opencl_by_name_is_recorded() {
    let dir = Scratch::new();
    let program = compile_for_windows("job_dlopen", "job.exe", &[]);
    assert_records_the_job(&dir, record(&dir, program).arg("OpenCL.dll"));
}

#[test]
fn a_call_through_both_the_proxy_and_the_layer_is_recorded_once() {
    let dir = Scratch::new();
    ship_job_with_a_loader(&dir);
    assert_records_the_job(&dir, record(&dir, r"app\job.exe"));
}

#[test]
fn the_variables_for_cmd_record_through_the_layer() {
    let dir = Scratch::new();
    ship_job_with_a_loader(&dir);
    let variables = dir.windows_clrr("env --shell cmd -o t.cltrace").run();
    dir.write("run.bat", variables.exits(0).stdout + r"app\job.exe");
    assert_records_the_job(&dir, dir.wine("cmd").words("/c run.bat").on(Driver::Pocl3));
}

#[test]
fn a_crash_keeps_all_of_its_exit_code() {
    let dir = Scratch::new();
    let program = windows_program("windows/endings");
    // Wine passes on the low byte.
    let run = record(&dir, program).arg("crash").run().exits(5);
    run.is_all_in(&dir, "t.cltrace");
    let access_violation = Exit::Code(0xC000_0005_u32 as i32);
    assert_eq!(dir.trace("t.cltrace").run().unwrap().exit, access_violation);
    assert_eq!(access_violation.as_on_unix(), Exit::Signal(libc::SIGSEGV));
}

#[test]
fn ctrl_c_ends_the_application_and_the_trace_is_sealed() {
    let dir = Scratch::new();
    let program = windows_program("windows/endings");
    let mut running = record(&dir, program).arg("wait").spawn();
    running.wait_for_stdout("calls: 4");
    running.signal_group(libc::SIGINT);
    running.wait().stderr_has("recorded 4 calls");
    assert!(dir.trace("t.cltrace").is_sealed());
}

#[test]
fn killing_clrr_and_the_application_loses_no_call() {
    let dir = Scratch::new();
    let program = windows_program("until_killed");
    let mut running = record(&dir, program).words("counts 3").spawn();
    running.wait_for_stdout("ready");
    let returned = || -> Vec<u64> {
        let counts = dir.read_bytes("counts");
        let counts = counts.as_chunks().0.iter();
        counts.map(|count| u64::from_ne_bytes(*count)).collect()
    };
    // Enough for each thread to extend the file several times, under the others' views.
    wait_until("calls", || returned().iter().all(|count| *count > 30_000));
    running.signal_group(libc::SIGKILL);
    running.wait();
    let mut latest = Vec::new();
    wait_until("the end of the calls", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        std::mem::replace(&mut latest, returned()) == latest
    });
    let dump = dir.clrr("dump t.cltrace").run().exits(0).stdout;
    for (thread, returned) in latest.into_iter().enumerate() {
        let recorded = dump.matches(&format!("size={}", 100 + thread)).count() as u64;
        assert!(
            (returned..=returned + 1).contains(&recorded),
            "{recorded} of {returned}"
        );
    }
}

#[test]
fn a_header_behind_a_quoted_folder_fails_on_windows_and_is_explained_on_linux() {
    let (dir, folder) = (Scratch::new(), drive_c().join("Program Files/Wave Lab"));
    copy_folder(&repo("tests/programs/waves"), &folder);
    let run = record(&dir, windows_program("waves")).arg(WAVES).run();
    run.exits(1).stderr_has("clBuildProgram: -11");
    fs::remove_dir_all(folder).unwrap();

    let shown = dir.clrr("show t.cltrace").run().exits(0);
    shown.stdout_has(&format!(r#"-I"{WAVES}\kernels""#));
    let replay = |driver| dir.clrr("replay t.cltrace").on(driver).run();
    replay(Driver::Pocl3).exits(1).stdout_has("reproduced");
    replay(Driver::Intel).exits(0).stdout_has("passes here");

    let bisect = dir.clrr("bisect t.cltrace -o out").on(Driver::Pocl3).run();
    bisect.exits(0).stdout_has("quote");
    let fixed = dir.command(program("clbuild")).cd("out/fixed");
    let fixed = fixed
        .arg("kernel.cl")
        .arg(dir.read("out/fixed/options").trim_end());
    fixed.on(Driver::Pocl3).run().exits(0);
}

/// Records `waves` on a copy of its files at `place`, which Windows calls `name`.
#[track_caller]
fn assert_headers_travel(dir: &Scratch, place: &Path, name: &str) {
    copy_folder(&repo("tests/programs/waves"), place);
    let run = record(dir, windows_program("waves")).arg(name);
    run.env("LC_ALL", "C.UTF-8").run().exits(1);
    fs::remove_dir_all(place).unwrap();
    let replay = dir.clrr("replay t.cltrace").on(Driver::Intel).run();
    replay.exits(0).stdout_has("passes here");
}

#[test]
fn headers_travel_from_a_folder_named_in_the_code_page() {
    let dir = Scratch::new();
    assert_headers_travel(&dir, &dir.path("Zoë"), "Zoë");
}

#[test]
fn headers_travel_from_a_network_share() {
    // This is where Wine looks for shares.
    let share = drive_c().with_file_name("dosdevices/unc/files/lab");
    assert_headers_travel(&Scratch::new(), &share.join("waves"), r"\\files\lab\waves");
}

#[test]
fn the_committed_windows_trace_still_reproduces() {
    let trace = repo("traces/windows-quoted-include.cltrace");
    let dir = Scratch::new();
    let replay = dir.clrr("replay").arg(trace).on(Driver::Pocl3).run();
    replay.exits(1).stdout_has("reproduced").stdout_has(WAVES);
}

#[test]
fn a_linux_trace_replays_on_windows_and_its_kernels_need_trust() {
    let dir = Scratch::new();
    let job = dir
        .command(program("job"))
        .recorded_with("--data", "t.cltrace");
    job.on(Driver::Oclgrind).run().exits(0);
    let replay = |words| dir.windows_clrr(words).on(Driver::Pocl3).run();
    replay("replay t.cltrace").exits(125).stdout_has("--trust");
    replay("replay --trust t.cltrace").exits(0);
}

#[test]
fn a_linux_failure_is_reproduced_and_bisected_on_windows() {
    let dir = Scratch::new();
    let case = Case::named("double-literal-ambiguous");
    case.record(&dir, "t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(1);
    let clrr = |words| dir.windows_clrr(words).on(Driver::Pocl3).run();
    clrr("replay t.cltrace").exits(1).stdout_has("reproduced");
    clrr("bisect t.cltrace -o out").exits(0);
    assert!(dir.read("out/minimal/kernel.cl").len() < 300);
}
