//! What an operation takes from its caller, beside arguments.

use std::sync::Arc;

use http::HeaderName;

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// Its exact name, or else a dotted path to it.
    pub name: Arc<str>,
    /// Whether a caller may lack it, as where a template has a `default`.
    pub is_optional: bool,
}

/// A header of the caller's that is passed on. It replaces ours of that name.
#[derive(Clone, Debug, PartialEq)]
pub struct ForwardHeader {
    pub from: HeaderName,
    pub to: HeaderName,
    pub prefix: Arc<str>,
    pub is_optional: bool,
}

/// These are checked before a call's first step, so that a call which is bound to fail writes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallerNeeds {
    pub claims: Vec<Claim>,
    pub headers: Vec<HeaderName>,
    /// The caller's own OAuth token, to exchange for an upstream's.
    pub token: bool,
}

impl CallerNeeds {
    /// Whether the result may differ from one caller to the next.
    pub fn is_personal(&self) -> bool {
        *self != CallerNeeds::default()
    }
}
