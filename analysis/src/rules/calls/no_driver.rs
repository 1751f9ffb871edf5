use crate::rules::prelude::*;

rule! {
    "no-driver": "The loader found no driver",
    explain_call: "`CL_PLATFORM_NOT_FOUND_KHR`",
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    failed.returned(CL_PLATFORM_NOT_FOUND_KHR)?;
    explanation!(
        "The OpenCL loader found no driver.",
        "It lists no platform.",
        "Install the device's driver, and check OCL_ICD_VENDORS and /etc/OpenCL/vendors.",
    )
}
