//! How the bound on a trace's size is shared out, so that what matters most is refused last.

use super::file::Locked;
use crate::limits;

/// A process that starts while there are fewer than one for this many bytes of the bound is early.
const BYTES_PER_EARLY_PROCESS: u64 = 256 << 10;
const FEWEST_EARLY_PROCESSES: u64 = 4;

/// How much something matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Ordinary,
    /// The latest ordinary calls of a thread that has no older ones to overwrite.
    Newest,
    SetUp,
    Build,
    Failure,
}

/// The bound, as one process sees it.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub size: u64,
    /// The builds and failures of the first few processes are stored even past the bound.
    pub is_early: bool,
}

impl Bound {
    /// The bound of a process that is about to add itself. `None` if no reader would take another.
    pub fn for_next_process(self, locked: &Locked) -> Option<Bound> {
        let earlier = u64::from(locked.header.processes);
        let early = (self.size / BYTES_PER_EARLY_PROCESS).max(FEWEST_EARLY_PROCESSES);
        (earlier < limits::STREAMS as u64).then_some(Bound {
            is_early: earlier < early,
            ..self
        })
    }

    /// How long the file may get for the sake of `need`, not counting what is stored past the bound.
    pub fn share(self, need: Need) -> u64 {
        let sixteenths = match need {
            Need::Ordinary => 12,
            Need::Newest => 13,
            Need::SetUp | Need::Build => 14,
            Need::Failure => 16,
        };
        self.size / 16 * sixteenths
    }

    pub fn has_room(self, locked: &Locked, size: usize, need: Need) -> bool {
        let end = locked.next_offset() + size as u64;
        end.saturating_sub(locked.header.past_bound) <= self.share(need)
    }

    /// Whether a chunk that is to stay may be added. One that may only as it is this process's
    /// build or failure is counted as past the bound, and so takes nothing from the others.
    pub fn admit(self, locked: &mut Locked, size: usize, need: Need) -> std::io::Result<bool> {
        if self.is_early && need >= Need::Build && !self.has_room(locked, size, Need::SetUp) {
            locked.header.past_bound += locked.next_offset() - locked.length + size as u64;
            return locked.write_header().map(|()| true);
        }
        Ok(self.has_room(locked, size, need))
    }
}
