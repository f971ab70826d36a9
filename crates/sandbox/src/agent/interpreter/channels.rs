//! The ZeroMQ sockets to one kernel.

use std::{net::Ipv4Addr, time::Duration};

use jupyter_protocol::{ConnectionInfo, ExecuteRequest, InterruptRequest, JupyterMessage, KernelInfoRequest};
use jupyter_zmq_client::{
    ClientControlConnection, ClientIoPubConnection, ClientShellConnection, RawMessage, RuntimeError,
    create_client_control_connection, create_client_iopub_connection, create_client_shell_connection_with_identity,
    peer_identity_for_session,
};
use serde_json::Value;
use tokio::{net::TcpStream, time::timeout};
use zeromq::SocketRecv;

const SESSION: &str = "sandbox";
const PORT_POLL: Duration = Duration::from_millis(10);
const GREETING_POLL: Duration = Duration::from_millis(100);

pub struct Channels {
    shell: ClientShellConnection,
    iopub: ClientIoPubConnection,
    control: ClientControlConnection,
}

/// A message from the kernel. Its content stays plain JSON, since kernels differ in what they leave out.
pub struct Message {
    pub kind: String,
    /// The id of the request that caused it.
    pub parent: String,
    pub content: Value,
}

impl Message {
    pub fn is_idle(&self) -> bool {
        self.kind == "status" && self.content["execution_state"] == "idle"
    }
}

impl Channels {
    /// Connects once the kernel listens, and returns once it is sure that none of its output will be missed.
    pub async fn connect(connection: &ConnectionInfo) -> Result<Self, RuntimeError> {
        // ZeroMQ's own retries back off, and would add up to half of the kernel's starting time.
        for port in [connection.shell_port, connection.control_port, connection.iopub_port] {
            while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_err() {
                tokio::time::sleep(PORT_POLL).await;
            }
        }
        let identity = peer_identity_for_session(SESSION)?;
        let mut channels = Self {
            iopub: create_client_iopub_connection(connection, "", SESSION).await?,
            shell: create_client_shell_connection_with_identity(connection, SESSION, identity).await?,
            control: create_client_control_connection(connection, SESSION).await?,
        };
        // A subscription takes effect at some later time, and only a broadcast that arrives proves that it has.
        loop {
            let id = channels.request(KernelInfoRequest {}).await?;
            let (mut answered, mut heard) = (false, false);
            while !answered {
                let message = channels.receive().await?;
                answered = message.parent == id && message.kind == "kernel_info_reply";
                heard |= message.kind == "status";
            }
            if heard || timeout(GREETING_POLL, channels.iopub.socket.recv()).await.is_ok() {
                return Ok(channels);
            }
        }
    }

    /// Sends code, and returns the request's id. Code that is not `seen` is neither counted nor remembered.
    pub async fn execute(&mut self, code: &str, seen: bool) -> Result<String, RuntimeError> {
        let request = ExecuteRequest {
            code: code.to_owned(),
            silent: !seen,
            store_history: seen,
            user_expressions: None,
            allow_stdin: false,
            stop_on_error: false,
        };
        self.request(request).await
    }

    async fn request(&mut self, content: impl Into<JupyterMessage>) -> Result<String, RuntimeError> {
        let message = content.into();
        let id = message.header.msg_id.clone();
        self.shell.send(message).await.map(|()| id)
    }

    pub async fn interrupt(&mut self) -> Result<(), RuntimeError> {
        self.control.send(InterruptRequest {}.into()).await
    }

    /// The next broadcast or reply. Nothing is lost if this is cancelled.
    pub async fn receive(&mut self) -> Result<Message, RuntimeError> {
        let frames = tokio::select! {
            frames = self.iopub.socket.recv() => frames?,
            frames = self.shell.socket.recv() => frames?,
        };
        // Signatures go unchecked: only the sandbox's own code could forge a message, and it can read the key.
        let parts = RawMessage::from_multipart(frames, &None)?.jparts;
        // Python passes lone surrogates on as bytes that are not UTF-8.
        let json = |index: usize| {
            let text = parts.get(index).map(|part| String::from_utf8_lossy(part)).unwrap_or_default();
            serde_json::from_str::<Value>(&text).unwrap_or_default()
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Ok(Message { kind: text(&json(0)["msg_type"]), parent: text(&json(1)["msg_id"]), content: json(3) })
    }
}
