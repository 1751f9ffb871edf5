//! Causes in what the device lacks: an extension, a feature or a version of the language.

use bstr::{BStr, ByteSlice};
use opencl_sys::{CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_VERSION};

use super::facts::{scalar_of, words_of};
use super::text::swallowing_directive;
use super::{Cause, FailedBuild, cite};

const COLLECTIVES: &str = "__opencl_c_work_group_collective_functions";
/// The beginnings of the names of functions that an extension or a feature declares.
const OPTIONAL_FUNCTIONS: [(&str, &str); 14] = [
    ("intel_sub_group_", "cl_intel_subgroups"),
    ("sub_group_shuffle", "cl_khr_subgroup_shuffle"),
    ("sub_group_ballot", "cl_khr_subgroup_ballot"),
    ("sub_group_", "cl_khr_subgroups"),
    ("get_sub_group_", "cl_khr_subgroups"),
    ("amd_bitalign", "cl_amd_media_ops"),
    ("amd_bytealign", "cl_amd_media_ops"),
    ("amd_bfe", "cl_amd_media_ops2"),
    ("arm_dot", "cl_arm_integer_dot_product_int8"),
    ("work_group_reduce_", COLLECTIVES),
    ("work_group_scan_", COLLECTIVES),
    ("work_group_broadcast", COLLECTIVES),
    ("to_global", "__opencl_c_generic_address_space"),
    ("enqueue_kernel", "__opencl_c_device_enqueue"),
];
const OPTIONAL_TYPES: [(&str, &str); 2] = [("half", "cl_khr_fp16"), ("double", "cl_khr_fp64")];
/// The beginnings of the names of functions that OpenCL C 2.0 added.
#[rustfmt::skip]
const NEWER_FUNCTIONS: [&str; 22] = [
    "ctz", "work_group_barrier", "work_group_reduce_", "work_group_scan_", "work_group_broadcast", "work_group_all",
    "work_group_any", "get_global_linear_id", "get_local_linear_id", "get_enqueued_local_size", "to_global", "to_local",
    "to_private", "enqueue_kernel", "get_default_queue", "atomic_fetch_", "atomic_load", "atomic_store",
    "atomic_exchange", "atomic_compare_exchange_", "atomic_init", "atomic_work_item_fence",
];
const NEWER_TYPES: [&str; 5] = [
    "queue_t",
    "ndrange_t",
    "atomic_int",
    "atomic_uint",
    "atomic_flag",
];

/// The unknown name of the first error, if it is called. A variable may have any name.
fn undeclared_function<'a>(facts: &'a FailedBuild) -> Option<&'a BStr> {
    let is_called = facts
        .errors
        .first()?
        .excerpt
        .as_ref()?
        .after
        .trim_ascii_start()
        .starts_with(b"(");
    facts.undeclared().filter(|_| is_called)
}

fn extension_named_in(text: &[u8]) -> Option<String> {
    let is_extension = |word: &&[u8]| {
        (word.starts_with(b"cl_") && word.split_str("_").count() > 2)
            || word.starts_with(b"__opencl_c_")
    };
    Some(words_of(text).find(is_extension)?.as_bstr().to_string())
}

/// The extension or feature that the first error shows to be needed.
fn needed_extension(facts: &FailedBuild) -> Option<String> {
    let of_type = |word: &[u8]| {
        OPTIONAL_TYPES
            .iter()
            .find(|(name, _)| scalar_of(word) == *name)
    };
    let found = if let Some(name) = facts.undeclared() {
        let is_called = undeclared_function(facts).is_some();
        let of_function = OPTIONAL_FUNCTIONS
            .iter()
            .find(|(start, _)| is_called && name.starts_with_str(start));
        // OpenCL 3.0 devices may have sub-groups as a feature alone.
        let is_feature = |extension| {
            extension == "cl_khr_subgroups"
                && facts.device_has("__opencl_c_subgroups") == Some(true)
        };
        of_type(name).or(of_function.filter(|(_, extension)| !is_feature(*extension)))
    } else {
        let message = &facts
            .first_error_with(&["not allowed", "support", "extension"])?
            .message;
        if let Some(named) = extension_named_in(message) {
            return Some(named);
        }
        message
            .split_str("'")
            .skip(1)
            .step_by(2)
            .flat_map(words_of)
            .find_map(of_type)
    };
    found.map(|(_, extension)| (*extension).into())
}

