use crate::rules::prelude::*;

rule! {
    "oversized-buffer": "A buffer is too large for the device",
    explain_call: "`CL_DEVICE_MAX_MEM_ALLOC_SIZE`",
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    failed.returned(CL_INVALID_BUFFER_SIZE)?;
    let most = failed.subject?.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    let size = failed.call.named(Arg::size).int().filter(|it| *it > most)?;
    let [size, most] = [size, most].map(|it| count(it, "byte"));
    explanation!(
        "The buffer is larger than this device allows one to be.",
        "It has {size}, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is {most}.",
        "Split it, or use a smaller input.",
    )
}
