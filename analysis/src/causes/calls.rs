//! Causes of failed calls other than builds from source.

use bstr::ByteSlice;
use clrr_format::api::{Answer, Arg, FlagSet, Function, Query, status_name};
use clrr_format::{Call, Description, ProcessOutline, Value};
use opencl_sys::*;

use super::facts::words_of;
use super::{Cause, FailedBuild};
use crate::values::enum_text;
use crate::words::{count, list};

/// Queries that a device answers only if it has an extension, although the core headers name them.
const NEEDS_EXTENSION: [(u32, &str); 2] = [
    (CL_DEVICE_HALF_FP_CONFIG, "cl_khr_fp16"),
    (CL_DEVICE_DOUBLE_FP_CONFIG, "cl_khr_fp64"),
];

pub struct FailedCall<'a> {
    pub call: &'a Call,
    pub outline: &'a ProcessOutline,
    /// The device or platform that the call was for, if the trace tells.
    pub subject: Option<&'a Description>,
}

impl FailedCall<'_> {
    /// The query of a refused info call, and what the same query answered to the shim.
    fn own_reply(&self) -> Option<(u32, Option<&Result<bstr::BString, i32>>)> {
        let is_described = matches!(
            self.call.function,
            Function::clGetDeviceInfo | Function::clGetPlatformInfo
        );
        let query = self
            .call
            .query()
            .filter(|_| is_described && self.call.status == Some(CL_INVALID_VALUE))?;
        Some((query, self.subject?.reply(query)))
    }

    fn limit(&self, status: i32, query: u32) -> Option<u64> {
        self.subject
            .filter(|_| self.call.status == Some(status))?
            .number(query)
    }
}

/// `None` if the trace does not hold the list. Features of OpenCL C count as extensions.
pub(super) fn has_extension(described: &Description, extension: &str) -> Option<bool> {
    let lists: &[u32] = match extension.starts_with("__opencl_c_") {
        true => &[CL_DEVICE_OPENCL_C_FEATURES],
        false => &[CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS],
    };
    let mut lists = lists
        .iter()
        .copied()
        .filter_map(|query| described.reply(query)?.as_ref().ok())
        .peekable();
    lists.peek()?;
    Some(lists.any(|list| words_of(list).any(|word| word.ends_with_str(extension))))
}

pub fn small_buffer(failed: &FailedCall) -> Option<Cause> {
    let (query, reply) = failed.own_reply()?;
    let needed = reply?.as_ref().ok()?.len() as u64;
    let given = failed.call.named(Arg::value_size).int()?;
    let holds_ids =
        Query::find(query).is_some_and(|query| matches!(query.answer, Answer::Handles(_)));
    (given < needed && *failed.call.named(Arg::value) != Value::Null && !holds_ids).then(|| {
        Cause::new(
            "small-buffer",
            format!(
                "The application's buffer is too small for {}.",
                enum_text(query.into())
            ),
            format!(
                "It has {}, and the answer has {}.",
                count(given, "byte"),
                count(needed, "byte")
            ),
            "Ask for the size first, with a null buffer.",
        )
    })
}

pub fn unsupported_query(failed: &FailedCall) -> Option<Cause> {
    let (query, reply) = failed.own_reply()?;
    let subject = failed.subject?;
    let extension = NEEDS_EXTENSION
        .iter()
        .find(|(other, _)| *other == query)
        .map(|(_, extension)| *extension);
    let lacked = extension
        .or(Query::find(query)?.extension)
        .filter(|name| has_extension(subject, name) == Some(false));
    let mut evidence = match (reply, lacked) {
        (Some(Ok(_)), _) | (None, None) => return None,
        (_, Some(extension)) => {
            format!("The query belongs to {extension}, which it does not list.")
        }
        (Some(Err(status)), None) => format!(
            "It gave clrr's own query {} too, whatever the size of the buffer.",
            status_name(*status)
        ),
    };
    let answering = failed
        .outline
        .devices()
        .filter(|device| matches!(device.reply(query), Some(Ok(_))))
        .count();
    if answering > 0 {
        evidence += &format!(
            " {answering} of the {} devices there answer it.",
            failed.outline.devices().count()
        );
    }
    Some(Cause::new(
        "unsupported-query",
        format!(
            "This {} does not support the query {}.",
            subject.handle.kind()?.name(),
            enum_text(query.into())
        ),
        evidence,
        "Take CL_INVALID_VALUE from this query to mean \"not supported\", and carry on.",
    ))
}

