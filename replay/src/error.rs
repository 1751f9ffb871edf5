//! Why a driver could not be asked. What a driver does once asked is a result, never an error.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start a worker on {host}: {cause}")]
    Start { host: String, cause: io::Error },
    #[error("{host} did not start clrr{why}")]
    Unreachable { host: String, why: String },
    #[error("the connection to {host} was lost, which says nothing about the driver{said}")]
    Lost { host: String, said: String },
    #[error("{host} has {theirs}, and this is {ours}; install the same version on both")]
    Version {
        host: String,
        theirs: String,
        ours: String,
    },
    /// The worker could not do as it was asked, and says why.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Trace(#[from] clrr_format::Error),
    #[error(transparent)]
    File(#[from] clrr_source::FileError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn refused(why: impl ToString) -> Error {
        Error::Refused(why.to_string())
    }
}
