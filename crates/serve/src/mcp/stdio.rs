//! MCP on stdin and stdout.

use super::handler::{Handler, list_changes};
use super::pipes::Pipes;
use super::view::View;
use crate::Endpoints;
use crate::lifecycle::Runner;
use naftiko_plan::McpView;
use rmcp::ServerHandler;
use std::pin::pin;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

pub(crate) struct Stdio {
    handler: Handler,
    stop: CancellationToken,
    input_ended: CancellationToken,
    ended: CancellationToken,
}

impl Stdio {
    pub fn start(offer: &McpView, runner: &Runner, endpoints: &Arc<Endpoints>) -> Self {
        let handler = Handler::new(View::new(offer, runner, endpoints));
        let (stop, ended) = (CancellationToken::new(), CancellationToken::new());
        // Once stdout is closed the service stops, which cancels its calls, and its end counts as that of the input.
        let input_ended = ended.child_token();
        let transport = Pipes::open(&runner.lifecycle, input_ended.clone(), stop.clone());
        // Served directly, a request needs no handshake before it, as with the Java engine.
        let service = rmcp::service::serve_directly_with_ct(handler.clone(), transport, None, stop.clone());
        let (peer, current, on_end) = (service.peer().clone(), handler.clone(), ended.clone().drop_guard());
        let mut reloaded = runner.lifecycle.reloaded.subscribe();
        tokio::spawn(async move {
            let _on_end = on_end;
            let mut running = pin!(service.waiting());
            loop {
                tokio::select! {
                    _ = &mut running => return,
                    Ok(()) = reloaded.changed() => {}
                }
                // A client that made no handshake asks with `subscriptions/listen`.
                if peer.peer_info().is_some() {
                    for change in list_changes(&current.get_info().capabilities) {
                        peer.send_notification(change).await.ok();
                    }
                }
            }
        });
        Self { handler, stop, input_ended, ended }
    }

    pub fn swap(&self, offer: &McpView, runner: &Runner, endpoints: &Arc<Endpoints>) {
        self.handler.0.store(Arc::new(View::new(offer, runner, endpoints)));
    }

    pub async fn input_ended(&self) {
        self.input_ended.cancelled().await;
    }

    /// Returns once the last replies are written.
    pub async fn close(self) {
        self.stop.cancel();
        self.ended.cancelled().await;
    }
}
