//! When every build succeeds: the first launch that goes wrong, and the options that it takes.

use std::convert::Infallible;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::Result;
use bstr::BString;
use clrr_bisect::{Control, ddmin};
use clrr_format::Trace;
use clrr_format::api::Arg;
use clrr_replay::report::{FirstNan, Parting};
use clrr_replay::{DeviceName, Edits, Replay, Snapshot, Target};
use clrr_source::options::{Item, Options};
use serde::Serialize;

use crate::commands::replay::{results, whole};
use crate::drivers::DeviceFlags;
use crate::present::quote::{self, visible};

pub const LAUNCH: &str = "launch.cltrace";
const UNOPTIMISED: &str = "-cl-opt-disable";

/// What the failing device's results are held against.
#[derive(Clone, Copy)]
enum Reference<'a> {
    Device(&'a Target),
    /// The same device, without the options that only tune the code.
    Untuned {
        is_optimised: bool,
    },
    /// Nothing: making a NaN is what is wrong.
    NoNan,
    /// The same launch, run once more.
    Rerun,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Symptom {
    Differs(Parting),
    Nan(FirstNan),
    Unrepeatable(Parting),
}

#[derive(Serialize)]
pub struct WrongResult {
    verdict: &'static str,
    device: DeviceName,
    /// Where the right results come from, in words.
    reference: Option<String>,
    symptom: Symptom,
    /// `None` if the options could not be searched.
    options: Option<Dependence>,
    trace: String,
}

#[derive(Serialize)]
struct Dependence {
    /// Without any one of these, the launch goes right.
    culprits: Vec<BString>,
    /// The fewest options with which it still goes wrong.
    minimal: BString,
    /// Whether the budget or Ctrl-C ended the search.
    stopped_early: bool,
}

#[derive(PartialEq)]
enum Trial {
    Wrong,
    Right,
    /// The launch did not run.
    Broken,
}

pub struct Hunt<'a> {
    pub devices: &'a DeviceFlags,
    pub tolerance: Option<f64>,
    pub control: &'a Control,
    pub on_progress: &'a (dyn Fn(&Target, u64) + Sync),
}

fn untuned(options: &[u8], is_optimised: bool) -> BString {
    let options = Options::parse(options);
    let is_tuning =
        |item: &Item| item.text.starts_with(b"-cl-") && !item.text.starts_with(b"-cl-std");
    let mut plain = options.retain(|index| !is_tuning(&options.items[index]));
    if !is_optimised {
        plain.push(UNOPTIMISED);
    }
    plain.join()
}

impl Reference<'_> {
    fn describe(self) -> Option<String> {
        match self {
            Reference::Device(target) => Some(format!("on {target}")),
            Reference::Untuned { is_optimised: true } => Some("without the -cl options".into()),
            Reference::Untuned { .. } => Some(format!("with {UNOPTIMISED} for the -cl options")),
            Reference::NoNan | Reference::Rerun => None,
        }
    }
}

/// Each source build of the trace with its options changed.
fn edits_of(trace: &Trace, change: impl Fn(&[u8]) -> BString) -> Result<Edits> {
    let mut edits = Edits::default();
    for build in trace.builds()?.iter().filter(|it| it.is_from_source()) {
        let options = trace.content(build.call.named(Arg::options))?;
        let changed = change(&options);
        if changed != options {
            edits.options.insert(build.call.number, changed);
        }
    }
    Ok(edits)
}

