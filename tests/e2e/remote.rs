//! `--via`, through a real sshd that each test starts on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use crate::support::*;

/// Stands for another machine, with one driver and a temporary folder of its own.
struct Machine {
    dir: Scratch,
    sshd: Running,
}

impl Machine {
    fn with(driver: Driver) -> Machine {
        Machine::start(driver, Path::new(CLRR).parent().unwrap())
    }

    /// Commands there find programs in `bin`.
    fn start(driver: Driver, bin: &Path) -> Machine {
        let dir = Scratch::new();
        for key in ["host-key", "user-key"] {
            let make = dir.command("ssh-keygen").words("-q -t ed25519 -f").arg(key);
            make.args(["-N", ""]).run().exits(0);
        }
        fs::create_dir(dir.path("tmp")).unwrap();
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let address = free.unwrap();
        let (here, port) = (dir.root().display(), address.port());
        let (bin, icd) = (bin.display(), driver.icd());
        // The banner has a line that starts like the greeting, and no last newline.
        let login = format!(
            "printf 'Welcome\\nclrr worker nodes are down on Friday'\n\
             echo 'You have mail' >&2\n\
             echo >> '{here}/logins'\n\
             export PATH='{bin}:/usr/bin:/bin' TMPDIR='{here}/tmp' OCL_ICD_VENDORS={icd:?}\n\
             eval \"$SSH_ORIGINAL_COMMAND\"\n"
        );
        dir.write("login", login);
        let server = format!(
            "ListenAddress {address}\nHostKey {here}/host-key\nPidFile none\nStrictModes no\n\
             AuthorizedKeysFile {here}/user-key.pub\nAuthenticationMethods publickey\n\
             PermitUserRC no\nDisableForwarding yes\nForceCommand sh {here}/login\n"
        );
        let client = format!(
            "HostName 127.0.0.1\nPort {port}\nIdentityFile {here}/user-key\nIdentitiesOnly yes\n\
             IdentityAgent none\nBatchMode yes\nUserKnownHostsFile {here}/known\n"
        );
        dir.write("client", client);
        let key = dir.read("host-key.pub");
        dir.write("known", format!("[127.0.0.1]:{port} {key}"));
        let sshd = dir.command("/usr/sbin/sshd").words("-D -e -f");
        let sshd = sshd.arg(dir.write("server", server)).spawn();
        wait_until("sshd", || TcpStream::connect(address).is_ok());
        Machine { dir, sshd }
    }

    fn launcher(&self) -> String {
        format!("ssh -F {} box", self.dir.path("client").display())
    }

    fn via(&self) -> [String; 2] {
        ["--via".into(), self.launcher()]
    }

    fn scratch_folders(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.dir.path("tmp")).unwrap().flatten();
        entries.map(|entry| entry.path()).collect()
    }

    fn is_building(&self) -> bool {
        let folders = self.scratch_folders();
        folders.iter().any(|folder| folder.join("files").exists())
    }

    /// Kills the listener and its sessions, and not the commands that they run.
    fn kill_sshd(&self) {
        let mut processes = vec![self.sshd.id()];
        let mut next = 0;
        while let Some(&id) = processes.get(next) {
            let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children"));
            let is_sshd = |child: &i32| {
                let name = fs::read_to_string(format!("/proc/{child}/comm"));
                name.is_ok_and(|name| name.starts_with("sshd"))
            };
            let children = children.unwrap_or_default();
            let children = children.split_whitespace().map(|id| id.parse().unwrap());
            processes.extend(children.filter(is_sshd));
            next += 1;
        }
        assert!(processes.len() > 1, "sshd has no session");
        processes.into_iter().for_each(|id| kill(id, libc::SIGKILL));
    }
}

/// A build with headers that fails on PoCL 3 and passes on Oclgrind.
fn recorded_failure() -> Scratch {
    let (dir, case) = (Scratch::new(), Case::named("include-path-quoted"));
    let record = case.record(&dir, "t.cltrace");
    record.on(Driver::Pocl3).run().exits(1);
    dir.remove(&case.name);
    dir
}

