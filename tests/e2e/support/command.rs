//! Running a program, and asserting on what it did.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use tempfile::TempDir;

use super::{CLRR, Driver, Icd};

/// Only a hung test gets this far.
const PATIENCE: Duration = Duration::from_secs(600);

/// A command line. It sees no OpenCL driver until [`Cmd::on`] gives it one.
#[must_use]
pub struct Cmd {
    line: Vec<OsString>,
    folder: PathBuf,
    environment: Vec<(OsString, Option<OsString>)>,
    icds: Vec<PathBuf>,
    input: Vec<u8>,
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path) -> Self {
        Self {
            line: vec![program.as_ref().into()],
            folder: folder.into(),
            environment: Vec::new(),
            icds: Vec::new(),
            input: Vec::new(),
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.line.extend(
            arguments
                .into_iter()
                .map(|argument| argument.as_ref().into()),
        );
        self
    }

    /// Adds arguments that are separated by white space.
    pub fn words(self, words: &str) -> Self {
        self.args(words.split_whitespace())
    }

    /// Puts another command in front, as in `under(["mpirun", "-n", "2"])`.
    pub fn under(mut self, wrapper: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.line
            .splice(..0, wrapper.into_iter().map(|word| word.as_ref().into()));
        self
    }

    /// Puts `clrr record -o TRACE --` in front.
    pub fn recorded(self, trace: impl AsRef<Path>) -> Self {
        self.recorded_with("", trace)
    }

    /// Puts `clrr record FLAGS -o TRACE --` in front.
    pub fn recorded_with(self, flags: &str, trace: impl AsRef<Path>) -> Self {
        self.under([
            OsStr::new("-o"),
            trace.as_ref().as_os_str(),
            OsStr::new("--"),
        ])
        .under(flags.split_whitespace())
        .under([CLRR, "record"])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment
            .push((name.into(), Some(value.as_ref().into())));
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.environment.push((name.into(), None));
        self
    }

    /// Runs in another folder, which may be relative to the present one.
    pub fn cd(mut self, folder: impl AsRef<Path>) -> Self {
        self.folder.push(folder);
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Installs a driver for this command, through `OCL_ICD_VENDORS`. Repeat it for several platforms.
    pub fn on(mut self, driver: impl Icd) -> Self {
        self.icds.push(driver.icd_file());
        self
    }

    /// PoCL 7, Intel, rusticl, Oclgrind and Mesa's Clover, which has no device, in that order.
    /// The two PoCLs share a soname, so no application can use both.
    pub fn on_five_platforms(self) -> Self {
        self.on(Driver::Pocl7)
            .on(Driver::Intel)
            .on(Driver::Rusticl)
            .on(Driver::Oclgrind)
            .on("/etc/OpenCL/vendors/mesa.icd")
            .env("OCL_ICD_PLATFORM_SORT", "none")
    }

    /// Intel's driver for this GPU model, with no GPU. Its calls are real, and kernels do not run.
    pub fn on_intel_gpu(self, model: &str) -> Self {
        self.on("/etc/OpenCL/vendors/intel.icd")
            .env("NEOReadDebugKeys", "1")
            .env("SetCommandStreamReceiver", "1")
            .env("ProductFamilyOverride", model)
            .env("UseAubStream", "0")
            .env("AUBDumpCaptureFileName", "/dev/null")
    }

    /// Adds `--icd FILE`.
    pub fn icd(self, driver: impl Icd) -> Self {
        self.arg("--icd").arg(driver.icd_file())
    }

    #[track_caller]
    pub fn run(self) -> Run {
        self.spawn().wait()
    }

    /// Starts the command in a process group of its own.
    #[track_caller]
    pub fn spawn(self) -> Running {
        // Files, not pipes: a child that outlives the command would hold a pipe open.
        let files = TempDir::with_prefix("clrr-run-").unwrap();
        let file = |name| files.path().join(name);
        fs::write(file("stdin"), &self.input).unwrap();
        let mut command = Command::new(&self.line[0]);
        command
            .args(&self.line[1..])
            .current_dir(&self.folder)
            .process_group(0)
            .stdin(fs::File::open(file("stdin")).unwrap())
            .stdout(fs::File::create(file("stdout")).unwrap())
            .stderr(fs::File::create(file("stderr")).unwrap())
            // Cargo's value would outrank a program's own RUNPATH.
            .env_remove("LD_LIBRARY_PATH")
            .envs(Driver::ENVIRONMENT)
            .env("POCL_CACHE_DIR", file("pocl"))
            .env("OCL_ICD_VENDORS", self.vendors(file("vendors")));
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let line = format!("{:?} in {:?} on {:?}", self.line, self.folder, self.icds);
        match command.spawn() {
            Ok(child) => Running { child, files, line },
            Err(error) => {
                panic!("cannot start {line}: {error}. If it is missing, run scripts/setup")
            }
        }
    }

    fn vendors(&self, folder: PathBuf) -> PathBuf {
        if let [icd] = &self.icds[..] {
            return icd.clone();
        }
        fs::create_dir(&folder).unwrap();
        for index in 0..self.icds.len() {
            fs::File::create(folder.join(format!("{index}.icd"))).unwrap();
        }
        // The loader takes files in the file system's order, and drivers clash in some orders.
        for (file, icd) in fs::read_dir(&folder).unwrap().zip(&self.icds) {
            fs::copy(icd, file.unwrap().path()).unwrap();
        }
        folder
    }
}

/// Polls until `ready` holds.
#[track_caller]
pub fn wait_until(what: &str, mut ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !ready() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// A started command. If it is dropped while it runs, its process group is killed.
pub struct Running {
    child: Child,
    files: TempDir,
    line: String,
}

impl Running {
    pub fn id(&self) -> i32 {
        self.child.id().try_into().unwrap()
    }

    /// Signals the command alone.
    pub fn signal(&self, signal: i32) {
        kill(self.id(), signal);
    }

    /// Signals the command and its descendants, as a terminal or a batch system does.
    pub fn signal_group(&self, signal: i32) {
        kill(-self.id(), signal);
    }

    /// Waits until standard output holds `text`, and returns all of it.
    #[track_caller]
    pub fn wait_for_stdout(&mut self, text: &str) -> String {
        wait_until(&format!("{text:?} from {}", self.line), || {
            self.status().is_some() || self.output("stdout").contains(text)
        });
        let stdout = self.output("stdout");
        let stderr = self.output("stderr");
        assert!(
            stdout.contains(text),
            "{} ended without {text:?}\n{stdout}\n{stderr}",
            self.line
        );
        stdout
    }

    #[track_caller]
    pub fn wait(mut self) -> Run {
        wait_until(&self.line.clone(), || self.status().is_some());
        Run {
            status: self.status().unwrap(),
            stdout: self.output("stdout"),
            stderr: self.output("stderr"),
            line: self.line.clone(),
        }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    fn output(&self, stream: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.files.path().join(stream)).unwrap()).into_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.status().is_none() {
            self.signal_group(libc::SIGKILL);
            self.child.wait().unwrap();
        }
    }
}

pub fn kill(target: i32, signal: i32) {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(target, signal) };
}

