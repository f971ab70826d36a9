//! The socket on standard input, over which the service hands in connections and gets its listeners.

use std::{io, net::TcpListener, os::unix::net::UnixStream};

use nix::errno::Errno;
use tokio::sync::mpsc;

use super::Setup;
use crate::{descriptors, network::PROXY};

/// Opens the ports that lead out of the jail, and gives them to the service, which alone accepts on them.
pub fn hand_over_listeners(setup: &Setup) -> io::Result<()> {
    let addresses = [PROXY].into_iter().chain(setup.direct_targets.iter().map(|(_, inside)| *inside));
    let listeners = addresses.map(TcpListener::bind).collect::<io::Result<Vec<_>>>()?;
    Ok(descriptors::send(libc::STDIN_FILENO, PROXY.port(), &listeners)?)
}

/// Yields each connection with the port that it is for, and ends the jail when the service lets go.
///
/// It has a thread of its own, so that the jail ends even while the rest of the agent is stuck.
pub fn listen() -> mpsc::UnboundedReceiver<(u16, UnixStream)> {
    let (connections, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        loop {
            match descriptors::receive(libc::STDIN_FILENO) {
                Ok((port, sockets)) => sockets.into_iter().for_each(|it| drop(connections.send((port, it.into())))),
                Err(Errno::EINTR) => {}
                Err(_) => std::process::exit(0),
            }
        }
    });
    receiver
}
