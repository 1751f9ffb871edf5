use clrr_analysis::Origin;
use clrr_analysis::rules::FailedCall;
use clrr_format::api::{Arg, Function, Kind};
use clrr_format::{Call, Description, Note, Noted, ProcessOutline, Value};
use opencl_sys::*;

use crate::sample::*;

/// The rule and the evidence for a call that returned `status`, on a machine with one device.
fn cause(
    device: &Description,
    function: Function,
    args: &[(Arg, Value)],
    status: i32,
) -> Option<String> {
    let mut call = Call {
        number: 1,
        thread: 1,
        time: 0,
        duration: 0,
        function,
        args: vec![Value::Null; function.params().len()],
        status: Some(status),
        outputs: Vec::new(),
    };
    for (name, value) in args {
        call.args[function.position(*name).unwrap()] = value.clone();
    }
    let mut outline = ProcessOutline::default();
    outline.notes.push(Noted {
        after: 0,
        thread: 1,
        time: 0,
        note: Note::Described(device.clone()),
    });
    let failed = FailedCall {
        call: &call,
        outline: &outline,
        subject: Some(device),
    };
    failed
        .cause()
        .map(|it| format!("{}: {}", it.rule, it.evidence))
}

fn answering(query: u32, number: u64) -> Description {
    described(Kind::Device, &[(query, &number.to_le_bytes())])
}

fn refused_query(device: &Description, query: u32, size: u64) -> Option<String> {
    let args = [
        (Arg::param_name, Value::Int(query.into())),
        (Arg::value_size, Value::Int(size)),
        (Arg::value, Value::Opaque),
    ];
    cause(device, Function::clGetDeviceInfo, &args, CL_INVALID_VALUE)
}

#[test]
fn small_buffer() {
    let ask = |size| refused_query(&device("OpenCL 3.0", ""), CL_DEVICE_VERSION, size);
    assert_eq!(
        ask(4).unwrap(),
        "small-buffer: It has 4 bytes, and the answer has 10 bytes."
    );
    assert_eq!(ask(10), None);
}

#[test]
fn unsupported_query() {
    let ask = |listed| refused_query(&device("OpenCL 3.0", listed), CL_DEVICE_HALF_FP_CONFIG, 8);
    let told = "unsupported-query: The query belongs to cl_khr_fp16, which it does not list.";
    assert_eq!(ask("cl_khr_fp64").unwrap(), told);
    assert_eq!(ask("cl_khr_fp16"), None);
}

#[test]
fn stale_binary() {
    let create = |status| {
        cause(
            &device("", ""),
            Function::clCreateProgramWithBinary,
            &[],
            status,
        )
    };
    let told = "stale-binary: The driver refused it with CL_INVALID_BINARY.";
    assert_eq!(create(CL_INVALID_BINARY).unwrap(), told);
    assert_eq!(create(CL_INVALID_CONTEXT), None);
    let (rule, mut build) = (Tested("stale-binary"), logged("", "", ""));
    rule.is_silent(&build);
    build.origin = Origin::Binary;
    rule.explains(&build, "could not build it");
}

#[test]
fn no_driver() {
    let list = |status| cause(&device("", ""), Function::clGetPlatformIDs, &[], status);
    assert_eq!(
        list(CL_PLATFORM_NOT_FOUND_KHR).unwrap(),
        "no-driver: It lists no platform."
    );
    assert_eq!(list(CL_INVALID_VALUE), None);
}

#[test]
fn no_such_device() {
    let args = [(Arg::device_type, Value::Int(CL_DEVICE_TYPE_GPU))];
    let ask = |has, status| {
        cause(
            &answering(CL_DEVICE_TYPE, has),
            Function::clGetDeviceIDs,
            &args,
            status,
        )
    };
    let told = "no-such-device: The devices there are of CL_DEVICE_TYPE_CPU.";
    assert_eq!(ask(CL_DEVICE_TYPE_CPU, CL_DEVICE_NOT_FOUND).unwrap(), told);
    let told = "no-such-device: Another platform there has one.";
    assert_eq!(ask(CL_DEVICE_TYPE_GPU, CL_DEVICE_NOT_FOUND).unwrap(), told);
    assert_eq!(ask(CL_DEVICE_TYPE_CPU, CL_INVALID_PLATFORM), None);
}

#[test]
fn oversized_buffer() {
    let device = answering(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 64);
    let create = |size| {
        let args = [(Arg::size, Value::Int(size))];
        cause(
            &device,
            Function::clCreateBuffer,
            &args,
            CL_INVALID_BUFFER_SIZE,
        )
    };
    let told = "oversized-buffer: It has 65 bytes, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is 64 bytes.";
    assert_eq!(create(65).unwrap(), told);
    assert_eq!(create(64), None);
}

#[test]
fn work_group_size() {
    let device = answering(CL_DEVICE_MAX_WORK_GROUP_SIZE, 64);
    let launch = |global: [u64; 2], local: [u64; 2]| {
        let args = [(Arg::global_size, global), (Arg::local_size, local)];
        let args = args.map(|(name, sizes)| (name, Value::List(sizes[..].into())));
        cause(
            &device,
            Function::clEnqueueNDRangeKernel,
            &args,
            CL_INVALID_WORK_GROUP_SIZE,
        )
    };
    let told = "work-group-size: It has 128 work-items, and CL_DEVICE_MAX_WORK_GROUP_SIZE is 64.";
    assert_eq!(launch([16, 16], [16, 8]).unwrap(), told);
    let told = "work-group-size: They are 16 and 12, against 8 and 8.";
    assert_eq!(launch([16, 12], [8, 8]).unwrap(), told);
    assert_eq!(launch([16, 16], [8, 8]), None);
}
