//! Which calls a call needs.

use clrr_analysis::slice::Slice;
use clrr_format::api::Function::*;
use clrr_format::api::{Arg, Kind};
use clrr_format::{Handle, Value};
use opencl_sys::CL_SUCCESS;

use crate::run::Run;

/// Calls 1 to 4 make the queue and the kernel.
fn with_a_kernel() -> (Run, Handle, Handle) {
    let mut run = Run::default();
    let queue = run.ok(clCreateCommandQueue, Handle::NULL, &[]);
    let program = run.build("a", "", "");
    let kernel = run.kernel(program, "k", CL_SUCCESS);
    (run, queue, kernel)
}

fn launch(mut run: Run, queue: Handle, kernel: Handle) -> Slice {
    let event = Value::List([Handle::new(Kind::Event, 1).0][..].into());
    let arguments = [
        (Arg::kernel, Value::Handle(kernel)),
        (Arg::wait_list, event),
    ];
    run.ok(clEnqueueNDRangeKernel, queue, &arguments);
    let trace = run.ends(None);
    Slice::of(&trace, 0, trace.outline().unwrap().calls())
        .unwrap()
        .unwrap()
}

fn numbers(slice: &Slice) -> Vec<u64> {
    slice.set_up.iter().map(|call| call.number).collect()
}

fn set_new_buffer(run: &mut Run, kernel: Handle) {
    let buffer = Value::Handle(run.ok(clCreateBuffer, Handle::NULL, &[]));
    run.ok(
        clSetKernelArg,
        kernel,
        &[(Arg::arg_index, Value::Int(0)), (Arg::arg_value, buffer)],
    );
}

#[test]
fn a_launch_needs_its_latest_arguments_and_what_it_reaches_through_exec_info() {
    let (mut run, queue, kernel) = with_a_kernel();
    set_new_buffer(&mut run, kernel);
    set_new_buffer(&mut run, kernel);
    run.ok(clSVMAlloc, Handle::NULL, &[]);
    let reached = run.ok(clSVMAlloc, Handle::NULL, &[]);
    let pointers = Value::List([reached.0, 64][..].into());
    run.ok(clSetKernelExecInfo, kernel, &[(Arg::value, pointers)]);
    let slice = launch(run, queue, kernel);
    assert_eq!(numbers(&slice), [1, 2, 3, 4, 7, 8, 10, 11]);
    assert_eq!(
        (slice.unmade, slice.call.named(Arg::wait_list)),
        (None, &Value::Null)
    );
}

#[test]
fn a_clone_has_the_arguments_of_the_moment_when_it_was_made() {
    let (mut run, queue, kernel) = with_a_kernel();
    set_new_buffer(&mut run, kernel);
    let clone = run.ok(clCloneKernel, kernel, &[]);
    set_new_buffer(&mut run, kernel);
    let slice = launch(run, queue, clone);
    assert_eq!(numbers(&slice)[4..7], [5, 7, 6]);
    assert_eq!(slice.set_up[6].arg(0).handle(), clone);
}

#[test]
fn an_object_that_no_call_made_is_named() {
    let (run, _, kernel) = with_a_kernel();
    let stranger = Handle::new(Kind::Queue, 99);
    assert_eq!(launch(run, stranger, kernel).unmade, Some(stranger));
}
