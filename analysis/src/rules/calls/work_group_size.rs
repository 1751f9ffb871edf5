use crate::rules::prelude::*;

rule! {
    "work-group-size": "The work-group is too large, or does not divide the global size",
    explain_call: "The sizes, and `CL_DEVICE_MAX_WORK_GROUP_SIZE`",
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    failed.returned(CL_INVALID_WORK_GROUP_SIZE)?;
    let most = failed.subject?.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    let [global, local] =
        [Arg::global_size, Arg::local_size].map(|it| failed.call.named(it).list());
    let items = local.iter().copied().fold(1, u64::saturating_mul);
    if items > most {
        let items = count(items, "work-item");
        return explanation!(
            "The work-group is larger than this device allows.",
            "It has {items}, and CL_DEVICE_MAX_WORK_GROUP_SIZE is {most}.",
            "Take the size from CL_KERNEL_WORK_GROUP_SIZE.",
        );
    }
    std::iter::zip(global, local).find(|(global, local)| !global.is_multiple_of(**local))?;
    let (global, local) = (list(global, 3), list(local, 3));
    explanation!(
        "The global size is not a multiple of the local size.",
        "They are {global}, against {local}.",
        "Round the global size up, and let the extra work-items return.",
    )
}
