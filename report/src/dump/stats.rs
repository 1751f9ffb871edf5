//! Calls, errors and time by function, and the objects that were never released.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use clrr_analysis::words::{duration, grouped};
use clrr_format::api::{Arg, Class, Function, Kind, Role};
use clrr_format::{Call, Entry, Handle, Trace};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::filter::Filter;
use crate::document::Document;

#[derive(Serialize)]
pub struct Stats {
    /// Those that took longest come first.
    functions: Vec<FunctionRow>,
    /// `None` if the trace has gaps, where any release may have been.
    never_released: Option<Vec<Unreleased>>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct FunctionRow {
    function: &'static str,
    calls: u64,
    errors: u64,
    total_ns: u64,
    longest_ns: u64,
}

impl FunctionRow {
    fn of(function: &'static str) -> Self {
        FunctionRow {
            function,
            ..Self::default()
        }
    }

    fn add(&mut self, calls: u64, errors: u64, total_ns: u64, longest_ns: u64) {
        self.calls += calls;
        self.errors += errors;
        self.total_ns = self.total_ns.saturating_add(total_ns);
        self.longest_ns = self.longest_ns.max(longest_ns);
    }
}

#[derive(Serialize)]
struct Unreleased {
    kind: &'static str,
    made_by: &'static str,
    count: u64,
    first_call: u64,
}

#[derive(Clone, Copy)]
struct HeldObject {
    references: u64,
    made_by: Function,
    call: u64,
}

/// The objects of one process that are still held.
#[derive(Default)]
struct HeldObjects(FxHashMap<Handle, HeldObject>);

impl HeldObjects {
    fn add_made(&mut self, call: &Call) {
        let object = HeldObject {
            references: 1,
            made_by: call.function,
            call: call.number,
        };
        let mut add = |handle: Handle| self.0.extend(handle.kind().map(|_| (handle, object)));
        add(call.result().handle());
        for (position, param) in call.function.params().iter().enumerate() {
            match param.role {
                Role::OutHandle(_) => add(call.output(position).handle()),
                Role::OutHandles(..) => call.output(position).handles().for_each(&mut add),
                _ => {}
            }
        }
    }

    fn release(&mut self, handle: Handle) {
        if let Some(object) = self.0.get_mut(&handle) {
            object.references -= 1;
            if object.references == 0 {
                self.0.remove(&handle);
            }
        }
    }

    /// Objects count only if the call that made them `is_wanted`, but any call may release them.
    fn follow(&mut self, call: &Call, is_wanted: bool) {
        let class = call.function.class();
        let makes_none = matches!(
            class,
            Class::Query | Class::Set | Class::Retain | Class::Release
        );
        if is_wanted && !makes_none {
            self.add_made(call);
        }
        let last = || call.args.last().map_or(Handle::NULL, |it| it.handle());
        match (class, call.function) {
            _ if !call.succeeded() => {}
            (Class::Retain, _) => _ = self.0.entry(last()).and_modify(|it| it.references += 1),
            (Class::Release, _) => self.release(last()),
            (_, Function::clEnqueueUnmapMemObject) => self.release(call.named(Arg::ptr).handle()),
            (_, Function::clEnqueueSVMFree) => call
                .named(Arg::pointers)
                .handles()
                .step_by(2)
                .for_each(|handle| self.release(handle)),
            _ => {}
        }
    }
}

pub fn gather(trace: &Trace, filter: &Filter) -> Result<Stats> {
    let mut functions = Vec::from_iter(Function::ALL.iter().map(|it| FunctionRow::of(it.name())));
    let mut unreleased: BTreeMap<(Option<Kind>, Function), Unreleased> = BTreeMap::new();
    let mut has_gaps = false;
    for &position in &filter.processes {
        let (process, mut objects) = (&trace.processes()[position], HeldObjects::default());
        let mut entries = trace.entries_of(position)?;
        while let Some(entry) = entries.next_entry()? {
            has_gaps |= matches!(entry, Entry::Gap(_));
            let Entry::Call(call) = entry else { continue };
            let is_wanted = filter.passes(call);
            objects.follow(call, is_wanted);
            if is_wanted {
                let time = process.nanoseconds(call.duration);
                let errors = u64::from(!call.succeeded());
                functions[call.function as usize].add(1, errors, time, time);
            }
        }
        for (handle, HeldObject { made_by, call, .. }) in objects.0 {
            let kind = handle.kind();
            let first = Unreleased {
                kind: kind.map_or("", Kind::name),
                made_by: made_by.name(),
                count: 0,
                first_call: call,
            };
            let row = unreleased.entry((kind, made_by)).or_insert(first);
            (row.count, row.first_call) = (row.count + 1, row.first_call.min(call));
        }
    }
    functions.retain(|row| row.calls > 0);
    functions.sort_by_key(|row| Reverse(row.total_ns));
    Ok(Stats {
        functions,
        never_released: (!has_gaps).then(|| unreleased.into_values().collect()),
    })
}

impl Stats {
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        let mut total = FunctionRow::of("all");
        for row in &self.functions {
            total.add(row.calls, row.errors, row.total_ns, row.longest_ns);
        }
        let rows = self.functions.iter().chain([&total]).map(|row| {
            let mean = row.total_ns / row.calls.max(1);
            let [time, mean, longest] = [row.total_ns, mean, row.longest_ns].map(duration);
            let [calls, errors] = [row.calls, row.errors].map(grouped);
            [row.function.into(), calls, errors, time, mean, longest]
        });
        let heading = ["function", "calls", "errors", "time", "mean", "longest"];
        document.plain_panel("Calls").table(heading, rows, 1..6);
        let out = document.plain_panel("Objects");
        match self.never_released.as_deref() {
            None => out.lines([
                "The trace has gaps, so it cannot tell which objects were never released.",
            ]),
            Some([]) => out.lines(["Every object was released."]),
            Some(rows) => {
                let rows = rows.iter().map(|it| {
                    let (count, first) = (grouped(it.count), it.first_call.to_string());
                    [it.kind.into(), count, it.made_by.into(), first]
                });
                let heading = ["never released", "count", "made by", "first at call"];
                out.table(heading, rows, [1, 3]);
            }
        }
        document
    }
}