pub fn missing_extension(facts: &FailedBuild) -> Option<Cause> {
    let lacked = |extension: &str, sign: String| {
        Cause::new(
            "missing-extension",
            format!("The source needs {extension}, which this device lacks."),
            format!("{sign}, and the device does not list it."),
            format!("Put that code under #ifdef {extension}, or choose another device."),
        )
    };
    // The compiler never saw this pragma, so only the source tells of it.
    if let Some((_, pragma)) = swallowing_directive(&facts.build)
        && pragma.contains_str("EXTENSION")
        && let Some(extension) = extension_named_in(&pragma)
        && facts.device_has(&extension) == Some(false)
    {
        return Some(lacked(&extension, "A #pragma enables it".into()));
    }
    let error = facts.errors.first()?;
    let extension = needed_extension(facts)?;
    let sign = format!("The compiler says {}", cite(&error.message));
    if !facts.device_has(&extension)? {
        return Some(lacked(&extension, sign));
    }
    let needs_pragma = error.message.contains_str("enabled")
        || (extension == "cl_khr_fp16" && error.message.contains_str("not allowed"));
    (needs_pragma && facts.find_token(|token| token.is(&extension)).is_none()).then(|| {
        Cause::new(
            "missing-pragma",
            format!("The source uses {extension} without enabling it."),
            format!("{sign}, and the device has the extension."),
            format!("Begin the source with `#pragma OPENCL EXTENSION {extension} : enable`."),
        )
    })
}

/// The last `-cl-std` option: its position and its value.
fn standard<'a>(facts: &'a FailedBuild) -> Option<(usize, &'a [u8])> {
    let mut items = facts.options.items.iter().enumerate().rev();
    items.find_map(|(index, item)| Some((index, item.text.strip_prefix(b"-cl-std=")?)))
}

/// Says how the language came to be older than 2.0, if it may be.
fn old_language(facts: &FailedBuild) -> Option<String> {
    match standard(facts) {
        None => Some("With no -cl-std option each driver picks its own version, often 1.2.".into()),
        Some((_, version)) => version
            .starts_with(b"CL1")
            .then(|| format!("The options ask for {}.", cite(version))),
    }
}

/// The major version in `OpenCL 3.0 …`.
fn device_major(facts: &FailedBuild) -> Option<u8> {
    facts
        .device?
        .text(CL_DEVICE_VERSION)
        .strip_prefix(b"OpenCL ")?
        .first()
        .copied()
}

pub fn refused_version(facts: &FailedBuild) -> Option<Cause> {
    let (index, version) = standard(facts)?;
    let option = &facts.options.items[index].text;
    let is_newer = || Some(*version.strip_prefix(b"CL")?.first()? > device_major(facts)?);
    let complains = |line: &&[u8]| line.contains_str("-cl-std") && line.contains_str("support");
    let evidence = match facts.log.lines().find(complains) {
        Some(line) => format!("The driver says {}.", cite(line)),
        None => facts
            .blame(option)
            .filter(|_| facts.names(option) || is_newer() == Some(true))?,
    };
    let reported = facts.device.map(|device| {
        format!(
            " The device reports {}.",
            cite(device.text(CL_DEVICE_OPENCL_C_VERSION))
        )
    });
    let cause = Cause::new(
        "language-version",
        format!(
            "This device does not have the language version that {} asks for.",
            cite(option)
        ),
        evidence + &reported.unwrap_or_default(),
        "Ask for a version that the device lists, or for none.",
    );
    Some(cause.fixed_by(&facts.options.retain(|other| other != index)))
}

pub fn newer_built_in(facts: &FailedBuild) -> Option<Cause> {
    let name = facts.undeclared()?;
    let is_newer = NEWER_TYPES.iter().any(|newer| name == *newer)
        || undeclared_function(facts).is_some_and(|name| {
            NEWER_FUNCTIONS
                .iter()
                .any(|start| name.starts_with_str(start))
        });
    // No version of the language brings what the device lacks.
    if !is_newer || missing_extension(facts).is_some() {
        return None;
    }
    let claim = format!(
        "{} came with OpenCL C 2.0, and this build used an older language version.",
        cite(name)
    );
    let evidence = old_language(facts)?;
    let Some(major @ b'2'..) = device_major(facts) else {
        return Some(Cause::new(
            "language-version",
            claim,
            evidence,
            "Do without it: the device is older than OpenCL 2.0.",
        ));
    };
    let option = format!("-cl-std=CL{}.0", char::from(major));
    let mut fixed = facts
        .options
        .retain(|index| !facts.options.items[index].text.starts_with(b"-cl-std="));
    fixed.push(option.as_str());
    Some(
        Cause::new(
            "language-version",
            claim,
            evidence,
            format!("Pass {option}, or do without it."),
        )
        .fixed_by(&fixed),
    )
}

pub fn generic_pointer(facts: &FailedBuild) -> Option<Cause> {
    let error = facts.first_error_with(&["changes address space of pointer"])?;
    let types: Vec<&[u8]> = error.message.split_str("'").skip(1).step_by(2).collect();
    let is_named = |name: &&[u8]| {
        ["__global", "__local"]
            .iter()
            .any(|space| name.contains_str(space))
    };
    let is_plain = |name: &&[u8]| {
        !is_named(name) && !name.contains_str("__constant") && !name.contains_str("__generic")
    };
    (types.iter().any(is_named) && types.iter().any(is_plain)).then_some(())?;
    Some(Cause::new(
        "generic-pointer",
        "A global or local pointer is used as one with no address space, which only a language version with the generic address space (2.0, or 3.0 on some devices) allows.",
        old_language(facts)
            .unwrap_or_else(|| "The compiler took the plain pointer as private.".into()),
        "Give the pointer its address space, such as __global.",
    ))
}
