use crate::rules::prelude::*;

rule! {
    "no-such-device": "The platform has no device of that type",
    explain_call: "`CL_DEVICE_NOT_FOUND`, and the devices there",
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    failed.returned(CL_DEVICE_NOT_FOUND)?;
    let wanted = failed.call.named(Arg::device_type).int()?;
    let devices = failed.outline.devices();
    let types = devices.filter_map(|device| device.number(CL_DEVICE_TYPE));
    let name = |bits| FlagSet::DeviceType.describe(bits);
    let (evidence, advice) = match types.fold(0, |all, bits| all | bits) {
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
    let wanted = name(wanted);
    explanation!(
        "The platform has no device of {wanted}.",
        "{evidence}",
        "{advice}"
    )
}