fn stale_binary(evidence: &str) -> Cause {
    Cause::new(
        "stale-binary",
        "The program binary is stale: it is for another device or driver version, or is damaged.",
        evidence,
        "Delete the application's kernel cache, so that it builds from source.",
    )
}

pub fn refused_binary(failed: &FailedCall) -> Option<Cause> {
    (failed.call.status == Some(CL_INVALID_BINARY))
        .then(|| stale_binary("The driver refused it with CL_INVALID_BINARY."))
}

pub fn unbuildable_binary(facts: &FailedBuild) -> Option<Cause> {
    let is_binary = facts.recorded.creation?.function == Function::clCreateProgramWithBinary;
    let is_refused = matches!(
        facts.recorded.call.status,
        Some(CL_INVALID_BINARY | CL_BUILD_PROGRAM_FAILURE)
    );
    (is_binary && (is_refused || facts.crashed))
        .then(|| stale_binary("The program came from a binary, and the driver could not build it."))
}

pub fn no_platform(failed: &FailedCall) -> Option<Cause> {
    (failed.call.status == Some(CL_PLATFORM_NOT_FOUND_KHR)).then(|| {
        Cause::new(
            "no-driver",
            "The OpenCL loader found no driver.",
            "It lists no platform.",
            "Install the device's driver, and check OCL_ICD_VENDORS and /etc/OpenCL/vendors.",
        )
    })
}

pub fn no_such_device(failed: &FailedCall) -> Option<Cause> {
    let wanted = failed
        .call
        .named(Arg::device_type)
        .int()
        .filter(|_| failed.call.status == Some(CL_DEVICE_NOT_FOUND))?;
    let types = || {
        failed
            .outline
            .devices()
            .filter_map(|device| device.number(CL_DEVICE_TYPE))
    };
    let name = |bits| FlagSet::DeviceType.describe(bits);
    let (evidence, advice) = match types().fold(0, |all, bits| all | bits) {
        0 => (
            "No platform there has any device.".into(),
            "Check the device's driver, and the user's right to use the device.",
        ),
        all if all & wanted != 0 => (
            "Another platform there has one.".into(),
            "Look through every platform, not only the first.",
        ),
        all => (
            format!("The devices there are of {}.", name(all)),
            "Install the driver for that device, or ask for another type.",
        ),
    };
    Some(Cause::new(
        "no-such-device",
        format!("The platform has no device of {}.", name(wanted)),
        evidence,
        advice,
    ))
}

pub fn oversized_buffer(failed: &FailedCall) -> Option<Cause> {
    let most = failed.limit(CL_INVALID_BUFFER_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    let size = failed
        .call
        .named(Arg::size)
        .int()
        .filter(|size| *size > most)?;
    Some(Cause::new(
        "oversized-buffer",
        "The buffer is larger than this device allows one to be.",
        format!(
            "It has {}, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}.",
            count(size, "byte"),
            count(most, "byte")
        ),
        "Split it, or use a smaller input.",
    ))
}

pub fn work_group_size(failed: &FailedCall) -> Option<Cause> {
    let most = failed.limit(CL_INVALID_WORK_GROUP_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    let [global, local] =
        [Arg::global_size, Arg::local_size].map(|name| failed.call.named(name).list());
    let items = local
        .iter()
        .fold(1, |product: u64, size| product.saturating_mul(*size));
    if items > most {
        return Some(Cause::new(
            "work-group-size",
            "The work-group is larger than this device allows.",
            format!(
                "It has {}, and CL_DEVICE_MAX_WORK_GROUP_SIZE is {most}.",
                count(items, "work-item")
            ),
            "Take the size from CL_KERNEL_WORK_GROUP_SIZE.",
        ));
    }
    global
        .iter()
        .zip(local)
        .any(|(global, local)| !global.is_multiple_of(*local))
        .then(|| {
            Cause::new(
                "work-group-size",
                "The global size is not a multiple of the local size.",
                format!("They are {}, against {}.", list(global, 3), list(local, 3)),
                "Round the global size up, and let the extra work-items return.",
            )
        })
}
