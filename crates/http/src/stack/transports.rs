//! An upstream with a client certificate or an HTTP version of its own shares no connection with another.

use std::sync::{Arc, OnceLock};

use naftiko_engine::{CallError, Invocation, Transport};
use naftiko_plan::Connection;

type Own = OnceLock<Result<Option<Arc<dyn Transport>>, String>>;

#[derive(Default)]
pub(super) struct Transports {
    for_requests: Own,
    for_tokens: Own,
}

impl Transports {
    pub fn for_requests<'t>(&'t self, invocation: &Invocation<'t>) -> Result<&'t Arc<dyn Transport>, CallError> {
        get(&self.for_requests, invocation, invocation.upstream.connection.http2)
    }

    /// The token endpoint may ask for the certificate too, but it is another server, with its own versions of HTTP.
    pub fn for_tokens<'t>(&'t self, invocation: &Invocation<'t>) -> Result<&'t Arc<dyn Transport>, CallError> {
        get(&self.for_tokens, invocation, None)
    }
}

fn get<'t>(
    own: &'t Own,
    invocation: &Invocation<'t>,
    http2: Option<bool>,
) -> Result<&'t Arc<dyn Transport>, CallError> {
    let Invocation { engine, upstream, .. } = *invocation;
    let Connection { certificate, .. } = &upstream.connection;
    if certificate.is_none() && http2.is_none() {
        return Ok(engine.transport());
    }
    let make = || engine.transport().connecting_with(certificate.as_ref().map(|it| engine.secrets().get(it)), http2);
    match own.get_or_init(make) {
        Ok(own) => Ok(own.as_ref().unwrap_or(engine.transport())),
        Err(cause) => Err(CallError::unreachable(format!(
            "the `clientCertificate` of `{}` cannot be used: {cause}",
            upstream.namespace
        ))),
    }
}
