//! `clrr dump`.

use crate::support::*;

fn recorded(name: &str, argument: &str) -> (Scratch, u64) {
    let dir = Scratch::new();
    let run = dir
        .record("t", program(name))
        .arg(argument)
        .on(Driver::Pocl3)
        .run();
    (dir, run.exits(0).own_call_count())
}

fn call_numbers(dir: &Scratch, flags: &str) -> Vec<u64> {
    let run = dir.clrr("dump t").words(flags).run().exits(0);
    let calls = run
        .stdout
        .lines()
        .filter(|line| !line.starts_with("# clrr: "));
    calls
        .map(|line| line.split_whitespace().next().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn each_call_is_one_line_with_names() {
    let (dir, calls) = recorded("job", "-DA=\"b\"  -DC");
    assert_eq!(call_numbers(&dir, ""), Vec::from_iter(1..=calls));
    dir.clrr("dump t")
        .run()
        .stdout_has("clGetDeviceIDs(platform#1, CL_DEVICE_TYPE_ALL, num_entries=1, &devices=[device#1], count_ret=NULL) = CL_SUCCESS")
        .stdout_has(r#"options="-DA=\"b\"  -DC""#)
        .stdout_has("clCreateBuffer(context#1, CL_MEM_COPY_HOST_PTR, size=4, host_ptr=<pointer>) = mem#1")
        .stdout_has("clEnqueueNDRangeKernel(queue#1, kernel#1 \"add\", work_dim=1")
        .stdout_has("# clrr: built program=program#1 device=device#1 build_status=CL_BUILD_SUCCESS");
}

#[test]
fn filters_pick_calls() {
    let (dir, _) = recorded("mistakes", "probe");
    assert_eq!(call_numbers(&dir, "--errors"), [5]);
    assert_eq!(call_numbers(&dir, "--range 3-5"), [3, 4, 5]);
    assert_eq!(call_numbers(&dir, "--range -2"), [1, 2]);
    assert_eq!(call_numbers(&dir, "--name clGetDeviceIDs"), [2, 5]);
    assert_eq!(
        call_numbers(&dir, "--name get*ids,build --range 2-"),
        [2, 5, 7]
    );
    assert_eq!(call_numbers(&dir, "--thread 1 --process 1 --range 4"), [4]);
    assert_eq!(call_numbers(&dir, "--thread 2"), [0; 0]);
    for (flags, reason) in [
        ("--name glClear", "no OpenCL function"),
        ("--range 5-3", "comes after"),
        ("--process 2", "no process 2"),
    ] {
        dir.clrr("dump t")
            .words(flags)
            .run()
            .exits(2)
            .stderr_has(reason);
    }
}

#[test]
fn json_is_one_object_a_line() {
    let (dir, calls) = recorded("job", "-DN=1");
    let run = dir.clrr("dump t --json").run().exits(0);
    let objects = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let (notes, listed): (Vec<_>, Vec<_>) = objects.partition(|object| object["note"].is_string());
    assert_eq!(listed.len() as u64, calls);
    assert_eq!(listed[5]["function"], "clBuildProgram");
    assert_eq!(listed[5]["arguments"]["options"], "-DN=1");
    assert_eq!(listed[6]["result"], "kernel#1");
    assert_eq!(notes[1]["answers"]["CL_DEVICE_TYPE"], "CL_DEVICE_TYPE_CPU");
}

#[test]
fn stats_count_errors_and_what_was_never_released() {
    let (dir, _) = recorded("mistakes", "probe");
    let stats = dir.clrr("dump t --stats --json").run().json();
    let rows = |name: &str| stats[name].as_array().unwrap().iter();
    let searches = rows("functions")
        .find(|row| row["function"] == "clGetDeviceIDs")
        .unwrap();
    assert_eq!([&searches["calls"], &searches["errors"]], [2, 1]);
    assert_eq!(
        Vec::from_iter(rows("never_released").map(|row| &row["kind"])),
        ["context", "queue"]
    );
    recorded("job", "")
        .0
        .clrr("dump t --stats")
        .run()
        .stdout_has("Every object was released");
}

#[test]
fn a_closed_pipe_is_success() {
    let dir = Scratch::new();
    dir.record("t", "sh")
        .args(["-c", "for i in 1 2 3 4 5 6 7 8; do clinfo; done"])
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    for flags in ["", "--json"] {
        let run = dir
            .clrr("dump t")
            .words(flags)
            .under(["bash", "-c", "set -o pipefail; \"$@\" | head -1", "-"])
            .run();
        assert_eq!(run.exits(0).stderr, "");
    }
}
