//! Comparing what a command read back with what the application got.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use clrr_format::api::{Arg, Function, Shape};
use clrr_format::{Call, Handle, Trace, Value};

use super::kernel::Passed;
use super::objects::LiveObjects;
use super::playback::Playback;
use crate::Result;
use crate::compare::{Agreement, Comparer, Element, POISON};
use crate::plan::{Finding, PassKind};
use crate::report::{HostNan, WrongReadBack};

/// How much scratch space suspects may take. Each takes at least a block of the disk.
const SUSPECT_BYTES: usize = 2 << 30;
const DISK_BLOCK: usize = 16 << 10;
const LISTED: u64 = 5;

#[derive(Clone, Copy)]
pub enum Landing {
    /// In this one of the command's pieces of host memory.
    Host(usize),
    Mapping((Handle, u64)),
}

pub struct ReadBack {
    pub call: u64,
    pub function: Function,
    pub expected: Value,
    pub is_blind: bool,
    pub landing: Landing,
    /// Where it starts in its buffer.
    pub offset: usize,
    /// The type of an image's channels.
    pub channel: Option<Element>,
    pub last_use: Option<Passed>,
}

#[derive(Default)]
pub struct ReadBackChecker {
    /// Of suspects.
    bytes_kept: usize,
    has_seen_nan: bool,
    /// Whether the application had a NaN by now, which its later writes may just pass on.
    application_has_nan: bool,
}

/// Whether any of the three floating-point types could find a NaN here. Their exponents start
/// alike, so most data is ruled out without knowing its type.
pub fn may_hold_nan(bytes: &[u8]) -> bool {
    let is_special = |half: &[u8; 2]| u16::from_le_bytes(*half) & 0x7C00 == 0x7C00;
    let mut stretches = bytes.as_chunks().0.chunks(4096);
    stretches.any(|it| {
        it.iter()
            .fold(false, |found, half| found | is_special(half))
    })
}

/// Whether all of it is still the fill, where the recording has what could be results.
fn is_untouched(recorded: &[u8], poisoned: &[u8]) -> bool {
    poisoned.iter().all(|&byte| byte == POISON)
        && recorded.windows(2).any(|pair| pair[0] != pair[1])
}

impl ReadBack {
    fn suspect_file(&self, playback: &Playback) -> PathBuf {
        let scratch = &playback.workplace.scratch;
        scratch.join(format!("read-back-{}", self.call))
    }

    fn is_equal(&self, mut found: &[u8], trace: &Trace) -> Result<bool> {
        for piece in trace.pieces(&self.expected) {
            match found.strip_prefix(&piece?[..]) {
                Some(rest) => found = rest,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    fn expected_bytes(&self, trace: &Trace) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for piece in trace.pieces(&self.expected) {
            bytes.extend_from_slice(&piece?);
        }
        Ok(bytes)
    }

    fn element(&self, objects: &LiveObjects) -> Element {
        let declared = || Some(objects.describe(self.last_use.as_ref()?, Handle::NULL).1);
        self.channel.or_else(declared).unwrap_or(Element::BYTE)
    }

    fn comparison<'c>(&self, sides: [&'c [u8]; 2], objects: &LiveObjects) -> Comparer<'c> {
        let (element, tolerance) = (self.element(objects), objects.playback.plan.tolerance);
        objects.playback.workplace.heartbeat.beat();
        Comparer {
            offset: self.offset,
            ..Comparer::of(element, tolerance, sides)
        }
    }
}

impl ReadBackChecker {
    /// `memory` is where the command, which is over, has put its data.
    pub fn check(
        &mut self,
        read_back: &ReadBack,
        memory: &[u8],
        shape: Shape,
        objects: &LiveObjects,
    ) -> Result<()> {
        let (Playback { plan, reporter, .. }, expected) = (objects.playback, &read_back.expected);
        if *expected == Value::Null || !plan.is_about(read_back.call) || plan.pass.is_step() {
            return Ok(());
        }
        if read_back.is_blind || expected.content_length() != Some(shape.packed_length() as u64) {
            reporter.tally().read_backs.unjudged += 1;
            return Ok(());
        }
        let rows = || shape.rows().map(|row| &memory[row]);
        let found = match rows().next() {
            Some(all) if all.len() == shape.packed_length() => Cow::from(all),
            _ => rows().collect::<Vec<_>>().concat().into(),
        };
        let checked = match plan.pass {
            PassKind::Second => Self::judge_suspect(read_back, &found, objects),
            _ => self.look_for_suspect(read_back, &found, objects),
        };
        if let Err(crate::Error::Trace(_)) = checked {
            reporter.tally().read_backs.unjudged += 1;
            return Ok(());
        }
        checked
    }

