//! What the rules know of a failed build.

use bstr::{BStr, BString, ByteSlice};
use clrr_format::api::Arg;
use clrr_format::{Description, Result};
use clrr_source::options::Options;
use clrr_source::{Build, FileId, lex};
use opencl_sys::*;

use crate::{Analysis, CompilerError, JudgedBuild, RunEnd};

/// How drivers say that they will not take an option.
const REFUSALS: [&str; 6] = [
    "build option",
    "unknown argument",
    "command line argument",
    "invalid value",
    "unsupported option",
    "no such file or directory",
];

pub struct FailedBuild<'a> {
    pub recorded: &'a JudgedBuild<'a>,
    /// Holds only the options, unless the build is from source.
    pub build: Build,
    /// With what the driver said through the context callback.
    pub log: BString,
    pub errors: Vec<CompilerError>,
    pub device: Option<&'a Description>,
    /// The name of the kernel that could not be created, if that is the failure.
    pub kernel: Option<BString>,
    pub(super) platform: Option<&'a Description>,
    pub(super) options: Options,
    /// The call never returned, and not because the process was told to stop.
    pub(super) crashed: bool,
}

impl<'a> FailedBuild<'a> {
    pub fn of(trace: &'a Analysis, recorded: &'a JudgedBuild<'a>) -> Result<Self> {
        let outline = &trace.outline.processes[recorded.process];
        // What damage took is reported when the trace is opened. The rest still says something.
        let content = |value| trace.content(value).unwrap_or_default();
        let build = trace.load_build(recorded).ok().flatten();
        let build =
            build.unwrap_or_else(|| Build::of("", content(recorded.call.named(Arg::options))));
        let result = recorded.telling_result();
        let log = recorded.log(trace);
        let device = result
            .map(|result| result.device)
            .or(recorded.devices.first().copied());
        let device = device.and_then(|device| outline.description(device));
        let was_stopped = trace.end == RunEnd::Stopped;
        Ok(FailedBuild {
            recorded,
            errors: CompilerError::all_in(&log, Some(&build).filter(|_| recorded.is_from_source())),
            options: Options::parse(&build.options),
            build,
            log,
            device,
            kernel: recorded
                .failed_kernel()
                .map(|call| content(call.named(Arg::kernel_name))),
            platform: device.and_then(|device| outline.description(device.platform)),
            crashed: recorded.call.status.is_none() && !was_stopped,
        })
    }

    /// The first error, if its message has any of these phrases. Later ones are often its echoes.
    pub(super) fn first_error_with(&self, phrases: &[&str]) -> Option<&CompilerError> {
        let first = self.errors.first()?;
        phrases
            .iter()
            .any(|phrase| first.message.contains_str(phrase))
            .then_some(first)
    }

    /// The name that the first error calls unknown.
    pub(super) fn undeclared(&self) -> Option<&BStr> {
        let phrases = [
            "undeclared",
            "implicit declaration",
            "unknown type name",
            "is undefined",
        ];
        quoted_name(&self.first_error_with(&phrases)?.message)
    }

    pub(super) fn refused_options(&self) -> bool {
        let statuses = [
            CL_INVALID_BUILD_OPTIONS,
            CL_INVALID_COMPILER_OPTIONS,
            CL_INVALID_LINKER_OPTIONS,
        ];
        self.recorded
            .call
            .status
            .is_some_and(|status| statuses.contains(&status))
            || self.log.contains_str("Couldn't create Clang invocation")
    }

    /// The driver's refusal of an option, if the log has one.
    pub(super) fn refusal(&self) -> Option<&BStr> {
        let is_refusal = |error: &&CompilerError| {
            let message = error.message.to_ascii_lowercase();
            error.file.is_none() && REFUSALS.iter().any(|phrase| message.contains_str(phrase))
        };
        self.errors
            .iter()
            .find(is_refusal)
            .map(|error| error.message.as_bstr())
    }

    /// Whether the driver's refusal names this word of the options.
    pub(super) fn names(&self, word: &[u8]) -> bool {
        let bare = |word: &[u8]| word.trim_with(|c| "'\"!,".contains(c)).to_vec();
        self.refusal().is_some_and(|refusal| {
            refusal
                .fields_with(char::is_whitespace)
                .any(|named| bare(named) == bare(word))
        })
    }

    /// How the failure points to this word of the options, if it may: the driver named it, or
    /// refused the options or crashed and named nothing.
    pub(super) fn blame(&self, word: &[u8]) -> Option<String> {
        match self.refusal() {
            Some(refusal) => self
                .names(word)
                .then(|| format!("The driver says {}.", super::cite(refusal))),
            None if self.refused_options() => {
                Some("The driver refused the options and named none.".into())
            }
            None => self
                .crashed
                .then(|| "The driver did not return from the build.".into()),
        }
    }

    /// `Some(false)` only if the device listed its extensions and features, and this is not one.
    pub(super) fn device_has(&self, extension: &str) -> Option<bool> {
        super::calls::has_extension(self.device?, extension)
    }

    /// The platform's vendor and name. A device's own vendor may be that of the processor.
    pub(super) fn is_driver_of(&self, vendor: &str) -> bool {
        let names = |platform: &Description| {
            [CL_PLATFORM_VENDOR, CL_PLATFORM_NAME]
                .map(|query| platform.text(query).to_ascii_lowercase())
        };
        let vendor = vendor.to_ascii_lowercase();
        self.platform.is_some_and(|platform| {
            names(platform)
                .iter()
                .any(|name| name.contains_str(&vendor))
        })
    }

    /// `file:line` of an offset.
    pub(super) fn place(&self, file: FileId, offset: usize) -> String {
        let name = self.build.includes.style.split(self.build.name(file)).1;
        format!(
            "{}:{}",
            name.as_bstr(),
            lex::line_of(&self.build.text(file), offset)
        )
    }

    /// The first token in any file that passes, with its place.
    pub(super) fn find_token(
        &self,
        test: impl Fn(&lex::Token) -> bool,
    ) -> Option<(BString, String)> {
        self.build.files().find_map(|file| {
            let text = self.build.text(file);
            let token = lex::significant(&text).find(&test)?;
            Some((token.raw.into(), self.place(file, token.start)))
        })
    }
}

/// The first name in quotes, without the prefix that PoCL gives to built-ins.
pub(super) fn quoted_name(message: &[u8]) -> Option<&BStr> {
    let start = message.find_byteset("'\"")?;
    let name = message[start + 1..]
        .split(|&byte| byte == message[start])
        .next()?;
    Some(name.strip_prefix(b"_cl_").unwrap_or(name).as_bstr())
}

/// The line that an error points to; empty if the trace does not hold it.
pub(super) fn line_of(error: &CompilerError) -> BString {
    let parts = error
        .excerpt
        .iter()
        .flat_map(|excerpt| [&excerpt.before, &excerpt.token, &excerpt.after]);
    bstr::concat(parts).into()
}

/// The identifiers in a text.
pub(super) fn words_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        .filter(|word| !word.is_empty())
}

/// `float` for `float4`.
pub(super) fn scalar_of(word: &[u8]) -> &BStr {
    word.trim_end_with(|c| c.is_ascii_digit()).as_bstr()
}
