//! What the rules know of a failed build, whether it was recorded or tried here.

use bstr::{BStr, BString, ByteSlice};
use clrr_format::api::Arg;
use clrr_format::{Description, Result};
use clrr_source::fix::Clues;
use clrr_source::log::{self, Location};
use clrr_source::options::Options;
use clrr_source::{Build, Built, Ending, FileId, Job, lex};
use opencl_sys::*;

use crate::{Analysis, CompilerError, JudgedBuild, Origin, RunEnd, with_messages};

#[derive(Clone)]
pub struct FailedBuild<'a> {
    /// A recorded build has one unit, which holds only the options unless it is from source.
    pub job: Job,
    /// Which of the job's option strings `options` is.
    pub(super) slot: usize,
    pub options: Options,
    pub origin: Origin,
    pub status: Option<i32>,
    /// The call never returned, and not because the process was told to stop.
    pub crashed: bool,
    /// With what the driver said in other ways.
    pub log: BString,
    pub errors: Vec<CompilerError>,
    /// These three are known only of a recorded build.
    pub device: Option<&'a Description>,
    pub platform: Option<&'a Description>,
    pub look_alikes: &'a [BString],
    pub clues: Option<&'a Clues<'a>>,
}

impl<'a> FailedBuild<'a> {
    pub fn new(job: Job, outcome: &Built) -> Self {
        let log = with_messages(outcome.log.clone(), [outcome.stderr.clone()]);
        let status = match outcome.ending {
            Ending::Status(status) => Some(status),
            _ => None,
        };
        FailedBuild {
            slot: 0,
            options: job.options(0),
            origin: Origin::Source,
            status,
            crashed: status.is_none(),
            errors: CompilerError::all_in(&log, job.units.first()),
            log,
            job,
            device: None,
            platform: None,
            look_alikes: &[],
            clues: None,
        }
    }

    pub fn of(trace: &'a Analysis, recorded: &'a JudgedBuild<'a>) -> Result<Self> {
        let outline = &trace.outline.processes[recorded.process];
        // What damage took is reported when the trace is opened. The rest still says something.
        let content = |value| trace.content(value).unwrap_or_default();
        let options = || Build::of("", content(recorded.call.named(Arg::options)));
        let build = trace.load_build(recorded).ok().flatten();
        let mut job = Job::of(build.unwrap_or_else(options));
        let kernel = recorded.failed_kernel();
        job.kernel = kernel.map(|call| content(call.named(Arg::kernel_name)));
        let device = recorded.telling_result().map(|result| result.device);
        let device = device.or(recorded.devices.first().copied());
        let device = device.and_then(|device| outline.description(device));
        let ending = recorded.status().map_or(Ending::Hang, Ending::Status);
        let mut facts = FailedBuild {
            origin: recorded.origin(),
            crashed: recorded.call.status.is_none() && trace.end != RunEnd::Stopped,
            device,
            platform: device.and_then(|device| outline.description(device.platform)),
            look_alikes: recorded.look_alikes,
            ..Self::new(job, &Built::of(ending, recorded.log(trace)))
        };
        if !recorded.is_from_source() {
            facts.errors = CompilerError::all_in(&facts.log, None);
        }
        Ok(facts)
    }

    /// The unit that errors are looked up in.
    pub(super) fn build(&self) -> &Build {
        &self.job.units[0]
    }

    /// The unit that `options` belong to; `None` for those of a link.
    pub(super) fn unit(&self) -> Option<&Build> {
        self.job.units.get(self.slot)
    }

    /// The first error's message, if it has any of these phrases. Later ones are often its echoes.
    pub(super) fn says(&self, phrases: &[&str]) -> Option<&BStr> {
        let message = self.errors.first()?.message.as_bstr();
        let is_said = phrases.iter().any(|phrase| message.contains_str(phrase));
        is_said.then_some(message)
    }

    /// The first name that such a message quotes.
    pub(super) fn name_in(&self, phrases: &[&str]) -> Option<&BStr> {
        let message = self.says(phrases)?;
        let start = message.find_byteset("'\"")?;
        let name = message[start + 1..].split_str(&[message[start]]).next()?;
        Some(without_prefix(name).as_bstr())
    }

    /// The name that the first error calls unknown.
    pub(super) fn undeclared(&self) -> Option<&BStr> {
        let of_clang = self.name_in(&["undeclared", "implicit declaration", "unknown type name"]);
        of_clang.or(self.name_in(&["is undefined"]))
    }

    /// Where the first error points.
    pub(super) fn location(&self) -> Option<Location> {
        let first = log::errors(&self.log).into_iter().next()?;
        self.build().locate(&first.place?)
    }

    /// What is around that place on its line; empty if the trace does not hold it.
    pub(super) fn error_line(&self) -> BString {
        let excerpt = self.errors.first().and_then(|it| it.excerpt.as_ref());
        let line = excerpt.map(|it| bstr::concat([&it.before, &it.token, &it.after]));
        line.unwrap_or_default().into()
    }

    /// `Some(false)` only if the device listed its extensions and features, and this is not one.
    pub(super) fn device_has(&self, extension: &str) -> Option<bool> {
        has_extension(self.device?, extension)
    }

    /// By the platform's vendor and name. A device's own vendor may be that of the processor.
    pub(super) fn is_driver_of(&self, vendor: &str) -> bool {
        let names = |it: &'a Description| [it.text(CL_PLATFORM_VENDOR), it.text(CL_PLATFORM_NAME)];
        let vendor = vendor.to_ascii_lowercase();
        let mut names = self.platform.into_iter().flat_map(names);
        names.any(|name| name.to_ascii_lowercase().contains_str(&vendor))
    }

    /// `file:line` of an offset.
    pub(super) fn place(&self, file: FileId, offset: usize) -> String {
        let build = self.build();
        let name = build.includes.style.split(build.name(file)).1.as_bstr();
        format!("{name}:{}", lex::line_of(&build.text(file), offset))
    }

    /// The first token in any file that passes, with its place.
    pub(super) fn find_token(&self, test: impl Fn(&[u8]) -> bool) -> Option<(BString, String)> {
        self.build().files().find_map(|file| {
            let text = self.build().text(file);
            let token = lex::significant(&text).find(|token| test(token.raw))?;
            Some((token.raw.into(), self.place(file, token.start)))
        })
    }
}

/// PoCL renames built-ins.
pub(super) fn without_prefix(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"_cl_").unwrap_or(name)
}

/// `None` if the trace does not hold the list. Features of OpenCL C count as extensions.
pub(super) fn has_extension(described: &Description, extension: &str) -> Option<bool> {
    let queries: &[u32] = match clrr_source::language::is_feature(extension.as_bytes()) {
        true => &[CL_DEVICE_OPENCL_C_FEATURES],
        false => &[CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS],
    };
    let list = |query: &u32| described.reply(*query)?.as_ref().ok();
    let has = |list: &BString| lex::words(list).any(|word| word.ends_with_str(extension));
    queries.iter().filter_map(list).map(has).max()
}
