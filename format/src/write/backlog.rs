//! What the file could not take, held in memory until it can. Meanwhile the file says so.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::bound::Need;
use super::room::{Place, Room};
use crate::layout::{HEADER, Holds, StreamPlace};
use crate::{Error, PieceId, Result, Stop, limits, lock};

/// How long ordinary calls go on before the file is tried again.
const PAUSE: Duration = Duration::from_millis(5);
/// The most memory for ordinary calls. The oldest give way.
const ROLLING_BYTES: u64 = 16 << 20;

/// The backlog of a process, which all its streams share.
pub(super) struct SharedBacklog {
    pub mutex: Mutex<Backlog>,
    pub is_behind: AtomicBool,
}

impl SharedBacklog {
    /// Whatever `work` leaves unwritten, the file says so before this returns.
    pub fn with<T>(&self, work: impl FnOnce(&mut Backlog) -> T) -> T {
        let mut backlog = lock(&self.mutex);
        let result = work(&mut backlog);
        let is_behind = !backlog.update_mark() || !backlog.is_empty();
        self.is_behind.store(is_behind, Relaxed);
        result
    }
}

pub(super) enum Waiting {
    Piece(PieceId, Need),
    Records {
        key: StreamPlace,
        rolls: bool,
    },
    /// A chunk, with its header, that has a place and could not be written there.
    Rewrite(Place),
}

/// Oldest first.
#[derive(Default)]
struct Queue {
    chunks: VecDeque<(Waiting, Vec<u8>)>,
    bytes: u64,
}

impl Queue {
    fn pop(&mut self) {
        let popped = self.chunks.pop_front();
        self.bytes -= popped.map_or(0, |(_, bytes)| bytes.len() as u64);
    }

    fn write(&mut self, room: &mut Room, need: Need) -> Result<()> {
        while let Some((waiting, bytes)) = self.chunks.front() {
            match *waiting {
                Waiting::Piece(id, own) => room.append(|_| Holds::Piece(id), bytes, need.max(own)),
                Waiting::Records { key, .. } => {
                    let holds = |process| Holds::Records(StreamPlace { process, ..key });
                    room.append(holds, bytes, need)
                }
                Waiting::Rewrite(place) => room.write_records(place, bytes, HEADER),
            }?;
            self.pop();
        }
        Ok(())
    }
}

pub(super) struct Backlog {
    pub room: Room,
    /// How many streams have an open chunk that is not in the file.
    pub open_chunks: usize,
    kept: Queue,
    rolling: Queue,
    /// Why the file last refused something, and when.
    refusal: Option<(Stop, Instant)>,
    /// Why something is gone for good.
    lost: Option<Stop>,
    /// What the file says.
    marked: Option<Stop>,
}

impl Backlog {
    pub fn new(room: Room) -> Backlog {
        Backlog {
            room,
            open_chunks: 0,
            kept: Queue::default(),
            rolling: Queue::default(),
            refusal: None,
            lost: None,
            marked: None,
        }
    }

    /// Takes note of why something could not be written. `None` if so.
    pub fn attempt<T>(&mut self, write: impl FnOnce(&mut Room) -> Result<T>) -> Option<T> {
        let written = write(&mut self.room);
        written.map_err(|error| self.refuse(&error)).ok()
    }

    pub fn refuse(&mut self, error: &Error) {
        self.refusal = Some((error.into(), Instant::now()));
    }

    pub fn lose(&mut self, why: Stop) {
        self.lost.get_or_insert(why);
    }

    fn why_refused(&self) -> Stop {
        self.refusal.map_or(Stop::Unwritable, |(why, _)| why)
    }

    /// Holds a chunk until the file takes it. It fails if too much is waiting.
    pub fn hold(&mut self, waiting: Waiting, bytes: &[u8]) -> Result<()> {
        let why = self.why_refused();
        let queue = match waiting {
            Waiting::Records { rolls: true, .. } => {
                let most = (self.room.bound.size / 64).min(ROLLING_BYTES);
                while self.rolling.bytes > most {
                    self.rolling.pop();
                    self.lose(why);
                }
                &mut self.rolling
            }
            _ if self.kept.bytes > limits::TEXT as u64 => {
                self.lose(why);
                return Err(Error::Unwritten(why));
            }
            _ => &mut self.kept,
        };
        queue.bytes += bytes.len() as u64;
        queue.chunks.push_back((waiting, bytes.into()));
        Ok(())
    }

    /// Whether it is worth trying the file for the sake of `need`.
    pub fn is_due(&self, need: Need) -> bool {
        need > Need::Ordinary || self.refusal.is_none_or(|(_, when)| when.elapsed() > PAUSE)
    }

    /// Writes as much as the file takes.
    pub fn write(&mut self, need: Need) {
        let (room, kept_need) = (&mut self.room, need.max(Need::SetUp));
        let enrolled = match room.is_enrolled() {
            true => Ok(()),
            false => room.enter(need).map(drop),
        };
        let written = enrolled
            .and_then(|()| self.kept.write(room, kept_need))
            .and_then(|()| match need {
                // What led to a failure is stored within the bound, whichever process it is.
                Need::Failure if !room.bound.is_early => self.rolling.write(room, need),
                _ => self.rolling.write(room, Need::Newest),
            });
        if let Err(error) = written {
            self.refuse(&error);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.open_chunks == 0
            && self.kept.chunks.is_empty()
            && self.rolling.chunks.is_empty()
            && self.room.is_enrolled()
    }

    /// Why the file lacks something now, if it does.
    pub fn shortfall(&self) -> Option<Stop> {
        self.lost
            .or_else(|| (!self.is_empty()).then(|| self.why_refused()))
    }

    /// Makes the file say what [`Backlog::shortfall`] does, and returns whether it does.
    pub fn update_mark(&mut self) -> bool {
        let shortfall = self.shortfall();
        if shortfall != self.marked && self.room.mark(shortfall).is_ok() {
            self.marked = shortfall;
        } else if let (None, Some(why @ Stop::NoDescriptors)) = (self.marked, shortfall) {
            // This mark is for good, which is better than none.
            let file = &self.room.file;
            let marked = super::system::with_own_descriptors(|| file.mark_stopped(why));
            self.marked = marked.and_then(Result::ok).map(|()| why);
        }
        shortfall == self.marked
    }
}
