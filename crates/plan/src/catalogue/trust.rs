//! Where a listener finds the name of the calling agent.

use http::HeaderName;
use ipnet::IpNet;

#[derive(Clone, Debug, PartialEq)]
pub enum Trust {
    /// In the token that the guard has checked.
    Verified,
    /// In a header, which is believed because only peers in `networks` are served.
    Forwarded { header: HeaderName, networks: Vec<IpNet> },
}
