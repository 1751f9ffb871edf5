//! What failed, and whether it matters.

use clrr_analysis::summary::Summary;
use clrr_analysis::{Analysis, RunEnd};
use clrr_format::api::Arg;
use clrr_format::api::Function::*;
use clrr_format::{Exit, Handle};
use opencl_sys::*;

use crate::run::{Run, text};

const WELL: Option<Exit> = Some(Exit::Code(0));
const BADLY: Option<Exit> = Some(Exit::Code(1));
const ERROR: &str = "input.cl:3:2: error: use of undeclared identifier 'trick'";

fn summary(run: &Run, exit: Option<Exit>) -> Summary {
    Summary::of(&Analysis::of(&run.ends(exit)).unwrap(), "t".as_ref()).unwrap()
}

/// The call of each failure, most telling first, and whether it matters.
fn failures(run: &Run, exit: Option<Exit>) -> Vec<(u64, bool)> {
    let failures = summary(run, exit).failures;
    failures
        .iter()
        .map(|it| (it.call, it.bearing.matters))
        .collect()
}

#[test]
fn a_failed_build_is_excused_only_if_its_source_then_built_and_the_run_ended_well() {
    let mut run = Run::default();
    run.build("a", "-DFAST", ERROR);
    run.build("b", "", "");
    assert_eq!(failures(&run, WELL), [(2, true)]);
    run.build("a", "", "");
    assert_eq!(failures(&run, WELL), [(2, false)]);
    for exit in [BADLY, Some(Exit::Signal(11)), None] {
        assert_eq!(failures(&run, exit), [(2, true)], "{exit:?}");
    }
    run.build("a", "-DOTHER", ERROR);
    assert_eq!(failures(&run, WELL), [(8, true), (2, false)]);
}

#[test]
fn a_missing_kernel_is_a_probe_only_if_the_source_gave_another_and_the_run_ended_well() {
    let mut run = Run::default();
    let first = run.build("a", "", "");
    run.kernel(first, "fast", CL_INVALID_KERNEL_NAME);
    assert_eq!(failures(&run, WELL), [(2, true)]);
    let second = run.build("a", "", "");
    run.kernel(second, "plain", CL_SUCCESS);
    assert_eq!(failures(&run, WELL), [(3, false)]);
    assert!(summary(&run, WELL).builds.iter().all(|build| !build.failed));
    assert_eq!(failures(&run, BADLY), [(2, true)]);
}

#[test]
fn a_stale_binary_matters_only_if_nothing_came_after_it() {
    let mut run = Run::default();
    let cached = run.ok(
        clCreateProgramWithBinary,
        Handle::NULL,
        &[(Arg::binaries, text("old"))],
    );
    run.build_program(cached, "", ERROR);
    assert_eq!(failures(&run, BADLY), [(2, true)]);
    run.build("a", "", "");
    assert_eq!(failures(&run, BADLY), [(2, false)]);
}

#[test]
fn refused_work_matters_in_a_run_that_ends_badly_and_a_refused_question_does_not() {
    let mut run = Run::default();
    run.call(clGetDeviceInfo, Handle::NULL, &[], Some(CL_INVALID_VALUE));
    run.call(
        clEnqueueNDRangeKernel,
        Handle::NULL,
        &[],
        Some(CL_INVALID_WORK_GROUP_SIZE),
    );
    run.ok(clEnqueueReadBuffer, Handle::NULL, &[]);
    assert_eq!(failures(&run, BADLY), [(2, true), (1, false)]);
    assert_eq!(failures(&run, WELL), [(1, false), (2, false)]);
}

#[test]
fn a_call_that_never_returned_matters_unless_the_run_ended_well() {
    let mut run = Run::default();
    run.call(clFinish, Handle::NULL, &[], None);
    assert_eq!(failures(&run, Some(Exit::Signal(9))), [(1, true)]);
    assert_eq!(failures(&run, WELL), [(1, false)]);
}

#[test]
fn a_key_outlasts_call_numbers_paths_and_lines_but_not_another_error() {
    let key = |earlier: usize, log: &str| {
        let mut run = Run::default();
        (0..earlier).for_each(|_| _ = run.build("other", "", ""));
        run.build("a", "", log);
        summary(&run, BADLY).failures.remove(0).key
    };
    let moved = "/tmp/x1/tempfile_9.cl:70:4: error: use of undeclared identifier 'trick'";
    assert_eq!(key(0, ERROR), key(3, moved));
    assert_ne!(key(0, ERROR), key(0, &ERROR.replace("trick", "treat")));
}

#[test]
fn a_missing_kernel_has_the_key_of_its_name_however_the_run_ends() {
    let key = |name, exit| {
        let mut run = Run::default();
        let program = run.build("a", "", "");
        run.kernel(program, name, CL_INVALID_KERNEL_NAME);
        run.kernel(program, "k", CL_SUCCESS);
        summary(&run, exit).failures.remove(0).key
    };
    assert_eq!(key("fast", WELL), key("fast", BADLY));
    assert_ne!(key("fast", WELL), key("wide", WELL));
}

#[test]
fn builds_that_give_no_error_are_told_apart_by_their_inputs() {
    let key = |source| {
        let mut run = Run::default();
        let source = [(Arg::strings, text(source))];
        let program = run.ok(clCreateProgramWithSource, Handle::NULL, &source);
        run.call(clBuildProgram, program, &[], None);
        summary(&run, Some(Exit::Signal(11))).failures.remove(0).key
    };
    assert_eq!(key("a"), key("a"));
    assert_ne!(key("a"), key("b"));
}

#[test]
fn the_suggested_bisect_is_of_the_failure_that_is_shown() {
    let next = |run: &Run| summary(run, BADLY).next.remove(0).command;
    let mut run = Run::default();
    let program = run.ok(clCreateProgramWithSource, Handle::NULL, &[]);
    run.call(clBuildProgram, program, &[], Some(CL_INVALID_VALUE));
    assert_eq!(next(&run), "clrr dump t --range 1-2");

    let mut run = Run::default();
    run.build("a", "", ERROR);
    assert_eq!(next(&run), "clrr bisect t -o t.bisect");
    run.build("b", "", ERROR);
    assert_eq!(next(&run), "clrr bisect t -o t.bisect --call 2");
}

#[test]
fn a_run_that_was_told_to_stop_did_not_crash() {
    for (exit, end) in [
        (Exit::Signal(15), RunEnd::Stopped),
        (Exit::Signal(24), RunEnd::Stopped),
        (Exit::Code(124), RunEnd::Stopped),
        (Exit::Code(130), RunEnd::Stopped),
        (Exit::Code(0xC000_013A_u32 as i32), RunEnd::Stopped),
        (Exit::Code(0xC000_0005_u32 as i32), RunEnd::Crashed(11)),
        (Exit::Signal(6), RunEnd::Crashed(6)),
        (Exit::Code(2), RunEnd::Failed),
    ] {
        assert_eq!(RunEnd::from(exit), end, "{exit:?}");
    }
}
