//! What a signal does to a command that is writing its results.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};

/// There once a command can stop early with a result.
static ASKED_TO_STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// The temporary folders that there are now.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    clrr_format::lock(&LIVE)
}

/// Another thread may still be adding files.
pub fn remove(folder: &Path) {
    let _ = (0..10).find(|_| std::fs::remove_dir_all(folder).is_ok() || !folder.exists());
}

/// The first Ctrl-C or SIGTERM from now on only sets this. A second ends the program.
pub fn first_asks_to_stop() -> io::Result<Arc<AtomicBool>> {
    let flag = ASKED_TO_STOP.get_or_init(Arc::default);
    for signal in [SIGINT, SIGTERM] {
        #[cfg(unix)]
        watcher()?.add_signal(signal)?;
        #[cfg(windows)]
        {
            signal_hook::flag::register_conditional_default(signal, flag.clone())?;
            signal_hook::flag::register(signal, flag.clone())?;
        }
    }
    Ok(flag.clone())
}

/// Has the usual signals remove the temporary folders before they end the program. For the rest,
/// and on Windows, each folder has a janitor.
pub fn clear_up_on_signals() -> io::Result<()> {
    #[cfg(unix)]
    watcher()?;
    Ok(())
}

#[cfg(unix)]
fn watcher() -> io::Result<&'static signal_hook::iterator::Handle> {
    use crate::launch::signals;
    use signal_hook::consts::*;
    use std::sync::atomic::Ordering::Relaxed;

    static WATCHER: OnceLock<signal_hook::iterator::Handle> = OnceLock::new();
    if let Some(watcher) = WATCHER.get() {
        return Ok(watcher);
    }
    let ending = [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
    ];
    let ending = ending.into_iter().filter(|it| !signals::is_ignored(*it));
    let mut arrivals = signal_hook::iterator::Signals::new(ending)?;
    let handle = arrivals.handle();
    std::thread::spawn(move || {
        for signal in &mut arrivals {
            let flag = ASKED_TO_STOP
                .get()
                .filter(|_| [SIGINT, SIGTERM].contains(&signal));
            if flag.is_none_or(|flag| flag.swap(true, Relaxed)) {
                // With the lock held, no other thread gets further than its next error.
                let live = live();
                live.iter().for_each(|path| remove(path));
                signals::obey(signal);
            }
        }
    });
    Ok(WATCHER.get_or_init(|| handle))
}