/// A finished command. A failed assertion prints its line, status and output.
pub struct Run {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    line: String,
}

impl Run {
    #[track_caller]
    fn expect(self, holds: impl Fn(&Self) -> bool, what: fmt::Arguments) -> Self {
        assert!(holds(&self), "expected {what}\n{self}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        self.expect(
            |run| run.status.code() == Some(code),
            format_args!("exit status {code}"),
        )
    }

    #[track_caller]
    pub fn dies_of(self, signal: i32) -> Self {
        self.expect(
            |run| run.status.signal() == Some(signal),
            format_args!("signal {signal}"),
        )
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        self.expect(
            |run| run.stdout.contains(text),
            format_args!("{text:?} in stdout"),
        )
    }

    #[track_caller]
    pub fn stdout_lacks(self, text: &str) -> Self {
        self.expect(
            |run| !run.stdout.contains(text),
            format_args!("no {text:?} in stdout"),
        )
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        self.expect(
            |run| run.stderr.contains(text),
            format_args!("{text:?} in stderr"),
        )
    }

    #[track_caller]
    pub fn stderr_lacks(self, text: &str) -> Self {
        self.expect(
            |run| !run.stderr.contains(text),
            format_args!("no {text:?} in stderr"),
        )
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON on stdout: {error}\n{self}"),
        }
    }

    /// The sum of the `calls: N` lines, one from each process of a test program.
    #[track_caller]
    pub fn own_call_count(&self) -> u64 {
        let counts = self
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("calls: "));
        let total = counts.map(|count| count.parse::<u64>().unwrap()).sum();
        assert!(total > 0, "expected a count of calls on stdout\n{self}");
        total
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            status,
            stdout,
            stderr,
            line,
        } = self;
        write!(
            f,
            "{line}\n{status}\n--- stdout\n{stdout}\n--- stderr\n{stderr}"
        )
    }
}
