//! What makes two failures the same failure.

use std::fmt;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::log;

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It returned this OpenCL status.
    Status(i32),
    Signal(i32),
    /// The driver ended the process with this code.
    Exit(i32),
    Hang,
}

impl Ending {
    pub const SUCCESS: Self = Self::Status(0);
}

/// Lines that say that something failed, or how far it got, but not what failed.
const CHATTER: [&str; 17] = [
    "in file included from",
    "opencl runtime error detected",
    "oclgrind fatal error",
    "compilation started",
    "compilation done",
    "compilation failed",
    "linking started",
    "linking done",
    "device build started",
    "options used by",
    "failed to build",
    " generated.",
    "error(s) while linking",
    "remark:",
    "warning:",
    "note:",
    "was successfully",
];

/// How a call ended and its first error, without what changes from run to run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub ending: Ending,
    /// Empty after a success or a hang, and when the driver said nothing.
    pub error: String,
}

impl Signature {
    /// Takes the error from `log`, or from `stderr` when the log has none.
    pub fn new(ending: Ending, log: &[u8], stderr: &[u8]) -> Self {
        let first_error = |text| {
            log::errors(text)
                .into_iter()
                .next()
                .map(|error| error.message)
        };
        let error = match ending {
            Ending::SUCCESS | Ending::Hang => None,
            _ => first_error(log)
                .or_else(|| first_error(stderr))
                .or_else(|| {
                    first_remark(log)
                        .or_else(|| first_remark(stderr))
                        .map(Into::into)
                }),
        };
        let error = error.map(|error| normalise(&error.to_str_lossy()));
        Self {
            ending,
            error: error.unwrap_or_default(),
        }
    }

    pub fn is_success(&self) -> bool {
        self.ending == Ending::SUCCESS
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(0) => write!(f, "success"),
            Self::Status(status) => write!(f, "status {status}"),
            Self::Signal(signal) => write!(f, "crash with signal {signal}"),
            Self::Exit(code) => write!(f, "exit({code}) inside the driver"),
            Self::Hang => write!(f, "hang"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let colon = if self.error.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.ending, self.error)
    }
}

/// The first line that is neither chatter nor source quoted under a warning.
fn first_remark(text: &[u8]) -> Option<&[u8]> {
    log::own_lines(text).find(|line| {
        let line = line.to_ascii_lowercase();
        line.first().is_some_and(u8::is_ascii_graphic)
            && !CHATTER.iter().any(|chatter| line.contains_str(chatter))
    })
}

fn normalise(message: &str) -> String {
    // Suggestions and the spelling-out of typedefs depend on code that has no part in the error.
    let message = message.split("; did you mean").next().unwrap_or(message);
    let mut parts = message.split(" (aka '");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    plain.extend(parts.map(|part| part.split_once("')").map_or(part, |(_, rest)| rest)));
    // PoCL renames built-ins, and only newer compilers spell out the default address space.
    let plain = plain
        .replace("'_cl_", "'")
        .replace("__private ", "")
        .replace("__private", "");
    let mut words: Vec<String> = Vec::new();
    for word in plain.split_whitespace() {
        let is_line_number = words.last().is_some_and(|last| last == "line");
        words.push(if is_line_number {
            "N".into()
        } else {
            normalise_word(word)
        });
    }
    words.join(" ")
}

fn normalise_word(word: &str) -> String {
    let is_wrapping = |c: char| "'\"`()[]<>,:;".contains(c);
    let core = word.trim_matches(is_wrapping);
    let name = core
        .rsplit(['/', '\\'])
        .next()
        .filter(|name| name.contains(char::is_alphanumeric))
        .unwrap_or(core);
    let file = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    let is_address = core.len() > 8 && core.starts_with("0x");
    let stable = if is_address {
        "ADDRESS"
    } else if name.starts_with("tempfile") || file == "input.cl" {
        "SOURCE"
    } else if file.contains('.') && name[file.len()..].starts_with(':') {
        file
    } else {
        name
    };
    word.replacen(core, stable, 1)
}
