//! Writing calls down: the arguments before the driver runs, the outputs after.

mod arguments;
mod builds;
mod callbacks;
mod data;
mod describe;
mod outputs;
mod pending;
mod store;

use clrr_format::api::{Arg, Class, Function, Kind, Returns, Role};
use clrr_format::{Note, Value};

use self::builds::BuildCallback;
use crate::call::{Outcome, RawCall, Wrap, each_role};
use crate::settings::SETTINGS;
use crate::state::Writer;
use crate::system::out;

/// Places for the outputs that the trace needs and the application did not ask for.
#[derive(Default)]
struct OwnOutputs {
    status: i32,
    count: u32,
    size: usize,
    event: usize,
}

/// Records `call`, which has at most `COUNT` arguments, around `send`. Returns what the application is to get.
#[inline(always)]
pub fn call<const COUNT: usize>(
    writer: &mut Writer,
    call: RawCall,
    send: impl Fn(RawCall) -> u64,
    wrap: Wrap,
) -> u64 {
    let recorder = writer.recorder;
    let mut own = OwnOutputs::default();
    let mut words = call.copy_words::<COUNT>();
    let freed = data::to_be_freed(recorder, call);
    enter(writer, call);
    let callback = substitute(call, &mut words, &mut own);

    let sent = call.with(&words);
    let mut outcome = Outcome::new(call, sent, send(sent));
    leave(writer, &mut outcome, callback, wrap);

    // Only now, so that a driver which crashes on the shim's own queries loses none of the call.
    describe::after(writer, outcome);
    builds::after(writer, outcome, callback);
    data::forget(recorder, outcome, freed);
    writer.write_notes();
    outcome.result
}

/// Sends a call that is not recorded. Under `clrr mimic`, the calls in its callback must still
/// count as the application's.
#[cold]
pub fn unrecorded(call: RawCall, send: impl Fn(RawCall) -> u64) -> u64 {
    let mut words = call.copy_words::<{ Function::MAX_PARAMS }>();
    for (position, param) in call.function.params().iter().enumerate() {
        if let (Role::Callback(kind), Some(_)) = (param.role, &SETTINGS.mimic) {
            callbacks::substitute(call, kind, position, &mut words);
        }
    }
    send(call.with(&words))
}

#[inline(always)]
fn enter(writer: &mut Writer, call: RawCall) {
    let recorder = writer.recorder;
    builds::count_reference(recorder, call);
    if call.function == Function::clSetUserEventStatus {
        pending::refresh_gated(writer);
    }
    let attachment = match call.function.class() {
        Class::Build => Some(builds::includes(recorder, call)),
        Class::Unmap => Some(data::before_unmap(writer, call)),
        _ => None,
    };
    writer.enter(
        call.function,
        #[inline(always)]
        |encoder| {
            each_role(
                call.function,
                #[inline(always)]
                |position, role| arguments::encode(recorder, call, position, role, encoder),
            );
            attachment
                .iter()
                .for_each(|attachment| encoder.value(attachment));
        },
    );
}

/// Puts the shim's own outputs and callbacks among the arguments, unseen by the application.
#[inline(always)]
fn substitute(
    call: RawCall,
    words: &mut [u64],
    own: &mut OwnOutputs,
) -> Option<&'static BuildCallback> {
    let mut build_callback = None;
    each_role(
        call.function,
        #[inline(always)]
        |position, role| {
            let is_null = |position| call.word(position) == 0;
            match role {
                Role::OutError if is_null(position) => words[position] = out(&mut own.status),
                Role::OutInfo(_, capacity, size) if !is_null(position) && is_null(size) => {
                    own.size = call.size(capacity);
                    words[size] = out(&mut own.size);
                }
                Role::OutHandles(_, _, count) | Role::OutFormats(_, count)
                    if !is_null(position) && is_null(count) =>
                {
                    words[count] = out(&mut own.count);
                }
                Role::OutHandle(Kind::Event)
                    if is_null(position) && SETTINGS.data && data::follows(call) =>
                {
                    words[position] = out(&mut own.event);
                }
                Role::Callback(kind) => {
                    build_callback = callbacks::substitute(call, kind, position, words)
                }
                _ => {}
            }
        },
    );
    build_callback
}

#[inline(always)]
fn leave(writer: &mut Writer, outcome: &mut Outcome, callback: Option<&BuildCallback>, wrap: Wrap) {
    let (recorder, call) = (writer.recorder, outcome.call);
    let time = recorder.clock.ticks();
    let function = call.function;
    let object = outputs::register(writer, *outcome, callback);
    if outcome.status == 0 {
        recorder.facts.learn(&recorder.handles, *outcome);
    }
    if function.returns() == Returns::Address && outcome.result != 0 {
        outcome.result = wrap_address(writer, *outcome, wrap);
    }
    let data = (SETTINGS.data || function.class() == Class::Map)
        .then(|| data::after(writer, *outcome, object))
        .flatten();
    let data = data.as_ref();
    writer.leave(
        time,
        outcome.status,
        #[inline(always)]
        |encoder| {
            each_role(
                function,
                #[inline(always)]
                |position, role| {
                    if role.has_output() {
                        outputs::encode(recorder, *outcome, position, role, data, encoder);
                    }
                },
            );
            match function.returns() {
                Returns::New(_) => encoder.handle(object),
                Returns::Address if outcome.result != 0 && is_known(call) => encoder.int(1),
                Returns::Address => encoder.presence(outcome.result != 0),
                Returns::Status | Returns::Nothing => {}
            }
            match function.returns() {
                Returns::New(Kind::Svm) => encoder.int(outcome.result),
                _ if function.has_output_attachment() => {
                    encoder.value(data.unwrap_or(&Value::Null))
                }
                _ => {}
            }
        },
    );
}

fn is_known(fetch: RawCall) -> bool {
    let name = fetch.named_pointer(Arg::func_name).text();
    name.and_then(Function::named).is_some()
}

fn wrap_address(writer: &mut Writer, outcome: Outcome, wrap: Wrap) -> u64 {
    let Outcome { call, result, .. } = outcome;
    // What mimic hands out is wrapped already, and is for a platform other than the one named.
    if SETTINGS.mimic.is_some() {
        return result;
    }
    let name = call.text(Arg::func_name);
    let wrapped = wrap(call.route, call.named(Arg::platform), name, result as usize);
    if let (None, Some(function)) = (wrapped, Function::named(name)) {
        writer.note(omission(function));
    }
    wrapped.map_or(result, |address| address as u64)
}

/// For a function that could not be wrapped.
pub fn omission(function: Function) -> Note {
    Note::Omitted(format!("calls of {function} on one of the platforms"))
}
