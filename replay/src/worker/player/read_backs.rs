//! Comparing what a command read back with what the application got.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use clrr_format::api::{Arg, Function, Shape};
use clrr_format::{Call, Handle, Value};

use super::Player;
use super::kernels::Use;
use super::memory::Block;
use crate::Result;
use crate::compare::{Compared, Comparison, Element, POISON};
use crate::plan::{Finding, Pass};
use crate::report::{HostNan, WrongResult};

/// How much scratch space suspects may take. Each takes at least a block of the disk.
const SUSPECT_BYTES: usize = 2 << 30;
const DISK_BLOCK: usize = 16 << 10;
const LISTED: u64 = 5;

#[derive(Clone, Copy)]
pub enum Place {
    /// One of the command's blocks.
    Block(usize, Shape),
    Mapping((Handle, u64)),
}

pub struct ReadBack {
    pub call: u64,
    pub function: Function,
    pub expected: Value,
    pub is_blind: bool,
    pub place: Place,
    /// Where it starts in its buffer.
    pub offset: usize,
    /// The type of an image's channels.
    pub channel: Option<Element>,
    pub last_use: Option<Use>,
}

#[derive(Default)]
pub struct Suspects {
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
    stretches.any(|stretch| {
        stretch
            .iter()
            .fold(false, |found, half| found | is_special(half))
    })
}

/// Whether all of it is still the fill, where the recording has what could be results.
fn is_untouched(recorded: &[u8], poisoned: &[u8]) -> bool {
    poisoned.iter().all(|&byte| byte == POISON)
        && recorded.windows(2).any(|pair| pair[0] != pair[1])
}

