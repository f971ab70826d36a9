//! What can go wrong between a call and a sandbox, in words for the caller.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument cannot be used.
    #[error("`{name}` {problem}")]
    Argument { name: &'static str, problem: String },
    #[error(
        "sandbox `{0}` does not exist: it expired, reached the longest life on its E2B plan, was killed or gave way \
         to a newer one at `--max-sandboxes`, and it and its state are gone. Call again without `sandboxID` to start a new one"
    )]
    Gone(String),
    #[error("sandbox `{0}` belongs to another caller. Call again without `sandboxID` to start your own")]
    NotYours(String),
    #[error(
        "{0} sandboxes are alive, the most that this server allows. Reuse one by passing its `sandboxID`, \
         kill one, or wait for one to expire. The operator can raise `--max-sandboxes`"
    )]
    Full(usize),
    /// The account has as many running sandboxes as its plan allows.
    #[error("{0}. The account has as many sandboxes as it may. Reuse one by its `sandboxID`, or kill one")]
    AtQuota(String),
    #[error("the server is stopping, and starts no new sandbox")]
    Stopping,
    /// The other end answered with an error.
    #[error("{message}")]
    Refused { status: u16, message: String },
    /// No answer came, or one that makes no sense.
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    TooSlow(String),
    /// This machine cannot do its part.
    #[error("{0}")]
    Host(String),
    #[error("the call was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn argument(name: &'static str, problem: impl Into<String>) -> Self {
        Self::Argument { name, problem: problem.into() }
    }

    pub(crate) fn late(limit: std::time::Duration) -> Self {
        Self::TooSlow(format!("the sandbox did not finish within {} s", limit.as_secs_f64()))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        // Only the origin is shown, since a credential may travel in the query.
        let peer = error.url().map_or_else(|| "the sandbox".into(), |url| url.origin().ascii_serialization());
        let (too_slow, unreached) = (error.is_timeout(), error.is_connect());
        let error = error.without_url();
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        match (unreached, too_slow) {
            (true, _) => Self::Broken(format!("cannot reach {peer}: {cause}")),
            (_, true) => Self::TooSlow(format!("{peer} did not answer in time")),
            _ => Self::Broken(format!("the connection to {peer} broke: {cause}")),
        }
    }
}
