//! Why a trace cannot be read or written.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

/// None of these names the file: the caller knows which one it is.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is empty, so nothing was recorded into it")]
    Empty,
    #[error("this is not a clrr trace; make one with `clrr record`")]
    Foreign,
    #[error("the file is truncated inside its header; copy or download it again")]
    TruncatedHeader,
    #[error("the trace has format version {0}, newer than version {known} of this clrr; upgrade clrr", known = crate::VERSION)]
    Newer(u32),
    #[error("the trace is damaged: {0}")]
    Damaged(String),
    #[error("the trace is past a limit of the format: {0}")]
    Limit(String),
    #[error("the file was replaced by another trace")]
    Replaced,
    #[error(transparent)]
    Unwritten(Stop),
}

impl Error {
    pub(crate) fn damaged(what: impl ToString) -> Error {
        Error::Damaged(what.to_string())
    }
}

/// Why some of a run is not in its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the disk or the quota was full")]
    DiskFull = 1,
    #[error("the limit on file size (ulimit -f) was reached")]
    FileTooLarge,
    #[error("the file could not be written")]
    Unwritable,
    #[error("the recorder met a fault of its own")]
    Fault,
    #[error("the limit on open files (ulimit -n) was reached")]
    NoDescriptors,
    #[error("the bound on the trace's size (--max-size) was reached")]
    Bound,
}

impl From<&Error> for Stop {
    fn from(error: &Error) -> Stop {
        use io::ErrorKind::*;
        match error {
            Error::Io(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => {
                Stop::DiskFull
            }
            Error::Io(error) if error.kind() == FileTooLarge => Stop::FileTooLarge,
            #[cfg(unix)]
            Error::Io(error)
                if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) =>
            {
                Stop::NoDescriptors
            }
            Error::Unwritten(stop) => *stop,
            _ => Stop::Unwritable,
        }
    }
}