impl Hunt<'_> {
    fn replay<'a>(&'a self, trace: &'a Trace, path: &'a Path) -> Replay<'a> {
        Replay {
            tolerance: self.tolerance,
            ..whole(trace, path, self.devices, self.on_progress)
        }
    }

    fn is_stopped(&self) -> bool {
        let is_late = self
            .control
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline);
        is_late || self.control.interrupted.load(Ordering::Relaxed)
    }

    /// The first launch that goes wrong, and how many launches were run.
    fn look(
        &self,
        replay: &Replay,
        bad: &Target,
        edits: &Edits,
        reference: Reference,
    ) -> Result<(Option<(Symptom, Snapshot)>, u64)> {
        let plain;
        let good = match reference {
            Reference::Device(good) => (good, edits),
            Reference::Untuned { is_optimised } => {
                plain = edits_of(replay.trace, |options| untuned(options, is_optimised))?;
                if plain.is_empty() {
                    return Ok((None, 0));
                }
                (bad, &plain)
            }
            Reference::NoNan | Reference::Rerun => {
                let found = replay.step_alone(bad, edits, matches!(reference, Reference::Rerun))?;
                let nan = found
                    .nan
                    .map(|(nan, snapshot)| (Symptom::Nan(nan), snapshot));
                let unrepeatable = found
                    .unrepeatable
                    .map(|(it, snapshot)| (Symptom::Unrepeatable(it), snapshot));
                return Ok((unrepeatable.or(nan), found.launches));
            }
        };
        let (stepped, snapshot) = replay.step([good, (bad, edits)])?;
        Ok((
            stepped.parting.map(Symptom::Differs).zip(snapshot),
            stepped.launches,
        ))
    }

    /// Writes the launch into `folder`, which is to become `output`. `None` if none goes wrong.
    pub fn run(
        &self,
        trace: &Trace,
        path: &Path,
        [bad, good]: [Option<&Target>; 2],
        folder: &Path,
        output: &Path,
    ) -> Result<Option<WrongResult>> {
        let Some(bad) = bad else { return Ok(None) };
        let alone = [
            Reference::NoNan,
            Reference::Untuned { is_optimised: true },
            Reference::Untuned {
                is_optimised: false,
            },
            Reference::Rerun,
        ];
        let references = good.map_or(alone.into(), |good| {
            vec![Reference::Device(good), Reference::Rerun]
        });
        for reference in references.into_iter().take_while(|_| !self.is_stopped()) {
            let (found, _) =
                self.look(&self.replay(trace, path), bad, &Edits::default(), reference)?;
            let Some((symptom, snapshot)) = found else {
                continue;
            };
            let launch = folder.join(LAUNCH);
            snapshot.write_trace(
                trace,
                &reference.describe().unwrap_or(format!("on {bad}")),
                &launch,
            )?;
            return Ok(Some(WrongResult {
                verdict: "wrong_result",
                device: bad.name(),
                reference: reference.describe(),
                symptom,
                options: match reference {
                    // What comes and goes would be blamed on whichever option was tried then.
                    Reference::Rerun => None,
                    _ => self.search(&launch, bad, reference)?,
                },
                trace: quote::path(&output.join(LAUNCH)),
            }));
        }
        Ok(None)
    }

    /// Works on the trace of the one launch.
    fn search(
        &self,
        path: &Path,
        bad: &Target,
        reference: Reference,
    ) -> Result<Option<Dependence>> {
        let trace = Trace::open(path)?;
        let builds = trace.builds()?;
        let mut sources = builds.iter().filter(|build| build.is_from_source());
        let Some(build) = sources
            .next_back()
            .filter(|last| sources.all(|it| it.program == last.program))
        else {
            return Ok(None);
        };
        let options = Options::parse(&trace.content(build.call.named(Arg::options))?);
        let keeping = |kept: &[usize]| options.retain(|index| kept.contains(&index)).join();
        let trial = |kept: &[usize]| {
            let edits = Edits {
                options: [(build.call.number, keeping(kept))].into(),
                ..Edits::default()
            };
            let look = || {
                self.look(&self.replay(&trace, path), bad, &edits, reference)
                    .ok()
            };
            match (!self.is_stopped()).then(look).flatten() {
                Some((Some(_), _)) => Trial::Wrong,
                Some((None, 1..)) => Trial::Right,
                _ => Trial::Broken,
            }
        };
        let all: Vec<_> = (0..options.items.len()).collect();
        if trial(&all) != Trial::Wrong {
            return Ok(None);
        }
        // Against a fixed reference, a build with other macros would differ for that alone.
        let is_fixed = |index: &usize| {
            matches!(reference, Reference::Untuned { .. })
                && !untuned(&options.items[*index].text, true).is_empty()
        };
        let (fixed, free): (Vec<_>, Vec<_>) = all.into_iter().partition(is_fixed);
        let with = |chosen: &[usize]| -> Vec<_> {
            chosen
                .iter()
                .map(|&it| free[it])
                .chain(fixed.iter().copied())
                .collect()
        };
        let Ok(chosen) = ddmin::minimise(free.len(), |chosen| {
            Ok::<_, Infallible>(trial(&with(chosen)) == Trial::Wrong)
        });
        let kept = with(&chosen);
        let is_culprit = |index: &usize| {
            let others: Vec<_> = kept
                .iter()
                .copied()
                .filter(|other| other != index)
                .collect();
            trial(&others) == Trial::Right
        };
        let culprits = chosen.iter().map(|&it| free[it]).filter(is_culprit);
        Ok(Some(Dependence {
            culprits: culprits
                .map(|index| options.items[index].text.clone())
                .collect(),
            minimal: keeping(&kept),
            stopped_early: self.is_stopped(),
        }))
    }
}

impl WrongResult {
    /// Not yet safe for a terminal.
    pub fn describe(&self) -> String {
        let device = format!("on {}", self.device);
        let mut lines = vec![match (&self.symptom, &self.reference) {
            (Symptom::Nan(nan), _) => format!("{}\n  {device}", results::first_nan(nan)),
            (Symptom::Unrepeatable(parting), _) => {
                format!("{}\n  {device}", results::unrepeatable(parting))
            }
            (Symptom::Differs(parting), reference) => {
                results::parting(parting, [reference.as_deref().unwrap_or_default(), &device])
            }
        }];
        match &self.options {
            None => lines.push("The options were not searched: the kernel has no single source, or the launch alone does not always go wrong.".into()),
            Some(Dependence { culprits, minimal, stopped_early }) => {
                lines.push(match (culprits.is_empty(), stopped_early) {
                    (true, true) => "The search of the options was stopped early.".into(),
                    (true, false) => "It depends on no build option.".into(),
                    (false, _) => format!("It depends on the build options: {}", visible(&bstr::join(" ", culprits))),
                });
                if *minimal != bstr::join(" ", culprits) {
                    lines.push(format!("  it still goes wrong with only: {}", visible(minimal)));
                }
            }
        }
        lines.push(format!(
            "That launch alone, with its inputs: clrr replay {}",
            self.trace
        ));
        lines.join("\n") + "\n"
    }
}
