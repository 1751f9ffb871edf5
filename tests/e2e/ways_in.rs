//! Each call is recorded exactly once, however the application reaches OpenCL.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use clrr_format::api::{Arg, Function, Kind};
use clrr_format::{Handle, Note};

use crate::support::*;

/// The variables that `clrr env` prints for `t.cltrace`.
fn environment(dir: &Scratch) -> BTreeMap<String, String> {
    serde_json::from_value(dir.clrr("env --json -o t.cltrace").run().exits(0).json()).unwrap()
}

#[test]
fn every_way_in_needs_no_flag() {
    for way in WayIn::ALL
        .into_iter()
        .filter(|way| *way != WayIn::StaticNoLayers)
    {
        let dir = Scratch::new();
        let run = way.job(&dir).recorded("t.cltrace").on(Driver::Pocl3).run();
        let calls = run
            .exits(0)
            .stdout_has("result: 42")
            .is_all_in(&dir, "t.cltrace");
        assert!(
            calls
                .iter()
                .all(|call| call.succeeded() && call.arg(0).handle() != Handle::UNKNOWN),
            "{way:?}"
        );
    }
}

#[test]
fn a_static_loader_without_layers_runs_and_is_reported_as_missed() {
    let dir = Scratch::new();
    let run = WayIn::StaticNoLayers
        .job(&dir)
        .recorded("t.cltrace")
        .on(Driver::Oclgrind)
        .run();
    run.exits(0)
        .stdout_has("result: 42")
        .stderr_has("made no OpenCL call")
        .stderr_has("linked in");
}

#[test]
fn the_shim_works_as_a_layer_alone_and_as_a_preload_alone() {
    for variable in ["OPENCL_LAYERS", "LD_PRELOAD"] {
        let dir = Scratch::new();
        let set = environment(&dir);
        let job = dir
            .command(program("job"))
            .env(variable, &set[variable])
            .env("CLRR_TRACE", &set["CLRR_TRACE"]);
        job.on(Driver::Oclgrind)
            .run()
            .exits(0)
            .is_all_in(&dir, "t.cltrace");
    }
}

#[test]
fn a_loader_that_unloads_its_layers_takes_the_shim_as_one() {
    let dir = Scratch::new();
    let set = environment(&dir);
    let saxpy = dir.command(python()).arg(repo("tests/programs/saxpy.py"));
    saxpy
        .env("OPENCL_LAYERS", &set["OPENCL_LAYERS"])
        .env("CLRR_TRACE", &set["CLRR_TRACE"])
        .on(Driver::Pocl3)
        .run()
        .exits(0);
    assert!(!dir.trace("t.cltrace").builds().unwrap().is_empty());
}

#[test]
fn the_shim_stands_in_for_the_loader_with_its_symbol_versions() {
    for way in [WayIn::Linked, WayIn::Dlopen] {
        let dir = Scratch::new();
        let set = environment(&dir);
        dir.write("lib/libOpenCL.so.1", fs::read(&set["LD_PRELOAD"]).unwrap());
        let job = way
            .job(&dir)
            .env("LD_LIBRARY_PATH", dir.path("lib"))
            .env("CLRR_TRACE", &set["CLRR_TRACE"]);
        let run = job
            .on(Driver::Oclgrind)
            .run()
            .exits(0)
            .stderr_lacks("version information");
        run.is_all_in(&dir, "t.cltrace");

        let symbols = |library: &str| {
            let listed = dir
                .command("nm")
                .words("-D --defined-only")
                .arg(library)
                .run()
                .exits(0)
                .stdout;
            listed
                .split_whitespace()
                .filter(|word| word.contains("@@OPENCL_"))
                .map(String::from)
                .collect::<BTreeSet<_>>()
        };
        let loader = dir
            .command("cc")
            .arg("-print-file-name=libOpenCL.so.1")
            .run()
            .stdout;
        assert!(symbols(loader.trim()).len() >= 133);
        assert_eq!(
            symbols("lib/libOpenCL.so.1")
                .intersection(&symbols(loader.trim()))
                .count(),
            133
        );
    }
}

#[test]
fn the_variables_of_clrr_env_record_from_a_shell() {
    let dir = Scratch::new();
    let script = r#"eval "$("$0" env -o 'my trace.cltrace')"; cd /; /bin/true; test ! -e "$CLRR_TRACE" && "$1" && "$1""#;
    let run = dir
        .command("sh")
        .args(["-c", script, CLRR])
        .arg(program("job"))
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    run.is_all_in(&dir, "my trace.cltrace");
    dir.clrr("seal").arg("my trace.cltrace").run().exits(0);
    assert!(dir.trace("my trace.cltrace").is_sealed());
    run.is_all_in(&dir, "my trace.cltrace");
}

#[test]
fn the_users_own_preload_and_layers_stay() {
    let dir = Scratch::new();
    let layer = counting_layer();
    let script = r#"grep -q libm.so /proc/$$/maps && exec "$0""#;
    let job = dir
        .record("t.cltrace", "sh")
        .args(["-c", script])
        .arg(program("job"));
    let run = job
        .env("LD_PRELOAD", "libm.so.6")
        .env("OPENCL_LAYERS", &layer)
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    run.is_all_in(&dir, "t.cltrace");
    assert!(dir.read("counted-calls").len() >= 16);
}

