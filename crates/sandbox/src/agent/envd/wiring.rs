//! A command's standard streams: pipes, or a terminal.

use std::{
    io,
    os::fd::{AsRawFd, OwnedFd},
    process::{Command, Stdio},
};

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use naftiko_e2b_wire::process::{Data, PtySize};
use nix::{
    fcntl::{FcntlArg, FdFlag, OFlag, fcntl},
    pty::{Winsize, openpty},
};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::io::ReaderStream;

const CHUNK: usize = 64 << 10;

/// Everything that a command writes, until the last process that holds its streams has closed them.
pub type Outputs = BoxStream<'static, Data>;

/// Our ends of the streams.
pub struct Wiring {
    pub input: Option<Sender>,
    pub outputs: Outputs,
    pub terminal: Option<Terminal>,
}

pub struct Terminal(OwnedFd);

impl Wiring {
    pub fn pipes(command: &mut Command, with_input: bool) -> io::Result<Self> {
        let mut input = None;
        command.stdin(Stdio::null());
        if with_input {
            let (theirs, ours) = io::pipe()?;
            command.stdin(theirs);
            input = Some(Sender::from_owned_fd(ours.into())?);
        }
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        command.stdout(their_stdout).stderr(their_stderr);
        let stdout = read(Receiver::from_owned_fd(stdout.into())?, Data::Stdout);
        let stderr = read(Receiver::from_owned_fd(stderr.into())?, Data::Stderr);
        Ok(Self { input, outputs: stream::select(stdout, stderr).boxed(), terminal: None })
    }

    pub fn terminal(command: &mut Command, size: PtySize) -> io::Result<Self> {
        let ends = openpty(&window(size), None)?;
        for end in [&ends.master, &ends.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        }
        fcntl(&ends.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        command.stdin(ends.slave.try_clone()?).stdout(ends.slave.try_clone()?).stderr(ends.slave);
        Ok(Self {
            input: Some(Sender::from_owned_fd_unchecked(ends.master.try_clone()?)?),
            outputs: read(Receiver::from_owned_fd_unchecked(ends.master.try_clone()?)?, Data::Pty),
            terminal: Some(Terminal(ends.master)),
        })
    }
}

impl Terminal {
    pub fn resize(&self, size: PtySize) -> io::Result<()> {
        #[allow(unsafe_code)] // The request reads one `Winsize`, which outlives the call.
        let status = unsafe { libc::ioctl(self.0.as_raw_fd(), libc::TIOCSWINSZ, &window(size)) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

fn window(size: PtySize) -> Winsize {
    Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 }
}

/// A terminal reports its end as an error, so an error is just the end.
fn read(pipe: Receiver, label: fn(Vec<u8>) -> Data) -> Outputs {
    ReaderStream::with_capacity(pipe, CHUNK)
        .filter_map(move |chunk| async move { Some(label(chunk.ok()?.into())) })
        .boxed()
}
