//! Launch by launch: on one device to the first NaN, and on two to the first difference.

use bstr::BString;

use super::request::Replay;
use super::session::{Pause, Session};
use crate::compare::{Compared, Comparison};
use crate::extract::{Contents, Snapshot};
use crate::plan::{Death, Finding, Launched, Moment, Pass, PassEnd, Plan, STRETCH, Step, Touched};
use crate::protocol::Reply;
use crate::report::{FirstNan, Parting, Stepped};
use crate::threads::each_at_once;
use crate::{Edits, Error, Result, Target};

/// What stepping one device showed.
#[derive(Default)]
pub struct Alone {
    /// The first from finite inputs, or else the first.
    pub nan: Option<(FirstNan, Snapshot)>,
    pub unrepeatable: Option<(Parting, Snapshot)>,
    pub(super) death: Option<Death>,
    pub launches: u64,
}

/// Stops at the first NaN from finite inputs, unless it is to go `to_the_end`.
pub fn alone(session: &mut Session, plan: &Plan, to_the_end: bool) -> Result<Alone> {
    let (mut pause, mut found) = (session.begin(plan)?, Alone::default());
    loop {
        let launched = match pause {
            Pause::Launched(launched) => launched,
            Pause::End(PassEnd::Died(death)) if !session.has_run_blind() => {
                found.death = Some(death);
                return Ok(found);
            }
            Pause::End(_) => return Ok(found),
        };
        found.launches += 1;
        let mut snapshot =
            || session.snapshot(plan.process, &launched, |_, it| it.before != it.after);
        if let (Some(divergence), None) = (&launched.unrepeatable, &found.unrepeatable) {
            found.unrepeatable = Some((divergence.clone(), snapshot()?));
        }
        let known = found.nan.as_ref().map(|(nan, _)| nan.from_finite_inputs);
        if let Some(nan) = &launched.nan
            && Some(nan.from_finite_inputs) > known
        {
            found.nan = Some((nan.clone(), snapshot()?));
            if nan.from_finite_inputs && !to_the_end {
                return Ok(found);
            }
        }
        pause = session.next_launch()?;
    }
}

impl Replay<'_> {
    fn steppable_processes(&self) -> impl Iterator<Item = usize> {
        let (processes, outlines) = (self.trace.processes(), &self.trace.outline.processes);
        (0..outlines.len()).filter(|&at| processes[at].has_data && outlines[at].has_launches())
    }

    /// Steps one device, process by process, until something is found.
    pub fn step_alone(&self, target: &Target, edits: &Edits, reruns: bool) -> Result<Alone> {
        let (mut session, mut found) = (Session::open(self, target)?, Alone::default());
        for process in self.steppable_processes() {
            let plan = session.plan(process, Pass::Step { reruns }, edits);
            let earlier = found.launches;
            found = alone(&mut session, &plan, false)?;
            found.launches += earlier;
            if found.nan.is_some() || found.unrepeatable.is_some() {
                break;
            }
        }
        Ok(found)
    }

    /// Runs two devices, or one device with two sets of edits, on equal inputs.
    pub fn step(&self, sides: [(&Target, &Edits); 2]) -> Result<(Stepped, Option<Snapshot>)> {
        let mut stepped = Stepped {
            devices: [0, 1],
            ..Stepped::default()
        };
        let mut run = || {
            let mut pair = Pair {
                sessions: [
                    Session::open(self, sides[0].0)?,
                    Session::open(self, sides[1].0)?,
                ],
                stepped: &mut stepped,
            };
            for process in self.steppable_processes() {
                if let Some(snapshot) = pair.run(process, sides.map(|side| side.1))? {
                    return Ok(Some(snapshot));
                }
            }
            Ok(None)
        };
        let snapshot = run().or_else(|error: Error| {
            stepped.incomplete = Some(error.of_one_device()?);
            Ok::<_, Error>(None)
        })?;
        Ok((stepped, snapshot))
    }
}

struct Pair<'a> {
    sessions: [Session<'a>; 2],
    stepped: &'a mut Stepped,
}

fn unexpected(reply: Reply) -> Error {
    match reply {
        Reply::Died(death) => Error::Driver(format!(
            "a driver ended at call {}: {}",
            death.call, death.ending
        )),
        _ => Error::Driver("a driver does not give access to a launch's memory".into()),
    }
}