#[test]
fn a_drivers_own_calls_are_not_the_applications() {
    let dir = Scratch::new();
    let driver = faulty_driver(Driver::Oclgrind, Fault::CallsOpenCl);
    dir.record("t.cltrace", program("job"))
        .on(&driver)
        .run()
        .exits(0)
        .is_all_in(&dir, "t.cltrace");
}

#[test]
fn calls_in_callbacks_are_the_applications() {
    for driver in Driver::ALL {
        let dir = Scratch::new();
        let run = dir
            .record("t.cltrace", program("callbacks"))
            .on(driver)
            .run()
            .exits(0);
        run.is_all_in(&dir, "t.cltrace");
        let trace = dir.trace("t.cltrace");
        let builds = trace.builds().unwrap();
        assert_eq!(
            builds
                .iter()
                .map(|build| !build.compiled())
                .collect::<Vec<_>>(),
            [false, true],
            "{driver}"
        );
        let log = trace
            .content(builds[1].telling_result().unwrap().log)
            .unwrap();
        assert!(
            log.to_string().contains("undeclared_name"),
            "{driver}: {log}"
        );
    }
}

#[test]
fn what_a_driver_tells_only_the_context_is_kept_although_nobody_listens() {
    let dir = Scratch::new();
    let driver = faulty_driver(Driver::Pocl3, Fault::ErrorsOnlyThroughCallback);
    Case::named("reserved-word-pipe")
        .record(&dir, "t.cltrace")
        .on(&driver)
        .run()
        .exits(1)
        .stdout_lacks("error");
    let trace = dir.trace("t.cltrace");
    let message = trace
        .content(trace.builds().unwrap()[0].messages[0])
        .unwrap();
    assert!(message.to_string().contains("error"), "{message}");
}

#[test]
fn functions_fetched_by_address_are_recorded() {
    for (driver, mode, function) in [
        (Driver::Pocl3, "command-buffer", "clEnqueueCommandBufferKHR"),
        (Driver::Pocl7, "command-buffer", "clEnqueueCommandBufferKHR"),
        (Driver::Intel, "usm", "clSetKernelArgMemPointerINTEL"),
        (Driver::Pocl7, "sub-groups", "clGetKernelSubGroupInfoKHR"),
        (Driver::Pocl7, "il", "clCreateProgramWithILKHR"),
    ] {
        let dir = Scratch::new();
        let run = dir
            .record("t.cltrace", program("extensions"))
            .arg(mode)
            .on(driver)
            .run()
            .exits(0);
        let calls = run.is_all_in(&dir, "t.cltrace");
        assert!(
            calls
                .iter()
                .any(|call| call.function.name() == function && call.succeeded()),
            "{mode}"
        );
    }
}

#[test]
fn an_unknown_function_is_said_to_be_unrecorded() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("extensions"))
        .arg("unknown")
        .on(Driver::Pocl7)
        .run()
        .exits(0);
    dir.clrr("show t.cltrace")
        .run()
        .exits(0)
        .stdout_has("Not recorded");
}

#[test]
fn every_platform_is_described_although_the_application_asks_for_one() {
    let dir = Scratch::new();
    dir.record("t.cltrace", program("clquery"))
        .on_five_platforms()
        .run()
        .exits(1);
    let trace = dir.trace("t.cltrace");
    let process = &trace.outline().unwrap().processes[0];
    assert_eq!(
        (
            process.calls,
            process.platforms().count(),
            process.devices().count()
        ),
        (4, 5, 4)
    );
    assert!(
        process
            .notes
            .iter()
            .all(|noted| matches!(noted.note, Note::Described(_)))
    );
}

#[test]
fn one_thread_can_wait_for_an_event_that_another_sets() {
    let dir = Scratch::new();
    let calls = dir
        .record("t.cltrace", program("user_event"))
        .on(Driver::Pocl3)
        .run()
        .exits(0)
        .is_all_in(&dir, "t.cltrace");
    let find = |function| calls.iter().find(|call| call.function == function).unwrap();
    let (wait, set) = (
        find(Function::clWaitForEvents),
        find(Function::clSetUserEventStatus),
    );
    assert_ne!(wait.thread, set.thread);
    assert!(set.time < wait.time + wait.duration);
    dir.clrr("replay t.cltrace")
        .on(Driver::Pocl3)
        .run()
        .exits(0);
}

#[test]
fn an_address_that_another_thread_reuses_gets_a_new_handle() {
    let dir = Scratch::new();
    let run = dir
        .record("t.cltrace", program("reused_addresses"))
        .on(Driver::Rusticl)
        .run()
        .exits(0)
        .stdout_lacks("reused: 0");
    let mut sizes = BTreeMap::new();
    for call in run.is_all_in(&dir, "t.cltrace") {
        let subject = call.arg(0).handle();
        match call.function {
            Function::clCreateBuffer => assert_eq!(
                sizes.insert(call.result().handle(), call.named(Arg::size).int().unwrap()),
                None
            ),
            Function::clGetMemObjectInfo => {
                assert_eq!(subject.kind(), Some(Kind::Mem));
                assert_eq!(
                    *call.named_output(Arg::value),
                    clrr_format::Value::Bytes(sizes[&subject].to_ne_bytes()[..].into())
                );
            }
            _ => {}
        }
    }
    assert_eq!(sizes.len(), 800);
}
