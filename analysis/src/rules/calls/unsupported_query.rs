use crate::rules::prelude::*;

rule! {
    "unsupported-query": "The device or platform does not answer a query",
    explain_call: "It lacks the query's extension, or refused the recorder's own query too",
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    let ((query, reply), subject) = (failed.own_reply()?, failed.subject?);
    let extension = match query {
        // The core headers name these, but a device answers them only if it has the extension.
        CL_DEVICE_HALF_FP_CONFIG => Some("cl_khr_fp16"),
        CL_DEVICE_DOUBLE_FP_CONFIG => Some("cl_khr_fp64"),
        _ => Query::find(query)?.extension,
    };
    let lacked = extension.filter(|name| has_extension(subject, name) == Some(false));
    let mut evidence = match (reply, lacked) {
        (Some(Ok(_)), _) | (None, None) => return None,
        (_, Some(name)) => format!("The query belongs to {name}, which it does not list."),
        (Some(Err(status)), None) => {
            let status = status_name(*status);
            format!("It gave clrr's own query {status} too, whatever the size of the buffer.")
        }
    };
    let replies = || failed.outline.devices().map(|device| device.reply(query));
    if let answering @ 1.. = replies().flatten().flatten().count() {
        let all = replies().count();
        evidence += &format!(" {answering} of the {all} devices there answer it.");
    }
    let kind = subject.handle.kind()?.name();
    let query = enum_text(query.into());
    explanation!(
        "This {kind} does not support the query {query}.",
        "{evidence}",
        "Take CL_INVALID_VALUE from this query to mean \"not supported\", and carry on.",
    )
}
