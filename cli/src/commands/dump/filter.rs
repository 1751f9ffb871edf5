//! Which calls to print.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use clrr_format::api::Function;
use clrr_format::{Call, Trace};

use crate::present::words::count;

#[derive(clap::Args)]
pub struct Flags {
    /// Only this function, or those that match a pattern such as 'Enqueue*Buffer' or 'build|link'
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    name: Vec<String>,
    /// Only this thread, counted from 1 in each process
    #[arg(long, value_name = "N", value_delimiter = ',')]
    thread: Vec<u32>,
    /// Only this process, counted from 1
    #[arg(long, value_name = "N", value_delimiter = ',')]
    process: Vec<usize>,
    /// Only this MPI rank
    #[arg(long, value_name = "N", value_delimiter = ',')]
    rank: Vec<u32>,
    /// Only these calls: 57, 50-60, 50- or -60
    #[arg(long, visible_alias = "call", value_name = "FIRST-LAST", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<RangeInclusive<u64>>,
    /// Only calls that failed or never returned
    #[arg(long)]
    errors: bool,
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let ends = ["..", "-", ":"]
        .into_iter()
        .find_map(|separator| text.split_once(separator));
    let (first, last) = ends.unwrap_or((text, text));
    let number = |text: &str, open| {
        if text.is_empty() {
            Ok(open)
        } else {
            text.parse()
        }
    };
    match (number(first, 0), number(last, u64::MAX)) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        (Ok(_), Ok(_)) => Err("the first call comes after the last"),
        _ => Err("give call numbers, as in 57, 50-60, 50- or -60"),
    }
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
    pub fn new(flags: Flags, trace: &Trace) -> Result<Filter> {
        let mut wanted = vec![flags.name.is_empty(); Function::ALL.len()];
        for pattern in &flags.name {
            for function in functions_matching(pattern)? {
                wanted[function as usize] = true;
            }
        }
        let all = trace.processes();
        for number in &flags.process {
            ensure!(
                (1..=all.len()).contains(number),
                "there is no process {number}: the trace has {}, counted from 1",
                count(all.len(), "process")
            );
        }
        for rank in &flags.rank {
            ensure!(
                all.iter().any(|process| process.rank == Some(*rank)),
                "the trace has no rank {rank}; `clrr show` lists its ranks"
            );
        }
        let is_chosen = |&process: &usize| {
            (flags.process.is_empty() || flags.process.contains(&(process + 1)))
                && (flags.rank.is_empty()
                    || all[process]
                        .rank
                        .is_some_and(|rank| flags.rank.contains(&rank)))
        };
        Ok(Filter {
            processes: (0..all.len()).filter(is_chosen).collect(),
            range: flags.range.unwrap_or(0..=u64::MAX),
            is_selective: flags.errors || !flags.name.is_empty(),
            wanted,
            threads: flags.thread,
            errors: flags.errors,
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