#[test]
fn devices_are_listed_over_one_login_past_its_banner() {
    let machine = Machine::with(Driver::Oclgrind);
    let devices = machine.dir.clrr("devices --json --via local");
    let devices = devices.args(machine.via()).on(Driver::Pocl3).run().json();
    assert_eq!(devices[0]["platform"], "Portable Computing Language");
    assert!(devices[0]["via"].is_null());
    assert_eq!(devices[1]["platform"], "Oclgrind");
    assert_eq!(devices[1]["via"], machine.launcher());
    assert_eq!(machine.dir.read("logins").len(), 1);
    assert!(machine.scratch_folders().is_empty());
}

#[test]
fn one_replay_covers_several_machines() {
    let dir = recorded_failure();
    let [bad, good] = [Driver::Pocl3, Driver::Oclgrind].map(Machine::with);
    let replay = || dir.clrr("replay t.cltrace").args(good.via());
    replay().run().exits(0).stdout_has("passes here");
    (replay().args(bad.via()).run().exits(1))
        .stdout_has("reproduced")
        .stdout_has("passes here")
        .stdout_has(&good.launcher())
        .stdout_has(&bad.launcher());
}

#[test]
fn bisect_spreads_its_builds_over_machines_with_the_same_driver() {
    let dir = recorded_failure();
    let machines = [Driver::Pocl3; 2].map(Machine::with);
    let bisect = dir.clrr("bisect t.cltrace -o out");
    let bisect = bisect.args(machines.iter().flat_map(Machine::via)).spawn();
    for machine in &machines {
        wait_until("a build on each machine", || machine.is_building());
    }
    bisect.wait().exits(0).stdout_has("quotes");
    let fixed = clbuild(&dir.path("out/fixed"));
    fixed.on(Driver::Pocl3).run().exits(0);
}

#[test]
fn a_killed_sshd_is_a_lost_connection_and_not_a_crash() {
    let (dir, case) = (Scratch::new(), Case::named("hang-nested-inlining"));
    let on = |status| {
        let mut drivers = Driver::ALL.into_iter().rev();
        drivers.find(|&it| case.status(it) == status).unwrap()
    };
    let record = case.record(&dir, "t.cltrace");
    record.on(on("CL_SUCCESS")).run().exits(0);
    for command in ["replay t.cltrace", "bisect t.cltrace -o out -j 1"] {
        let machine = Machine::with(on("hang"));
        let running = dir.clrr(command).args(machine.via()).spawn();
        wait_until("the build to start", || machine.is_building());
        machine.kill_sshd();
        let run = running.wait().exits(125);
        let said = format!("{}{}", run.stdout, run.stderr);
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            said.contains("was lost") && !said.contains("crash"),
            "{run}"
        );
        wait_until("clearing up", || machine.scratch_folders().is_empty());
    }
}

#[test]
fn a_machine_without_clrr_is_told_apart_from_one_that_is_down() {
    let dir = Scratch::new();
    let machine = Machine::start(Driver::Oclgrind, dir.root());
    let devices = |launcher: String| dir.clrr("devices --via").arg(launcher).run();
    (devices(machine.launcher()).exits(2)).stderr_has("Install clrr");
    let with_path = format!("{} {CLRR}", machine.launcher());
    devices(with_path).exits(0).stdout_has("Oclgrind");

    machine.dir.write("user-key.pub", "");
    (devices(machine.launcher()).exits(2))
        .stderr_has("Permission denied")
        .stderr_lacks("Install clrr");
    (devices("no-such-launcher box".into()).exits(2)).stderr_has("no-such-launcher");
    (devices("ssh 'box".into()).exits(2)).stderr_has("quotes");
}

#[test]
fn another_version_and_a_terminal_are_reported_as_that() {
    let dir = recorded_failure();
    let old = dir.write("old", "echo 'clrr worker 0.0.1/1'; cat > /dev/null");
    let replay = |launcher: String| dir.clrr("replay t.cltrace --via").arg(launcher).run();
    (replay(format!("sh {}", old.display())).exits(125))
        .stderr_has("0.0.1")
        .stderr_has("install the same version");
    let machine = Machine::with(Driver::Oclgrind);
    (replay(machine.launcher().replace("ssh ", "ssh -tt ")).exits(125)).stderr_has("Leave out -t");
}
