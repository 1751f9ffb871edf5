//! The search against compilers that are closures.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use clrr_analysis::rules::repairs;
use clrr_bisect::{Compiler, Control, Findings, Halt, Oracle, Reducer, Search, ddmin};
use clrr_source::{Build, Built, Ending, Job, Steps};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const SOURCE: &str = "int helper(int a) { return a + 1; }\n\
    kernel void one(global int *p) { p[0] = helper(2); if (p[1]) { poison(p[2]); } }\n\
    kernel void two(global int *p) { p[3] = 4; }\n";

fn failing_if(fails: impl Fn(&Job) -> bool + Send + 'static) -> Box<dyn Compiler> {
    Box::new(move |job: &Job| {
        Built::of(
            if fails(job) {
                Ending::Signal(11)
            } else {
                Ending::SUCCESS
            },
            "",
        )
    })
}

fn is_poisoned(job: &Job) -> bool {
    job.units
        .iter()
        .any(|unit| unit.source().contains_str("poison"))
}

fn search(workers: Vec<Box<dyn Compiler>>, control: Control, job: &Job) -> Findings {
    Search::new(&mut Oracle::new(workers, control), &repairs)
        .run(job)
        .unwrap()
}

fn job(options: &str) -> Job {
    Job::of(Build::of(SOURCE, options))
}

#[test]
fn two_options_and_a_line_are_found_with_any_number_of_workers() {
    let fails = |job: &Job| {
        is_poisoned(job)
            && ["-cl-a", "-cl-b"]
                .iter()
                .all(|flag| job.units[0].options.contains_str(flag))
    };
    for count in [1, 2, 5] {
        let workers = (0..count).map(|_| failing_if(fails)).collect();
        let findings = search(
            workers,
            Control::default(),
            &job("-w -cl-a -DX=1 -cl-c -cl-b"),
        );
        assert_eq!(findings.needed_options, ["-cl-a", "-cl-b"]);
        assert_eq!(findings.minimal.units[0].options, "-cl-a -cl-b");
        assert!(findings.minimal.size() < 12, "{:?}", findings.minimal);
        assert_eq!(findings.fix.unwrap().steps[0].action, "remove -cl-a");
    }
}

#[test]
fn options_that_each_fail_alone_are_all_removed() {
    let fails = |job: &Job| job.units[0].options.contains_str("-bad");
    let findings = search(
        vec![failing_if(fails)],
        Control::default(),
        &job("-bad1 -w -bad2 -g -bad3"),
    );
    assert_eq!(findings.fix.unwrap().program.units[0].options, "-w -g");
}

#[test]
fn a_kernel_that_cannot_be_created_stays_in_the_reproducer() {
    let source = format!("{SOURCE}#ifndef LEAN\nkernel void three() {{}}\n#endif\n");
    let lacks_kernel = |job: &Job| {
        let (source, options) = (job.units[0].source(), &job.units[0].options);
        !source.contains_str("three")
            || (options.contains_str("-DLEAN") && source.contains_str("#ifndef LEAN"))
    };
    let job = Job {
        kernel: Some("three".into()),
        ..Job::of(Build::of(source, "-w -DLEAN"))
    };
    let findings = search(vec![failing_if(lacks_kernel)], Control::default(), &job);
    let minimal = findings.minimal.units[0].source();
    assert!(
        minimal.contains_str("kernel")
            && minimal.contains_str("three")
            && !minimal.contains_str("helper")
    );
    assert_eq!(findings.fix.unwrap().steps[0].action, "remove -DLEAN");
}

#[test]
fn a_link_loses_the_units_and_options_that_have_no_part() {
    let units = vec![Build::of("int other;", "-w"), Build::of(SOURCE, "-w")];
    let job = Job {
        units,
        steps: Steps::Link("-cl-x".into()),
        kernel: None,
    };
    let minimal = search(vec![failing_if(is_poisoned)], Control::default(), &job).minimal;
    assert_eq!(
        (minimal.units.len(), minimal.steps),
        (1, Steps::Link("".into()))
    );
}

#[test]
fn the_line_that_differs_from_the_good_program_is_named() {
    let good = Job::of(Build::of(
        SOURCE.replace("poison", "abs").replace("= 4", "= 5"),
        "-DGOOD",
    ));
    let mut oracle = Oracle::new(vec![failing_if(is_poisoned)], Control::default());
    let search = Search {
        good_program: Some(&good),
        ..Search::new(&mut oracle, &repairs)
    };
    let findings = search.run(&job("-DBAD")).unwrap();
    let places: Vec<_> = findings.differences.iter().map(|one| &one.place).collect();
    assert_eq!(places, ["kernel.cl:2"]);
    assert_eq!(
        findings.fix.unwrap().program.units[0].source(),
        SOURCE.replace("poison", "abs")
    );
}

