//! Calls, errors and time by function, and the objects that were never released.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use clrr_analysis::words::duration;
use clrr_format::api::{Arg, Class, Function, Kind, Role};
use clrr_format::{Call, Entry, Handle, Trace};
use indicatif::HumanCount;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::filter::Filter;
use crate::table::Table;
use crate::{json, output};

#[derive(Default, Serialize)]
struct Stats {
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

#[derive(Serialize)]
struct Unreleased {
    kind: &'static str,
    made_by: &'static str,
    count: u64,
    first_call: u64,
}

struct Object {
    references: u64,
    made_by: Function,
    call: u64,
}

/// The objects of one process that are still held.
#[derive(Default)]
struct Objects(FxHashMap<Handle, Object>);

impl Objects {
    fn add_made(&mut self, call: &Call) {
        let mut add = |handle: Handle| {
            if handle.kind().is_some() {
                self.0.insert(
                    handle,
                    Object {
                        references: 1,
                        made_by: call.function,
                        call: call.number,
                    },
                );
            }
        };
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
        if is_wanted
            && !matches!(
                class,
                Class::Query | Class::Set | Class::Retain | Class::Release
            )
        {
            self.add_made(call);
        }
        let last = || {
            call.args
                .last()
                .map_or(Handle::NULL, |value| value.handle())
        };
        match (class, call.function) {
            _ if !call.succeeded() => {}
            (Class::Retain, _) => self
                .0
                .get_mut(&last())
                .into_iter()
                .for_each(|object| object.references += 1),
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

fn gather(trace: &Trace, filter: &Filter) -> Result<Stats> {
    let mut functions = vec![FunctionRow::default(); Function::ALL.len()];
    let mut unreleased: BTreeMap<(Option<Kind>, Function), Unreleased> = BTreeMap::new();
    let mut has_gaps = false;
    for &position in &filter.processes {
        let (process, mut objects) = (&trace.processes()[position], Objects::default());
        let mut entries = trace.entries_of(position)?;
        while let Some(entry) = entries.next_entry()? {
            has_gaps |= matches!(entry, Entry::Gap(_));
            let Entry::Call(call) = entry else { continue };
            let is_wanted = filter.passes(call);
            objects.follow(call, is_wanted);
            if is_wanted {
                let (row, time) = (
                    &mut functions[call.function as usize],
                    process.nanoseconds(call.duration),
                );
                row.calls += 1;
                row.errors += u64::from(!call.succeeded());
                row.total_ns = row.total_ns.saturating_add(time);
                row.longest_ns = row.longest_ns.max(time);
            }
        }
        for (handle, Object { made_by, call, .. }) in objects.0 {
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
    let named = functions
        .into_iter()
        .zip(Function::ALL)
        .map(|(row, function)| FunctionRow {
            function: function.name(),
            ..row
        });
    let mut functions: Vec<_> = named.filter(|row| row.calls > 0).collect();
    functions.sort_by_key(|row| Reverse(row.total_ns));
    Ok(Stats {
        functions,
        never_released: (!has_gaps).then(|| unreleased.into_values().collect()),
    })
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |number| HumanCount(number).to_string();
        let total = self.functions.iter().fold(
            FunctionRow {
                function: "all",
                ..FunctionRow::default()
            },
            |sum, row| FunctionRow {
                calls: sum.calls + row.calls,
                errors: sum.errors + row.errors,
                total_ns: sum.total_ns.saturating_add(row.total_ns),
                longest_ns: sum.longest_ns.max(row.longest_ns),
                ..sum
            },
        );
        let mut table =
            Table::with_heading(["function", "calls", "errors", "time", "mean", "longest"])
                .align_right(1..6);
        for row in self.functions.iter().chain([&total]) {
            let [time, mean, longest] = [
                row.total_ns,
                row.total_ns / row.calls.max(1),
                row.longest_ns,
            ]
            .map(duration);
            table.row([
                row.function.into(),
                number(row.calls),
                number(row.errors),
                time,
                mean,
                longest,
            ]);
        }
        writeln!(out, "{table}")?;
        match self.never_released.as_deref() {
            None => writeln!(
                out,
                "The trace has gaps, so it cannot tell which objects were never released."
            ),
            Some([]) => writeln!(out, "Every object was released."),
            Some(rows) => {
                let mut table =
                    Table::with_heading(["never released", "count", "made by", "first at call"])
                        .align_right([1, 3]);
                for row in rows {
                    table.row([
                        row.kind.into(),
                        number(row.count),
                        row.made_by.into(),
                        row.first_call.to_string(),
                    ]);
                }
                write!(out, "{table}")
            }
        }
    }
}

pub fn print(trace: &Trace, filter: &Filter, as_json: bool) -> Result<()> {
    let stats = gather(trace, filter)?;
    Ok(if as_json {
        json::print(&stats)
    } else {
        output::print(stats)
    }?)
}
