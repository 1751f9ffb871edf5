//! What the keeper can see of a worker, even of a dead one: two files in the scratch folder.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bstr::BString;
use memmap2::MmapRaw;

const PAGE: &str = "progress";
const WORDS: usize = 3;

/// How much of what a driver printed is kept, from its start and again from its end.
const KEPT_OUTPUT: u64 = 32 << 10;
/// Past this, the output is that of a kernel that prints without end.
const MOST_OUTPUT: u64 = 16 << 20;

/// Where a worker is. It changes with each driver call.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Whereabouts {
    beat: u64,
    pub call: u64,
    /// A bound on this call that is shorter than the timeout.
    pub patience: Option<Duration>,
}

impl Whereabouts {
    pub fn reset(scratch: &Path) -> io::Result<()> {
        fs::write(scratch.join(PAGE), [0; WORDS * 8])
    }

    pub fn read(scratch: &Path) -> io::Result<Whereabouts> {
        let mut words = [[0; 8]; WORDS];
        File::open(scratch.join(PAGE))?.read_exact(words.as_flattened_mut())?;
        let [beat, call, patience] = words.map(u64::from_ne_bytes);
        Ok(Whereabouts {
            beat,
            call,
            patience: (patience > 0).then(|| Duration::from_millis(patience)),
        })
    }
}

/// The worker's side. Telling the keeper of a call costs three stores.
pub struct Heartbeat(MmapRaw);

impl Heartbeat {
    pub fn open(scratch: &Path) -> io::Result<Heartbeat> {
        let mut options = File::options();
        let file = options.read(true).write(true).open(scratch.join(PAGE))?;
        MmapRaw::map_raw(&file).map(Heartbeat)
    }

    fn words(&self) -> &[AtomicU64; WORDS] {
        // SAFETY: the mapping is page-aligned and writable, and `Whereabouts::reset` sized it.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Starts the timeout afresh.
    #[inline]
    pub fn beat(&self) {
        let [beat, ..] = self.words();
        beat.store(beat.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }

    /// `patience` is in milliseconds, and 0 for the whole timeout.
    #[inline]
    pub fn enter(&self, number: u64, patience: u64) {
        let [_, call, bound] = self.words();
        call.store(number, Ordering::Relaxed);
        bound.store(patience, Ordering::Relaxed);
        self.beat();
    }
}

/// The file that takes a worker's standard error and standard output.
pub struct DriverOutput(PathBuf);

impl DriverOutput {
    pub fn of(scratch: &Path) -> DriverOutput {
        DriverOutput(scratch.join("stderr"))
    }

    pub fn open_for_worker(&self) -> io::Result<File> {
        self.clear()?;
        File::options().append(true).open(&self.0)
    }

    pub fn clear(&self) -> io::Result<()> {
        File::create(&self.0).map(drop)
    }

    pub fn bound(&self) -> io::Result<()> {
        match fs::metadata(&self.0)?.len() > MOST_OUTPUT {
            true => self.clear(),
            false => Ok(()),
        }
    }

    pub fn read(&self) -> io::Result<BString> {
        let (mut file, mut text) = (File::open(&self.0)?, Vec::new());
        if file.metadata()?.len() > 2 * KEPT_OUTPUT {
            (&file).take(KEPT_OUTPUT).read_to_end(&mut text)?;
            text.extend_from_slice(b"\n...\n");
            file.seek(SeekFrom::End(-(KEPT_OUTPUT as i64)))?;
        }
        file.take(2 * KEPT_OUTPUT).read_to_end(&mut text)?;
        Ok(text.into())
    }
}
