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
    Unwritten(crate::Stop),
}

impl Error {
    pub(crate) fn damaged(what: impl ToString) -> Error {
        Error::Damaged(what.to_string())
    }
}
