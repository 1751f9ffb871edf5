//! Sets of signals, and waiting for one.

use std::mem::MaybeUninit;
use std::ptr::null_mut;

use libc::c_int;

/// More than any system has.
pub const NUMBERS: std::ops::Range<c_int> = 1..if cfg!(target_os = "linux") { 65 } else { 32 };

#[derive(Clone, Copy)]
pub struct Set(libc::sigset_t);

/// A signal that has come.
#[derive(Clone, Copy)]
pub struct Signal {
    pub number: c_int,
    /// `None` for the system, or where it does not tell.
    pub sender: Option<libc::pid_t>,
    /// What `sigqueue` was given.
    value: Option<usize>,
}

impl Set {
    fn from(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> Set {
        let mut set = MaybeUninit::zeroed();
        // SAFETY: each function that this is given fills the set in, and all zeroes is valid too.
        unsafe {
            fill(set.as_mut_ptr());
            Set(set.assume_init())
        }
    }

    pub fn all() -> Set {
        Set::from(libc::sigfillset)
    }

    pub fn of(numbers: impl IntoIterator<Item = c_int>) -> Set {
        let mut set = Set::from(libc::sigemptyset);
        for number in numbers {
            // SAFETY: the set is valid.
            unsafe { libc::sigaddset(&mut set.0, number) };
        }
        set
    }

    pub fn pending() -> Set {
        Set::from(libc::sigpending)
    }

    pub fn has(&self, number: c_int) -> bool {
        // SAFETY: the set is valid.
        unsafe { libc::sigismember(&self.0, number) == 1 }
    }

    /// Changes this thread's mask, and returns the one that it had.
    pub fn mask(&self, how: c_int) -> Set {
        let mut before = *self;
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut before.0) };
        before
    }

    /// Takes the next of these, which must be blocked.
    #[cfg(target_os = "linux")]
    pub fn wait(&self) -> Signal {
        // SAFETY: all zeroes is a valid answer, and its fields are read as its code says.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            while libc::sigwaitinfo(&self.0, &mut info) < 0 {}
            let is_sent = [libc::SI_USER, libc::SI_QUEUE, libc::SI_TKILL].contains(&info.si_code);
            Signal {
                number: info.si_signo,
                sender: is_sent.then(|| info.si_pid()),
                value: (info.si_code == libc::SI_QUEUE).then(|| info.si_value().sival_ptr as usize),
            }
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn wait(&self) -> Signal {
        let mut number = 0;
        // SAFETY: the set and the place for the answer are valid.
        while unsafe { libc::sigwait(&self.0, &mut number) } != 0 {}
        Signal {
            number,
            sender: None,
            value: None,
        }
    }
}

impl Signal {
    pub fn send_to(self, process: libc::pid_t) {
        // SAFETY: neither call touches memory.
        unsafe {
            match self.value {
                #[cfg(target_os = "linux")]
                Some(value) => {
                    let sival_ptr = std::ptr::without_provenance_mut(value);
                    libc::sigqueue(process, self.number, libc::sigval { sival_ptr })
                }
                _ => libc::kill(process, self.number),
            };
        }
    }
}

/// Whether two of these in a row arrive as two, where others merge.
pub fn is_queued(number: c_int) -> bool {
    number >= 32
}

pub fn is_ignored(number: c_int) -> bool {
    // SAFETY: all zeroes is a valid action, and this only asks.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, null_mut(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn set_ignored(number: c_int, is_ignored: bool) {
    let action = [libc::SIG_DFL, libc::SIG_IGN][usize::from(is_ignored)];
    // SAFETY: neither action runs any code.
    unsafe { libc::signal(number, action) };
}

/// Stops or ends this process as the signal does by default.
pub fn obey(number: c_int) {
    set_ignored(number, false);
    // SAFETY: it touches no memory.
    unsafe { libc::raise(number) };
    Set::of([number])
        .mask(libc::SIG_UNBLOCK)
        .mask(libc::SIG_SETMASK);
}

/// The letter by which Linux tells what a process is doing: `T` if it is stopped, `Z` if it has ended.
pub fn state(process: u32) -> Option<char> {
    let status = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    let name_end = status.iter().rposition(|byte| *byte == b')')?;
    status.get(name_end + 2).map(|letter| char::from(*letter))
}
