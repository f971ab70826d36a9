//! Handing open sockets between the service and the agent, over the socket that ties them.

use std::{
    io::{IoSlice, IoSliceMut},
    os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd},
};

use nix::{
    errno::Errno,
    sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg},
};

/// The most that Linux takes in one message.
const MAX_SOCKETS: usize = 253;

/// Sends `sockets`, labelled with a port.
pub fn send(tie: RawFd, port: u16, sockets: &[impl AsRawFd]) -> nix::Result<()> {
    let sockets: Vec<_> = sockets.iter().map(AsRawFd::as_raw_fd).collect();
    let rights = [ControlMessage::ScmRights(&sockets)];
    sendmsg::<()>(tie, &[IoSlice::new(&port.to_be_bytes())], &rights, MsgFlags::MSG_NOSIGNAL, None).map(drop)
}

/// There are no sockets if too many files are open to take them.
pub fn receive(tie: RawFd) -> nix::Result<(u16, Vec<OwnedFd>)> {
    let mut port = [0; 2];
    let mut buffers = [IoSliceMut::new(&mut port)];
    let mut rights = nix::cmsg_space!([RawFd; MAX_SOCKETS]);
    let message = recvmsg::<()>(tie, &mut buffers, Some(&mut rights), MsgFlags::MSG_CMSG_CLOEXEC)?;
    if message.bytes == 0 {
        return Err(Errno::EPIPE);
    }
    let sockets = match message.cmsgs().ok().and_then(|mut all| all.next()) {
        Some(ControlMessageOwned::ScmRights(sockets)) => sockets,
        _ => Vec::new(),
    };
    #[allow(unsafe_code)] // The kernel has just made these descriptors for us, and nothing else owns them.
    let sockets = sockets.into_iter().map(|socket| unsafe { OwnedFd::from_raw_fd(socket) }).collect();
    Ok((u16::from_be_bytes(port), sockets))
}
