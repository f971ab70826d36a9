//! Which hosts are this machine, and which the operator allows. Loading and redirects judge by the same functions.

use std::net::IpAddr;

use globset::GlobSet;
use url::Url;

/// `--allow-host`. Without any glob, every host is allowed.
#[derive(Clone, Debug, Default)]
pub struct AllowedHosts(pub Option<GlobSet>);

impl AllowedHosts {
    /// A glob may match the host alone, or `host:port`.
    pub fn allows(&self, url: &Url) -> bool {
        let (host, port) = (url.host_str().unwrap_or(""), url.port_or_known_default().unwrap_or(0));
        self.0.as_ref().is_none_or(|globs| globs.is_match(host) || globs.is_match(format!("{host}:{port}")))
    }
}

/// `host` is a name or an address, as it stands in a URL or in an adapter's `address`.
pub fn is_loopback(host: &str) -> bool {
    let last_label = host.trim_end_matches('.').rsplit('.').next().unwrap_or(host);
    last_label.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|address| address.is_loopback())
}

/// Whether a request to it stays on this machine. To listen on `0.0.0.0` is to be public, but to call it is not.
pub fn is_this_machine(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        _ => {
            url.host_str().is_some_and(|host| is_loopback(host) || address(host).is_some_and(|it| it.is_unspecified()))
        }
    }
}

pub fn is_link_local(url: &Url) -> bool {
    url.host_str().and_then(address).is_some_and(|address| match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    })
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|address| address.to_canonical())
}
