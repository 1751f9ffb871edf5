use crate::rules::prelude::*;

rule! {
    "small-buffer": "The buffer for an answer is too small",
    explain_call: "The recorder's own query got a longer answer",
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    let (query, reply) = failed.own_reply()?;
    let needed = reply?.as_ref().ok()?.len() as u64;
    let given = failed.call.named(Arg::value_size).int()?;
    let holds_ids = Query::find(query).is_some_and(|it| matches!(it.answer, Answer::Handles(_)));
    let has_buffer = *failed.call.named(Arg::value) != clrr_format::Value::Null;
    (given < needed && has_buffer && !holds_ids).then_some(())?;
    let query = enum_text(query.into());
    let [given, needed] = [given, needed].map(|it| count(it, "byte"));
    explanation!(
        "The application's buffer is too small for {query}.",
        "It has {given}, and the answer has {needed}.",
        "Ask for the size first, with a null buffer.",
    )
}
