//! Which calls to print.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use clrr_analysis::words::count;
use clrr_format::api::Function;
use clrr_format::{Call, Trace};

/// Which calls are wanted. What is empty rules nothing out.
#[derive(Default)]
pub struct WantedCalls {
    pub name: Vec<String>,
    pub thread: Vec<u32>,
    pub process: Vec<usize>,
    pub rank: Vec<u32>,
    pub range: Option<RangeInclusive<u64>>,
    pub errors: bool,
}

/// A function's whole name means that function alone. Anything else is a regular expression
/// that ignores case, in which a lone `*` stands for any text.
fn functions_matching(pattern: &str) -> Result<Vec<Function>> {
    let expression = match Function::named(pattern.as_bytes()) {
        Some(_) => format!("^{pattern}$"),
        None => pattern.replace(".*", "*").replace('*', ".*"),
    };
    let expression = regex::RegexBuilder::new(&expression)
        .case_insensitive(true)
        .build();
    let expression = expression.with_context(|| format!("--name {pattern} is not a pattern"))?;
    let functions: Vec<_> = Function::ALL
        .iter()
        .copied()
        .filter(|function| expression.is_match(function.name()))
        .collect();
    ensure!(
        !functions.is_empty(),
        "no OpenCL function matches --name {pattern}; `clrr dump --stats` lists those in a trace"
    );
    Ok(functions)
}

pub struct Filter {
    /// Positions in [`Trace::processes`].
    pub processes: Vec<usize>,
    pub range: RangeInclusive<u64>,
    /// Whether calls are picked by what they are, rather than by where they are.
    pub is_selective: bool,
    /// By function.
    wanted: Vec<bool>,
    threads: Vec<u32>,
    errors: bool,
}

impl Filter {
    pub fn new(asked: WantedCalls, trace: &Trace) -> Result<Filter> {
        let mut wanted = vec![asked.name.is_empty(); Function::ALL.len()];
        for pattern in &asked.name {
            for function in functions_matching(pattern)? {
                wanted[function as usize] = true;
            }
        }
        let all = trace.processes();
        for number in &asked.process {
            ensure!(
                (1..=all.len()).contains(number),
                "there is no process {number}: the trace has {}, counted from 1",
                count(all.len(), "process")
            );
        }
        for rank in &asked.rank {
            ensure!(
                all.iter().any(|process| process.rank == Some(*rank)),
                "the trace has no rank {rank}; `clrr show` lists its ranks"
            );
        }
        let is_chosen = |&process: &usize| {
            (asked.process.is_empty() || asked.process.contains(&(process + 1)))
                && (asked.rank.is_empty()
                    || all[process]
                        .rank
                        .is_some_and(|rank| asked.rank.contains(&rank)))
        };
        Ok(Filter {
            processes: (0..all.len()).filter(is_chosen).collect(),
            range: asked.range.unwrap_or(0..=u64::MAX),
            is_selective: asked.errors || !asked.name.is_empty(),
            wanted,
            threads: asked.thread,
            errors: asked.errors,
        })
    }

    pub fn has_thread(&self, thread: u32) -> bool {
        self.threads.is_empty() || self.threads.contains(&thread)
    }

    pub fn passes(&self, call: &Call) -> bool {
        self.wanted[call.function as usize]
            && !(self.errors && call.succeeded())
            && self.range.contains(&call.number)
            && self.has_thread(call.thread)
    }
}