impl Session<'_> {
    fn fetch(&mut self, buffer: usize, moment: Moment, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for offset in (0..length).step_by(STRETCH) {
            match self.ask(Step::Fetch(buffer, moment, offset))? {
                Reply::Bytes(stretch) => bytes.extend_from_slice(&stretch),
                other => return Err(unexpected(other)),
            }
        }
        Ok(bytes)
    }

    fn put(&mut self, buffer: usize, bytes: &[u8]) -> Result<()> {
        for (index, stretch) in bytes.chunks(STRETCH).enumerate() {
            match self.ask(Step::Put(buffer, index * STRETCH, BString::from(stretch)))? {
                Reply::Bytes(_) => {}
                other => return Err(unexpected(other)),
            }
        }
        Ok(())
    }

    /// Has the outputs of the buffers that are `is_telling`.
    fn snapshot(
        &mut self,
        process: usize,
        launched: &Launched,
        is_telling: impl Fn(usize, &Touched) -> bool,
    ) -> Result<Snapshot> {
        let buffers = launched
            .buffers
            .iter()
            .enumerate()
            .map(|(buffer, touched)| {
                let mut fetch = |moment| self.fetch(buffer, moment, touched.length);
                Ok(Contents {
                    handle: touched.handle,
                    access: touched.access,
                    before: fetch(Moment::Before)?,
                    after: is_telling(buffer, touched)
                        .then(|| fetch(Moment::After))
                        .transpose()?,
                })
            });
        Ok(Snapshot {
            process,
            call: launched.call,
            buffers: buffers.collect::<Result<_>>()?,
        })
    }

    fn trouble(&self) -> Option<String> {
        self.findings.iter().find_map(|finding| match finding {
            Finding::Unjudged(call, _, reason) => Some(format!("call {call}: {reason}")),
            Finding::Blind(call) => Some(format!(
                "from call {call} on, kernels lack the application's data"
            )),
            _ => None,
        })
    }
}

impl Pair<'_> {
    fn both<T: Send>(
        &mut self,
        work: impl Fn(&mut Session, usize) -> Result<T> + Sync,
    ) -> Result<[T; 2]> {
        let [first, second] = &mut self.sessions;
        let mut results = each_at_once([(first, 0), (second, 1)], |(session, side)| {
            work(session, side)
        });
        let second = results.remove(1);
        Ok([results.remove(0)?, second?])
    }

    fn run(&mut self, process: usize, edits: [&Edits; 2]) -> Result<Option<Snapshot>> {
        let mut pauses = self.both(|session, side| {
            session.begin(&session.plan(process, Pass::Step { reruns: false }, edits[side]))
        })?;
        loop {
            let trouble = self.sessions.iter().find_map(Session::trouble);
            self.stepped.incomplete = self.stepped.incomplete.take().or(trouble);
            let (first, second) = match pauses {
                [Pause::Launched(first), Pause::Launched(second)]
                    if is_same_launch(&first, &second) =>
                {
                    (first, second)
                }
                [
                    Pause::End(PassEnd::Finished(_)),
                    Pause::End(PassEnd::Finished(_)),
                ] => return Ok(None),
                [Pause::End(PassEnd::Died(death)), _] | [_, Pause::End(PassEnd::Died(death))] => {
                    return Err(unexpected(Reply::Died(death)));
                }
                _ => {
                    return Err(Error::Driver(
                        "the devices do not run the same launches".into(),
                    ));
                }
            };
            self.stepped.launches += 1;
            self.stepped.parting = self.compare(&first, &second)?;
            if self.stepped.parting.is_some() {
                let differs = |at: usize, it: &Touched| it.after != second.buffers[at].after;
                return self.sessions[0]
                    .snapshot(process, &first, differs)
                    .map(Some);
            }
            pauses = self.both(|session, _| session.next_launch())?;
        }
    }

    /// Where the outputs differ without blame, the second device takes the first's.
    fn compare(&mut self, first: &Launched, second: &Launched) -> Result<Option<Parting>> {
        let pairs = || first.buffers.iter().zip(&second.buffers);
        let has_equal_inputs = pairs().all(|(a, b)| a.before == b.before);
        if !has_equal_inputs {
            self.stepped
                .incomplete
                .get_or_insert(format!("call {} had unequal inputs", first.call));
        }
        let (mut outputs, mut is_noisy) = (Vec::new(), false);
        for (buffer, (touched, _)) in pairs().enumerate().filter(|(_, (a, b))| a.after != b.after) {
            let [expected, found] =
                self.both(|it, _| it.fetch(buffer, Moment::After, touched.length))?;
            let (argument, element) = match self.sessions[0].ask(Step::Describe(buffer))? {
                Reply::Described(argument, element) => (argument, element),
                other => return Err(unexpected(other)),
            };
            let comparison = Comparison::of(
                element,
                self.sessions[0].replay.tolerance,
                [&expected, &found],
            );
            if has_equal_inputs && comparison.run() != Compared::WithinTolerance {
                let again = self.both(|it, _| it.fetch(buffer, Moment::Again, touched.length))?;
                let reruns = &[[&expected[..], &again[0]], [&found, &again[1]]];
                if let Compared::Different(difference) = (Comparison {
                    reruns,
                    ..comparison
                })
                .run()
                {
                    return Ok(Some(Parting {
                        argument,
                        launch: first.launch,
                        difference,
                    }));
                }
                is_noisy = true;
            }
            outputs.push((buffer, expected));
        }
        self.stepped.noisy += u64::from(is_noisy);
        for (buffer, bytes) in outputs {
            self.sessions[1].put(buffer, &bytes)?;
        }
        Ok(None)
    }
}

fn is_same_launch(first: &Launched, second: &Launched) -> bool {
    let [a, b] = [first, second].map(|it| it.buffers.iter().map(|buffer| buffer.length));
    first.call == second.call && a.eq(b)
}
