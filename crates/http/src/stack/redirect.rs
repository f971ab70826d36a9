//! The layer that follows redirects. A client library cannot, since it does not know which headers are credentials.

use std::borrow::Cow;

use bytes::Bytes;
use http::{Method, StatusCode, header};
use naftiko_engine::{CallError, HttpReply, HttpRequest};
use naftiko_plan::{is_link_local, is_this_machine};
use url::Url;

use super::credential::mask_callers_keys;
use super::{Layer, Trip};
use crate::Exchange;
use crate::request::url::{add_key, remove_key};

const MAX_REDIRECTS: u32 = 10;

pub(super) struct Redirect<L>(pub L);

impl<L: Layer> Redirect<L> {
    pub async fn follow(&self, mut trip: Trip<'_>, mut request: HttpRequest) -> Result<HttpReply, CallError> {
        let (exchange, mut redirected) = (trip.exchange, None);
        let refuse = |why: &str| CallError::unreachable(format!("`{}` was redirected {why}", exchange.name()));
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.0.send(trip, &request).await.map_err(|failure| {
                let mut error = exchange.explain(failure, &request);
                // Without this, a POST that has had its effect would read as safe to repeat.
                if let Some(status) = redirected {
                    error.message.insert_str(0, &format!("the request arrived and got {status}, but then "));
                }
                error
            })?;
            let Some(location) = location(&reply) else { return Ok(mask_callers_keys(exchange, reply)) };
            redirected = Some(reply.status);
            turn(&mut trip, &mut request, reply.status, &location).map_err(|why| refuse(&why))?;
        }
        Err(refuse(&format!("more than {MAX_REDIRECTS} times, which looks like a loop")))
    }
}

/// Whether what was sent to `from` may go on to `to`: the same origin, or the same host over TLS.
pub fn stays(exchange: &Exchange<'_>, from: &Url, to: &Url) -> bool {
    let is_upgrade = (from.scheme(), to.scheme()) == ("http", "https") && from.host() == to.host();
    from.origin() == to.origin() || (is_upgrade && exchange.http.settings.allowed_hosts.allows(to))
}

fn location(reply: &HttpReply) -> Option<Cow<'_, str>> {
    let is_redirect = matches!(reply.status.as_u16(), 301..=303 | 307 | 308);
    is_redirect.then(|| reply.headers.get(header::LOCATION))?.map(|value| String::from_utf8_lossy(value.as_bytes()))
}

/// Turns `request` into the next one. An error is the end of a sentence that starts "the request was redirected".
fn turn(trip: &mut Trip<'_>, request: &mut HttpRequest, status: StatusCode, location: &str) -> Result<(), String> {
    let next = request.url.join(location).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut next = next.ok_or("to something that is not an HTTP URL")?;
    let becomes_get = match status.as_u16() {
        303 => request.method != Method::HEAD,
        301 | 302 => request.method == Method::POST,
        _ => false,
    };
    if becomes_get {
        (request.method, request.body) = (Method::GET, Bytes::new());
        for name in [header::CONTENT_TYPE, header::CONTENT_LENGTH, header::CONTENT_ENCODING] {
            request.headers.remove(name);
        }
    }
    if !stays(trip.exchange, &request.url, &next) {
        admit(trip, request, &next)?;
        trip.left_origin = true;
        // Any header that a file sets may hold a secret, so only these few go along.
        let kept = [header::ACCEPT, header::USER_AGENT, header::CONTENT_TYPE, header::CONTENT_LENGTH, header::RANGE];
        request.headers =
            kept.into_iter().filter_map(|name| request.headers.remove(&name).map(|it| (name, it))).collect();
    }
    if trip.left_origin {
        remove_key(&mut next, trip.exchange);
    } else {
        add_key(&mut next, trip.exchange);
    }
    request.url = next;
    Ok(())
}

/// Whether `request` may go on to another origin.
fn admit(trip: &Trip<'_>, request: &HttpRequest, to: &Url) -> Result<(), String> {
    let (from, host) = (&request.url, to.host_str().unwrap_or_default());
    if !trip.exchange.http.settings.allowed_hosts.allows(to) {
        return Err(format!("to {host}, which `--allow-host` does not allow"));
    }
    if (is_this_machine(to) && !is_this_machine(from)) || (is_link_local(to) && !is_link_local(from)) {
        return Err(format!("to {host}, a local address that another host may not send us to"));
    }
    let redactor = trip.exchange.invocation.engine.secrets().redactor();
    match redactor.mask(&String::from_utf8_lossy(&request.body)) {
        Cow::Owned(_) => Err("to another origin, with a secret in its body".to_owned()),
        Cow::Borrowed(_) => Ok(()),
    }
}
