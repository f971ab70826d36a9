//! `trust`: names the calling agent, and keeps out peers that could name themselves.

use std::net::IpAddr;
use std::sync::{Arc, Once};

use http::StatusCode;
use http::request::Parts;
use naftiko_engine::{Agent, Caller};
use naftiko_plan::Trust;

use crate::problem::Problem;

const LONGEST_NAME: usize = 256;

/// Only the direct peer counts, since anyone can write `X-Forwarded-For`.
pub(crate) fn check_peer(trust: &Trust, peer: Option<IpAddr>) -> Result<(), Problem> {
    match trust {
        Trust::Forwarded { networks, .. } if !peer.is_some_and(|peer| networks.iter().any(|it| it.contains(&peer))) => {
            Err(Problem::new(
                StatusCode::FORBIDDEN,
                "this address is not in `trustedNetworks`; call through the gateway",
            ))
        }
        _ => Ok(()),
    }
}

/// It follows the guard, whose key is out of the headers by then. A name that is not plain is ignored.
pub(crate) fn name_agent(trust: &Trust, request: &mut Parts) {
    let names: Vec<&[u8]> = match trust {
        Trust::Verified => request.extensions.get::<Arc<Caller>>().map(|it| it.name.as_bytes()).into_iter().collect(),
        Trust::Forwarded { header, .. } => request.headers.get_all(header).iter().map(|name| name.as_bytes()).collect(),
    };
    let is_plain = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._~:@/+=|-".contains(byte));
    match names.as_slice() {
        [] | [b""] => {}
        [name] if name.len() <= LONGEST_NAME && is_plain(name) => {
            let agent = Agent(String::from_utf8_lossy(name).into());
            request.extensions.insert(agent);
        }
        _ => {
            static WARNING: Once = Once::new();
            let rule = "it must come once, with at most 256 letters, digits and `._~:@/+=|-`";
            WARNING.call_once(|| tracing::warn!("an agent's name is ignored, as any like it will be: {rule}"));
        }
    }
}
