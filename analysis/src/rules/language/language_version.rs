use super::{dialect, missing_extension};
use crate::rules::prelude::*;

rule! {
    "language-version": "`-cl-std` is too new for the device, or too old for a built-in",
    explain: "The option is blamed, or the undeclared name came with OpenCL C 2.0",
    repair(Removal): "Remove the option, or ask for the device's version",
}

/// The last `-cl-std` option, and its value.
fn standard<'a>(facts: &'a FailedBuild) -> Option<(&'a Item, &'a [u8])> {
    let mut items = facts.options.items.iter().rev();
    items.find_map(|item| Some((item, item.text.strip_prefix(b"-cl-std=")?)))
}

/// Says how the language came to be older than 2.0, if it may be.
pub fn old_language(facts: &FailedBuild) -> Option<String> {
    let Some((_, version)) = standard(facts) else {
        return Some("With no -cl-std option each driver picks its own version, often 1.2.".into());
    };
    let is_old = version.starts_with(b"CL1");
    is_old.then(|| format!("The options ask for {}.", cite(version)))
}

/// The major version in `OpenCL 3.0 …`.
fn device_major(facts: &FailedBuild) -> Option<u8> {
    let version = facts.device?.text(CL_DEVICE_VERSION);
    version.strip_prefix(b"OpenCL ")?.first().copied()
}

/// The option that asks for a version which the device lacks, and how that shows.
fn refused<'a>(facts: &'a FailedBuild) -> Option<(&'a Item, String)> {
    let (item, version) = standard(facts)?;
    let is_newer = || Some(*version.strip_prefix(b"CL")?.first()? > device_major(facts)?);
    let complains = |line: &&[u8]| line.contains_str("-cl-std") && line.contains_str("support");
    let evidence = match facts.log.lines().find(complains) {
        Some(line) => format!("The driver says {}.", cite(line)),
        None if is_newer() == Some(true) => facts.blame(&item.text)?,
        None => facts.naming(&item.text)?,
    };
    Some((item, evidence))
}

/// The undeclared name that is newer than the language, and the option that brings it, if any does.
fn newer_built_in(facts: &FailedBuild) -> Option<(String, Option<String>)> {
    let name = facts.undeclared()?;
    let is_called = missing_extension::is_call(facts);
    let is_newer = is_type_since_2_0(name) || (is_called && is_function_since_2_0(name));
    let major = device_major(facts).filter(|major| *major >= b'2');
    let option = major.map(|major| format!("-cl-std=CL{}.0", char::from(major)));
    // No version of the language brings what the device lacks.
    (is_newer && missing_extension::explain(facts).is_none()).then(|| (cite(name), option))
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    if let Some((item, evidence)) = refused(facts) {
        let version = facts.device.map(|it| it.text(CL_DEVICE_OPENCL_C_VERSION));
        let reported = version.map(|it| format!(" The device reports {}.", cite(it)));
        let (option, reported) = (cite(&item.text), reported.unwrap_or_default());
        return explanation!(
            "This device does not have the language version that {option} asks for.",
            "{evidence}{reported}",
            "Ask for a version that the device lists, or for none.",
        );
    }
    let ((name, option), evidence) = (newer_built_in(facts)?, old_language(facts)?);
    let advice = match option {
        Some(option) => format!("Pass {option}, or do without it."),
        None => "Do without it: the device is older than OpenCL 2.0.".into(),
    };
    explanation!(
        "{name} came with OpenCL C 2.0, and this build used an older language version.",
        "{evidence}",
        "{advice}",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    if let Some((item, _)) = refused(facts) {
        return facts.without(item).alone();
    }
    let (_, option) = newer_built_in(facts)?;
    facts.with_flag(dialect::CAUSE, &option?)?.alone()
}
