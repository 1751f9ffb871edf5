//! Which calls does this call need?

use std::collections::BTreeMap;

use clrr_format::api::{Arg, Class, Function, Kind, Role};
use clrr_format::{Call, Entry, Error, Handle, Result, Trace, Value};
use rustc_hash::FxHashMap;

const MOST_OBJECTS: usize = 1 << 20;

/// One call, and only those that make and set up its objects. What commands did is left out.
pub struct Slice {
    /// In an order in which they can be made.
    pub set_up: Vec<Call>,
    /// It waits for no event.
    pub call: Call,
    /// An object that it needs and that none of those makes, as it comes from a command.
    pub unmade: Option<Handle>,
}

/// The objects that a call takes.
pub fn objects(call: &Call) -> impl Iterator<Item = Handle> {
    let arguments = call.function.params().iter().zip(&call.args);
    arguments.flat_map(|(param, value)| {
        let (first, step) = match param.role {
            Role::Handles(..) => (0, 1),
            Role::ImageDesc => (9, 1),
            Role::Svms(_) | Role::ExecInfo(..) => (0, 2),
            _ => (usize::MAX, 1),
        };
        let listed = value.handles().skip(first).step_by(step);
        listed.chain([value.handle()])
    })
}

/// What a later call on the same object replaces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Existence,
    /// By whichever function it was set.
    Argument(Option<u64>),
    Other(Function, Option<u64>),
}

/// The latest call for each aspect of an object, and the number of the call that it must follow.
type SetUp = BTreeMap<Aspect, (u64, Call)>;

impl Slice {
    /// `None` if the process has no such call.
    pub fn of(trace: &Trace, process: usize, number: u64) -> Result<Option<Slice>> {
        let mut history = FxHashMap::default();
        let mut entries = trace.entries_of(process)?;
        let mut call = loop {
            match entries.next_entry()? {
                Some(Entry::Call(call)) if call.number == number => break call.clone(),
                Some(Entry::Call(call)) => remember(&mut history, call)?,
                Some(_) => {}
                None => return Ok(None),
            }
        };
        if !call.named(Arg::wait_list).list().is_empty() {
            call.set(Arg::num_events, Value::Int(0));
            call.set(Arg::wait_list, Value::Null);
        }
        let (mut needed, mut unmade) = (BTreeMap::new(), None);
        let mut unseen: Vec<_> = objects(&call).collect();
        while let Some(object) = unseen.pop() {
            if object.kind() > Some(Kind::Device) && !history.contains_key(&object) {
                unmade = unmade.or(Some(object));
            }
            let set_up = history.get_mut(&object).map(std::mem::take);
            for (after, call) in set_up.unwrap_or_default().into_values() {
                unseen.extend(objects(&call));
                needed.insert((after, after != call.number, call.number), call);
            }
        }
        let set_up = needed.into_values().collect();
        Ok(Some(Slice {
            set_up,
            call,
            unmade,
        }))
    }
}

fn remember(history: &mut FxHashMap<Handle, SetUp>, call: &Call) -> Result<()> {
    let (function, subject) = (call.function, call.arg(0).handle());
    let (class, entry) = (function.class(), || (call.number, call.clone()));
    if matches!(class, Class::Create | Class::Build) && function.subject() != Some(Kind::Device) {
        let made = call
            .named_output(Arg::kernels)
            .handles()
            .chain([call.result().handle()]);
        for object in made.filter(|it| it.kind().is_some()) {
            // A clone starts with the arguments that its kernel has now.
            let original = history
                .get(&subject)
                .filter(|_| function == Function::clCloneKernel);
            let mut set_up = original.cloned().unwrap_or_default();
            for (after, setting) in set_up.values_mut() {
                (*after, setting.args[0]) = (call.number, Value::Handle(object));
            }
            set_up.insert(Aspect::Existence, entry());
            history.insert(object, set_up);
        }
    }
    let is_setting =
        class == Class::Set && call.succeeded() && function.position(Arg::pfn_notify).is_none();
    let aspect = match function.subject() {
        Some(Kind::Program) if class == Class::Build => Aspect::Other(function, None),
        Some(Kind::Kernel) if is_setting && function != Function::clSetKernelExecInfo => {
            Aspect::Argument(call.arg(1).int())
        }
        Some(Kind::Program | Kind::Kernel | Kind::Event) if is_setting => {
            Aspect::Other(function, call.arg(1).int())
        }
        _ if history.len() <= MOST_OBJECTS => return Ok(()),
        _ => {
            return Err(Error::Limit(format!(
                "more than {MOST_OBJECTS} objects before the call"
            )));
        }
    };
    if let Some(set_up) = history.get_mut(&subject) {
        set_up.insert(aspect, entry());
    }
    Ok(())
}