impl Player<'_> {
    /// Follows the end of the command.
    pub(super) fn compare(&mut self, read_back: &ReadBack, blocks: &[Block]) -> Result<()> {
        let (memory, shape) = match read_back.place {
            Place::Block(position, shape) => (&blocks[position][..], shape),
            Place::Mapping(key) => match self.memory.mappings.get(&key) {
                // SAFETY: the region is still mapped, and stays so while this runs.
                Some(it) => (
                    unsafe { std::slice::from_raw_parts(it.address as *const u8, it.shape.span()) },
                    it.shape,
                ),
                None => return Ok(()),
            },
        };
        let length = read_back.expected.content_length();
        if read_back.expected == Value::Null
            || !self.findings.is_asked_about(read_back.call)
            || self.plan.pass.is_step()
        {
            return Ok(());
        }
        if read_back.is_blind || length != Some(shape.packed_length() as u64) {
            self.findings.tally.read_backs.unjudged += 1;
            return Ok(());
        }
        let mut rows = shape.rows().map(|row| &memory[row]);
        let found = match rows.next() {
            Some(all) if all.len() == shape.packed_length() => Cow::from(all),
            first => first
                .into_iter()
                .chain(rows)
                .collect::<Vec<_>>()
                .concat()
                .into(),
        };
        let compared = match self.plan.pass {
            Pass::Second => self.judge_suspect(read_back, &found),
            _ => self.look_for_suspect(read_back, &found),
        };
        if let Err(crate::Error::Trace(_)) = compared {
            self.findings.tally.read_backs.unjudged += 1;
            return Ok(());
        }
        compared
    }

    /// Tells of the first NaN that the application writes before it has read any back.
    /// `piece` starts this many bytes into the data of `call`.
    pub(super) fn look_for_host_nan(
        &mut self,
        call: &Call,
        piece: &[u8],
        start: usize,
    ) -> Result<()> {
        let names = [Arg::buffer, Arg::image, Arg::memobj, Arg::dst_ptr, Arg::ptr];
        let target = names
            .into_iter()
            .map(|name| call.named(name).handle())
            .find(|it| it.kind().is_some());
        let is_wanted = self.plan.pass == Pass::First
            && self.plan.focus.is_none()
            && !self.suspects.has_seen_nan
            && !self.suspects.application_has_nan;
        let Some(target) = target.filter(|_| is_wanted) else {
            return Ok(());
        };
        let used = self.objects.uses.get(&self.objects.root(target));
        let Some(used) = used.filter(|_| may_hold_nan(piece)).cloned() else {
            return Ok(());
        };
        let (last_used_as, element) = self.argument(&used);
        let element = self.channel_of(target).unwrap_or(element);
        let start = start.saturating_add(call.named(Arg::offset).int().unwrap_or(0) as usize);
        let Some(index) = element
            .nans(piece)
            .next()
            .filter(|_| start.is_multiple_of(element.size()))
        else {
            return Ok(());
        };
        self.suspects.application_has_nan = true;
        self.findings.tell(Finding::HostNan(HostNan {
            call: call.number,
            function: call.function.name().into(),
            element: (start / element.size()).saturating_add(index) as u64,
            last_used_as,
        }))
    }

    fn suspect_file(&self, call: u64) -> PathBuf {
        self.worker.scratch.join(format!("read-back-{call}"))
    }

    fn look_for_suspect(&mut self, read_back: &ReadBack, found: &[u8]) -> Result<()> {
        if !self.suspects.has_seen_nan && read_back.last_use.is_some() && may_hold_nan(found) {
            let element = self.element_of(read_back);
            if element.nans(found).next().is_some() {
                self.suspects.has_seen_nan = true;
                self.findings.tell(Finding::Nan)?;
            }
        }
        if self.is_equal(&read_back.expected, found)? {
            self.findings.tally.read_backs.equal += 1;
            return Ok(());
        }
        let expected = self.expected_bytes(read_back)?;
        self.suspects.application_has_nan |=
            self.element_of(read_back).nans(&expected).next().is_some();
        let compared = self.comparison(read_back, &expected, found, &[]);
        let counts = &mut self.findings.tally.read_backs;
        if compared == Compared::WithinTolerance {
            counts.within_tolerance += 1;
        } else if self.suspects.bytes_kept > SUSPECT_BYTES {
            counts.unjudged += 1;
        } else {
            self.suspects.bytes_kept += found.len().max(DISK_BLOCK);
            fs::write(self.suspect_file(read_back.call), found)?;
            self.findings.tell(Finding::Suspect(read_back.call))?;
        }
        Ok(())
    }

    fn judge_suspect(&mut self, read_back: &ReadBack, second: &[u8]) -> Result<()> {
        let file = self.suspect_file(read_back.call);
        let Ok(first) = fs::read(&file) else {
            return Ok(());
        };
        fs::remove_file(file)?;
        let expected = self.expected_bytes(read_back)?;
        let compared = self.comparison(read_back, &expected, &first, &[[&first, second]]);
        let counts = &mut self.findings.tally.read_backs;
        match compared {
            Compared::WithinTolerance => counts.within_tolerance += 1,
            Compared::Unwritten
                if read_back.last_use.is_some() && is_untouched(&expected, second) =>
            {
                counts.unjudged += 1;
                self.findings
                    .tell(Finding::Untouched(read_back.call, read_back.function))?;
            }
            Compared::Unwritten => counts.unwritten += 1,
            Compared::Noisy => counts.noisy += 1,
            Compared::Different(_) if self.memory.holds_pointers(&expected) => counts.unjudged += 1,
            Compared::Different(difference) => {
                counts.different += 1;
                if counts.different <= LISTED {
                    let wrong = WrongResult {
                        call: read_back.call,
                        function: read_back.function.name().into(),
                        last_used_as: read_back
                            .last_use
                            .as_ref()
                            .map(|used| self.argument(used).0),
                        difference,
                    };
                    self.findings.tell(Finding::Wrong(wrong))?;
                }
            }
        }
        Ok(())
    }

    fn is_equal(&self, expected: &Value, mut found: &[u8]) -> Result<bool> {
        for piece in self.trace.pieces(expected) {
            match found.strip_prefix(&piece?[..]) {
                Some(rest) => found = rest,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    fn expected_bytes(&self, read_back: &ReadBack) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for piece in self.trace.pieces(&read_back.expected) {
            bytes.extend_from_slice(&piece?);
        }
        Ok(bytes)
    }

    fn element_of(&mut self, read_back: &ReadBack) -> Element {
        let declared = || Some(self.argument(read_back.last_use.as_ref()?).1);
        read_back.channel.or_else(declared).unwrap_or(Element::BYTE)
    }

    fn comparison(
        &mut self,
        read_back: &ReadBack,
        expected: &[u8],
        found: &[u8],
        reruns: &[[&[u8]; 2]],
    ) -> Compared {
        let comparison = Comparison {
            element: self.element_of(read_back),
            tolerance: self.plan.tolerance,
            offset: read_back.offset,
            expected,
            found,
            reruns,
            is_poisoned: true,
        };
        self.worker.beacon.beat();
        comparison.run()
    }
}
