//! The way out of a jail. A jail has only its own loopback, on which the service listens as a proxy, and every
//! connection that code asks for is judged and then made from out here.

mod address;
mod allowed;
mod gate;
mod narrowing;
mod proxy;
mod target;

use std::net::{Ipv4Addr, SocketAddr};

use address::Scope;
pub use allowed::AllowRule;
pub use gate::Gate;
pub use narrowing::Narrowing;
pub use proxy::serve;
pub use target::{HOST_NAME, Target};

/// Where the proxy is, inside a jail.
pub const PROXY: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 49980);

/// Below this, a jail's user cannot listen.
const FIRST_UNPRIVILEGED_PORT: u16 = 1024;
/// The listeners all travel in one message, which has room for 253.
pub const MAX_DIRECT_TARGETS: usize = 200;

/// The targets that a program can reach without knowing of the proxy, as a database driver must, each with the
/// loopback address that stands for it inside. A name has one address, whatever the port.
pub fn direct_targets(rules: &[AllowRule]) -> Vec<(Target, SocketAddr)> {
    let mut direct: Vec<(Target, SocketAddr)> = Vec::new();
    for target in rules.iter().filter_map(AllowRule::single_target).take(MAX_DIRECT_TARGETS) {
        if target.port >= FIRST_UNPRIVILEGED_PORT && direct.iter().all(|(other, _)| *other != target) {
            let same_name = direct.iter().find(|(other, _)| other.host == target.host).map(|(_, inside)| inside.ip());
            let address = same_name.unwrap_or(Ipv4Addr::new(127, 0, 1, direct.len() as u8 + 1).into());
            let inside = SocketAddr::new(address, target.port);
            direct.push((target, inside));
        }
    }
    direct
}
