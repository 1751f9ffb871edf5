//! Running the application so that each signal reaches it once, whomever that was sent to.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use clrr_format::Exit;
use libc::{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, c_int, pid_t};

use super::inherited;
use super::signals::{self, Set, Signal};
use super::witness::Witness;

/// How long a sender may take to get from one process of a job to the others.
const WINDOW: Duration = Duration::from_millis(100);
/// How often the witnesses are made to forget signals that did not come to clrr.
const FORGET_EVERY: Duration = Duration::from_secs(1);
const STOPS: [c_int; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];

enum Event {
    Came(Signal),
    /// By this signal.
    Stopped(c_int),
    Ended(io::Result<Exit>),
}

struct Relay {
    application: pid_t,
    /// One in clrr's process group, and one outside it for an application that has left it.
    witnesses: [Option<Witness>; 2],
    /// Those that may yet turn out to have reached the application, oldest first.
    held: VecDeque<(Signal, Instant)>,
    /// What a witness got before clrr did.
    foreseen: Vec<(c_int, Instant)>,
}

/// Every signal stays blocked afterwards, so that none keeps clrr from sealing the trace.
pub fn run(mut command: Command, words: &[OsString]) -> io::Result<Exit> {
    Set::all().mask(libc::SIG_BLOCK);
    signals::set_ignored(SIGCHLD, false);
    inherited::pass_to(&mut command);
    let application = command.spawn()?.id();
    let mut relay = Relay {
        application: application as pid_t,
        witnesses: [false, true].map(|apart| Witness::start(application, words, apart).ok()),
        held: VecDeque::new(),
        foreseen: Vec::new(),
    };
    let (sender, events) = mpsc::channel();
    let of_signals = sender.clone();
    thread::spawn(move || while of_signals.send(Event::Came(Set::all().wait())).is_ok() {});
    thread::spawn(move || follow(application as pid_t, &sender));
    loop {
        let left = |(_, came): &(_, Instant)| WINDOW.saturating_sub(came.elapsed());
        let patience = relay.held.front().map_or(FORGET_EVERY, left);
        let event = (!patience.is_zero()).then(|| events.recv_timeout(patience).ok());
        match event.flatten() {
            Some(Event::Ended(exit)) => return exit,
            Some(Event::Came(signal)) => relay.hold(signal),
            Some(Event::Stopped(signal)) => relay.stop_with_application(signal),
            None => relay.pass_on_what_is_due(),
        }
    }
}

fn follow(application: pid_t, events: &Sender<Event>) {
    loop {
        let mut status = 0;
        // SAFETY: `status` is a valid place for the answer.
        let found = unsafe { libc::waitpid(application, &mut status, libc::WUNTRACED) };
        let exit = match found {
            ..0 => Err(io::Error::last_os_error()),
            _ if libc::WIFEXITED(status) => Ok(Exit::Code(libc::WEXITSTATUS(status))),
            _ if libc::WIFSIGNALED(status) => Ok(Exit::Signal(libc::WTERMSIG(status))),
            _ => {
                let _ = events.send(Event::Stopped(libc::WSTOPSIG(status)));
                continue;
            }
        };
        let _ = events.send(Event::Ended(exit));
        return;
    }
}

impl Relay {
    fn hold(&mut self, signal: Signal) {
        let number = signal.number;
        // As in the system, a stop and a continuation each cancel the other.
        if number == SIGCONT {
            self.held.retain(|(it, _)| !STOPS.contains(&it.number));
        } else if STOPS.contains(&number) {
            self.held.retain(|(it, _)| it.number != SIGCONT);
        }
        let is_own = |sender| {
            sender == self.application
                || self.witnesses.iter().flatten().any(|it| it.id() == sender)
        };
        let is_about_clrr =
            signal.sender.is_some_and(is_own) || (number == SIGCHLD && signal.sender.is_none());
        self.foreseen.retain(|(_, seen)| seen.elapsed() < WINDOW);
        match self.foreseen.iter().position(|(it, _)| *it == number) {
            Some(position) => _ = self.foreseen.remove(position),
            None if is_about_clrr => {}
            None => self.held.push_back((signal, Instant::now())),
        }
    }

    fn pass_on_what_is_due(&mut self) {
        let now = Instant::now();
        // SAFETY: neither call touches memory.
        let has_left = unsafe { libc::getpgid(self.application) != libc::getpgrp() };
        let answers = self
            .witnesses
            .each_mut()
            .map(|it| it.as_mut().map(Witness::ask));
        self.foreseen.retain(|(_, seen)| seen.elapsed() < WINDOW);
        for &number in answers[usize::from(has_left)].iter().flatten() {
            self.note_arrival(number.into());
        }
        while let Some((signal, _)) = self.held.pop_front_if(|(_, came)| *came + WINDOW <= now) {
            signal.send_to(self.application);
        }
    }

    /// The application has had this signal from its sender.
    fn note_arrival(&mut self, number: c_int) {
        match self.held.iter().position(|(it, _)| it.number == number) {
            Some(position) if signals::is_queued(number) => _ = self.held.remove(position),
            Some(_) => self.held.retain(|(it, _)| it.number != number),
            None => self.foreseen.push((number, Instant::now())),
        }
    }

    /// A shell waits for clrr, and takes the terminal back only when that stops too.
    fn stop_with_application(&mut self, signal: c_int) {
        // Elsewhere no witness would notice if the application alone were continued.
        if cfg!(target_os = "linux") || STOPS.contains(&signal) {
            self.held.retain(|(it, _)| !STOPS.contains(&it.number));
            self.witnesses
                .iter_mut()
                .flatten()
                .for_each(Witness::keep_watch);
            signals::obey(signal);
        }
    }
}
