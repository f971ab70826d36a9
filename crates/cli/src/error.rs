//! Why a command ends early, and the exit status that goes with it.

use std::process::ExitCode;

use crate::logs;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages name the cause and then the cure.
#[derive(Debug)]
pub enum Error {
    /// The work failed.
    Failed(String),
    /// The command line makes no sense.
    Usage(String),
    /// The work failed, and the command has already said why.
    Reported,
}

impl Error {
    pub fn failed(cause: impl std::fmt::Display) -> Self {
        Error::Failed(cause.to_string())
    }

    /// None if it has been reported.
    pub fn message(&self) -> Option<&str> {
        if let Error::Failed(message) | Error::Usage(message) = self { Some(message) } else { None }
    }

    /// Prints the error, and returns its exit status.
    pub fn report(self) -> ExitCode {
        self.message().into_iter().for_each(logs::error);
        ExitCode::from(if matches!(self, Error::Usage(_)) { 2 } else { 1 })
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Error::Failed(message)
    }
}
