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
    /// The driver does not load, or ends or fails in a call that is not the trace's.
    #[error("{0}")]
    Driver(String),
    /// It might work for a trace that is trusted.
    #[error("{0}")]
    Confinement(String),
    /// What was asked cannot be done, through no fault of the driver.
    #[error("{0}")]
    Unable(String),
    #[error(transparent)]
    Trace(#[from] clrr_format::Error),
    #[error(transparent)]
    File(#[from] clrr_source::FileError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// Sets apart an error that is one device's, which is told in words, from the trace's.
    pub(crate) fn of_one_device(self) -> Result<String> {
        match self {
            Error::Trace(_) => Err(self),
            _ => Ok(self.to_string()),
        }
    }
}
