//! A process that does nothing but get signals.
//!
//! No system tells whether a signal was sent to clrr alone or to many processes. If a witness
//! that stands beside the application has it too, then so has the application.

use std::ffi::{CStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::signals::{self, Set, state};

/// It has no `clrr` in its name, and has the application's words as its own, so that `pkill` picks
/// it when it picks the application.
const NAME: &CStr = c"signal-witness";
/// Holds the application's process id.
const VARIABLE: &str = "CLRR_WITNESS_FOR";
/// It answers at once, unless it has been stopped.
const PATIENCE: Duration = Duration::from_secs(2);

const ASK: u8 = 0;
const WATCH: u8 = 1;
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub struct Witness {
    process: Child,
    line: BufReader<UnixStream>,
}

impl Witness {
    /// Every signal must be blocked, so that it is in the witness from its start.
    pub fn start(application: u32, words: &[OsString], has_own_group: bool) -> io::Result<Witness> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        let mut command = this_program()?;
        command.arg0(&*NAME.to_string_lossy()).args(words);
        if has_own_group {
            command.process_group(0);
        }
        let process = command
            .env(VARIABLE, application.to_string())
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Witness {
            process,
            line: BufReader::new(ours),
        })
    }

    pub fn id(&self) -> libc::pid_t {
        self.process.id() as libc::pid_t
    }

    /// Until it is next asked, it wakes clrr if that is stopped and the application is not.
    pub fn keep_watch(&mut self) {
        let _ = self.line.get_mut().write_all(&[WATCH]);
    }

    /// The signals that it has got since it was last asked.
    pub fn ask(&mut self) -> Vec<u8> {
        let mut seen = Vec::new();
        let asked = self.line.get_mut().write_all(&[ASK]);
        let _ = asked.and_then(|()| self.line.read_until(0, &mut seen));
        seen.retain(|number| *number != 0);
        seen
    }
}

/// Through the dynamic linker where that can be, so that `killall` and `pidof` do not take a
/// witness for clrr by its file.
fn this_program() -> io::Result<Command> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: all zeroes is a valid `Dl_info`, and a name that `dladdr` gives is a C string.
    unsafe {
        let mut linker: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(libc::getauxval(libc::AT_BASE) as *const _, &mut linker) != 0 {
            let mut command = Command::new(&*CStr::from_ptr(linker.dli_fname).to_string_lossy());
            command.arg(format!("/proc/{}/exe", std::process::id()));
            if command
                .get_args()
                .all(|it| std::path::Path::new(it).exists())
            {
                return Ok(command);
            }
        }
    }
    Ok(Command::new(std::env::current_exe()?))
}

impl Drop for Witness {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Does not return if this process was started as a witness.
pub fn serve_if_witness() {
    let application = std::env::var(VARIABLE).ok().and_then(|it| it.parse().ok());
    let Some(application) = application.filter(|pid| *pid > 0) else {
        return;
    };
    #[cfg(target_os = "linux")]
    // SAFETY: the name is a C string.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, NAME.as_ptr())
    };
    // One that is ignored may be dropped although it is blocked.
    signals::set_ignored(libc::SIGPIPE, false);
    if let Ok(line) = io::stdin().as_fd().try_clone_to_owned() {
        let _ = answer(UnixStream::from(line), application);
        // clrr ends its witnesses before it exits, so it has been killed, as the application would have.
        // SAFETY: it touches no memory.
        unsafe { libc::kill(application, libc::SIGKILL) };
    }
    std::process::exit(0);
}

fn answer(mut line: UnixStream, application: libc::pid_t) -> io::Result<()> {
    let clrr = std::os::unix::process::parent_id();
    loop {
        let mut request = [0];
        match line.read_exact(&mut request) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                if state(clrr) == Some('T') && state(application as u32) != Some('T') {
                    // SAFETY: it touches no memory.
                    unsafe { libc::kill(clrr as libc::pid_t, libc::SIGCONT) };
                }
                continue;
            }
            read => read?,
        }
        line.set_read_timeout((request == [WATCH]).then_some(LOOK_EVERY))?;
        if request == [WATCH] {
            continue;
        }
        let next = || {
            let pending = Set::pending();
            let number = signals::NUMBERS.into_iter().find(|it| pending.has(*it))?;
            Some(Set::of([number]).wait().number as u8)
        };
        line.write_all(&std::iter::from_fn(next).chain([0]).collect::<Vec<_>>())?;
    }
}