    /// Tells of the first NaN that the application writes before it has read any back.
    /// `piece` starts this many bytes into the data of `call`.
    pub fn look_for_host_nan(
        &mut self,
        call: &Call,
        piece: &[u8],
        start: usize,
        objects: &LiveObjects,
    ) -> Result<()> {
        let Playback { plan, reporter, .. } = objects.playback;
        let names = [Arg::buffer, Arg::image, Arg::memobj, Arg::dst_ptr, Arg::ptr];
        let mut handles = names.into_iter().map(|name| call.named(name).handle());
        if plan.pass == PassKind::First
            && plan.focus.is_none()
            && !(self.has_seen_nan || self.application_has_nan)
            && let Some(target) = handles.find(|it| it.kind().is_some())
            && let Some(passed) = objects.last_use(target).filter(|_| may_hold_nan(piece))
        {
            let (last_used_as, element) = objects.describe(passed, target);
            let start = start.saturating_add(call.named(Arg::offset).int().unwrap_or(0) as usize);
            let first = element.nans(piece).next();
            if let Some(index) = first.filter(|_| start.is_multiple_of(element.size())) {
                self.application_has_nan = true;
                reporter.tell(Finding::HostNan(HostNan {
                    call: call.number,
                    function: call.function.name().into(),
                    element: (start / element.size()).saturating_add(index) as u64,
                    last_used_as,
                }))?;
            }
        }
        Ok(())
    }

    fn look_for_suspect(
        &mut self,
        read_back: &ReadBack,
        found: &[u8],
        objects: &LiveObjects,
    ) -> Result<()> {
        let reporter = &objects.playback.reporter;
        if !self.has_seen_nan
            && read_back.last_use.is_some()
            && may_hold_nan(found)
            && read_back.element(objects).nans(found).next().is_some()
        {
            self.has_seen_nan = true;
            reporter.tell(Finding::Nan)?;
        }
        if read_back.is_equal(found, objects.playback.trace)? {
            reporter.tally().read_backs.equal += 1;
            return Ok(());
        }
        let expected = read_back.expected_bytes(objects.playback.trace)?;
        let comparison = read_back.comparison([&expected, found], objects);
        self.application_has_nan |= comparison.element.nans(&expected).next().is_some();
        if comparison.run() == Agreement::WithinTolerance {
            reporter.tally().read_backs.within_tolerance += 1;
        } else if self.bytes_kept > SUSPECT_BYTES {
            reporter.tally().read_backs.unjudged += 1;
        } else {
            self.bytes_kept += found.len().max(DISK_BLOCK);
            fs::write(read_back.suspect_file(objects.playback), found)?;
            reporter.tell(Finding::Suspect(read_back.call))?;
        }
        Ok(())
    }

    fn judge_suspect(read_back: &ReadBack, second: &[u8], objects: &LiveObjects) -> Result<()> {
        let (file, reporter) = (
            read_back.suspect_file(objects.playback),
            &objects.playback.reporter,
        );
        let Ok(first) = fs::read(&file) else {
            return Ok(());
        };
        fs::remove_file(file)?;
        let (expected, reruns) = (
            read_back.expected_bytes(objects.playback.trace)?,
            [[&first, second]],
        );
        let mut comparison = read_back.comparison([&expected, &first], objects);
        (comparison.reruns, comparison.is_poisoned) = (&reruns, true);
        let (counts, passed) = (&mut reporter.tally().read_backs, &read_back.last_use);
        match comparison.run() {
            Agreement::WithinTolerance => counts.within_tolerance += 1,
            Agreement::Unwritten if passed.is_some() && is_untouched(&expected, second) => {
                counts.unjudged += 1;
                reporter.tell(Finding::Untouched(read_back.call, read_back.function))?;
            }
            Agreement::Unwritten => counts.unwritten += 1,
            Agreement::Noisy => counts.noisy += 1,
            Agreement::Different(_) if objects.allocations.hold_pointers(&expected) => {
                counts.unjudged += 1
            }
            Agreement::Different(_) if counts.different >= LISTED => counts.different += 1,
            Agreement::Different(difference) => {
                counts.different += 1;
                reporter.tell(Finding::Wrong(WrongReadBack {
                    call: read_back.call,
                    function: read_back.function.name().into(),
                    last_used_as: passed
                        .as_ref()
                        .map(|it| objects.describe(it, Handle::NULL).0),
                    difference,
                }))?;
            }
        }
        Ok(())
    }
}
