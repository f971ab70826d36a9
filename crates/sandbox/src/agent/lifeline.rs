//! The socket on standard input, over which the service hands in connections.

use std::{
    io::IoSliceMut,
    os::{
        fd::{FromRawFd, RawFd},
        unix::net::UnixStream,
    },
};

use nix::{
    errno::Errno,
    sys::socket::{ControlMessageOwned, MsgFlags, recvmsg},
};
use tokio::sync::mpsc;

/// Yields each connection with the port that it is for, and ends the jail when the service lets go.
///
/// It has a thread of its own, so that the jail ends even while the rest of the agent is stuck.
pub fn listen() -> mpsc::UnboundedReceiver<(u16, UnixStream)> {
    let (connections, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        loop {
            match receive() {
                Ok(Some(connection)) => drop(connections.send(connection)),
                Ok(None) | Err(Errno::EINTR) => {}
                Err(_) => std::process::exit(0),
            }
        }
    });
    receiver
}

/// `None` is a connection that was lost because too many files are open.
fn receive() -> nix::Result<Option<(u16, UnixStream)>> {
    let mut port = [0; 2];
    let mut buffers = [IoSliceMut::new(&mut port)];
    let mut rights = nix::cmsg_space!(RawFd);
    let message = recvmsg::<()>(libc::STDIN_FILENO, &mut buffers, Some(&mut rights), MsgFlags::MSG_CMSG_CLOEXEC)?;
    if message.bytes == 0 {
        return Err(Errno::EPIPE);
    }
    let socket = match message.cmsgs().ok().and_then(|mut all| all.next()) {
        Some(ControlMessageOwned::ScmRights(sockets)) => sockets.first().copied(),
        _ => None,
    };
    #[allow(unsafe_code)] // The kernel has just made this descriptor for us, and nothing else owns it.
    Ok(socket.map(|socket| (u16::from_be_bytes(port), unsafe { UnixStream::from_raw_fd(socket) })))
}
