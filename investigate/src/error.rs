//! Why an investigation could not be made. What a driver does is a result, never an error.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked does not fit the trace or the machine. The text says what would.
    #[error("{0}")]
    Request(String),
    /// No driver here can judge the trace. The text says why.
    #[error("{0}")]
    Unjudgeable(String),
    #[error(transparent)]
    Worker(clrr_replay::Error),
    #[error(transparent)]
    Trace(#[from] clrr_format::Error),
    #[error(transparent)]
    File(#[from] clrr_source::FileError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<clrr_replay::Error> for Error {
    fn from(error: clrr_replay::Error) -> Error {
        use clrr_replay::Error::{Lost, Unreachable, Version};
        match error {
            Lost { .. } | Unreachable { .. } | Version { .. } => {
                Error::Unjudgeable(error.to_string())
            }
            _ => Error::Worker(error),
        }
    }
}

pub(crate) fn require(holds: bool, otherwise: impl ToString) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::Request(otherwise.to_string())),
    }
}
