//! Failed builds made by hand, and what the rules make of them.

use clrr_analysis::rules::{self, Cause, FailedBuild};
use clrr_format::api::Kind;
use clrr_format::{Description, Handle, Reply};
use clrr_source::fix::Fix;
use clrr_source::{Build, Built, Ending, Job};
use opencl_sys::*;

pub const KERNEL: &str = "kernel void k() {}\n";
pub const NONE: [&str; 0] = [];

pub fn failing(build: Build, ending: Ending, log: &str) -> FailedBuild<'static> {
    FailedBuild::new(Job::of(build), &Built::of(ending, log))
}

pub fn logged(source: &str, options: &str, log: &str) -> FailedBuild<'static> {
    let ending = Ending::Status(CL_BUILD_PROGRAM_FAILURE);
    failing(Build::of(source, options), ending, log)
}

/// Clang's error at the `^` in `marked`, which is the source without it.
pub fn error(marked: &str, options: &str, message: &str) -> FailedBuild<'static> {
    let (before, after) = marked.split_once('^').unwrap();
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap().len() + 1;
    let log = format!("input.cl:{line}:{column}: error: {message}\n");
    logged(&[before, after].concat(), options, &log)
}

pub fn refused(options: &str, log: &str) -> FailedBuild<'static> {
    let ending = Ending::Status(CL_INVALID_BUILD_OPTIONS);
    failing(Build::of(KERNEL, options), ending, log)
}

pub fn crashed(source: &str, options: &str) -> FailedBuild<'static> {
    failing(Build::of(source, options), Ending::Signal(11), "")
}

/// A failure that has nothing to do with the options.
pub fn unrelated(options: &str) -> FailedBuild<'static> {
    error("int a = ^;", options, "expected expression")
}

pub fn described(kind: Kind, answers: &[(u32, &[u8])]) -> Description {
    let reply = |&(query, answer): &(u32, &[u8])| Reply {
        query,
        answer: Ok(answer.into()),
    };
    Description {
        handle: Handle::new(kind, 1),
        platform: Handle::NULL,
        replies: answers.iter().map(reply).collect(),
    }
}

pub fn device(version: &str, extensions: &str) -> Description {
    let version = (CL_DEVICE_VERSION, version.as_bytes());
    described(
        Kind::Device,
        &[version, (CL_DEVICE_EXTENSIONS, extensions.as_bytes())],
    )
}

pub fn on<'a>(device: &'a Description, mut facts: FailedBuild<'a>) -> FailedBuild<'a> {
    facts.device = Some(device);
    facts
}

/// One rule, by its name.
pub struct Tested(pub &'static str);

impl Tested {
    /// Asserts that it is the only cause, and that its sentences have `words`.
    #[track_caller]
    pub fn explains(&self, facts: &FailedBuild, words: &str) -> Cause {
        let mut causes = facts.causes();
        assert_eq!(Vec::from_iter(causes.iter().map(|it| it.rule)), [self.0]);
        let cause = causes.remove(0);
        let told = format!("{} {} {}", cause.claim, cause.evidence, cause.advice);
        assert!(told.contains(words), "{told}");
        cause
    }

    #[track_caller]
    pub fn gives_no_cause(&self, facts: &FailedBuild) {
        assert_eq!(facts.causes().iter().find(|it| it.rule == self.0), None);
    }

    #[track_caller]
    pub fn is_silent(&self, facts: &FailedBuild) {
        self.gives_no_cause(facts);
        let actions = self.each(facts, |fix| fix.steps[0].action.clone());
        assert_eq!(actions, NONE);
    }

    pub fn each<T>(&self, facts: &FailedBuild, part: impl Fn(Fix) -> T) -> Vec<T> {
        let rule = rules::all().find(|rule| rule.name == self.0).unwrap();
        rule.fixes(facts).map(part).collect()
    }

    /// Those of each of its fixes.
    pub fn options(&self, facts: &FailedBuild) -> Vec<String> {
        self.each(facts, |fix| fix.program.units[0].options.to_string())
    }

    pub fn sources(&self, facts: &FailedBuild) -> Vec<String> {
        self.each(facts, |fix| fix.program.units[0].source().to_string())
    }

    /// Asserts that `show` and `bisect` come to the same options.
    #[track_caller]
    pub fn explains_and_fixes(&self, facts: &FailedBuild, words: &str, fixed: &str) {
        assert_eq!(self.explains(facts, words).fixed_options.unwrap(), fixed);
        assert_eq!(self.options(facts)[0], fixed);
    }
}
