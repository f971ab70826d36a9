//! Follows redirects by hand, since a client library cannot know which of our headers are credentials.

use std::borrow::Cow;

use bytes::Bytes;
use http::{Method, StatusCode, header};
use naftiko_plan::Upstream;
use naftiko_template::Redactor;
use url::Url;

use crate::network::{is_link_local, is_loopback};
use crate::request::url::{add_key, remove_key};
use crate::{HttpReply, HttpRequest};

const MAX_REDIRECTS: u32 = 10;

pub(super) fn location(reply: &HttpReply) -> Option<Cow<'_, str>> {
    let is_redirect = matches!(reply.status.as_u16(), 301..=303 | 307 | 308);
    is_redirect.then(|| reply.headers.get(header::LOCATION))?.map(|value| String::from_utf8_lossy(value.as_bytes()))
}

#[derive(Default)]
pub(super) struct Trail {
    hops: u32,
    /// Once set it stays, so that another origin cannot aim our credential back at a path of its choice.
    pub left_origin: bool,
}

impl Trail {
    /// Turns `request` into the next one. An error reads on from "was redirected".
    pub fn follow(
        &mut self,
        request: &mut HttpRequest,
        status: StatusCode,
        location: Cow<'_, str>,
        upstream: &Upstream,
        redactor: &Redactor,
    ) -> Result<(), String> {
        self.hops += 1;
        if self.hops > MAX_REDIRECTS {
            return Err(format!("more than {MAX_REDIRECTS} times, which looks like a loop"));
        }
        let next = request.url.join(&location).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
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
        if next.origin() != request.url.origin() {
            admit(&request.url, &next, upstream)?;
            if let Cow::Owned(_) = redactor.mask(&String::from_utf8_lossy(&request.body)) {
                return Err("to another origin, with a secret in its body".to_owned());
            }
            self.left_origin = true;
            // Any header that a file sets may hold a secret, so only these few go along.
            let kept =
                [header::ACCEPT, header::USER_AGENT, header::CONTENT_TYPE, header::CONTENT_LENGTH, header::RANGE];
            request.headers =
                kept.into_iter().filter_map(|name| request.headers.remove(&name).map(|it| (name, it))).collect();
        }
        if self.left_origin {
            remove_key(&mut next, upstream);
        } else {
            add_key(&mut next, upstream);
        }
        request.url = next;
        Ok(())
    }
}

fn admit(from: &Url, to: &Url, upstream: &Upstream) -> Result<(), String> {
    let host = to.host_str().unwrap_or_default();
    if upstream.allowed_hosts.as_ref().is_some_and(|allowed| !allowed.is_match(host)) {
        return Err(format!("to {host}, which `--allow-host` does not allow"));
    }
    if (is_loopback(to) && !is_loopback(from)) || (is_link_local(to) && !is_link_local(from)) {
        return Err(format!("to {host}, a local address that another host may not send us to"));
    }
    Ok(())
}
