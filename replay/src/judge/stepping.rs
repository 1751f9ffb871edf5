//! Launch by launch: on one device to the first NaN, and on two to the first difference.

use bstr::BString;

use super::request::Replay;
use super::session::Session;
use crate::compare::{Agreement, Comparer};
use crate::extract::{Contents, Snapshot};
use crate::plan::{
    Death, Finding, Launched, Moment, PassKind, PlayPlan, STRETCH, StepOrder, Touched,
};
use crate::protocol::Response;
use crate::report::{Divergence, FirstNan, Stepped};
use crate::threads::each_at_once;
use crate::{Edits, Error, Result, Target};

/// What stepping one device showed.
#[derive(Default)]
pub struct Alone {
    /// The first from finite inputs, or else the first.
    pub nan: Option<(FirstNan, Snapshot)>,
    pub unrepeatable: Option<(Divergence, Snapshot)>,
    pub(super) death: Option<Death>,
    pub launches: u64,
}

/// Stops at the first NaN from finite inputs, unless it is to go `to_the_end`.
pub fn alone(session: &mut Session, plan: &PlayPlan, to_the_end: bool) -> Result<Alone> {
    let (mut pause, mut found) = (session.begin(plan)?, Alone::default());
    loop {
        let launched = match pause {
            Response::Launched(launched) => launched,
            Response::Died(death) if !session.has_run_blind() => {
                found.death = Some(death);
                return Ok(found);
            }
            _ => return Ok(found),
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
        pause = session.step(StepOrder::Next)?;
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
            let plan = session.plan(process, PassKind::Step { reruns }, edits);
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
        let mut stepped = Stepped::default();
        let mut run = || -> Result<_> {
            let open = |side: usize| Session::open(self, sides[side].0);
            let (sessions, stepped) = ([open(0)?, open(1)?], &mut stepped);
            let (mut pair, edits) = (Lockstep { sessions, stepped }, sides.map(|side| side.1));
            let mut processes = self.steppable_processes();
            processes
                .find_map(|it| pair.run(it, edits).transpose())
                .transpose()
        };
        match run() {
            Ok(snapshot) => return Ok((stepped, snapshot)),
            Err(error) => stepped.incomplete = Some(error.of_one_device()?),
        }
        Ok((stepped, None))
    }
}

struct Lockstep<'a> {
    sessions: [Session<'a>; 2],
    stepped: &'a mut Stepped,
}

fn unexpected(reply: Response) -> Error {
    match reply {
        Response::Died(death) => Error::Driver(format!(
            "a driver ended at call {}: {}",
            death.call, death.ending
        )),
        _ => Error::Driver("a driver does not give access to a launch's memory".into()),
    }
}

impl Session<'_> {
    fn exchange(&mut self, step: StepOrder) -> Result<BString> {
        match self.step(step)? {
            Response::Bytes(stretch) => Ok(stretch),
            other => Err(unexpected(other)),
        }
    }

    fn fetch(&mut self, buffer: usize, moment: Moment, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for offset in (0..length).step_by(STRETCH) {
            bytes.extend_from_slice(&self.exchange(StepOrder::Fetch(buffer, moment, offset))?);
        }
        Ok(bytes)
    }

    /// Has the outputs of the buffers that are `is_telling`.
    fn snapshot(
        &mut self,
        process: usize,
        launched: &Launched,
        is_telling: impl Fn(usize, &Touched) -> bool,
    ) -> Result<Snapshot> {
        let mut buffers = Vec::new();
        for (buffer, touched) in launched.buffers.iter().enumerate() {
            let mut fetch = |moment| self.fetch(buffer, moment, touched.length);
            let after = is_telling(buffer, touched).then_some(Moment::After);
            buffers.push(Contents {
                handle: touched.handle,
                access: touched.access,
                before: fetch(Moment::Before)?,
                after: after.map(fetch).transpose()?,
            });
        }
        Ok(Snapshot {
            process,
            call: launched.call,
            buffers,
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

impl Lockstep<'_> {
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
            session.begin(&session.plan(process, PassKind::Step { reruns: false }, edits[side]))
        })?;
        loop {
            let trouble = self.sessions.iter().find_map(Session::trouble);
            self.stepped.incomplete = self.stepped.incomplete.take().or(trouble);
            let (first, second) = match pauses {
                [Response::Launched(first), Response::Launched(second)]
                    if is_same_launch(&first, &second) =>
                {
                    (first, second)
                }
                [Response::Played(_), Response::Played(_)] => return Ok(None),
                [death @ Response::Died(_), _] | [_, death @ Response::Died(_)] => {
                    return Err(unexpected(death));
                }
                _ => {
                    let why = "the devices do not run the same launches";
                    return Err(Error::Driver(why.into()));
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
            pauses = self.both(|session, _| session.step(StepOrder::Next))?;
        }
    }

    /// Where the outputs differ without blame, the second device takes the first's.
    fn compare(&mut self, first: &Launched, second: &Launched) -> Result<Option<Divergence>> {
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
            let (argument, element) = match self.sessions[0].step(StepOrder::Describe(buffer))? {
                Response::Described(argument, element) => (argument, element),
                other => return Err(unexpected(other)),
            };
            let tolerance = self.sessions[0].replay.tolerance;
            let mut comparison = Comparer::of(element, tolerance, [&expected, &found]);
            if has_equal_inputs && comparison.run() != Agreement::WithinTolerance {
                let again = self.both(|it, _| it.fetch(buffer, Moment::Again, touched.length))?;
                let reruns = [[&expected[..], &again[0]], [&found, &again[1]]];
                comparison.reruns = &reruns;
                if let Agreement::Different(difference) = comparison.run() {
                    return Ok(Some(Divergence {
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
            for (index, stretch) in bytes.chunks(STRETCH).enumerate() {
                self.sessions[1].exchange(StepOrder::Put(
                    buffer,
                    index * STRETCH,
                    stretch.into(),
                ))?;
            }
        }
        Ok(None)
    }
}

fn is_same_launch(first: &Launched, second: &Launched) -> bool {
    let [a, b] = [first, second].map(|it| it.buffers.iter().map(|buffer| buffer.length));
    first.call == second.call && a.eq(b)
}
