//! Host and Origin checks, which keep web pages away from a listener, DNS rebinding included.

use crate::problem::Problem;
use http::header::{HOST, ORIGIN};
use http::{HeaderMap, StatusCode};
use std::net::IpAddr;
use url::Url;

pub(crate) struct OriginPolicy {
    loopback: bool,
    public_host: Option<String>,
    public_origin: Option<String>,
}

impl OriginPolicy {
    pub fn new(address: IpAddr, public_url: Option<&Url>) -> Self {
        Self {
            loopback: address.is_loopback(),
            public_host: public_url.and_then(Url::host_str).map(str::to_owned),
            public_origin: public_url.map(|url| url.origin().ascii_serialization()),
        }
    }

    /// `is_declared` says whether a name is among the `hosts` of a file.
    pub fn check(&self, headers: &HeaderMap, is_declared: impl Fn(&str) -> bool) -> Result<(), Problem> {
        let forbidden = |detail: String| Err(Problem::new(StatusCode::FORBIDDEN, detail));
        let host = headers.get(HOST).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let name = without_port(host);
        let public = self.public_host.as_deref().is_some_and(|public| public.eq_ignore_ascii_case(name));
        if self.loopback && !public && !is_loopback_name(name) && !is_declared(name) {
            return forbidden(format!("`{host}` is not a name of this server; behind a proxy, set --public-url"));
        }
        for origin in headers.get_all(ORIGIN) {
            let origin = String::from_utf8_lossy(origin.as_bytes());
            if !self.is_own(&origin, host) {
                return forbidden(format!("pages from `{origin}` may not call this server; see --public-url"));
            }
        }
        // A page that embeds an image or a script sends no Origin, yet would run a GET operation.
        let site = headers.get("sec-fetch-site");
        if site.is_some_and(|site| site == "cross-site" || site == "same-site") && !headers.contains_key(ORIGIN) {
            return forbidden("pages from other sites may not call this server".to_owned());
        }
        Ok(())
    }

    /// An origin that equals Host proves nothing for a DNS name, since a rebound page sends both.
    fn is_own(&self, origin: &str, host: &str) -> bool {
        let name = without_port(host);
        self.public_origin.as_deref().is_some_and(|public| public.eq_ignore_ascii_case(origin))
            || (origin.strip_prefix("http://").is_some_and(|authority| authority.eq_ignore_ascii_case(host))
                && (is_loopback_name(name) || literal_address(name).is_some()))
    }
}

pub(crate) fn without_port(authority: &str) -> &str {
    match authority.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => authority,
    }
}

fn literal_address(name: &str) -> Option<IpAddr> {
    name.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

fn is_loopback_name(name: &str) -> bool {
    name.eq_ignore_ascii_case("localhost") || literal_address(name).is_some_and(|address| address.is_loopback())
}