#[test]
fn an_interruption_leaves_the_best_so_far() {
    let control = Control::default();
    let (interrupted, builds) = (control.interrupted.clone(), AtomicUsize::new(0));
    let compiler = failing_if(move |job| {
        interrupted.store(
            builds.fetch_add(1, Ordering::Relaxed) >= 9,
            Ordering::Relaxed,
        );
        is_poisoned(job)
    });
    let findings = search(vec![compiler], control, &job(""));
    assert_eq!(findings.halted, Some(Halt::Interrupted));
    assert!(is_poisoned(&findings.minimal) && findings.minimal.size() < SOURCE.len());
}

#[test]
fn a_spent_budget_asks_nothing() {
    let control = Control {
        deadline: Instant::now().checked_sub(Duration::from_secs(1)),
        ..Control::default()
    };
    let mut oracle = Oracle::new(vec![failing_if(is_poisoned)], control);
    assert_eq!(oracle.ask(&job("")).unwrap_err(), Halt::OutOfTime);
    assert_eq!(oracle.builds(), 0);
}

/// Stands for "is wrong on one driver and right on another": nothing fails to build, so there is no
/// signature to go by.
#[test]
fn a_program_is_reduced_under_a_predicate_that_is_no_signature() {
    let goes_wrong = |job: &Job| is_poisoned(job) && job.units[0].options.contains_str("-cl-mad");
    let is_valid = |job: &Job| {
        let source = job.units[0].source();
        source.contains_str("kernel") && source.contains_str("if")
    };
    let predicate = |job: &Job| Ok(goes_wrong(job) && is_valid(job));
    let mut reducer = Reducer::new(predicate, &job("-w -cl-mad-enable -DX=1"));
    reducer.reduce().unwrap();
    assert!(reducer.confirm().unwrap());
    let minimal = &reducer.best.units[0];
    assert_eq!(minimal.options, "-cl-mad-enable");
    let tight = minimal
        .source()
        .replace("\n", "")
        .replace("\t", "")
        .replace(" ", "");
    assert_eq!(tight.as_bstr(), "kernela(){if(1)poison;}");
}

/// Answers a number of times, and is then lost.
struct Fading(usize);

impl Compiler for Fading {
    fn build(&mut self, job: &Job, limit: Duration) -> Result<Built, String> {
        self.0 = self.0.checked_sub(1).ok_or("the connection was lost")?;
        failing_if(is_poisoned).build(job, limit)
    }
}

#[test]
fn the_search_goes_on_while_any_worker_is_left() {
    let findings = search(
        vec![Box::new(Fading(6)), failing_if(is_poisoned)],
        Control::default(),
        &job(""),
    );
    assert!(findings.halted.is_none() && findings.confirmed);
    let findings = search(vec![Box::new(Fading(6))], Control::default(), &job(""));
    assert_eq!(
        findings.halted,
        Some(Halt::WorkersLost("the connection was lost".into()))
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..Config::default() })]

    #[test]
    fn minimise_finds_exactly_what_is_needed(needed in prop::collection::btree_set(0..100_usize, 0..5)) {
        let holds = |kept: &[usize]| Ok::<_, Infallible>(needed.iter().all(|index| kept.contains(index)));
        prop_assert_eq!(ddmin::minimise(100, holds).unwrap(), Vec::from_iter(needed.iter().copied()));
    }

    /// The compiler accepts candidates at random, so every pass meets broken text of every kind.
    #[test]
    fn any_text_can_be_reduced(
        text in r"(int |a |b |if |else |for |do |while |return |struct |enum |typedef |kernel |f\(|[;,=*+?:.01(){}\[\]']|\n#if a\n|\n#else\n|\n#endif\n|\n#define a b\n){1,40}",
        column in 0..30_usize,
    ) {
        let (original, asked) = (text.clone(), Arc::new(AtomicUsize::new(0)));
        let compiler = move |job: &Job| {
            let source = job.units[0].source();
            let fails = source.starts_with(original.as_bytes()) || asked.fetch_add(1, Ordering::Relaxed) % 5 == 0;
            let log = if column < 10 { "error: x".into() } else { format!("1:1:{}: error: x", column - 9) };
            Built::of(Ending::Status(if fails { -11 } else { 0 }), log)
        };
        let findings = search(vec![Box::new(compiler)], Control::default(), &Job::of(Build::of(text, "-Da=1")));
        prop_assert!(findings.halted.is_none());
    }
}
