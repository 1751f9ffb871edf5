//! When every build succeeds: the first launch that goes wrong, and the options that it takes.

use std::convert::Infallible;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Instant;

use bstr::BString;
use clrr_analysis::{Analysis, quote};
use clrr_bisect::{Control, ddmin};
use clrr_format::Trace;
use clrr_replay::report::{Divergence, FirstNan};
use clrr_replay::{DeviceName, Edits, Replay, Snapshot, Target};
use clrr_source::options::{Item, Options};
use serde::Serialize;

use super::request::{LAUNCH, Request};
use crate::{Investigation, Result, Scope};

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
    Differs(Divergence),
    Nan(FirstNan),
    Unrepeatable(Divergence),
}

#[derive(Serialize)]
pub struct WrongResult {
    verdict: &'static str,
    pub device: DeviceName,
    /// Where the right results come from, in words.
    pub reference: Option<String>,
    pub symptom: Symptom,
    /// `None` if the options could not be searched.
    pub options: Option<Dependence>,
    pub trace: String,
}

#[derive(Serialize)]
pub struct Dependence {
    /// Without any one of these, the launch goes right.
    pub culprits: Vec<BString>,
    /// The fewest options with which it still goes wrong.
    pub minimal: BString,
    /// Whether the budget or Ctrl-C ended the search.
    pub stopped_early: bool,
}

#[derive(PartialEq)]
enum Trial {
    Wrong,
    Right,
    /// The launch did not run.
    Broken,
}

pub struct LaunchSearch<'a> {
    pub investigation: &'a Investigation<'a>,
    pub control: &'a Control,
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
fn edits_of(trace: &Analysis, change: impl Fn(&[u8]) -> BString) -> Result<Edits> {
    let mut edits = Edits::default();
    for build in trace.builds.iter().filter(|it| it.is_from_source()) {
        let options = build.options(trace)?;
        let changed = change(&options);
        if changed != options {
            edits.options.insert(build.call.number, changed);
        }
    }
    Ok(edits)
}

impl LaunchSearch<'_> {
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

    /// Writes the launch into the request's folder. `None` if none goes wrong.
    pub fn run(
        &self,
        bad: &Target,
        good: Option<&Target>,
        request: &Request,
    ) -> Result<Option<WrongResult>> {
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
            let (found, _) = self
                .investigation
                .with_replay(&Scope::default(), |replay| {
                    self.look(replay, bad, &Edits::default(), reference)
                })?;
            let Some((symptom, snapshot)) = found else {
                continue;
            };
            let launch = request.folder.join(LAUNCH);
            snapshot.write_trace(
                self.investigation.trace,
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
                trace: quote::path(&request.final_folder.join(LAUNCH)),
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
        let trace = &Analysis::of(&trace)?;
        let alone = Investigation {
            trace,
            path,
            ..self.investigation.clone()
        };
        let mut sources = trace.builds.iter().filter(|build| build.is_from_source());
        let Some(build) = sources
            .next_back()
            .filter(|last| sources.all(|it| it.program == last.program))
        else {
            return Ok(None);
        };
        let options = Options::parse(&build.options(trace)?);
        let keeping = |kept: &[usize]| options.retain(|index| kept.contains(&index)).join();
        let trial = |kept: &[usize]| {
            let edits = Edits {
                options: [(build.call.number, keeping(kept))].into(),
                ..Edits::default()
            };
            let look = || {
                alone.with_replay(&Scope::default(), |replay| {
                    self.look(replay, bad, &edits, reference).ok()
                })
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
