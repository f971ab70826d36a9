//! Stdin and stdout, under our own rules for stopping.
//!
//! At the end of its input rmcp waits five seconds, and then drops the calls that are left with no reply. So it is never
//! told of that end: we hear of it instead, and each request holds up the drain until it is answered.
//!
//! Each pipe has a task of its own, since rmcp may drop a read or a write half way.

use super::lines::{self, Line};
use super::splice::{Filled, Splice};
use crate::lifecycle::Lifecycle;
use naftiko_engine::memory::Charge;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Serialize;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

const READ_BYTES: usize = 64 << 10;

pub(super) struct Pipes {
    incoming: mpsc::Receiver<(Box<ClientJsonRpcMessage>, Charge)>,
    output: Output,
    work: TaskTracker,
    unanswered: HashMap<RequestId, Unanswered>,
    input_ended: CancellationToken,
}

/// What a request holds until its reply is written.
struct Unanswered {
    splice: Splice,
    _work: TaskTrackerToken,
    _arguments: Charge,
}

#[derive(Clone)]
struct Output(mpsc::UnboundedSender<(Filled, oneshot::Sender<()>)>);

impl Pipes {
    /// `abandoned` is fired when nobody reads stdout any more.
    pub fn open(lifecycle: &Arc<Lifecycle>, input_ended: CancellationToken, abandoned: CancellationToken) -> Self {
        let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
        let (output, (messages, incoming)) = (Output::open(stdout, abandoned.clone()), mpsc::channel(1));
        let on_close = abandoned.clone();
        // Without it, the end of stdout is learnt at the next request or reply.
        let watcher = std::thread::Builder::new().name("stdout".to_owned());
        watcher.spawn(move || stdout_has_closed(true).then(|| on_close.cancel())).ok();
        let reading = read(stdin, messages, output.clone(), lifecycle.clone(), abandoned);
        tokio::spawn(reading);
        Self { incoming, output, work: lifecycle.work.clone(), unanswered: HashMap::new(), input_ended }
    }

    fn note(&mut self, message: &mut ClientJsonRpcMessage, charge: Charge) {
        match message {
            JsonRpcMessage::Request(request) => {
                let splice = Splice::default();
                // A reply finds its splice by the id, so a second request under that id must do without.
                self.unanswered.entry(request.id.clone()).or_insert_with(|| {
                    request.request.extensions_mut().insert(splice.clone());
                    Unanswered { splice, _work: self.work.token(), _arguments: charge }
                });
            }
            JsonRpcMessage::Notification(note) => {
                if let ClientNotification::CancelledNotification(cancelled) = &note.notification {
                    drop(cancelled.params.request_id.as_ref().and_then(|id| self.unanswered.remove(id)));
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }
}

async fn read(
    stdin: impl AsyncRead + Unpin,
    messages: mpsc::Sender<(Box<ClientJsonRpcMessage>, Charge)>,
    output: Output,
    lifecycle: Arc<Lifecycle>,
    abandoned: CancellationToken,
) {
    let mut stdin = BufReader::with_capacity(READ_BYTES, stdin);
    while let Some(line) = lines::next(&mut stdin, &lifecycle.settings.limits).await {
        // The watcher may not have woken yet, and a call that nobody hears of must not be made.
        if stdout_has_closed(false) {
            return abandoned.cancel();
        }
        match line {
            Line::Message(message, charge) => drop(messages.send((message, charge)).await),
            Line::Refused(reply) => drop(lifecycle.work.spawn(output.write(&reply, &Splice::default()))),
            Line::Ignored => {}
        }
    }
}

impl Output {
    fn open(mut stdout: impl AsyncWrite + Unpin + Send + 'static, abandoned: CancellationToken) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel::<(Filled, oneshot::Sender<()>)>();
        tokio::spawn(async move {
            while let Some((line, written)) = queue.recv().await {
                let write = async {
                    for piece in line.into_pieces() {
                        stdout.write_all(&piece).await?;
                    }
                    stdout.flush().await
                };
                if write.await.is_err() {
                    return abandoned.cancel();
                }
                written.send(()).ok();
            }
        });
        Output(sender)
    }

    /// The message is queued at once, and the future waits until it is out.
    fn write<M: Serialize>(&self, message: &M, splice: &Splice) -> impl Future<Output = io::Result<()>> + use<M> {
        let (written, confirmed) = oneshot::channel();
        let queued = serde_json::to_vec(message).map(|mut line| {
            line.push(b'\n');
            self.0.send((splice.fill(line.into()), written)).ok();
        });
        async move {
            queued?;
            confirmed.await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }
}

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        let request = answered.and_then(|id| self.unanswered.remove(id));
        let writing = self.output.write(&message, &request.as_ref().map(|it| it.splice.clone()).unwrap_or_default());
        async move {
            let _until_written = request;
            writing.await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let Some((mut message, charge)) = self.incoming.recv().await else {
            self.input_ended.cancel();
            return std::future::pending().await;
        };
        self.note(&mut message, charge);
        Some(*message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether its reader has gone. With `waits`, it returns only then, or where that cannot be known.
#[cfg(unix)]
fn stdout_has_closed(waits: bool) -> bool {
    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use std::os::fd::AsFd;

    let stdout = io::stdout();
    let mut watched = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
    let patience = if waits { PollTimeout::NONE } else { PollTimeout::ZERO };
    while poll(&mut watched, patience) == Err(nix::errno::Errno::EINTR) {}
    watched[0].revents().is_some_and(|events| events.intersects(PollFlags::POLLERR | PollFlags::POLLHUP))
}

#[cfg(not(unix))]
fn stdout_has_closed(_: bool) -> bool {
    false
}
